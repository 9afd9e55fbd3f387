"""Out-of-fold scores for each value of a key, or for each step ahead."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, rank, representatives
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.display.chart import Breakdown
from foldframe.errors import FoldframeError, LimitError
from foldframe.keys.groups import read_groups
from foldframe.keys.key import parse_keys
from foldframe.scoring.estimate import NoInterval
from foldframe.scoring.fit_scorer import SplitScores
from foldframe.scoring.fitting import Fit
from foldframe.scoring.jackknife import Jackknife
from foldframe.scoring.results import Results
from foldframe.scoring.uncertainty import Uncertainty, by_blocks
from foldframe.time.times import read_times

if TYPE_CHECKING:
    from foldframe.scoring.trials import Trial

_MOST_LEVELS = 2_000
_COLUMNS = ("model", "rows", "metric", "score", "low", "high")


@dataclass(frozen=True)
class Levels:
    """`values` has a row for each level, and `codes` the level of each split's validation rows."""

    values: pl.DataFrame
    codes: Sequence[Array]
    are_steps: bool = False

    @classmethod
    def of_key(cls, results: Results, table: MemoryTable, given: Any) -> Levels:
        keys, rows = parse_keys(table, "key", given), RowSummary(table)
        if len(keys) != 1:
            raise FoldframeError("by takes one key. For several columns, pass ff.combined(…).")
        groups = read_groups(rows, keys[0])
        firsts = representatives(groups)
        values = {str(name): table.series(name, firsts) for name in keys[0].columns}
        for name in values.keys() & _COLUMNS:
            values[f"{name}_key"] = values.pop(name)
        return cls(pl.DataFrame(values), [groups.codes[f.valid_rows] for f in _fits(results)])

    @classmethod
    def ahead(cls, results: Results, table: MemoryTable, given: Any) -> Levels:
        """Steps are the frame's distinct times."""
        times = read_times(RowSummary(table), table.resolve("ahead", given), None)
        steps, codes = rank(times.start).codes.astype(np.int64), []
        for (train, _), fit in zip(results.splits or (), _fits(results), strict=True):
            codes.append(steps[fit.valid_rows] - steps[train].max() - 1)
            if codes[-1].min() < 0:
                raise FoldframeError(
                    f"ahead={given!r} needs splits that validate only after their last training "
                    "time, as expanding and rolling make them."
                )
        most = max(int(own.max()) for own in codes)
        return cls(pl.DataFrame({"ahead": np.arange(1, most + 2)}), codes, are_steps=True)


def _fits(results: Results) -> list[Fit]:
    if results.reported is None:
        raise FoldframeError("There are no validation scores to break down. Make folds first.")
    return results.reported.fits


def breakdown(uncertainty: Uncertainty, levels: Levels, level: float) -> pl.DataFrame:
    """Of each model's best setting."""
    results, used = uncertainty.results, np.unique(np.concatenate(levels.codes))
    if len(used) > _MOST_LEVELS:
        raise LimitError(
            f"by would score {len(used):,} values, and the limit is {_MOST_LEVELS:,}. Use a "
            "coarser key, or work from to_frame()."
        )
    rows, places = [], []
    for name, trial in results.best_of_each.items():
        for code, part in zip(used.tolist(), _parts(results, trial, levels, used), strict=True):
            for index, metric in enumerate(results.metrics):
                figures = _figures(uncertainty, part, index, levels.are_steps, level)
                rows.append(
                    (name, sum(len(f.valid_rows) for f in part.fits), metric.name, *figures)
                )
                places.append(code)
    types = (pl.String, pl.Int64, pl.String, *[pl.Float64] * 3)
    scores = pl.DataFrame(rows, dict(zip(_COLUMNS, types, strict=True)), orient="row")
    return scores.select("model", *levels.values[places], *_COLUMNS[1:])


def to_draw(scores: pl.DataFrame, metric: str, are_steps: bool) -> Breakdown:
    keys = scores.columns[1 : 1 - len(_COLUMNS)]
    models = scores.filter(metric=metric).partition_by("model")
    labels = [", ".join(map(str, row)) for row in models[0].select(keys).rows()]
    figures = {own["model"][0]: own.select(_COLUMNS[-3:]).to_numpy() for own in models}
    return Breakdown(None if are_steps else ", ".join(keys), metric, labels, figures)


def _parts(results: Results, trial: Trial, levels: Levels, used: Array) -> Iterator[Trial]:
    """The trial on each level's rows alone, with its predictions pooled."""
    predictions = [fit.predictions for fit in trial.fits]
    pieces = []
    for codes in levels.codes:
        order = np.argsort(codes, kind="stable")
        pieces.append(np.split(order, np.searchsorted(codes[order], used[1:])))
    for own in zip(*pieces, strict=True):
        each = zip(trial.fits, predictions, own, strict=True)
        fits = [Fit(fit.valid_rows[at], made.where(at)) for fit, made, at in each if len(at)]
        values = (
            results.cache.scorer.or_nan(m, trial.candidates[0], fits) for m in results.metrics
        )
        scores = [SplitScores(value, None, [value] * len(fits)) for value in values]
        yield replace(trial, fits=fits, scores=scores)


def _figures(
    uncertainty: Uncertainty, part: Trial, index: int, are_steps: bool, level: float
) -> tuple[float | None, ...]:
    """The widest interval by rows, by any units that the splits keep whole, and by windows."""
    results, score = uncertainty.results, part.scores[index].mean
    if not math.isfinite(score):
        return None, None, None
    metric, rows = results.metrics[index], [fit.valid_rows for fit in part.fits]
    units: Coded | None = uncertainty.units.coded if uncertainty.units else uncertainty.kept_whole
    ways = [] if uncertainty.units else [rows]
    ways += [[units.codes[own] for own in rows]] if units else []
    ways += [[np.full(len(own), place) for place, own in enumerate(rows)]] if are_steps else []
    jackknife, ends = Jackknife(results.cache, part, metric, index), list[float]()
    for codes in ways:
        with suppress(NoInterval):
            estimate = by_blocks(jackknife, codes, "The key", 1, are_rows=codes is rows)
            ends += estimate.interval(level, metric.bounds)
    return score, min(ends, default=None), max(ends, default=None)
