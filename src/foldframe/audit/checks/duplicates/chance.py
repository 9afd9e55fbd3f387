"""Whether rows could be equal by chance, since their columns are coarse."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array, joint_hash
from foldframe.assignments.crossing import Crossing
from foldframe.audit.profile.table import TableProfile
from foldframe.backends.key_counts import is_known
from foldframe.planning.randomness import Stream

# Related columns agree together, far more often than the product of their chances.
_CORRELATION_ALLOWANCE = 100
# Less is left over once their ties are counted.
_NEAR_MISS_ALLOWANCE, _ROWS_FOR_NEAR_MISSES, _MOST_VARIED = 3, 10_000, 4
_TELLING_PAIRS = 20
# Of equal pairs that are expected in the whole table.
_NEGLIGIBLE = 1e-4
# The most repeats of lone rows, as a share of what copying would give, that chance may explain.
_MOST_LIKE_COPIES = 0.3


def tell_rows_apart(profile: TableProfile, names: Sequence[Hashable]) -> bool:
    """Whether two rows would hardly ever agree on these columns by chance."""
    return expected_coincidences(profile, names) < 0.01


def expected_coincidences(profile: TableProfile, names: Sequence[Hashable]) -> float:
    """The pairs of rows that chance would make equal across an even split."""
    return profile.rows**2 / 4 * chance_of_equal_rows(profile, names)


def chance_of_equal_rows(profile: TableProfile, names: Sequence[Hashable]) -> float:
    """How often two different rows would agree on these columns, were those independent.

    One that follows from another, as a dummy does from its category, tells no more rows apart.
    """

    def chance() -> float:
        hashes, product = _hashes(profile, names), 1.0
        rows, equal = hashes.shape[1], np.array([_equal_pairs(own) for own in hashes])
        is_implied = np.zeros(len(names), bool)
        for at in np.argsort(equal, kind="stable").tolist():
            if is_implied[at]:
                continue
            column, pairs = profile[names[at]], equal[at]
            # Where no value repeats, nothing says how seldom one would, but its kind.
            is_fine = not pairs if column.head.dtype.is_float() else column.is_fingerprint
            product *= min(1, (1e-6 if is_fine else pairs or 1) / max(1, rows * (rows - 1)))
            if product * profile.rows**2 < _NEGLIGIBLE:
                break
            if _repeats_well(hashes[at]):
                is_implied |= _follow_from(hashes[at], hashes)
        return product

    return profile.once(("chance of equal rows", *names), chance) if names else 1.0


def _follow_from(column: Array, hashes: Array) -> Array:
    """Which columns are the same wherever this one is."""
    _, firsts, codes = np.unique(column, return_index=True, return_inverse=True)
    is_constant: Array = (hashes == hashes[:, firsts[codes]]).all(axis=1)
    return is_constant


def _repeats_well(column: Array) -> bool:
    """A value that only a row and its copies share seems to settle every other column."""
    return len(column) >= max(3 * len(np.unique(column)), _TELLING_PAIRS)


def _chance_by_near_misses(profile: TableProfile, names: Sequence[Hashable]) -> float:
    """The most that it could be, however the columns are tied; or 0 if that is too little.

    Where coincidence makes rows equal, it makes many more nearly so. Copying does not.
    """
    if len(names) < 3 or any(profile[name].is_fingerprint for name in names):
        return 0.0

    def chance() -> float:
        columns = profile.first_rows(names, _ROWS_FOR_NEAR_MISSES)
        # Columns that say the same, such as an age and its square, never differ singly.
        each = enumerate(map(_by_first_row, columns))
        codes = {own.tobytes() if _repeats_well(own) else at: own for at, own in each}.values()
        weights = Stream(0, "near misses").raw(len(codes))[:, None] | np.uint64(1)
        terms = np.array([*codes], np.uint64) * weights
        rows = terms.sum(axis=0)
        whole, distinct, sizes = np.unique(rows, return_index=True, return_counts=True)
        others = np.array([_sharing(whole - own) for own in terms[:, distinct]])
        if _repeat_only_in_crowds(sizes > 1, others):
            return 1.0
        misses = others.sum(axis=1) / 2
        most = _NEAR_MISS_ALLOWANCE * _expected_equal_pairs(whole, terms[:, distinct], misses)
        # The first rows of a sorted table are more alike than the rest, so it must hold among them.
        is_enough = most and most >= _equal_pairs(rows) / 2
        return 2 * most / (len(whole) * (len(whole) - 1)) if is_enough else 0.0

    return profile.once(("chance by near misses", *names), chance)


def _by_first_row(column: pl.Series) -> Array:
    _, firsts, codes = np.unique(column.hash().to_numpy(), return_index=True, return_inverse=True)
    rows: Array = firsts[codes]
    return rows


def _sharing(hashes: Array) -> Array:
    """How many others have each one's value."""
    _, codes, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    others: Array = sizes[codes] - 1
    return others


