"""The result of `evaluate`."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from foldframe import arguments
from foldframe.arrays import Coded
from foldframe.backends.dispatch import in_memory, open_memory_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.display import html, text
from foldframe.display.chart import ScoreLine
from foldframe.errors import FoldframeError, require_extra
from foldframe.keywords import with_hints
from foldframe.scoring.estimate import NoInterval
from foldframe.scoring.intervals import (
    comparisons,
    interval_of,
    intervals,
    parse_level,
    uncertainty_of,
)
from foldframe.scoring.printed import MOST_SHOWN, printed
from foldframe.scoring.results import Results, merits
from foldframe.scoring.uncertainty import Uncertainty
from foldframe.scoring.whole_units import find_whole_units
lazy from foldframe.display.plots import draw_breakdown, draw_scores
lazy from foldframe.scoring.breakdown import Levels, breakdown, to_draw
lazy from foldframe.scoring.prediction_frames import aligned, long_form, on_new_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@with_hints
class Scores:
    """The scores of `evaluate`. Single numbers are for the first metric and the chosen model.

    Attributes:
        metric: The name of the metric that decides.
        mean: The mean validation score; for pooled predictions, their one score.
        std: The standard deviation over the splits, divided by k. None for pooled predictions.
        test: The score on the hold-out's test rows, or None without any that have labels.
        test_scores: Every metric's score there, by name.
        final: `test - alpha * std`, or None without test rows.
        best_model: The chosen model's name.
        best_params: The chosen setting. In nested CV, the best over all the inner splits.
    """

    def __init__(self, frame: Any, results: Results) -> None:
        self._frame, self._results = frame, results
        trial, tested = results.reported, results.test.scores if results.test else []
        self.metric = results.metrics[0].name
        self.mean = trial.scores[0].mean if trial else None
        self.std = trial.scores[0].spread if trial else None
        self.test_scores = {m.name: g.mean for m, g in zip(results.metrics, tested, strict=False)}
        self.test = self.test_scores.get(self.metric)
        penalty = results.settings.alpha * (self.std or 0)
        self.final = None if self.test is None else self.test - penalty
        self.best_model = results.candidates[results.best].name
        self.best_params = dict(results.candidates[results.best].params)

    def __getitem__(self, name: str) -> Scores:
        """One model's own scores: its best setting, and its predictions.

        Only the winner has `test` and `final`.
        """
        results = self._results
        names = list(results.best_of_each) or [results.candidates[0].name]
        return Scores(self._frame, results.of_model(arguments.choice("The model", name, names)))

    @property
    def _blank(self) -> MemoryTable:
        return open_memory_table(self._frame).select([])

    @property
    def model(self) -> Any:
        """The final fit: the chosen model, on the hold-out's `train` rows or else on all rows.

        After windows that leave old rows behind, it is fitted on those of the last window.
        """
        self._results.cache.release(None)
        return self._results.cache.model

    @cached_property
    def models(self) -> list[Any]:
        """The chosen model's fit on each split; in nested CV, that of each split's own choice."""
        cache, trial = self._results.cache, self._results.reported
        if trial is None:
            return []
        models = list(cache.models(trial))
        cache.release(trial)
        return models

    @cached_property
    def table(self) -> Any:
        """A frame with a row for each model, setting and split: its scores and `fit_time`.

        In nested CV it has a row for each outer split, with the setting chosen there.
        """
        results = self._results
        names = results.splits.names if results.splits else []
        sides = ("train", "valid") if results.settings.train_scores else ("valid",)
        scores = [f"{side}_{metric.name}" for metric in results.metrics for side in sides]
        rows = []
        for trial in (trial for trial in results.trials if not trial.error):
            for index, (c, fit) in enumerate(zip(trial.candidates, trial.fits, strict=True)):
                valid = (scores.by_split[index] for scores in trial.scores)
                train = map(fit.training_score, results.metrics)
                both = chain(*zip(train, valid, strict=True)) if len(sides) > 1 else valid
                rows.append((c.name, c.setting, names[index], *both, fit.seconds))
        schema = dict.fromkeys(("model", "setting", "split"), pl.String()) | dict.fromkeys(
            (*scores, "fit_time"), pl.Float64()
        )
        return self._blank.build(pl.DataFrame(rows, schema, orient="row"))

    @cached_property
    def ranking(self) -> Any:
        """A frame with a row for each model and setting, best first, with its `mean` and `std`.

        In nested CV these are of the inner scores, over the outer splits. A setting that failed
        comes last, with nulls.
        """
        return self._blank.build(self._ranking)

    @cached_property
    def _ranking(self) -> pl.DataFrame:
        results = self._results
        candidates = results.candidates if results.trials else []
        data: dict[str, Any] = {
            "model": [c.name for c in candidates],
            "setting": [c.setting for c in candidates],
        }
        if results.tuning:
            inner = merits(results.tuning)
            inner[np.isinf(inner)] = np.nan
            data |= {"mean": inner.mean(axis=0), "std": inner.std(axis=0)}
        for index, metric in enumerate([] if results.tuning else results.metrics):
            suffix = f"_{metric.name}" if index else ""
            scores = [None if trial.error else trial.scores[index] for trial in results.trials]
            data[f"mean{suffix}"] = pl.Series([g and g.mean for g in scores], dtype=pl.Float64)
            data[f"std{suffix}"] = pl.Series([g and g.spread for g in scores], dtype=pl.Float64)
        ranking = pl.DataFrame(data).fill_nan(None)
        return ranking.sort("mean", descending=True, nulls_last=True, maintain_order=True)

    @cached_property
    def predictions(self) -> Any:
        """Out-of-fold predictions, aligned to the frame and null where a row never validates.

        A frame with the one column `prediction`; or, where rows validate more than once, with a
        column for each repeat or split, such as `prediction_fold_0`. Test rows have the
        predictions of `model`.
        """
        columns = aligned(self._results, "predict")
        return self._blank.with_columns(columns) if columns else None

    @cached_property
    def probabilities(self) -> Any:
        """Out-of-fold `predict_proba`, aligned like `predictions`: `probability_…` for each class.

        Raises:
            FoldframeError: The model has no `predict_proba`.
        """
        trial = self._results.reported or self._results.test
        offers = (
            "predict_proba" in fit.predictions.offers for fit in (trial.fits if trial else ())
        )
        if not (all(offers) if trial else hasattr(self._results.cache.model, "predict_proba")):
            raise FoldframeError(
                f"{trial.label if trial else self.best_model} has no predict_proba. For a "
                "classifier, wrap it in CalibratedClassifierCV(model, cv=ff.inner())."
            )
        columns = aligned(self._results, "predict_proba")
        return self._blank.with_columns(columns) if columns else None

    def to_frame(self) -> Any:
        """Every model's predictions in long form, and the chosen one's on the test rows.

        The columns are `row` (a position), `model`, `split`, `truth`, `prediction`, and any
        probabilities.
        """
        return self._blank.build(long_form(self._results))

    def predict(self, frame: Any) -> Any:
        """The average of `models` on new rows: a frame of `prediction`, and any probabilities.

        Args:
            frame: A Polars or pandas frame with the feature columns.
        """
        table = in_memory(frame, "predict")
        columns = on_new_rows(self._results, table)
        return table.select([]).with_columns(columns)

    def interval(self, level: float = 0.95, *, group: Any = None) -> Any:
        """For each score, where that of the refitted model on new rows is likely to lie.

        Args:
            level: The confidence level.
            group: The independent unit, or False if each row is one. It gives a narrower interval,
                and one for the test score. By default, it spans those that the splits, the rows
                and any key that the splits keep whole would each give.

        Returns:
            A frame of `model`, `metric`, `side`, `score`, `low` and `high`, the best model first.
            Where the mean of the splits' scores is biased, as for R², `score` is the pooled one.
            The figures of a winner that these splits chose are corrected for that choice.

        Raises:
            FoldframeError: The splits or units are too few, or are time windows or a bootstrap.
        """
        return self._blank.build(intervals(self._uncertainty(group), parse_level(level)))

    def compare(self, level: float = 0.95, *, group: Any = None) -> Any:
        """Each other model's score less the best one's, paired, allowing for the number compared.

        Args:
            level: The confidence level, for all the intervals together.
            group: As for `interval`.

        Returns:
            A frame of `model`, `difference`, `low`, `high` and `p`, on the first metric.

        Raises:
            FoldframeError: There is only one model, the units are too few, or time windows overlap.
        """
        return self._blank.build(comparisons(self._uncertainty(group), parse_level(level)))

    def by(
        self, key: Any = None, *, ahead: Any = None, level: float = 0.95, group: Any = None
    ) -> Any:
        """Each model's out-of-fold scores for each value of a key, or for each step ahead.

        Args:
            key: A key, such as the site.
            ahead: In its place, the time: to score each step past a split's last training time.
            level: The confidence level.
            group: The independent unit, as for `interval`.

        Returns:
            A frame of `model`, the key or `ahead`, `rows`, `metric`, `score`, `low` and `high`.
            A score is null where its rows cannot give it, and so are the ends under five rows.
        """
        return self._blank.build(self._breakdown(key, ahead, level, group))

    def _breakdown(self, key: Any, ahead: Any, level: float, group: Any) -> pl.DataFrame:
        if (key is None) == (ahead is None):
            raise FoldframeError(
                "Give one of a key and ahead=, as in by('site') or by(ahead='day')."
            )
        on = self._results, open_memory_table(self._frame)
        levels = Levels.of_key(*on, key) if ahead is None else Levels.ahead(*on, ahead)
        return breakdown(self._uncertainty(group), levels, parse_level(level))

    def _uncertainty(self, group: Any) -> Uncertainty:
        if group is None:
            return Uncertainty(self._results, kept_whole=self._kept_whole)
        return uncertainty_of(self._results, open_memory_table(self._frame), group)

    @cached_property
    def _kept_whole(self) -> Coded | None:
        splits = self._results.splits
        return find_whole_units(open_memory_table(self._frame), splits) if splits else None

    def plot(
        self, level: float = 0.95, *, group: Any = None, by: Any = None, ahead: Any = None
    ) -> Figure:
        """Draw each split's validation score and their `interval`, for the best models.

        Args:
            level: The confidence level.
            group: As for `interval`.
            by: Draw the first metric for each value of this key instead, as `by` gives it.
            ahead: The same against the steps ahead of this time.
        """
        require_extra("matplotlib", "plot", "plot")
        if by is not None or ahead is not None:
            parts = self._breakdown(by, ahead, level, group)
            return draw_breakdown(to_draw(parts, self.metric, are_steps=by is None))
        results, uncertainty, lines = self._results, self._uncertainty(group), list[ScoreLine]()
        if not results.trials:
            raise FoldframeError("There are no validation scores to draw. Make folds first.")
        for trial in results.ranked[: 2 * MOST_SHOWN]:
            ends = None
            with suppress(NoInterval):
                found = interval_of(uncertainty, trial, 0, parse_level(level))
                ends = found.low, found.high
            name = "tuned in each split" if results.tuning else trial.label
            scores = [score for score in trial.scores[0].by_split if score is not None]
            lines.append(ScoreLine(name, scores, trial.merit, ends))
        return draw_scores(lines, self.metric, self.test, level)

    def __repr__(self) -> str:
        return text.scores(self._as_data())

    def _repr_html_(self) -> str:
        return html.scores(self._as_data())

    def _as_data(self) -> dict[str, Any]:
        return printed(self._uncertainty(None), self._ranking)

    def __getstate__(self) -> dict[str, Any]:
        """Of the frame, only the columns that the models use are stored."""
        results = self._results
        table = open_memory_table(self._frame)
        kept = table.select([name for name in results.cache.data.targets if table.is_column(name)])
        # Without a column, a frame would lose its height.
        targets = kept.with_columns({} if kept.names else {"row": pl.Series(range(table.height))})
        return {**self.__dict__, "_frame": targets, "_kept_whole": self._kept_whole}
