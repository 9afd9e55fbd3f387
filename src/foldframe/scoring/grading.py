"""Turns stored predictions into scores, and refuses a score that its rows cannot give.

This runs in the caller's thread, since it listens for warnings and their filters are global.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from foldframe.arrays import Array
from foldframe.errors import FoldframeError
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.fitting import Fit
from foldframe.scoring.metrics import Metric
from foldframe.scoring.replay import Answers, Replay

_WAY_OUT = (
    "Pass pooled=True for one score from all the splits' predictions, split with stratify= or "
    "into fewer folds, or choose another metric."
)


class UndefinedScore(FoldframeError):
    """The rows cannot give this metric, whatever the model."""


@dataclass(frozen=True)
class Grades:
    """One metric over some splits. Where it is pooled, `spread` and `by_split` are None."""

    mean: float
    spread: float | None
    by_split: Sequence[float | None]


class Grader:
    """Scores fits against the target of one evaluation."""

    def __init__(self, data: Data) -> None:
        self._data = data

    def averaged(
        self, metric: Metric, entry: Sequence[Candidate], fits: Sequence[Fit], names: Sequence[str]
    ) -> Grades:
        scores = [self.score(metric, c, [f], n) for c, f, n in zip(entry, fits, names, strict=True)]
        return Grades(float(np.mean(scores)), float(np.std(scores)), scores)

    def pooled(self, metric: Metric, entry: Sequence[Candidate], fits: Sequence[Fit]) -> Grades:
        way_out = "Choose another metric: pooling needs one that only compares y with predictions."
        score = self.score(metric, entry[0], fits, "the pooled predictions", way_out)
        return Grades(score, None, [None] * len(fits))

    def of_single_rows(
        self, metric: Metric, entry: Sequence[Candidate], fits: Sequence[Fit]
    ) -> Grades:
        """The pooled score; with its spread, if it is also the mean of the rows' own scores."""
        whole = self.pooled(metric, entry, fits)
        if not metric.may_be_a_mean or self._data.weights is not None:
            return whole
        scores = []
        for candidate, fit in zip(entry, fits, strict=True):
            score, _, raised = self._attempt(metric, candidate, [fit])
            if raised or not math.isfinite(score):
                return whole
            scores.append(score)
        is_mean = math.isclose(np.mean(scores), whole.mean, rel_tol=1e-9)
        return replace(whole, spread=float(np.std(scores)), by_split=scores) if is_mean else whole

    def score(
        self,
        metric: Metric,
        candidate: Candidate,
        fits: Sequence[Fit],
        where: str,
        way_out: str = _WAY_OUT,
    ) -> float:
        value, cause, raised = self._attempt(metric, candidate, fits)
        if self._data.weights is not None and "sample_weight" in cause:
            raise UndefinedScore(
                f"weight= cannot be used with {metric.name}, which takes no weights ({cause})."
            )
        y = self._targets(fits)
        flaw = self._flaw(y, is_classifier(candidate.estimator))
        made_up = flaw and self._made_up(metric, candidate, fits, raised)
        if math.isfinite(value) and not made_up:
            for warning in raised:
                warnings.warn(warning.message, stacklevel=1)
            return value
        cause = (made_up or cause).rstrip(".")
        cause = f"{flaw} ({cause})" if flaw else cause
        kind = UndefinedScore if flaw and self._are_numbers(fits) else FoldframeError
        raise kind(f"{metric.name} is undefined on {where}: {cause}. {way_out}")

    def roughly(self, metric: Metric, candidate: Candidate, fits: Sequence[Fit]) -> float:
        """The score of part of some rows that have one; NaN if that part has none."""
        return self._attempt(metric, candidate, fits)[0]

    def _are_numbers(self, fits: Sequence[Fit]) -> bool:
        """False where the model, rather than the rows, has spoilt the score."""
        answers = (values for fit in fits for values in fit.answers.by_method.values())
        return all(values.dtype.kind != "f" or np.isfinite(values).all() for values in answers)

    def _targets(self, fits: Sequence[Fit]) -> Array:
        return self._data.y.take(np.concatenate([fit.valid_rows for fit in fits]), axis=0)

    def _attempt(
        self, metric: Metric, candidate: Candidate, fits: Sequence[Fit]
    ) -> tuple[float, str, list[warnings.WarningMessage]]:
        """The score or NaN, what to say if it is no number, and the warnings that it raised."""
        with warnings.catch_warnings(record=True, action="always") as raised:
            try:
                value = self._compute(metric, candidate, fits)
            except Exception as error:
                return math.nan, str(error), []
        return value, f"it came out as {value}", raised

    def _compute(self, metric: Metric, candidate: Candidate, fits: Sequence[Fit]) -> float:
        direct = fits[0].direct.get(metric.name)
        if isinstance(direct, Exception):
            raise direct
        if direct is not None:
            return direct
        rows, X, original = np.concatenate([fit.valid_rows for fit in fits]), None, None
        if not metric.methods:
            features = self._data.features[candidate.name]
            X, original = features.take(rows), features.take(rows)
        y = self._data.y[rows]
        replay = Replay(candidate.estimator, [fit.answers for fit in fits], y, original)
        return float(metric.for_classes(replay.classes)(replay, X, y, **self._data.weighing(rows)))

    @cached_property
    def _n_classes(self) -> int:
        return len(pd.unique(self._data.y))

    def _flaw(self, y: Array, are_classes: bool) -> str:
        """What these rows lack that a metric might need; nothing if they lack nothing."""
        if len(y) == 1:
            return "it has only one row"
        if y.ndim > 1:
            return ""
        if (y == y[0]).all():
            return f"all its {len(y):,} rows have the one target value {y[:1].tolist()[0]!r}"
        return "it lacks a class" * (are_classes and len(pd.unique(y)) < self._n_classes)

    def _made_up(
        self, metric: Metric, candidate: Candidate, fits: Sequence[Fit], raised: Sequence[Any]
    ) -> str:
        """Why the number that scikit-learn gave for flawed rows means nothing, if it does not.

        A warning alone may be the model's fault, as when it predicts no positives. So the metric is
        also tried on perfect predictions.
        """
        y = self._targets(fits)
        is_constant = bool((y == y[0]).all())
        if not is_classifier(candidate.estimator):
            is_relative = metric.standard is not None and not metric.standard.startswith("neg_")
            return "it is relative to their spread" * is_relative
        if is_constant:
            perfect = Answers({"predict": y}, fits[0].answers.classes)
            rows = np.concatenate([fit.valid_rows for fit in fits])
            raised = [*raised, *self._attempt(metric, candidate, [Fit(rows, perfect)])[2]]
        texts = (str(w.message) for w in raised if issubclass(w.category, UserWarning))
        return next((text.split(". ")[0] for text in texts if is_constant or "no true" in text), "")
