"""Fits one candidate on one split, and takes from it what the scores need."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from foldframe.arrays import Array
from foldframe.backends.dispatch import take_rows
from foldframe.errors import FoldframeError
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.metrics import RESPONSES, Metric
from foldframe.scoring.replay import Answers, Replay


@dataclass(frozen=True)
class Data:
    """The features, in the caller's type of frame, and the target."""

    X: Any
    y: Array

    def features(self, candidate: Candidate, rows: Array, train: Array) -> Any:
        """A new copy of some rows, for a model that is fitted on `train`."""
        X = take_rows(self.X, rows)
        if not (
            hasattr(candidate.estimator, "__sklearn_tags__")
            and get_tags(candidate.estimator).input_tags.pairwise
        ):
            return X
        if self.X.shape[0] != self.X.shape[1]:
            raise FoldframeError(
                f"{candidate.label} takes a precomputed kernel or distances, so features= must "
                f"name a column for each of the {len(self.y):,} rows, in their order."
            )
        return np.asarray(X)[:, train]


@dataclass(frozen=True)
class Fit:
    """What is kept of a fitted model.

    `direct` has the scores, or errors, of the metrics that had to be given the model itself.
    """

    valid_rows: Array
    answers: Answers
    direct: dict[str, float | Exception]
    train: list[float | None]
    seconds: float = 0


def fit(candidate: Candidate, data: Data, rows: Array, where: str) -> tuple[Any, float]:
    """The fitted model, and the seconds that fitting took."""
    X, started = data.features(candidate, rows, rows), time.perf_counter()
    try:
        return clone(candidate.estimator).fit(X, data.y[rows]), time.perf_counter() - started
    except Exception as error:
        raise FoldframeError(
            f"{candidate.label} could not be fitted on {where}: {error}"
        ) from error


def fit_and_predict(
    candidate: Candidate,
    data: Data,
    name: str,
    sides: tuple[Array, Array],
    metrics: Sequence[Metric],
    pools: bool,
    in_full: bool,
) -> Fit | FoldframeError:
    """`in_full` adds training scores and plain predictions. A model's failure is returned."""
    train, valid = sides
    try:
        model, seconds = fit(candidate, data, train, f"the training rows of {name}")
        extra = RESPONSES if pools and not all(m.methods for m in metrics) else RESPONSES[:in_full]
        answers = _answer(candidate, model, data, sides, metrics, name, extra)
    except FoldframeError as error:
        return error
    direct = {} if pools else _score_directly(candidate, model, data, sides, metrics)
    on_training = _training_scores(candidate, model, data, train, metrics) if in_full else []
    return Fit(valid, answers, direct, on_training, seconds)


def predict(
    candidate: Candidate,
    model: Any,
    data: Data,
    sides: tuple[Array, Array],
    metric: Metric,
    name: str,
) -> Fit:
    """The same for a model that is already fitted."""
    answers = _answer(candidate, model, data, sides, [metric], name)
    return Fit(sides[1], answers, _score_directly(candidate, model, data, sides, [metric]), [])


def _answer(
    candidate: Candidate,
    model: Any,
    data: Data,
    sides: tuple[Array, Array],
    metrics: Sequence[Metric],
    name: str,
    extra: Sequence[str] = (),
) -> Answers:
    """Each method is called once, however many metrics need it."""
    choices = [metric.methods for metric in metrics] + [(method,) for method in extra]
    methods = (next((m for m in choice if hasattr(model, m)), None) for choice in choices)
    wanted = list(dict.fromkeys(filter(None, methods)))
    try:
        return Answers.of(model, wanted and data.features(candidate, sides[1], sides[0]), wanted)
    except Exception as error:
        raise FoldframeError(f"{candidate.label} could not predict {name}: {error}") from error


def _score_directly(
    candidate: Candidate,
    model: Any,
    data: Data,
    sides: tuple[Array, Array],
    metrics: Sequence[Metric],
) -> dict[str, float | Exception]:
    scores: dict[str, float | Exception] = {}
    for metric in (metric for metric in metrics if not metric.methods):
        # Each has rows of its own, which it may change.
        X, y = data.features(candidate, sides[1], sides[0]), data.y[sides[1]]
        try:
            scores[metric.name] = float(metric.scorer(model, X, y))
        except Exception as error:
            scores[metric.name] = ValueError(str(error))
    return scores


def _training_scores(
    candidate: Candidate, model: Any, data: Data, train: Array, metrics: Sequence[Metric]
) -> list[float | None]:
    """None where there is no score: the validation rows decide whether that is an error."""
    scores = _score_directly(candidate, model, data, (train, train), metrics)
    with suppress(FoldframeError):
        y = data.y[train]
        answers = _answer(candidate, model, data, (train, train), metrics, "")
        replay = Replay(candidate.estimator, [answers], y)
        for metric in (metric for metric in metrics if metric.methods):
            with suppress(ValueError, AttributeError):
                scores[metric.name] = float(metric.scorer(replay, None, y))
    found = (scores.get(metric.name) for metric in metrics)
    return [score if isinstance(score, float) and math.isfinite(score) else None for score in found]
