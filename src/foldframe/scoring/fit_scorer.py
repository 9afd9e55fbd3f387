"""Turns stored predictions into scores, and refuses a score that its rows cannot give."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldframe.arrays import Array
from foldframe.errors import FoldframeError
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.fitting import Fit
from foldframe.scoring.metrics import Metric, with_entries
from foldframe.scoring.replay import Replay
from foldframe.scoring.undefined import UndefinedScore, certain_of, shortcoming, why_undefined
from foldframe.scoring.user_models import Answering

_POOL_OR_STRATIFY = (
    "Pass pooled=True for one score from all the splits' predictions, split with stratify= or "
    "into fewer folds, or choose another metric."
)


@dataclass(frozen=True)
class SplitScores:
    """One metric over some splits. Where it is pooled, `spread` and `by_split` are None."""

    mean: float
    spread: float | None
    by_split: Sequence[float | None]


class FitScorer:
    """Scores fits against the target of one evaluation."""

    def __init__(self, data: Data) -> None:
        self._data = data

    def expanded(
        self, metrics: Sequence[Metric], candidate: Candidate, fits: Sequence[Fit]
    ) -> list[Metric]:
        """With a metric for each entry of a scorer that gives a dict for these fits."""

        def result_of(metric: Metric) -> Any:
            with suppress(Exception):
                return self._result(metric, candidate, fits)

        return with_entries(metrics, result_of)

    def averaged(
        self, metric: Metric, entry: Sequence[Candidate], fits: Sequence[Fit], names: Sequence[str]
    ) -> SplitScores:
        scores = [self.score(metric, c, [f], n) for c, f, n in zip(entry, fits, names, strict=True)]
        return SplitScores(float(np.mean(scores)), float(np.std(scores)), scores)

    def pooled(
        self, metric: Metric, entry: Sequence[Candidate], fits: Sequence[Fit]
    ) -> SplitScores:
        score = self.score(
            metric, entry[0], fits, "the pooled predictions", "Choose another metric."
        )
        return SplitScores(score, None, [None] * len(fits))

    def of_single_rows(
        self, metric: Metric, entry: Sequence[Candidate], fits: Sequence[Fit]
    ) -> SplitScores:
        """The pooled score; with its spread, if it is also the mean of the rows' own scores."""
        whole = self.pooled(metric, entry, fits)
        if self._data.weights is not None or (metric.function and not metric.is_mean):
            return whole
        # A metric that is no mean warns of single rows, so two halves are tried first.
        halves = [fits[::2], fits[1::2]]
        for parts in ([] if metric.function else [halves]) + [[[fit] for fit in fits]]:
            scores = [self.or_nan(metric, entry[0], part) for part in parts if part]
            sizes = [len(part) for part in parts if part]
            if not math.isclose(np.average(scores, weights=sizes), whole.mean, rel_tol=1e-9):
                return whole
        return replace(whole, spread=float(np.std(scores)), by_split=scores)

    def score(
        self,
        metric: Metric,
        candidate: Candidate,
        fits: Sequence[Fit],
        where: str,
        way_out: str = _POOL_OR_STRATIFY,
    ) -> float:
        """`way_out` is the advice for rows that cannot give the metric."""
        _refuse_missing_method(metric, candidate, fits)
        y, classes = self._targets(fits), self._classes(candidate)
        lack = shortcoming(y, classes)
        if lack and (cause := self._why_meaningless(metric, candidate, fits, y)):
            raise UndefinedScore(
                f"{metric.name} is undefined on {where}: {lack} ({cause}). {way_out}"
            )
        try:
            value = metric.pick(self._result(metric, candidate, fits))
            if math.isfinite(value):
                return value
            cause = f"it came out as {value}"
        except Exception as error:
            cause = str(error).rstrip(".")
        if self._data.weights is not None and "sample_weight" in cause:
            raise UndefinedScore(
                f"weight= cannot be used with {metric.name}, which takes no weights ({cause})."
            )
        if lack and _are_numbers(fits):
            raise UndefinedScore(
                f"{metric.name} is undefined on {where}: {lack} ({cause}). {way_out}"
            )
        is_replayed = not (metric.methods or fits[0].direct)
        advice = " Pooling needs a scoring= that only compares y with predictions."
        raise FoldframeError(
            f"{metric.name} could not be scored on {where}: {cause}.{advice if is_replayed else ''}"
        )

    def or_nan(self, metric: Metric, candidate: Candidate, fits: Sequence[Fit]) -> float:
        """The score of part of some rows that have one; NaN if that part has none."""
        if why_undefined(metric, self._targets(fits), [fit.predictions for fit in fits]):
            return math.nan
        try:
            # That is scikit-learn's own value, without a warning for each part.
            quiet = metric.with_options(zero_division=0)
            return metric.pick(self._result(quiet, candidate, fits, guards_rows=False))
        except Exception:
            return math.nan

    def _targets(self, fits: Sequence[Fit]) -> Array:
        targets: Array = self._data.y.take(np.concatenate([fit.valid_rows for fit in fits]), axis=0)
        return targets

    def _classes(self, candidate: Candidate) -> Array | None:
        is_plain = candidate.is_classifier and self._data.y.ndim == 1
        return self._data.classes[0] if is_plain else None

    def _result(
        self, metric: Metric, candidate: Candidate, fits: Sequence[Fit], guards_rows: bool = True
    ) -> Any:
        if metric.source in fits[0].direct:
            if isinstance(direct := fits[0].direct[metric.source], Exception):
                raise direct
            return direct
        rows, X, original = np.concatenate([fit.valid_rows for fit in fits]), None, None
        if not metric.methods:
            features = self._data.features[candidate.name]
            X, original = features.take(rows), features.take(rows) if guards_rows else None
        y = self._data.y[rows]
        replay = Replay(candidate.estimator, [fit.predictions for fit in fits], y, original)
        return metric.for_classes(replay.classes).scorer(replay, X, y, **self._data.weighing(rows))

    def _why_meaningless(
        self, metric: Metric, candidate: Candidate, fits: Sequence[Fit], y: Array
    ) -> str | None:
        """A scorer of the user's own is tried on right and on wrong predictions."""
        classes = self._classes(candidate)
        if metric.function or classes is None or (y != y[0]).any():
            return why_undefined(metric, y, [fit.predictions for fit in fits])

        def scores(rows: Array) -> list[float]:
            right = self._data.y[rows]
            wrong = np.roll(classes, 1)[pd.Index(classes).get_indexer(pd.Index(right))]
            made_up = (Fit(rows, certain_of(labels, classes)) for labels in (right, wrong))
            return [self.or_nan(metric, candidate, [fit]) for fit in made_up]

        right, wrong = scores(np.concatenate([fit.valid_rows for fit in fits]))
        # One that ignores the predictions, such as a model's size, has a meaning on any rows.
        if right == wrong and np.ptp(scores(np.flatnonzero(self._data.is_labelled))) > 0:
            return "right and wrong predictions score the same there"
        return None


def _refuse_missing_method(metric: Metric, candidate: Candidate, fits: Sequence[Fit]) -> None:
    if metric.methods and set(metric.methods).isdisjoint(fits[0].predictions.offers):
        cure = "It is no classifier, so choose a metric for numbers, such as 'r2'."
        if isinstance(candidate.estimator, Answering):
            cure = "Let it give probabilities, or choose another metric."
        elif candidate.is_classifier:
            cure = (
                "Wrap it in CalibratedClassifierCV(model, cv=ff.inner()), or choose another metric."
            )
        raise FoldframeError(
            f"{candidate.label} has no {' or '.join(metric.methods)}, which {metric.name} needs. "
            + cure
        )


def _are_numbers(fits: Sequence[Fit]) -> bool:
    """False where the model, rather than the rows, has spoilt the score."""
    arrays = (values for fit in fits for values in fit.predictions.by_method.values())
    return all(values.dtype.kind != "f" or np.isfinite(values).all() for values in arrays)
