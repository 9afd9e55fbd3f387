"""Finds two columns whose difference, ratio, sum or product decides the target."""

from collections.abc import Iterator, Sequence

import numpy as np

from foldframe.arrays import Array, Coded, rank
from foldframe.audit.detect.target_leakage.leak import TargetLeak, target_numbers
from foldframe.audit.detect.target_leakage.single_columns import by_next_value
from foldframe.audit.profile.variable import Variable

_OPERATIONS = (np.subtract, np.divide, np.add, np.multiply)
_MOST_COLUMNS, _SCREENED_ROWS, _MOST_ROWS, _LEAST_OF_A_CLASS = 24, 200, 20_000, 20
_DECIDES, _BEYOND_EITHER = 0.98, 0.1


def find_deciding_pair(
    target: Variable, columns: Sequence[Variable], rows: Array
) -> Iterator[TargetLeak]:
    """Every pair is screened on a few rows, and the best of those is then confirmed."""
    if (y := target_numbers(target)) is None:
        return
    rows = rows[np.isfinite(y[rows])][:: 1 + len(rows) // _MOST_ROWS]
    is_binary = target.codes.size == 2
    few = rows[:: 1 + len(rows) // _SCREENED_ROWS]
    if is_binary:
        sides = [rows[y[rows] == value] for value in np.unique(y[rows])]
        if len(sides) < 2 or min(map(len, sides)) < _LEAST_OF_A_CLASS:
            return
        few = np.concatenate([side[:: 1 + 2 * len(side) // _SCREENED_ROWS] for side in sides])
    elif not target.is_quantity or len(rows) < 2 * _LEAST_OF_A_CLASS:
        return
    numbers = [v for v in columns if v.is_ordered and v.codes.size > 4 and v.known > len(y) / 2]
    numbers = [
        v for v in numbers if not v.names_each_row and np.isfinite(v.numbers[few]).mean() > 0.5
    ]
    if len(numbers) < 2:
        return
    with np.errstate(all="ignore"):
        values = np.array([v.numbers[few] for v in numbers])
        chosen = np.sort(np.argsort(-_correlations(values, y[few]), kind="stable")[:_MOST_COLUMNS])
        left, right = (chosen[ends] for ends in np.triu_indices(len(chosen), 1))
        left, right = np.append(left, right), np.append(right, left)
        screen = _separations if is_binary else _correlations
        scores = np.array([screen(op(values[left], values[right]), y[few]) for op in _OPERATIONS])
        operation, best = np.unravel_index(scores.argmax(), scores.shape)
        one, other = (numbers[place] for place in sorted((left[best], right[best])))
        made = _OPERATIONS[operation](*(numbers[p[best]].numbers[rows] for p in (left, right)))
    if scores.max() < _DECIDES or (is_known := np.isfinite(made)).mean() < 0.5:
        return
    share = _explained(rank(made[is_known]), y[rows][is_known], is_binary)
    # Two lags of a series with a trend come near it together, but so does each.
    alone = max(
        _explained(rank(v.numbers[rows][is_known]), y[rows][is_known], is_binary)
        for v in (one, other)
    )
    if share >= _DECIDES and 1 - share <= _BEYOND_EITHER * (1 - alone):
        yield TargetLeak(one.name, "pair", share, other.name)


def _correlations(values: Array, y: Array) -> Array:
    """The square of each row's with the target, on the places where it is finite."""
    is_known = np.isfinite(values)
    n = np.maximum(1, is_known.sum(axis=1, keepdims=True))
    x, own = (np.where(is_known, each, 0) for each in (values, y))
    x, own = ((each - each.sum(axis=1, keepdims=True) / n) * is_known for each in (x, own))
    squares: Array = np.nan_to_num(
        (x * own).sum(axis=1) ** 2 / (x * x).sum(axis=1) / (own * own).sum(axis=1)
    )
    return squares * (n[:, 0] > len(y) / 2)


def _separations(values: Array, y: Array) -> Array:
    """1 where a threshold parts the two classes, but for one row of each."""
    values, is_high = np.where(np.isfinite(values), values, np.nan), y > y.min()
    lows, highs = (
        [np.sort(sign * values[:, side], axis=1)[:, 1] for side in (is_high, ~is_high)]
        for sign in (1, -1)
    )
    is_parted: Array = (lows[0] > -highs[1]) | (lows[1] > -highs[0])
    return is_parted.astype(float)


def _explained(made: Coded, y: Array, is_binary: bool) -> float:
    """On rows that the rule was not fitted on."""
    if not is_binary:
        return by_next_value(made, rank(y).codes[:, None].astype(float))
    is_high, guesses = y > y.min(), np.zeros(len(y), bool)
    halves = np.arange(len(y)) % 2 == 0
    for fitted in (halves, ~halves):
        gains = np.cumsum(np.bincount(made.codes[fitted], 2.0 * is_high[fitted] - 1, made.size))
        rising, falling = gains[-1] - 2 * gains.min(), 2 * gains.max() - gains[-1]
        cut = gains.argmin() if rising > falling else gains.argmax()
        guesses[~fitted] = (made.codes[~fitted] > cut) == (rising > falling)
    return float(min((guesses == is_high)[side].mean() for side in (is_high, ~is_high)))
