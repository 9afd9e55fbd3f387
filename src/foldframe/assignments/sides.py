"""The sides of all the splits in one column, as arrays."""

from dataclasses import dataclass

import numpy as np

from foldframe.arrays import Array, count
from foldframe.assignments.columns import TRAIN, VALID, SplitColumn
from foldframe.backends.rows import RowSummary
from foldframe.keys.classes import Classes, Spread
from foldframe.planning.balance.goal import dense

_MOST_SHOWN = 100


def spread_of(column: SplitColumn) -> Spread:
    """What a scheme that made this column would have spread its classes over."""
    if column.kind == "fold":
        return Spread(max(1, len(column.validating)))
    sizes = column.counts[:-1]
    return Spread() if column.draws is not None else Spread.over(sizes[sizes > 0])


@dataclass(frozen=True)
class Sides:
    """Each side has a split, a role and its one part; a fold's training side has many, so -1."""

    column: SplitColumn
    splits: Array
    roles: Array
    parts: Array

    @classmethod
    def of(cls, column: SplitColumn) -> Sides:
        if column.kind == "fold":
            splits = column.validating.repeat(2)
            roles = np.tile([TRAIN, VALID], len(column.validating))
            return cls(column, splits, roles, np.where(roles == VALID, splits, -1))
        roles = column.sides
        return cls(column, np.zeros_like(roles), roles, roles)

    @property
    def shown(self) -> list[int]:
        """The sides that a chart has a bar for."""
        return [int(side) for side in np.flatnonzero(self.parts >= 0)[:_MOST_SHOWN]]

    @property
    def caption(self) -> str:
        """What a chart's title ends with."""
        count = np.count_nonzero(self.parts >= 0)
        some = f", the first {_MOST_SHOWN} of {count:,} folds" if count > _MOST_SHOWN else ""
        return f"in {self.column.name!r}{some}"

    def choose(self, by_part: Array, elsewhere: Array) -> Array:
        """For each side, its part's value; for a fold's training side, the fold's `elsewhere`."""
        chosen = by_part[self.parts]
        if self.column.kind == "fold":
            chosen[::2] = elsewhere[self.column.validating]
        return chosen

    def totals(self, by_part: Array) -> Array:
        return self.choose(by_part, by_part[:-1].sum(axis=0) - by_part)

    def class_counts(self, rows: RowSummary, classes: Classes) -> tuple[Array, Array]:
        """Sides × classes: the rows, with their draws; and each side's rows in all."""
        parts, weights = rows.parts(self.column), self.weights(rows)
        found = self.totals(dense(classes.totals_by(parts, weights)))
        if classes.tags is None:
            return found, found.sum(axis=1)
        return found, self.totals(count(parts.codes, parts.size, weights))

    def weights(self, rows: RowSummary) -> Array | None:
        """How often each row counts, given the column's draws."""
        if self.column.draws is None:
            return rows.weights
        draws = rows.draws(self.column.draws)
        if self.column.kind != "fold":
            draws = np.where(rows.read(self.column) == TRAIN, draws, 1)
        return draws if rows.weights is None else draws * rows.weights

    def split_names(self, chosen: Array) -> list[str]:
        return self.column.split_names(np.unique(self.splits[chosen])) if chosen.any() else []

    def name(self, side: int) -> str:
        split, role = self.column.split_names(self.splits[[side]])[0], int(self.roles[side])
        if self.column.kind == "fold":
            return split if role == VALID else f"the training side of {split}"
        part = self.column.part_name(role)
        return part if self.column.kind == "holdout" else f"{part} of {split}"
