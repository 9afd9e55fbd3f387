"""The tables of `Scores.interval` and `Scores.compare`."""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from foldframe import arguments
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, brief, counted
from foldframe.keys.groups import read_groups
from foldframe.keys.key import as_code, parse_keys
from foldframe.planning.linking import link
from foldframe.scoring.estimate import NoInterval
from foldframe.scoring.results import Results
from foldframe.scoring.uncertainty import Uncertainty, Units
lazy from foldframe.scoring.selection_bias import ENOUGH_FOR_PERCENTILES

if TYPE_CHECKING:
    from foldframe.scoring.trials import Trial

# Two models' errors are alike, so what their fits add to a difference is a larger part of it.
_PAIRED_WIDENING = 1.5


def parse_level(level: Any) -> float:
    if not (arguments.is_number(level) and 0 < level < 1):
        raise FoldframeError(f"level={brief(level)} must be between 0 and 1, such as 0.95.")
    return float(level)


def uncertainty_of(results: Results, table: MemoryTable, group: Any) -> Uncertainty:
    if group is False:
        return Uncertainty(results, Units.rows(table.height))
    keys, rows = parse_keys(table, "group", group), RowSummary(table)
    groups, is_scored = [read_groups(rows, key) for key in keys], np.zeros(table.height, bool)
    for trial in filter(None, (results.reported, results.test)):
        is_scored[np.concatenate([fit.valid_rows for fit in trial.fits])] = True
    for key, read in zip(keys, groups, strict=True):
        if missing := int(np.count_nonzero(read.missing & is_scored)):
            raise FoldframeError(
                f"group={key!r} is missing in {counted(missing, 'scored row')}. Fill in the keys."
            )
    return Uncertainty(results, Units(link(groups), f"group={as_code(keys)}"))


@dataclass(frozen=True)
class Interval:
    """Around a `score`, which may be pooled where the trial's own is a mean of the splits'."""

    score: float
    low: float
    high: float
    # For the luck of having won.
    is_corrected: bool = False


def interval_of(uncertainty: Uncertainty, trial: Trial, index: int, level: float) -> Interval:
    estimates, metric = uncertainty.estimates(trial, index), uncertainty.results.metrics[index]
    lows, highs = zip(*(each.interval(level, metric.bounds) for each in estimates), strict=True)
    plain = Interval(estimates[0].score, min(lows), max(highs))
    if not (trial is uncertainty.results.reported and uncertainty.results.has_lucky_winner):
        return plain
    try:
        scores = uncertainty.reselection.scores(index)
    except NoInterval:
        return plain
    score = min(plain.score, float(scores.mean())) if index == 0 else float(scores.mean())
    low, high = np.quantile(scores, [(1 - level) / 2, (1 + level) / 2]).tolist()
    if uncertainty.units is None or len(scores) < ENOUGH_FOR_PERCENTILES:
        least, most = metric.bounds
        # Where a bound stops one end, the other makes up the width.
        shift = min(max(score - plain.score, least - plain.low), most - plain.high)
        low, high = min(low, plain.low + shift), max(high, plain.high + shift)
    return Interval(score, min(low, score), max(high, score), is_corrected=True)


def intervals(uncertainty: Uncertainty, level: float) -> pl.DataFrame:
    """A score without an interval has nulls, unless none has one."""
    results, rows, refusals = uncertainty.results, [], []
    for trial in [*results.ranked, *filter(None, [results.test])]:
        for index, metric in enumerate(results.metrics):
            figures: tuple[float | None, ...] = (trial.scores[index].mean, None, None)
            try:
                figures = astuple(interval_of(uncertainty, trial, index, level))[:3]
            except NoInterval as refusal:
                refusals.append(refusal)
            side = "test" if trial.number < 0 else "valid"
            rows.append((trial.label, metric.name, side, *figures))
    if len(refusals) == len(rows):
        raise refusals[0] if refusals else FoldframeError("No row was scored. Make folds first.")
    schema = dict.fromkeys(("model", "metric", "side"), pl.String())
    return pl.DataFrame(
        rows, schema | dict.fromkeys(("score", "low", "high"), pl.Float64()), orient="row"
    )


def comparisons(uncertainty: Uncertainty, level: float, most: int | None = None) -> pl.DataFrame:
    """Each of the others, or of the first so many, less the best."""
    results = uncertainty.results
    ranked = list(results.best_of_each.values()) if results.tuning else results.ranked
    if len(ranked) < 2:
        way = (
            "a dict of them: nested CV scores a model with its tuning"
            if results.tuning
            else "a dict of them, or a grid"
        )
        raise FoldframeError(f"compare needs two models or more. Pass {way}.")
    best, *others = ranked
    # The best was picked by these very scores, so any pair could have been the one compared.
    pairs, leader, rows = len(others) * (len(others) + 1) // 2, uncertainty.paired(best), []
    for trial in others[:most]:
        gaps = [own - top for own, top in zip(uncertainty.paired(trial), leader, strict=False)]
        if gaps[0].is_skewed and len(trial.fits) > 1:
            gaps = [gap.widened(math.sqrt(_PAIRED_WIDENING)) for gap in gaps]
        # Bonferroni's correction.
        reach = max(gap.quantile(1 - (1 - level) / pairs) * gap.error for gap in gaps)
        score, p = gaps[0].score, min(1, pairs * max(gap.p() for gap in gaps))
        rows.append((trial.label, score, score - reach, score + reach, p))
    schema = {"model": pl.String()} | dict.fromkeys(
        ("difference", "low", "high", "p"), pl.Float64()
    )
    return pl.DataFrame(rows, schema, orient="row")
