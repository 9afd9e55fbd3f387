"""Whether rows could be equal by chance, since their columns are coarse."""

import math
from collections.abc import Hashable, Sequence

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.assignments.crossing import Crossing
from foldframe.audit.profile.table import TableProfile

# Related columns agree together, far more often than the product of their chances.
CORRELATION_ALLOWANCE = 100
# Less is left over once the columns' ties to one of them are counted.
NEIGHBOUR_ALLOWANCE, _LEAST_PAIRS = 5, 40


def tell_rows_apart(profile: TableProfile, names: Sequence[Hashable]) -> bool:
    """Whether two rows would hardly ever agree on these columns by chance."""
    return profile.rows**2 / 4 * chance_of_equal_rows(profile, names) < 0.01


def chance_of_equal_rows(profile: TableProfile, names: Sequence[Hashable]) -> float:
    """How often two different rows would agree on these columns, were those independent."""
    if not names:
        return 1.0
    profile.fetch(names)
    columns = [profile[name] for name in names]
    side = int(np.argmax([len(head) for head in columns[0].sides]))
    rows = pl.DataFrame({str(i): column.sides[side].hash() for i, column in enumerate(columns)})
    # Rows that really are copies must not make their values look common. A lone column has
    # nothing to tell a copy by.
    rows, chance = rows.unique() if len(names) > 1 else rows, 1.0
    for column, hashes in zip(columns, rows, strict=True):
        repeats = np.unique(hashes.to_numpy(), return_counts=True)[1].astype(float)
        pairs = (repeats * (repeats - 1)).sum()
        # Where no value repeats, nothing says how seldom one would, but its kind.
        is_fine = not pairs if column.head.dtype.is_float() else column.is_fingerprint
        chance *= min(1, (1e-6 if is_fine else pairs or 1) / max(1, len(rows) * (len(rows) - 1)))
    return chance


def chance_among_neighbours(profile: TableProfile, names: Sequence[Hashable]) -> float:
    """The same, given that rows which agree on the most varied column tend to agree on others.

    Two children on one ticket have the same fare, class and port, and may be the same age.
    """
    if len(names) < 3 or any(profile[name].is_fingerprint for name in names):
        return 0.0
    side = int(np.argmax([len(head) for head in profile[names[0]].sides]))
    hashes = {str(place): profile[name].sides[side].hash() for place, name in enumerate(names)}
    rows = pl.DataFrame(hashes).unique()
    varied = max(rows.columns, key=lambda name: rows[name].n_unique())

    def pairs(*columns: str) -> float:
        sizes = rows.group_by(*columns).len()["len"].cast(pl.Float64)
        return float((sizes * (sizes - 1)).sum())

    if (mates := pairs(varied)) < _LEAST_PAIRS:
        return 0.0
    others = (pairs(varied, name) / mates for name in rows.columns if name != varied)
    return mates / (len(rows) * (len(rows) - 1)) * math.prod(others)


def share_by_chance(crossing: Crossing, chance: float, allowance: float) -> float | None:
    """The share of rows with an equal among the training rows, if chance explains the crossing.

    In a random split, a validation row meets its equal in training as often as a training row does.
    That rate is no chance, though, where the columns have values enough to tell all rows apart.
    """
    column, counts = crossing.column, crossing.counts
    query, later = counts.query, column.sides[1:]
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
