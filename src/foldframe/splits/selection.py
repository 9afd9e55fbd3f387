"""The splits that `folds=` selects, once they are known to be safe to use."""

from collections.abc import Hashable
from dataclasses import dataclass

from foldframe.assignments.catalog import Assignment, Catalog, Folds, columns_in
from foldframe.assignments.columns import VALID, Split, SplitColumn
from foldframe.assignments.nesting import dealt_though_held_out
from foldframe.errors import FoldframeError, counted


@dataclass(frozen=True)
class Selection:
    """Assignments that have no empty side and use no held-out row."""

    catalog: Catalog
    assignments: list[Assignment]

    @classmethod
    def of(cls, catalog: Catalog, folds: Folds) -> Selection:
        selection = cls(catalog, catalog.choose(folds))
        first = selection.assignments[0]
        if folds is None and first.is_holdout and not first.columns[0].counts[VALID]:
            raise FoldframeError(
                f"The frame has the hold-out {first.name!r}, but no folds and no valid side. Make "
                "folds on its training rows, as in .cv.kfold(), or hold out with valid=. To score "
                f"on the test rows themselves, say so: folds={first.name!r}."
            )
        for column in selection.columns:
            _refuse_empty_side(column)
        selection._refuse_held_out()
        return selection

    @property
    def columns(self) -> list[SplitColumn]:
        return columns_in(self.assignments)

    def splits(self) -> list[Split]:
        return [split for column in self.columns for split in column.splits()]

    def _refuse_held_out(self) -> None:
        holdouts = self.catalog.holdouts()
        pairs = [(c, holdout) for holdout in holdouts for c in self.columns if c not in holdouts]
        counts = self.catalog.table.count([dealt_though_held_out(*pair) for pair in pairs])
        for (column, holdout), rows in zip(pairs, counts, strict=True):
            if rows:
                raise FoldframeError(
                    f"{column.name!r} uses {counted(rows, 'row')} held out in {holdout.name!r}. "
                    "Make the folds again after the hold-out, with overwrite=True; or drop "
                    f"{holdout.name!r} if those rows are not to be held out."
                )


def _refuse_empty_side(column: SplitColumn) -> None:
    train, valid = column.side_sizes()
    can_validate = len(valid) and valid.all()
    if can_validate and train.all():
        return
    side = "training" if can_validate else "validation"
    raise FoldframeError(
        f"{column.name!r} has a split with no {side} rows. If rows were filtered out since it was "
        "made, split again with overwrite=True."
    )


def validation_draws(split: Split) -> Hashable | None:
    """A fold column's draws repeat rows on both sides; a role column's, only in training."""
    return split.column.draws if split.column.kind == "fold" else None
