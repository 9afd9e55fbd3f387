"""Fits candidates on one split, and takes from each what the scores need."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.errors import FoldframeError
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.inner import Job
from foldframe.scoring.metrics import RESPONSES, Metric
from foldframe.scoring.replay import Answers, Replay
from foldframe.scoring.sharing import Fitted, fit_family


@dataclass(frozen=True)
class Fit:
    """What is kept of a fitted model, which is seldom the model.

    `direct` has the scores, or errors, of the metrics that had to be given the model itself.
    `chance` is the state of NumPy's global generator, from which the fit can be made again.
    """

    valid_rows: Array
    answers: Answers
    direct: dict[str, float | Exception] = field(default_factory=dict)
    train: Sequence[float | None] = ()
    seconds: float = 0
    chance: Any = None
    model: Any = None


@dataclass(frozen=True)
class Wanted:
    """What to take from each fit."""

    metrics: Sequence[Metric]
    pools: bool = False
    train_scores: bool = False
    keeps_model: bool = False


def fit_and_predict(
    family: Sequence[Candidate], data: Data, job: Job, wanted: Wanted
) -> list[Fit | FoldframeError]:
    """A model's failure is returned, so that the others go on."""
    chance, fits = np.random.get_state(), dict[Candidate, Fit | FoldframeError]()
    for candidate, fitted in fit_family(family, data, job):
        try:
            if isinstance(fitted, FoldframeError):
                raise fitted
            fits[candidate] = record(candidate, fitted, data, job, wanted, chance)
        except FoldframeError as error:
            fits[candidate] = error
    return [fits[candidate] for candidate in family]


def fit_alone(candidate: Candidate, data: Data, job: Job, chance: Any = None) -> Fitted:
    """With `chance`, the same fit again; the global generator is then left as it was."""
    before = np.random.get_state()
    np.random.set_state(chance or before)
    try:
        ((_, fitted),) = fit_family([candidate], data, job)
    finally:
        if chance:
            np.random.set_state(before)
    if isinstance(fitted, FoldframeError):
        raise fitted
    return fitted


def record(
    candidate: Candidate, fitted: Fitted, data: Data, job: Job, wanted: Wanted, chance: Any = None
) -> Fit:
    metrics, model = wanted.metrics, fitted.model
    choices = [metric.methods for metric in metrics]
    if wanted.pools and not all(choices):
        choices += [(method,) for method in RESPONSES]
    answers = ask(candidate, fitted.rest, fitted.valid, choices, job.name)
    direct = {} if wanted.pools else score_directly(candidate, model, data, job, metrics)
    on_training = (
        _training_scores(candidate, model, data, job, metrics) if wanted.train_scores else []
    )
    kept = model if wanted.keeps_model else None
    return Fit(job.valid, answers, direct, on_training, fitted.seconds, chance, kept)


def ask(
    candidate: Candidate,
    model: Any,
    X: Callable[[], Any],
    choices: Sequence[Sequence[str]],
    name: str,
) -> Answers:
    """The first method that the model has of each choice. Each is called once."""
    methods = (next((m for m in choice if hasattr(model, m)), None) for choice in choices)
    try:
        return Answers.of(model, X, list(dict.fromkeys(filter(None, methods))))
    except Exception as error:
        raise FoldframeError(f"{candidate.label} could not predict {name}: {error}") from error


def score_directly(
    candidate: Candidate, model: Any, data: Data, job: Job, metrics: Sequence[Metric]
) -> dict[str, float | Exception]:
    scores: dict[str, float | Exception] = {}
    for metric in (metric for metric in metrics if not metric.methods):
        # Each has rows of its own, which it may change.
        X, y = data.X(candidate, job.valid, job.train), data.y[job.valid]
        try:
            scores[metric.name] = float(metric.scorer(model, X, y, **data.weighing(job.valid)))
        except Exception as error:
            scores[metric.name] = ValueError(str(error))
    return scores


def _training_scores(
    candidate: Candidate, model: Any, data: Data, job: Job, metrics: Sequence[Metric]
) -> list[float | None]:
    """None where there is no score: the validation rows decide whether that is an error."""
    train = job.train
    scores = score_directly(candidate, model, data, Job(job.name, train, train), metrics)
    with suppress(FoldframeError):
        y, choices = data.y[train], [metric.methods for metric in metrics]
        answers = ask(candidate, model, lambda: data.X(candidate, train, train), choices, "")
        replay = Replay(candidate.estimator, [answers], y)
        for metric in (metric for metric in metrics if metric.methods):
            with suppress(ValueError, AttributeError):
                scores[metric.name] = float(metric.scorer(replay, None, y, **data.weighing(train)))
    found = (scores.get(metric.name) for metric in metrics)
    return [score if isinstance(score, float) and math.isfinite(score) else None for score in found]
