"""The tables of `Scores.interval` and `Scores.compare`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from foldframe import arguments
from foldframe.arrays import each
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, brief, counted
from foldframe.keys.groups import read_groups
from foldframe.keys.key import as_code, parse_keys
from foldframe.planning.linking import link
from foldframe.scoring.results import Results
from foldframe.scoring.uncertainty import NoInterval, Uncertainty

if TYPE_CHECKING:
    from foldframe.scoring.trials import Trial

# Two models' errors are alike, so what their fits add to a difference is a larger part of it.
_PAIRED_WIDENING = 1.5


def parse_level(level: Any) -> float:
    if not (arguments.is_number(level) and 0 < level < 1):
        raise FoldframeError(f"level={brief(level)} must be between 0 and 1, such as 0.95.")
    return float(level)


def uncertainty_of(results: Results, table: MemoryTable, group: Any) -> Uncertainty:
    if group is None:
        return Uncertainty(results)
    if group is False:
        return Uncertainty(results, each(table.height), "group=False")
    keys, rows = parse_keys(table, "group", group), RowSummary(table)
    groups, is_scored = [read_groups(rows, key) for key in keys], np.zeros(table.height, bool)
    for trial in filter(None, (results.reported, results.test)):
        is_scored[np.concatenate([fit.valid_rows for fit in trial.fits])] = True
    for key, read in zip(keys, groups, strict=True):
        if missing := int(np.count_nonzero(read.missing & is_scored)):
            raise FoldframeError(
                f"group={key!r} is missing in {counted(missing, 'scored row')}. Fill in the keys."
            )
    return Uncertainty(results, link(groups), f"group={as_code(keys)}")


def limits(uncertainty: Uncertainty, trial: Trial, index: int, level: float) -> tuple[float, float]:
    bounds = uncertainty.results.metrics[index].bounds
    return uncertainty.estimate(trial, index).interval(level, bounds, uncertainty.units is not None)


def intervals(uncertainty: Uncertainty, level: float) -> pl.DataFrame:
    """A score without an interval has nulls, unless none has one."""
    results, rows, refusals = uncertainty.results, [], []
    for trial in [*results.ranked, *filter(None, [results.test])]:
        for index, metric in enumerate(results.metrics):
            ends: tuple[float | None, ...] = (None, None)
            try:
                ends = limits(uncertainty, trial, index, level)
            except NoInterval as refusal:
                refusals.append(refusal)
            side = "test" if trial.number < 0 else "valid"
            rows.append((trial.label, metric.name, side, trial.grades[index].mean, *ends))
    if len(refusals) == len(rows):
        raise refusals[0] if refusals else FoldframeError("No row was scored. Make folds first.")
    schema = dict.fromkeys(("model", "metric", "side"), pl.String())
    return pl.DataFrame(
        rows, schema | dict.fromkeys(("score", "low", "high"), pl.Float64()), orient="row"
    )


def comparisons(uncertainty: Uncertainty, level: float, most: int | None = None) -> pl.DataFrame:
    """Each of the others, or of the first so many, less the best."""
    results = uncertainty.results
    if results.tuning:
        raise FoldframeError(
            "Nested CV scores the choice, not each model, so there is nothing to compare. Drop the "
            "inner columns, and evaluate again."
        )
    if len(results.ranked) < 2:
        raise FoldframeError("compare needs two models or more. Pass a dict of them, or a grid.")
    best, *others = results.ranked
    # The best was picked by these very scores, so any pair could have been the one compared.
    pairs, leader, rows = len(others) * (len(others) + 1) // 2, uncertainty.estimate(best, 0), []
    for trial in others[:most]:
        gap = uncertainty.estimate(trial, 0) - leader
        if uncertainty.units is not None and len(trial.fits) > 1:
            gap = replace(gap, factor=gap.factor * _PAIRED_WIDENING)
        reach = gap.quantile(1 - (1 - level) / pairs) * gap.error
        rows.append(
            (trial.label, gap.score, gap.score - reach, gap.score + reach, min(1, gap.p() * pairs))
        )
    schema = {"model": pl.String()} | dict.fromkeys(
        ("difference", "low", "high", "p"), pl.Float64()
    )
    return pl.DataFrame(rows, schema, orient="row")
