"""Whether rows could be equal by chance, since their columns are coarse."""

import math
from collections.abc import Hashable, Sequence

import narwhals as nw
import numpy as np

from foldframe.arrays import Array, joint_hash, sorted_set
from foldframe.assignments.crossing import Crossing
from foldframe.audit.profile.table import TableProfile
from foldframe.backends.key_counts import is_known

# Related columns agree together, far more often than the product of their chances.
CORRELATION_ALLOWANCE = 100
# Less is left over once the columns' ties to one of them are counted.
NEIGHBOUR_ALLOWANCE, _LEAST_PAIRS = 5, 40


def tell_rows_apart(profile: TableProfile, names: Sequence[Hashable]) -> bool:
    """Whether two rows would hardly ever agree on these columns by chance."""
    return profile.rows**2 / 4 * chance_of_equal_rows(profile, names) < 0.01


def chance_of_equal_rows(profile: TableProfile, names: Sequence[Hashable]) -> float:
    """How often two different rows would agree on these columns, were those independent."""

    def chance() -> float:
        hashes, product = _hashes(profile, names), 1.0
        for column, own in zip(map(profile.__getitem__, names), hashes, strict=True):
            pairs = _equal_pairs(own)
            # Where no value repeats, nothing says how seldom one would, but its kind.
            is_fine = not pairs if column.head.dtype.is_float() else column.is_fingerprint
            product *= min(1, (1e-6 if is_fine else pairs or 1) / max(1, len(own) * (len(own) - 1)))
        return product

    return profile.once(("chance of equal rows", *names), chance) if names else 1.0


def chance_among_neighbours(profile: TableProfile, names: Sequence[Hashable]) -> float:
    """The same, given that rows which agree on the most varied column tend to agree on others.

    Two children on one ticket have the same fare, class and port, and may be the same age.
    """
    if len(names) < 3 or any(profile[name].is_fingerprint for name in names):
        return 0.0
    columns = list(_hashes(profile, names))
    varied = columns.pop(int(np.argmax([len(sorted_set(own)) for own in columns])))
    if (mates := _equal_pairs(varied)) < _LEAST_PAIRS:
        return 0.0
    others = (_equal_pairs(joint_hash([varied, own])) / mates for own in columns)
    return mates / (len(varied) * (len(varied) - 1)) * math.prod(others)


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


def share_by_chance(crossing: Crossing, chance: float, allowance: float) -> float | None:
    """The share of rows with an equal among the training rows, if chance explains the crossing.

    In a random split, a validation row meets its equal in training as often as a training row does.
    That rate is no chance, though, where the columns have values enough to tell all rows apart.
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
    return own if across <= min(own + 3 * noise + 2 / m, allowance * n * chance) else None
