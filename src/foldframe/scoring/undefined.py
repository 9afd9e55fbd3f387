"""When rows cannot give a metric, though scikit-learn would return a number for them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldframe.arrays import Array
from foldframe.errors import FoldframeError, listed
from foldframe.scoring.metrics import OF_POSITIVES, Metric
from foldframe.scoring.predictions import Predictions

_NEED_TWO_CLASSES = {
    "average_precision_score",
    "balanced_accuracy_score",
    "cohen_kappa_score",
    "matthews_corrcoef",
    "negative_likelihood_ratio",
    "positive_likelihood_ratio",
    "roc_auc_score",
}


class UndefinedScore(FoldframeError):
    """The rows cannot give this metric, whatever the model."""


def refuse_unsuited(metric: Metric, classes: Array) -> None:
    """Refuse a metric that needs two classes, or a positive one, which the target does not have."""
    options, names = metric.options, classes.tolist()
    is_binary = metric.function in OF_POSITIVES and options["average"] == "binary"
    if len(names) > 2 and (is_binary or options.get("multi_class") == "raise"):
        other = f"{metric.function.removesuffix('_score')}_macro" if is_binary else "roc_auc_ovr"
        raise FoldframeError(
            f"{metric.label} is for two classes, and the target has {len(names):,}: "
            f"{listed(names, 5)}. Use a metric that averages over them, such as {other!r}."
        )
    needs_label = is_binary or metric.function == "average_precision_score"
    if needs_label and len(names) == 2 and options["pos_label"] not in names:
        shown = metric.given_options | {"pos_label": names[-1]}
        shown |= {} if metric.methods == ("predict",) else {"response_method": metric.methods}
        arguments = ", ".join(f"{name}={value!r}" for name, value in shown.items())
        raise FoldframeError(
            f"{metric.label} takes {options['pos_label']!r} for the positive class, and the "
            f"classes are {listed(names)}. Name it, as in "
            f"scoring=make_scorer({metric.function}, {arguments})."
        )


def shortcoming(y: Array, classes: Array | None) -> str | None:
    """What these rows lack that a metric might need."""
    if len(y) == 1:
        return "it has only one row"
    if y.ndim > 1:
        return None
    if (y == y[0]).all():
        return f"all its {len(y):,} rows have the one target value {y[:1].tolist()[0]!r}"
    return "it lacks a class" if classes is not None and len(pd.unique(y)) < len(classes) else None


def why_undefined(metric: Metric, y: Array, predictions: Sequence[Predictions]) -> str | None:
    """For one of scikit-learn's metrics, why its number for these rows would mean nothing."""
    if y.ndim > 1 or not metric.function:
        return None
    options, is_constant = metric.options, bool((y == y[0]).all())
    if is_constant and metric.is_relative:
        return "it is relative to their spread"
    if is_constant and metric.function in _NEED_TWO_CLASSES:
        return "it needs rows of two classes"
    if metric.function not in OF_POSITIVES or options.get("zero_division") != "warn":
        return None
    if options["average"] == "binary" and not (y == options["pos_label"]).any():
        return "it needs a row of the positive class"
    if options["average"] == "macro" and metric.function == "recall_score":
        guesses = np.concatenate([each.by_method["predict"].ravel() for each in predictions])
        if not np.isin(pd.unique(guesses), pd.unique(y)).all():
            return "a class that is predicted has no row"
    return None


def certain_of(y: Array, classes: Array) -> Predictions:
    """The predictions of a model that is sure of these labels."""
    chances = (y[:, None] == classes).astype(float)
    margins = 2 * (chances[:, 1] if len(classes) == 2 else chances) - 1
    by_method = {"predict": y, "predict_proba": chances, "decision_function": margins}
    return Predictions(by_method, classes)
