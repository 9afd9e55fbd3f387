"""What `scoring=` names, as scikit-learn scorers."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn import metrics
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.pipeline import Pipeline

from foldframe.errors import FoldframeError, brief, suggestion

RESPONSES = ("predict", "predict_proba", "decision_function")
_MEANS = {"accuracy", "top_k_accuracy", "neg_log_loss", "neg_brier_score"}
_SHARES = (
    "accuracy",
    "balanced_acc",
    "top_k",
    "roc_auc",
    "average_prec",
    "f1",
    "precision",
    "recall",
    "jaccard",
)
_FITS = ("r2", "explained_variance", "d2_")
# These read the classes off the rows that they score, unless they are told them.
_TAKE_LABELS = {
    "neg_log_loss": partial(
        metrics.make_scorer,
        metrics.log_loss,
        greater_is_better=False,
        response_method="predict_proba",
    ),
    "top_k_accuracy": partial(
        metrics.make_scorer,
        metrics.top_k_accuracy_score,
        response_method=("decision_function", "predict_proba"),
    ),
}

Scorer = Callable[..., float]


@dataclass(frozen=True)
class Metric:
    """A scorer and its name. `standard` is scikit-learn's name for it, if it has one."""

    name: str
    scorer: Scorer
    standard: str | None = None

    @property
    def methods(self) -> tuple[str, ...]:
        """The model's methods, by preference, whose answer is all that the scorer needs.

        Empty for a plain function, which may do anything with the model.
        """
        methods = getattr(self.scorer, "_response_method", ())
        return (methods,) if isinstance(methods, str) else tuple(methods or ())

    @property
    def may_be_a_mean(self) -> bool:
        """False where the metric is known to differ from the mean of its values on single rows."""
        name = self.standard or "accuracy"
        return name.startswith("neg_mean") or name.endswith("_micro") or name in _MEANS

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest score, where they are known."""
        name = self.standard or ""
        if name.startswith(_SHARES):
            return 0, 1
        return -math.inf, 0 if name.startswith("neg_") else 1 if name.startswith(
            _FITS
        ) else math.inf

    def for_classes(self, classes: Any) -> Scorer:
        """The scorer for rows that may lack some of these classes."""
        make = _TAKE_LABELS.get(self.standard or "")
        return make(labels=classes) if make and classes is not None else self.scorer


def parse_metrics(scoring: Any, estimators: Sequence[Any]) -> list[Metric]:
    if scoring is None:
        name, *others = set(map(_default_name, estimators))
        if name != "score" and not others:
            return [_metric(name, name)]
        if len(set(map(is_classifier, estimators))) > 1:
            raise FoldframeError("The models mix classifiers with others. Name one scoring=.")
        return [Metric("score", _own_score)]
    if isinstance(scoring, Mapping):
        named = {str(name): each for name, each in scoring.items()}
    else:
        listed = list(scoring) if isinstance(scoring, list | tuple) else [scoring]
        named = {}
        for each in listed:
            name = each if isinstance(each, str) else getattr(each, "__name__", "score")
            named[f"{name}_{len(named)}" if name in named else name] = each
    if not named:
        raise FoldframeError(
            f"scoring={brief(scoring)} is empty. Name a metric, such as 'roc_auc'."
        )
    return [_metric(name, each) for name, each in named.items()]


def _metric(name: str, given: Any) -> Metric:
    if isinstance(given, str) and given in metrics.get_scorer_names():
        return Metric(name, metrics.get_scorer(given), given)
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


def _own_score(model: Any, X: Any, y: Any, **weighing: Any) -> float:
    return float(model.score(X, y, **weighing))


def _default_name(estimator: Any) -> str:
    """Knowing which metric `score` is lets it share its predictions, and gives it a name."""
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    score = getattr(type(estimator), "score", None)
    if score is None:
        raise FoldframeError(f"{type(estimator).__name__} has no score of its own. Pass scoring=.")
    return {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}.get(score, "score")


def own_scorer(estimator: Any) -> Scorer:
    """What an estimator's `score` computes, for predictions that no one fitted model made."""
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    if (name := _default_name(estimator)) != "score":
        return parse_metrics(name, [])[0].scorer
    if not hasattr(estimator, "scoring"):
        raise FoldframeError(f"what {type(estimator).__name__}.score computes is not known")
    # A search scores by its `scoring`, or else as the estimator that it tunes does.
    if estimator.scoring is None and hasattr(estimator, "estimator"):
        return own_scorer(estimator.estimator)
    is_plain = estimator.scoring is None or (
        isinstance(estimator.scoring, str) and estimator.scoring == "warn"
    )
    return parse_metrics("accuracy" if is_plain else estimator.scoring, [])[0].scorer
