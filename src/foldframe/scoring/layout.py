"""Which rows train, tune, validate and test in an evaluation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.catalog import Assignment, Catalog, Folds, columns_in
from foldframe.assignments.columns import TEST, TRAIN, VALID, SplitColumn
from foldframe.assignments.nesting import outer_of, outer_splits, trespass
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, counted
from foldframe.splits.positions import Splits
from foldframe.splits.selection import Selection


@dataclass(frozen=True)
class Layout:
    """`selection` is None for a hold-out with no folds and no valid side."""

    selection: Selection | None
    train: Array
    test: Array
    inner: list[Splits]

    @classmethod
    def of(
        cls, table: MemoryTable, catalog: Catalog, folds: Folds, chooses: bool, nests: bool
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
        read = RowSummary(table).read
        train, test = np.ones(table.height, bool), np.zeros(table.height, bool)
        for holdout in dict.fromkeys([*catalog.holdouts(), *named]):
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
        return cls(selection, np.flatnonzero(train), np.flatnonzero(test), inner)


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
