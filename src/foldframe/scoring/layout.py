"""Which rows train, tune, validate and test in an evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.catalog import Assignment, Catalog, Folds, columns_in
from foldframe.assignments.columns import TEST, TRAIN, VALID, Split, SplitColumn
from foldframe.assignments.nesting import outer_of, outer_splits, trespass
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, counted
from foldframe.splits.positions import Splits
from foldframe.splits.selection import Selection


@dataclass(frozen=True)
class RowCounts:
    """The rows that no split or hold-out uses, and those that the hold-out lets train.

    `last_split` is the split whose rows the final fit takes, if it takes fewer than those.
    """

    on_no_side: int
    may_train: int
    last_split: str | None


@dataclass(frozen=True)
class Layout:
    """`selection` is None for a hold-out with no folds and no valid side."""

    selection: Selection | None
    final_rows: Array
    test: Array
    inner: list[Splits]
    counts: RowCounts

    @classmethod
    def of(
        cls,
        table: MemoryTable,
        catalog: Catalog,
        folds: Folds,
        chooses: bool,
        nests: bool,
        refits_all: bool,
    ) -> Layout:
        chosen = catalog.choose(folds)
        named = [column for column in columns_in(chosen) if column.kind == "holdout"]
        on_test = [column for column in named if not column.counts[VALID]]
        if on_test and chooses:
            raise FoldframeError(
                f"Choosing among models or settings needs folds or a valid side, and "
                f"{on_test[0].name!r} has neither: its test rows must not influence the choice. "
                "Add .cv.kfold(), or hold out with valid=."
            )
        selection = None if on_test and folds is None else Selection.of(catalog, folds)
        summary = RowSummary(table)
        read, holdouts = summary.read, list(dict.fromkeys([*catalog.holdouts(), *named]))
        train, test = np.ones(table.height, bool), np.zeros(table.height, bool)
        for holdout in holdouts:
            train &= read(holdout) == TRAIN
            test |= read(holdout) == TEST
        inner = _inner_splits(table, catalog, chosen) if chooses or nests else []
        if (
            selection
            and chooses
            and any(test[c.is_placed(read) & (read(c) != TEST)].any() for c in named)
        ):
            raise FoldframeError(
                f"{named[0].name!r} trains or validates on rows that another hold-out keeps for "
                "testing. Drop one of the two hold-outs."
            )
        used = [c for c in selection.columns if c.kind != "holdout"] if selection else []
        is_used = np.zeros(table.height, bool) if used else train.copy()
        for column in used:
            is_used |= column.is_placed(read)
        for holdout in holdouts:
            is_used |= holdout.is_held_out(read)
        may_train = int(train.sum())
        window = _last_window(used, read) if used and not refits_all else None
        if window:
            train &= window.trains(read) | window.validates(read)
        final_rows = np.flatnonzero(train)
        # A row that the validated fits took several times counts so in the final one.
        draws = [c.draws for c in [*used[:1], *holdouts] if c.draws and c.kind != "role"]
        if draws:
            final_rows = final_rows.repeat(summary.draws(draws[0])[final_rows].clip(1))
        counts = RowCounts(int((~is_used).sum()), may_train, window.name if window else None)
        return cls(selection, final_rows, np.flatnonzero(test), inner, counts)


def _last_window(columns: Sequence[SplitColumn], read: Callable[[Any], Array]) -> Split | None:
    """The last split, if its validation rows never train and it drops rows that once did."""
    if any(column.kind == "fold" for column in columns):
        return None
    (last,) = columns[-1].splits()
    trained = reduce(or_, (read(column) == TRAIN for column in columns))
    is_latest = not (trained & last.validates(read)).any()
    return last if is_latest and (trained & ~last.trains(read)).any() else None


def _inner_splits(
    table: MemoryTable, catalog: Catalog, chosen: Sequence[Assignment]
) -> list[Splits]:
    """For each outer split, its own inner ones; nothing if the frame has none."""
    used = columns_in(chosen)
    for inner in (a for a in catalog.all() if a.is_inner and a.columns[0] not in used):
        outer = outer_of(catalog, inner)
        if outer is not None and not set(used) <= set(outer.columns):
            continue
        by_split: dict[Any, list[SplitColumn]] = {s: [] for a in chosen for s in a.splits()}
        pairs = zip(
            inner.columns, outer_splits(catalog, inner, [outer] if outer else chosen), strict=True
        )
        for column, split in pairs:
            if split is None or split not in by_split:
                continue
            if rows := table.count([trespass(column, split)])[0]:
                raise FoldframeError(
                    f"{column.name!r} uses {counted(rows, 'row')} that its outer split "
                    f"{split.name} does not train on. Make the inner splits again, with within= "
                    "and overwrite=True."
                )
            by_split[split].append(column)
        for split, columns in by_split.items():
            if not columns:
                raise FoldframeError(
                    f"{inner.name!r} has no column for the outer split {split.name}. Make the "
                    "inner splits again, with within= and overwrite=True, or drop them."
                )
        names = ([column.name for column in columns] for columns in by_split.values())
        return [Splits(table, Selection.of(catalog, each)) for each in names]
    return []
