"""Plans and runs an evaluation: which rows train, tune, validate and test."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.catalog import Assignment, Catalog, Folds, columns_in
from foldframe.assignments.columns import TEST, TRAIN, VALID, SplitColumn
from foldframe.assignments.nesting import outer_of, outer_splits, trespass
from foldframe.backends.encoding import without_nan
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, FoldframeWarning, counted, warn
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.fitting import Data, fit, predict
from foldframe.scoring.grading import Grader
from foldframe.scoring.metrics import Metric
from foldframe.scoring.results import Results, merits
from foldframe.scoring.scores import Scores
from foldframe.scoring.trials import Runner, Trial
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
    def of(cls, table: MemoryTable, catalog: Catalog, folds: Folds, chooses: bool) -> Layout:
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
        inner = _inner_splits(table, catalog, chosen) if chooses else []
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


def read_data(
    table: MemoryTable,
    catalog: Catalog,
    layout: Layout,
    target: Hashable,
    features: Sequence[Hashable],
) -> Data:
    used = layout.selection.columns if layout.selection else []
    ours = catalog.own_names(used)
    for name in features:
        if name == target or name in ours:
            what = "the target" if name == target else "an assignment column"
            raise FoldframeError(f"features= includes {name!r}, which is {what}. Leave it out.")
    values = without_nan(table.series(target))
    if values.has_nulls():
        in_play = np.zeros(table.height, bool)
        in_play[layout.train] = in_play[layout.test] = True
        for column in used:
            in_play |= column.is_placed(RowSummary(table).read)
        if missing := int((values.is_null().to_numpy() & in_play).sum()):
            raise FoldframeError(
                f"target={target!r} is missing in {counted(missing, 'row')}, which cannot be "
                "fitted or scored. Drop those rows before splitting."
            )
        values = values.fill_null(values.drop_nulls()[0])
    X = table.select(features)
    X.detach()
    return Data(X.native, values.to_numpy().copy())


def run(
    table: MemoryTable,
    layout: Layout,
    data: Data,
    candidates: list[Candidate],
    metrics: list[Metric],
    alpha: float,
    n_jobs: int | None,
    progress: bool,
    pooled: bool,
) -> Scores:
    trials, tuning, best, splits = list[Trial](), list[list[Trial]](), 0, None
    if layout.selection is not None:
        splits = Splits(table, layout.selection)
        fits = (sum(map(len, layout.inner)) or len(splits)) * len(candidates)
        with closing(Runner(data, n_jobs, progress, fits + len(layout.inner), pooled)) as runner:
            entries = [[candidate] * len(splits) for candidate in candidates]
            if layout.inner:
                contests = [(s, [[c] * len(s) for c in candidates]) for s in layout.inner]
                tuning = runner.run(contests, metrics[:1], in_full=False)
                entries = [[candidates[index] for index in merits(tuning).argmax(axis=1)]]
            (trials,) = runner.run([(splits, entries)], metrics, in_full=True)
        best = int(merits(tuning or [trials]).mean(axis=0).argmax())

    refit = partial(_refit, candidates[best], data, layout.train)
    model, test = None, None
    if len(layout.test):
        model, where = refit(), "the test rows"
        tested = predict(
            candidates[best], model, data, (layout.train, layout.test), metrics[0], where
        )
        way_out = "Hold out with stratify=, or choose another metric."
        test = Grader(data).score(metrics[0], candidates[best], [tested], where, way_out)
    names = [metric.name for metric in metrics]
    results = Results(names, candidates, best, splits, trials, tuning, test, alpha, pooled)
    if results.failure:
        warn(FoldframeWarning(results.failure))
    return Scores(table, results, refit, model)


def _refit(candidate: Candidate, data: Data, train: Array) -> Any:
    return fit(candidate, data, train, "all the training rows")[0]