def _repeat_only_in_crowds(is_repeated: Array, others: Array) -> bool:
    """Coincidence repeats the rows that many others are close to. Copying takes lone ones too.

    `others` are columns × distinct rows: the rows that differ from each in that column alone.
    """
    if is_repeated.all():
        return False
    # Copies with one column edited would look like a crowd.
    is_alone = ~np.delete(others, others[:, is_repeated].sum(axis=1).argmax(), axis=0).any(axis=0)
    if_copied, lone = is_repeated.sum() * is_alone[~is_repeated].mean(), is_alone[is_repeated].sum()
    return bool(lone + 1 + math.sqrt(lone) < _MOST_LIKE_COPIES * if_copied)


def _expected_equal_pairs(whole: Array, terms: Array, misses: Array) -> float:
    """By capture and recapture: pairs that differ in a, times those in b, over those in both.

    Each row's hash in `whole` is the sum of its columns' `terms`, and no two are equal.
    `misses` counts the pairs that differ in each column alone.
    """
    estimates = [0.0, 0.0]
    for pair in map(list, combinations(np.argsort(-misses, kind="stable")[:_MOST_VARIED], 2)):
        both = _equal_pairs(whole - terms[pair].sum(axis=0)) / 2 - misses[pair].sum()
        # The best of several is high by luck, so each count is a standard deviation less kind.
        least = misses[pair] - np.sqrt(misses[pair])
        estimate = float(least.prod()) / (1 + both + math.sqrt(max(0, both)))
        estimates += [estimate] * (2 if both >= _TELLING_PAIRS else 1)
    # Copies with a column edited are near misses too, so a rough estimate needs a second.
    return sorted(estimates)[-2]


def _hashes(profile: TableProfile, names: Sequence[Hashable]) -> Array:
    """Columns × the first rows of the largest side."""
    profile.fetch(names)
    hashes = np.array([profile[name].hashes for name in names])
    # Rows that really are copies must not make their values look common. A lone column has
    # nothing to tell a copy by.
    return (
        hashes[:, np.unique(joint_hash(hashes), return_index=True)[1]] if len(names) > 1 else hashes
    )


def _equal_pairs(hashes: Array) -> float:
    repeats = np.unique(hashes, return_counts=True)[1].astype(float)
    return float(repeats @ (repeats - 1))


def highest_chances(profile: TableProfile, names: Sequence[Hashable]) -> Iterator[float]:
    """The cheaper one first."""
    yield _CORRELATION_ALLOWANCE * chance_of_equal_rows(profile, names)
    yield _chance_by_near_misses(profile, names)


def share_by_chance(crossing: Crossing, chances: Iterable[float]) -> float | None:
    """The share of rows with an equal among the training rows, if chance explains the crossing.

    In a random split, a validation row meets its equal in training as often as a training row does.
    That rate is no chance, though, where the columns have values enough to tell all rows apart.
    `chances` are upper bounds on that of two equal rows, of which one must be high enough.
    """
    column, counts = crossing.column, crossing.counts
    query, later = counts.query.filter(is_known(counts.aliases, True)), column.sides[1:]
    if column.kind == "fold":
        query, later = query.group_by(*counts.aliases).agg(nw.col("rows").sum()), column.sides
        n = column.counts[later].sum()
    else:
        query, n = (
            query.filter(nw.col("part") == int(column.sides[0])),
            column.counts[column.sides[0]],
        )
    repeated = counts.table.fetch(query.filter(nw.col("rows") > 1).select(nw.col("rows").sum()))
    own, m = float(repeated.item() or 0) / n, column.counts[later].sum()
    across = crossing.shared_rows_by_part[later].sum() / m
    noise = math.sqrt(own * (1 - own) * (2 / n + 1 / m))
    is_as_common = across <= own + 3 * noise + 2 / m
    return own if is_as_common and any(across <= n * chance for chance in chances) else None
