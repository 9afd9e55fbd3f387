"""What `scoring=` names, and what a model's own `score` computes, as scikit-learn scorers."""

import copy
import inspect
import math
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.linear_model import GammaRegressor, PoissonRegressor
from sklearn.pipeline import Pipeline

from foldframe.arrays import Array
from foldframe.errors import FoldframeError, brief, suggestion
from foldframe.scoring.user_models import UserModel

# These tables go by the name of the function in `sklearn.metrics`.
OF_POSITIVES = {"precision_score", "recall_score", "f1_score", "fbeta_score", "jaccard_score"}
_SHARES = OF_POSITIVES | {
    "accuracy_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "roc_auc_score",
    "top_k_accuracy_score",
}
_MEANS = {
    "accuracy_score",
    "brier_score_loss",
    "hamming_loss",
    "hinge_loss",
    "log_loss",
    "top_k_accuracy_score",
    "zero_one_loss",
}
# These read the classes off the rows that they score, unless they are told them.
_INFER_CLASSES = {
    "brier_score_loss",
    "d2_brier_score",
    "d2_log_loss_score",
    "hinge_loss",
    "log_loss",
    "top_k_accuracy_score",
}
_UNNAMED = "score"

type Scorer = Callable[..., Any]


@dataclass(frozen=True)
class Metric:
    """A scorer and its name. Where it returns a dict, each `entry` is a metric of its own."""

    name: str
    scorer: Scorer
    entry: str | None = None
    # The name of the metric that this entry is of.
    whole: str | None = None

    @property
    def source(self) -> str:
        """The name under which the scorer's result is kept."""
        return self.whole or self.name

    def pick(self, result: Any) -> float:
        return float(result if self.entry is None else result[self.entry])

    @property
    def methods(self) -> tuple[str, ...]:
        """The model's methods, by preference, whose answer is all that the scorer needs.

        Empty for a plain function, which may do anything with the model.
        """
        methods = getattr(self.scorer, "_response_method", ())
        return (methods,) if isinstance(methods, str) else tuple(methods or ())

    @property
    def _score_func(self) -> Any:
        return getattr(self.scorer, "_score_func", None)

    @cached_property
    def function(self) -> str:
        """The name of the function that it calls, if that is one of scikit-learn's."""
        is_theirs = str(getattr(self._score_func, "__module__", "")).startswith("sklearn.metrics.")
        return str(self._score_func.__name__) if is_theirs else ""

    @cached_property
    def options(self) -> dict[str, Any]:
        """That function's options: as they were given, or else their defaults."""
        if not self.function:
            return {}
        parameters = inspect.signature(self._score_func).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        return defaults | self.given_options

    @property
    def given_options(self) -> dict[str, Any]:
        return dict(getattr(self.scorer, "_kwargs", {}))

    @property
    def is_of_classes(self) -> bool:
        module = getattr(self._score_func, "__module__", "")
        is_theirs = module in ("sklearn.metrics._classification", "sklearn.metrics._ranking")
        return is_theirs or bool(set(self.methods) - {"predict"})

    @property
    def is_loss(self) -> bool:
        """Whether the score is a loss, negated so that higher is better."""
        return getattr(self.scorer, "_sign", 1) < 0

    @property
    def is_own_score(self) -> bool:
        return isinstance(self.scorer, _OwnScore)

    @property
    def label(self) -> str:
        """For a summary, which shows a loss as a positive number."""
        if self.name != _UNNAMED:
            return self.name.removeprefix("neg_") if self.is_loss else self.name
        if isinstance(self.scorer, _OwnScore):
            return str(getattr(self.scorer.method, "__qualname__", _UNNAMED))
        return str(getattr(self._score_func, "__name__", _UNNAMED))

    @property
    def is_mean(self) -> bool:
        """Whether it is known to be the mean of its values on single rows."""
        is_micro = self.function in OF_POSITIVES and self.options["average"] == "micro"
        is_mean = self.function in _MEANS or self.function.startswith("mean_") or is_micro
        return is_mean and self.options.get("normalize", True)

    @property
    def is_relative(self) -> bool:
        """Whether it is measured against the spread of the targets, as R² is."""
        return self.function.startswith(("r2_", "d2_", "explained_variance"))

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest score, where they are known."""
        if self.is_loss:
            is_error = self.function.endswith(("_error", "_loss", "_deviance"))
            return -math.inf, 0 if is_error else math.inf
        if self.function in _SHARES and self.options.get("normalize", True):
            return (-1 if self.options.get("adjusted") else 0), 1
        if self.function in ("matthews_corrcoef", "cohen_kappa_score"):
            return -1, 1
        return -math.inf, 1 if self.is_relative else math.inf

    def with_options(self, **options: Any) -> Metric:
        """With those of these options that its function takes, and that were not given."""
        given = self.given_options
        added = {n: v for n, v in options.items() if n in self.options and given.get(n) is None}
        if not added:
            return self
        scorer = metrics.make_scorer(
            self._score_func,
            greater_is_better=not self.is_loss,
            response_method=self.methods,
            **given | added,
        )
        return replace(self, scorer=scorer)

    def for_classes(self, classes: Array | None) -> Metric:
        """For rows that may lack some of these classes."""
        if classes is None or self.function not in _INFER_CLASSES:
            return self
        positive = {"pos_label": classes.tolist()[-1]} if len(classes) == 2 else {}
        return self.with_options(labels=classes, **positive)


def parse_metrics(scoring: Any, estimators: Mapping[str, Any]) -> list[Metric]:
    """`estimators` are the candidates, by their labels."""
    if scoring is None:
        return [_shared_own_metric(estimators)]
    if isinstance(scoring, Set):
        if len(scoring) > 1 and len(estimators) > 1:
            raise FoldframeError(
                f"scoring={brief(scoring)} is a set, which has no first metric to choose the "
                "model by. Give a list."
            )
        scoring = sorted(scoring, key=str)
    if isinstance(scoring, Mapping):
        named = {str(name): each for name, each in scoring.items()}
    else:
        named = {}
        for each in scoring if isinstance(scoring, list | tuple) else [scoring]:
            name = _name_of(each)
            named[f"{name}_{len(named)}" if name in named else name] = each
    if not named:
        raise FoldframeError(
            f"scoring={brief(scoring)} is empty. Name a metric, such as 'roc_auc'."
        )
    return [_metric(each, name) for name, each in named.items()]


def with_entries(named: Sequence[Metric], result_of: Callable[[Metric], Any]) -> list[Metric]:
    """A metric for each entry, in place of a scorer whose result turns out to be a dict."""
    expanded: dict[str, Metric] = {}
    for metric in named:
        result = None if metric.function or metric.entry else result_of(metric)
        if not isinstance(result, Mapping) or not result:
            expanded[metric.name] = metric
            continue
        for entry in result:
            is_taken = str(entry) in [*expanded, *(m.name for m in named if m is not metric)]
            name = f"{metric.name}_{entry}" if is_taken else str(entry)
            expanded[name] = Metric(name, metric.scorer, entry, metric.name)
    return list(expanded.values())


def _name_of(given: Any) -> str:
    return given if isinstance(given, str) else str(getattr(given, "__name__", _UNNAMED))


def _metric(given: Any, name: str | None = None) -> Metric:
    name = _name_of(given) if name is None else name
    if isinstance(given, str) and given in metrics.get_scorer_names():
        return Metric(name, metrics.get_scorer(given))
    if not callable(given):
        raise FoldframeError(
            f"scoring={brief(given)} is not a scikit-learn scorer."
            f"{suggestion(given, metrics.get_scorer_names())} Give a name from "
            "sklearn.metrics.get_scorer_names(), a scorer, or a list or dict of them."
        )
    try:
        return Metric(name, metrics.check_scoring(scoring=given))
    except ValueError as error:
        raise FoldframeError(f"scoring={brief(given)} cannot be used: {error}") from error


@dataclass(frozen=True)
class _OwnScore:
    """A model's `score`, where we cannot tell what that computes."""

    method: Any

    def __call__(self, model: Any, X: Any, y: Any, **weighing: Any) -> Any:
        return model.score(X, y, **weighing)


