"""Fits one candidate on one split, and scores it."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import get_tags

from foldframe.arrays import Array
from foldframe.errors import FoldframeError
from foldframe.frames.dispatch import take_rows
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.metrics import Metric

_RESPONSES = ("predict", "predict_proba", "decision_function")


@dataclass(frozen=True)
class Data:
    X: Any
    y: Array

    def rows(self, positions: Array) -> tuple[Any, Array]:
        return take_rows(self.X, positions), self.y[positions]


@dataclass(frozen=True)
class Fit:
    """A score is None where it is undefined, or was not asked for."""

    valid_rows: Array
    valid: list[float | None]
    train: list[float | None]
    seconds: float
    responses: dict[str, Array]
    classes: Any


def fit(candidate: Candidate, X: Any, y: Array, where: str) -> Any:
    try:
        return clone(candidate.estimator).fit(X, y)
    except Exception as error:
        raise FoldframeError(
            f"{candidate.label} could not be fitted on {where}: {error}"
        ) from error


def fit_and_score(
    candidate: Candidate,
    data: Data,
    name: str,
    sides: tuple[Array, Array],
    metrics: Sequence[Metric],
    may_pool: bool,
    in_full: bool,
) -> Fit:
    """`in_full` adds training scores and predictions. With `may_pool`, no score need be defined."""
    train, valid = data.rows(sides[0]), data.rows(sides[1])
    started = time.perf_counter()
    model = fit(candidate, *train, f"the training rows of {name}")
    seconds = time.perf_counter() - started
    with _remembering(model):
        if may_pool:
            scores = [
                None if m.needs_several_rows else _if_defined(m, model, *valid) for m in metrics
            ]
        else:
            scores = [score(metric, model, *valid, name) for metric in metrics]
        wanted = _RESPONSES if may_pool and None in scores else _RESPONSES[:in_full]
        responses = {
            m: np.asarray(getattr(model, m)(valid[0])) for m in wanted if hasattr(model, m)
        }
        on_training = [_if_defined(metric, model, *train) for metric in metrics if in_full]
    return Fit(sides[1], scores, on_training, seconds, responses, getattr(model, "classes_", None))


def score(metric: Metric, model: Any, X: Any, y: Array, where: str) -> float:
    try:
        value = float(metric.scorer(model, X, y))
        cause = f"it came out as {value}"
    except Exception as error:
        value, cause = math.nan, str(error).rstrip(".")
    if math.isfinite(value):
        return value
    if len(y) == 1:
        cause = f"it has only one row ({cause})"
    elif (y == y[0]).all():
        cause = f"all its {len(y):,} rows have the one target value {y[:1].tolist()[0]!r} ({cause})"
    raise FoldframeError(
        f"{metric.name} is undefined on {where}: {cause}. Split with stratify= or into fewer "
        "folds, or choose another metric."
    )


def _if_defined(metric: Metric, model: Any, X: Any, y: Array) -> float | None:
    # On one row, a warning means that scikit-learn has made a value up.
    with warnings.catch_warnings():
        warnings.simplefilter("error" if len(y) == 1 else "ignore", UserWarning)
        try:
            return score(metric, model, X, y, "")
        except FoldframeError:
            return None


@contextmanager
def _remembering(model: Any) -> Iterator[None]:
    """Have the model predict each set of rows once, however many scorers ask."""
    own = getattr(model, "__dict__", None)
    methods = [m for m in _RESPONSES if own is not None and m not in own and hasattr(model, m)]
    for method in methods:
        vars(model)[method] = _once(getattr(model, method))
    try:
        yield
    finally:
        for method in methods:
            del vars(model)[method]


def _once(respond: Callable[..., Any]) -> Callable[..., Any]:
    last: list[Any] = [None, None]

    @wraps(respond)
    def remembered(X: Any, *args: Any, **kwargs: Any) -> Any:
        if args or kwargs:
            return respond(X, *args, **kwargs)
        if last[0] is not X:
            last[:] = X, respond(X)
        return last[1].copy()

    return remembered


class Replay:
    """Stands in for a model, giving a scorer the pooled responses of many fits."""

    def __init__(self, candidate: Candidate, fits: Sequence[Fit]) -> None:
        self._tags = get_tags(candidate.estimator)
        self._fits = fits
        if fits[0].classes is not None:
            self.classes_ = np.unique(np.concatenate([fit.classes for fit in fits]))

    def __sklearn_tags__(self) -> Any:
        return self._tags

    def score(self, X: Any, y: Array) -> float:
        """What a classifier's or a regressor's own `score` means by convention."""
        metric = accuracy_score if hasattr(self, "classes_") else r2_score
        return float(metric(y, self.predict(X)))

    def __getattr__(self, method: str) -> Callable[[Any], Array]:
        if method not in self._fits[0].responses:
            raise AttributeError(f"the pooled predictions have no {method}")

        def respond(X: Any) -> Array:
            return np.concatenate([fit.responses[method] for fit in self._fits])

        respond.__name__ = method
        return respond
