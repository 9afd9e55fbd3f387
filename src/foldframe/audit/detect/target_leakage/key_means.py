"""Finds a column that is a key's mean target, plain or smoothed, over rows that validate too."""

from collections.abc import Iterator, Sequence

import numpy as np

from foldframe.arrays import Array
from foldframe.audit.detect.target_leakage.leak import TargetLeak
from foldframe.audit.profile.variable import Variable

_LEAST_KEYS, _GLANCE, _MOST_KEYS_TRIED = 12, 300, 3
_LEAST_MIXED = 6
# Of the noise in a key's sum of targets, what the column may leave unexplained, as rounding does.
_LEFT_OVER = 0.01


def find_key_means(
    y: Array,
    columns: Sequence[Variable],
    keys: Sequence[Variable],
    scopes: Sequence[Array],
    trains: Array | None,
) -> Iterator[TargetLeak]:
    """A mean over the rows of any mask in `scopes` leaks. One over `trains` does not."""
    means = (v for v in columns if v.kind == "fraction" and 4 < v.codes.size <= v.known / 1.5)
    for column in means:
        is_known = np.isfinite(y) & np.isfinite(column.numbers)
        # The key itself may have been dropped, and then equal means stand for it.
        for key in [*_keys_of(column, keys)[:_MOST_KEYS_TRIED], column]:
            rows = [scope & is_known & (key.codes.codes < key.codes.size) for scope in scopes]
            left = min(_left_over(column, key, y, own) for own in rows)
            is_of_training = (
                trains is not None
                and left < _LEFT_OVER
                and _left_over(column, key, y, rows[0] & trains) <= left
            )
            if left < _LEFT_OVER and not is_of_training:
                yield TargetLeak(column.name, "mean", 1 - left, None if key is column else key.name)
                break


def _keys_of(column: Variable, keys: Sequence[Variable]) -> list[Variable]:
    """Those within which the column is constant, the coarsest first."""

    def decides(key: Variable, rows: slice) -> bool:
        values, codes = np.zeros(key.codes.size + 1, np.int64), key.codes.codes[rows]
        values[codes] = column.codes.codes[rows]
        return bool(((values[codes] == column.codes.codes[rows]) | (codes == key.codes.size)).all())

    possible = (k for k in keys if column.codes.size <= k.codes.size <= k.known / 1.5)
    found = [key for key in possible if decides(key, slice(_GLANCE)) and decides(key, slice(None))]
    return sorted(found, key=lambda key: (key.codes.size, str(key.name)))


def _left_over(column: Variable, key: Variable, y: Array, rows: Array) -> float:
    """With x = (sum + m × prior) / (n + m), a key's sum is linear in x × n, x and n."""
    codes, y = key.codes.codes[rows], y[rows]
    sizes = np.bincount(codes)
    if (used := sizes > 0).sum() < _LEAST_KEYS or len(y) < 1.2 * used.sum():
        return 1.0
    y = y - y.mean()
    n, sums = sizes[used], np.bincount(codes, y)[used]
    x = np.bincount(codes, column.numbers[rows])[used] / n
    within = np.bincount(codes, y * y)[used] - sums**2 / n
    noise = within.sum() / (len(y) - len(n))
    # The fit has four terms, so it would match as many keys whatever the column.
    if np.count_nonzero(within > 1e-9 * y.var()) < _LEAST_MIXED or not x.std() > 0:
        return 1.0
    x, weights = (x - x.mean()) / x.std(), n**-0.5

    def unexplained(*terms: Array) -> float:
        basis = np.column_stack((*terms, n, np.ones(len(n)))) * weights[:, None]
        rest = sums * weights - basis @ np.linalg.lstsq(basis, sums * weights)[0]
        return float(rest @ rest / (len(n) - basis.shape[1]))

    # In a balanced design, or where each key has one winner, the sums agree whatever the column.
    if (spread := unexplained()) < 1e-9 * noise:
        return 1.0
    return unexplained(x * n, x) / min(float(noise), spread)
