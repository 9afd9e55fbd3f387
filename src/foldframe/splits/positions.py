"""Row positions, made on demand, in the form that scikit-learn takes as `cv=`."""

from collections.abc import Hashable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.columns import TEST, VALID, SplitColumn
from foldframe.assignments.nesting import outer_of, outer_splits
from foldframe.backends.labels import Condition
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.row_order import RowOrder
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, counted
from foldframe.splits.pairs import Pairs
from foldframe.splits.selection import Selection


class Splits(Pairs[Array]):
    """Pairs of `(train, valid)` row positions: iterable, sized, and a scikit-learn `cv=` object.

    It holds the assignment's labels, not the frame, and makes each pair when it is asked for.
    """

    def __init__(
        self, table: MemoryTable, selection: Selection, witness: RowOrder | None = None
    ) -> None:
        rows = RowSummary(table)
        self._splits = selection.splits()
        self._parts: dict[Any, Array] = {
            column: rows.read(column).copy() for column in selection.columns
        }
        self._draws = {
            c.draws: rows.draws(c.draws) for c in selection.columns if c.draws is not None
        }
        self._height = table.height
        self._witness = witness
        self._name = ", ".join(assignment.name for assignment in selection.assignments)
        self._refusal = _held_out(selection) or _outer_validation(selection)

    @property
    def names(self) -> list[str]:
        """Each split's name, as `summary` and `check` show it."""
        runs = groupby(self._splits, key=lambda split: split.column)
        return [
            name
            for column, run in runs
            for name in column.split_names(np.array([s.part for s in run]))
        ]

    @property
    def columns(self) -> list[Hashable]:
        """The column that each split comes from."""
        return [split.column.name for split in self._splits]

    @property
    def leave_one_out(self) -> bool:
        """Whether every split validates on a single row."""
        return all((column.counts[column.validating] == 1).all() for column in self._parts)

    def _side(self, condition: Condition, draws: Hashable | None) -> Array:
        positions: Array = condition(self._parts.__getitem__).nonzero()[0]
        return positions if draws is None else positions.repeat(self._draws[draws][positions])

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self)

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        """The positions, if `X` lines up with the frame and is safe for a search to refit on."""
        if self._refusal:
            raise FoldframeError(self._refusal)
        for name, data in (("X", X), ("y", y)):
            if data is not None:
                self._refuse_other_length(name, data)
        # Not y, which a permutation test shuffles on purpose.
        if self._witness and self._witness.is_reordered(X):
            raise FoldframeError(
                "X has the frame's rows in another order, so the positions would point at the "
                "wrong rows. Call .cv.splits() after sorting or shuffling, on the frame that X "
                "comes from."
            )
        return iter(self)

    def _refuse_other_length(self, name: str, data: Any) -> None:
        length = data.shape[0] if hasattr(data, "shape") else len(data)
        if length != self._height:
            raise FoldframeError(
                f"{name} has {counted(length, 'row')}, but these splits are positions in a frame "
                f"of {self._height:,}. Call .cv.splits() on the very frame that {name} comes from."
            )

    def __deepcopy__(self, memo: Any) -> Splits:
        # scikit-learn copies `cv` with every clone of a search, and nothing here ever changes.
        return self

    def __repr__(self) -> str:
        return (
            f"Splits({self._name!r}, {counted(len(self), 'split')}, {counted(self._height, 'row')})"
        )


def partition_around(splits: Splits, index: int) -> Splits:
    """The folds of one split's own column; all the splits, where each has a column to itself."""
    column, some = splits._splits[index].column, splits[:]
    if column.kind == "fold":
        some._splits = [split for split in splits._splits if split.column is column]
    return some


def is_resampled(splits: Splits) -> bool:
    """Whether the training rows are drawn with replacement, as in a bootstrap."""
    return any(s.column.draws is not None and s.column.kind != "fold" for s in splits._splits)


def _held_out(selection: Selection) -> str | None:
    for holdout in dict.fromkeys([*selection.catalog.holdouts(), *_named_holdouts(selection)]):
        in_use = holdout.validating[0] if holdout in selection.columns else None
        rows = sum(int(holdout.counts[part]) for part in (VALID, TEST) if part != in_use)
        if rows:
            way_out = "train = df.cv.side('train'), then cv=train.cv.splits() with train's X and y"
            if in_use is not None:
                way_out = f"only the rows where {holdout.name!r} is not 'test'"
            return (
                f"The frame still has {counted(rows, 'row')} held out in {holdout.name!r}, and a "
                f"search refits on all of X, so it would train on them. Use {way_out}."
            )
    return None


def _named_holdouts(selection: Selection) -> list[SplitColumn]:
    return [column for column in selection.columns if column.kind == "holdout"]


def _outer_validation(selection: Selection) -> str | None:
    for inner in (assignment for assignment in selection.assignments if assignment.is_inner):
        outer = outer_of(selection.catalog, inner)
        for split in outer_splits(selection.catalog, inner, [outer]) if outer else []:
            if split is not None and split.column.counts[split.part]:
                return (
                    f"The frame still has the validation rows of {split.name}, the outer split of "
                    f"{inner.name!r}, and a search refits on all of X. Call splits({inner.name!r}) "
                    "on that split's training frame, from .cv.frames()."
                )
    return None
