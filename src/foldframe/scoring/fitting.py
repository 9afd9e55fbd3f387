"""Fits candidates on one split, and takes from each what the scores need."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.errors import FoldframeError
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.inner import Job
from foldframe.scoring.metrics import Metric
from foldframe.scoring.predictions import Predictions
from foldframe.scoring.random_state import seed_for_thread
from foldframe.scoring.replay import Replay
from foldframe.scoring.sharing import Fitted, fit_family


@dataclass(frozen=True)
class Fit:
    """What is kept of a fitted model, which is seldom the model.

    `direct` has the results, or errors, of the scorers that had to be given the model itself.
    With `random_state`, that of NumPy's global generator, and `seed`, it can be made again.
    """

    valid_rows: Array
    predictions: Predictions
    direct: Mapping[str, Any] = field(default_factory=dict)
    on_training: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = 0
    random_state: Any = None
    seed: int | None = None
    model: Any = None

    def training_score(self, metric: Metric) -> float | None:
        """None where there is none: the validation rows decide whether that is an error."""
        with suppress(KeyError, TypeError):
            score = metric.pick(self.on_training[metric.source])
            return score if math.isfinite(score) else None
        return None


@dataclass(frozen=True)
class FitOptions:
    """What to take from each fit: what `metrics` need, and the `spare_methods` that it has."""

    metrics: Sequence[Metric]
    spare_methods: Sequence[str] = ()
    pools: bool = False
    train_scores: bool = False
    keeps_model: bool = False

    @property
    def needs_only_predictions(self) -> bool:
        return not (self.keeps_model or self.train_scores) and all(m.methods for m in self.metrics)


def fit_and_predict(
    family: Sequence[Candidate], data: Data, job: Job, options: FitOptions
) -> list[Fit | FoldframeError]:
    """A model's failure is returned, so that the others go on."""
    job = replace(job, seed=seed_for_thread())
    state, fits = np.random.get_state(), dict[Candidate, Fit | FoldframeError]()
    for candidate, fitted in fit_family(family, data, job):
        try:
            if isinstance(fitted, FoldframeError):
                raise fitted
            fit = record(candidate, fitted, data, job, options)
            fits[candidate] = replace(fit, random_state=state)
        except FoldframeError as error:
            fits[candidate] = error
    return [fits[candidate] for candidate in family]


def fit_alone(candidate: Candidate, data: Data, job: Job) -> Fitted:
    ((_, fitted),) = fit_family([candidate], data, job)
    if isinstance(fitted, FoldframeError):
        raise fitted
    return fitted


def record(candidate: Candidate, fitted: Fitted, data: Data, job: Job, options: FitOptions) -> Fit:
    metrics, model = options.metrics, fitted.model
    methods = needed_methods(fitted.rest, metrics)
    predictions = ask(candidate, data, fitted.rest, fitted.valid, methods, job.name)
    direct = {} if options.pools else score_directly(candidate, model, data, job, metrics)
    for method in predictions.lacking(options.spare_methods):
        # No score rests on it, so its failure can wait until someone reads it.
        with suppress(FoldframeError):
            more = ask(candidate, data, fitted.rest, fitted.valid, [method], job.name)
            predictions = predictions.merged(more)
    return Fit(
        job.valid,
        predictions,
        direct,
        _on_training(candidate, model, data, job, metrics) if options.train_scores else {},
        fitted.seconds,
        seed=job.seed,
        model=model if options.keeps_model else None,
    )


def needed_methods(model: Any, metrics: Sequence[Metric]) -> list[str]:
    """For each metric, the first of its methods that the model has."""
    chosen = (next((m for m in metric.methods if hasattr(model, m)), None) for metric in metrics)
    return list(dict.fromkeys(filter(None, chosen)))


def ask(
    candidate: Candidate,
    data: Data,
    model: Any,
    X: Callable[[], Any],
    methods: Sequence[str],
    name: str,
) -> Predictions:
    try:
        return Predictions.of(model, X, methods, data.classes_of_targets(candidate))
    except Exception as error:
        raise FoldframeError(f"{candidate.label} could not predict {name}: {error}") from error


def score_directly(
    candidate: Candidate, model: Any, data: Data, job: Job, metrics: Sequence[Metric]
) -> dict[str, Any]:
    results: dict[str, Any] = {}
    for source, scorer in {m.source: m.scorer for m in metrics if not m.methods}.items():
        # Each has rows of its own, which it may change.
        X, y = data.X(candidate, job), data.y[job.valid]
        try:
            results[source] = scorer(model, X, y, **data.weighing(job.valid))
        except Exception as error:
            results[source] = ValueError(str(error))
    return results


def _on_training(
    candidate: Candidate, model: Any, data: Data, job: Job, metrics: Sequence[Metric]
) -> dict[str, Any]:
    train, y, job = job.train, data.y[job.train], replace(job, valid=job.train)
    results = score_directly(candidate, model, data, job, metrics)
    with suppress(FoldframeError):
        methods = needed_methods(model, metrics)
        own = ask(candidate, data, model, lambda: data.X(candidate, job), methods, "")
        replay = Replay(candidate.estimator, [own], y)
        for metric in (metric for metric in metrics if metric.methods):
            with suppress(ValueError, AttributeError):
                scorer = metric.for_classes(replay.classes).scorer
                results[metric.source] = scorer(replay, None, y, **data.weighing(train))
    return results
