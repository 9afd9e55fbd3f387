"""What `scoring=` names, as scikit-learn scorers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import check_scoring, get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline

from foldframe.errors import FoldframeError, brief, suggestion


@dataclass(frozen=True)
class Metric:
    name: str
    scorer: Callable[[Any, Any, Any], float]
    # True for the named metrics that return a number for one row, though it means nothing.
    needs_several_rows: bool = False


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
    if isinstance(given, str) and given in get_scorer_names():
        is_row_wise = given.startswith("neg_") or given.endswith("_micro") or given == "accuracy"
        return Metric(name, get_scorer(given), not is_row_wise or "likelihood" in given)
    if not callable(given):
        raise FoldframeError(
            f"scoring={brief(given)} is not a scikit-learn scorer."
            f"{suggestion(given, get_scorer_names())} Give a name from "
            "sklearn.metrics.get_scorer_names(), a scorer, or a list or dict of them."
        )
    try:
        return Metric(name, check_scoring(scoring=given))
    except ValueError as error:
        raise FoldframeError(f"scoring={brief(given)} cannot be used: {error}") from error


def _own_score(model: Any, X: Any, y: Any) -> float:
    return float(model.score(X, y))


def _default_name(estimator: Any) -> str:
    """Knowing which metric `score` is lets it share its predictions, and gives it a name."""
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    score = getattr(type(estimator), "score", None)
    if score is None:
        raise FoldframeError(f"{type(estimator).__name__} has no score of its own. Pass scoring=.")
    return {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}.get(score, "score")
