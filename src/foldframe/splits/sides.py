"""`side`, `splits` and `frames`: the rows of a split."""

from collections.abc import Hashable
from typing import Literal, cast

from foldframe.assignments.catalog import Catalog, Folds, columns_in
from foldframe.assignments.columns import ROLES, TRAIN, Split, SplitColumn
from foldframe.assignments.roles import Roles, parse_role
from foldframe.backends.computed import Columns
from foldframe.backends.dispatch import FrameMethods, in_memory, open_table
from foldframe.backends.labels import Condition
from foldframe.backends.row_order import RowOrder
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, counted, listed
from foldframe.splits.pairs import Pairs
from foldframe.splits.positions import Splits
from foldframe.splits.selection import Selection


class Frames[Frame](Pairs[Frame]):
    """Pairs of `(train, valid)` frames, each made when it is asked for."""

    def __init__(self, table: Table, splits: list[Split]) -> None:
        table.detach()
        self._table, self._splits = table, splits

    def _side(self, condition: Condition, draws: Hashable | None) -> Frame:
        side: Frame = self._table.filter(condition, draws)
        return side

    def __repr__(self) -> str:
        return f"Frames({counted(len(self), 'pair')} of train and valid)"


class SideMethods[Frame](FrameMethods[Frame]):
    """The methods of `.cv` that give the rows of a split."""

    def side(
        self,
        role: Literal["train", "valid", "test"],
        folds: Hashable = None,
        *,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """The rows of one side of the hold-out, without the hold-out column.

        Args:
            role: The side.
            folds: The hold-out column, where the frame has several or it has another name.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            A new frame of the same type.

        Raises:
            FoldframeError: An argument is unsound, or the frame has no such assignment.

        Examples:
            >>> pl.DataFrame({"x": [1, 2, 3], "set": ["train", "test", "train"]}).cv.side("test")
            shape: (1, 1)
            ┌─────┐
            │ x   │
            │ --- │
            │ i64 │
            ╞═════╡
            │ 2   │
            └─────┘
        """
        table, part = open_table(self._frame), parse_role("role", role)
        column = _holdout(Catalog.open(table, roles, ignore, folds), folds)
        if not column.counts[part]:
            present = [name for name, rows in zip(ROLES, column.counts, strict=False) if rows]
            raise FoldframeError(
                f"{column.name!r} has no {ROLES[part]} rows; its sides are {listed(present)}. "
                "For a validation side, hold out with valid=."
            )
        rows = table.filter(Split(column, part).validates)
        if column.is_among_folds and part == TRAIN:
            return cast(Frame, rows)
        return cast(Frame, open_table(rows).without([column.name]).native)

    def splits(
        self, folds: Folds = None, *, roles: Roles | None = None, ignore: Columns = None
    ) -> Splits:
        """The `(train, valid)` row positions of each split, to loop over or to pass as `cv=`.

        Args:
            folds: The assignment, or a list of columns. By default, the frame's one
                cross-validation, or else the hold-out's `train` and `valid`.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            The `Splits`.

        Raises:
            FoldframeError: The frame has no such assignment, a side is empty, or a held-out row
                is used.

        Examples:
            >>> list(pl.DataFrame({"fold": [0, 1, 0]}).cv.splits())
            [(array([1]), array([0, 2])), (array([0, 2]), array([1]))]
        """
        table = in_memory(self._frame, "splits")
        selection = Selection.of(Catalog.open(table, roles, ignore, folds), folds)
        own = {name for column in selection.columns for name in column.names}
        return Splits(table, selection, RowOrder(table, own))

    def frames(
        self, folds: Folds = None, *, roles: Roles | None = None, ignore: Columns = None
    ) -> Frames[Frame]:
        """The `(train, valid)` frames of each split.

        Args:
            folds: The assignment, or a list of columns. By default, the frame's one
                cross-validation, or else the hold-out's `train` and `valid`.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            The `Frames`, each pair made when it is asked for.

        Raises:
            FoldframeError: The frame has no such assignment, a side is empty, or a held-out row
                is used.

        Examples:
            >>> folds = pl.DataFrame({"x": range(9)}).cv.kfold(3)
            >>> [(len(train), len(valid)) for train, valid in folds.cv.frames()]
            [(6, 3), (6, 3), (6, 3)]
        """
        table = open_table(self._frame)
        return Frames(
            table, Selection.of(Catalog.open(table, roles, ignore, folds), folds).splits()
        )


def _holdout(catalog: Catalog, folds: Hashable) -> SplitColumn:
    found = catalog.holdouts() if folds is None else columns_in(catalog.named("folds", folds))
    found = [column.holdout or column for column in found]
    if len(found) > 1:
        raise FoldframeError(
            f"side needs one hold-out, but there are {listed(column.name for column in found)}. "
            f"Say which, as in side('train', {found[0].name!r})."
        )
    if not found or found[0].kind == "fold":
        raise FoldframeError(
            "side needs a hold-out column, and there is none. Make one with .cv.holdout(), or name "
            "it, as in side('train', 'partition'). For the sides of folds, use frames()."
        )
    return found[0]
