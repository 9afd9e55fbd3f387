"""How far an assignment's validation rows lie from its training rows, beside real use."""

from collections.abc import Iterator, Sequence

import numpy as np

from foldframe.arrays import Array, Coded, compact
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, TRAIN, SplitColumn
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError
from foldframe.keys.distances import Distances
from foldframe.planning.distance_matching import Match, gaps, gaps_to_other_folds, sample_of

_MOST_COLUMNS = 20


class Survey:
    """A table's `points`, and the places where the model will predict."""

    def __init__(self, table: Table, rule: Distances, holdouts: Sequence[SplitColumn]) -> None:
        self._rows = table.summarise([])
        self.points, to = rule.read(table)
        self.is_known: Array = ~np.isnan(self.points).any(axis=1)
        self._is_usable = self.is_known
        self._takes_test_rows = to is None
        if to is None:
            is_test = np.zeros(len(self.points), bool)
            for column in holdouts:
                is_test |= self._rows.read(column) == TEST
            to, self._is_usable = self.points[is_test & self.is_known], self.is_known & ~is_test
        if not len(to):
            raise FoldframeError(
                "Matching needs to=, a frame of the rows where the model will predict, since this "
                f"frame has no test rows with {rule.coordinates!r} to stand for them."
            )
        self._places: Array = to[sample_of(to)]

    def points_of(self, rows: RowSummary) -> Array:
        return self.points if rows.positions is None else self.points[rows.positions]

    def deployed(self, rows: RowSummary) -> Array:
        """How far the places are from these rows. A test row is not measured from itself."""
        return gaps(self._places, self.points_of(rows.where(rows.pick(self._is_usable))))

    def judged(self, assignments: Sequence[Assignment]) -> list[Assignment]:
        """Those worth comparing. The test rows cannot be judged by themselves."""
        judged = [a for a in assignments if not (a.is_holdout and self._takes_test_rows)]
        if assignments and not judged:
            raise FoldframeError(
                "matched= has no folds to compare with the test rows. Make folds first, or give "
                "ff.distances its to=, the rows where the model will predict."
            )
        return judged

    def match(self, assignment: Assignment) -> Match | None:
        """None if no split has coordinates on both of its sides."""
        columns = assignment.columns[:_MOST_COLUMNS]
        validating = [lengths for column in columns for lengths in self._validating(column)]
        if not validating:
            return None
        placed = np.logical_or.reduce([column.is_placed(self._rows.read) for column in columns])
        return Match(np.concatenate(validating), self.deployed(self._rows.where(placed)))

    def _validating(self, column: SplitColumn) -> Iterator[Array]:
        used = column.is_placed(self._rows.read) & self._is_usable
        points, parts = self.points[used], self._rows.read(column)[used]
        if not len(parts) or parts.min() == parts.max():
            return
        if column.kind == "fold":
            folds = compact(Coded(parts, column.nowhere))
            yield gaps_to_other_folds(points, folds, sample_of(points))
        elif (parts == TRAIN).any():
            held = points[parts != TRAIN]
            yield gaps(held[sample_of(held)], points[parts == TRAIN])