def _shared_own_metric(estimators: Mapping[str, Any]) -> Metric:
    (label, first), *others = ((label, own_metric(each)) for label, each in estimators.items())
    for other_label, other in others:
        # A clone has a copy of its scorer, which prints alike.
        is_copy = bool(first.methods) and repr(first.scorer) == repr(other.scorer)
        if first.entry != other.entry or not (is_copy or first.scorer == other.scorer):
            raise FoldframeError(
                f"{label} scores itself by {_described(first)} and {other_label} by "
                f"{_described(other)}, so the two cannot be compared. Name one metric for all, "
                "with scoring=."
            )
    return first


def _described(metric: Metric) -> str:
    options = ", ".join(f"{name}={value!r}" for name, value in metric.given_options.items())
    return f"{metric.label} ({options})" if options else metric.label


def own_metric(estimator: Any) -> Metric:
    """What `score` computes. Knowing that lets it be named, bounded, compared and pooled."""
    if isinstance(estimator, Pipeline):
        return own_metric(estimator[-1])
    if isinstance(estimator, UserModel):
        if not hasattr(type(estimator.source), "score"):
            raise FoldframeError(f"{estimator.name} has no score of its own. Pass scoring=.")
        return Metric(_UNNAMED, _OwnScore(type(estimator.source).score))
    method, package = getattr(type(estimator), "score", None), type(estimator).__module__
    if method is None and package.startswith("sklearn.") and hasattr(estimator, "score"):
        return own_metric(estimator.estimator)
    if method is None:
        raise FoldframeError(f"{type(estimator).__name__} has no score of its own. Pass scoring=.")
    if method in (ClassifierMixin.score, RegressorMixin.score):
        return _metric("accuracy" if method is ClassifierMixin.score else "r2")
    if method is PoissonRegressor.score:
        power = 2 if isinstance(estimator, GammaRegressor) else getattr(estimator, "power", 1)
        return Metric("d2_tweedie", metrics.make_scorer(metrics.d2_tweedie_score, power=power))
    params, package = estimator.get_params(deep=False), method.__module__.partition(".")[0]
    if package == "sklearn" or {"scoring", "estimator"} <= params.keys():
        if metric := _by_its_params(params):
            return metric
        if {"scoring", "estimator"} & params.keys():
            return _usual_metric(estimator)
    if package == "catboost" and "Ranker" not in type(estimator).__name__:
        return _usual_metric(estimator)
    is_usual = _scores_as_usual(estimator)
    return _usual_metric(estimator) if is_usual else Metric(_UNNAMED, _OwnScore(method))


def _usual_metric(estimator: Any) -> Metric:
    return _metric("accuracy" if is_classifier(estimator) else "r2")


def _by_its_params(params: Mapping[str, Any]) -> Metric | None:
    """A search scores by the metric that it refits on, and a wrapper as the model inside does."""
    scoring, refit = params.get("scoring"), params.get("refit")
    if isinstance(scoring, Mapping | Set | list | tuple):
        if not (isinstance(refit, str) and refit in scoring):
            raise FoldframeError(
                f"The search has several metrics, and refit={brief(refit)} names none of them. "
                "Pass scoring=."
            )
        return _metric(scoring[refit] if isinstance(scoring, Mapping) else refit, refit)
    if scoring is not None and scoring != "warn":
        metric = _metric(scoring)
        is_entry = isinstance(refit, str) and not metric.methods
        return Metric(str(refit), metric.scorer, refit) if is_entry else metric
    return None if params.get("estimator") is None else own_metric(params["estimator"])


def _scores_as_usual(estimator: Any) -> bool:
    """Many models override `score` only to document it. So it is tried on made-up predictions."""
    y = np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2])
    guesses = np.array([0, 0, 0, 0, 0, 2, 1, 0, 2, 2, 1])
    usual = metrics.accuracy_score if is_classifier(estimator) else metrics.r2_score
    with suppress(Exception):
        stub = copy.copy(estimator)
        stub.predict = lambda X: guesses
        return math.isclose(stub.score(np.zeros((len(y), 1)), y), usual(y, guesses))
    return False
