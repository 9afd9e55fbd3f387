"""The commonest metrics under many sets of row weights at once, as resampling needs them.

A call of scikit-learn's for each set would take a hundred times as long.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from foldframe.arrays import Array, run_starts
from foldframe.scoring.metrics import Metric

# From sets × rows of weights, to a score for each set; NaN where that has none.
type Weighted = Callable[[Array], Array]


def weighted_form(
    metric: Metric, y: Array, values: Array, classes: Array | None
) -> Weighted | None:
    """`values` are the model's, by the first of the metric's methods that it has."""
    if metric.given_options or y.ndim > 1:
        return None
    if metric.methods == ("predict",):
        form = _of_guesses(metric.function, y, values.ravel()) if values.size == len(y) else None
    elif classes is not None and (classes[:-1] < classes[1:]).all():
        form = _of_chances(metric.function, y, values, classes)
    else:
        return None
    return (lambda weights: -form(weights)) if form and metric.is_loss else form


def _of_guesses(function: str, y: Array, guesses: Array) -> Weighted | None:
    if function == "accuracy_score":
        return partial(_mean, y == guesses)
    if function not in (
        "mean_absolute_error",
        "mean_squared_error",
        "root_mean_squared_error",
        "r2_score",
    ):
        return None
    y = y.astype(float)
    errors = np.abs(y - guesses)
    if function == "r2_score":
        return partial(_r2, errors**2, y - y.mean())
    if function == "root_mean_squared_error":
        return lambda weights: np.sqrt(_mean(errors**2, weights))
    return partial(_mean, errors if function == "mean_absolute_error" else errors**2)


def _of_chances(function: str, y: Array, values: Array, classes: Array) -> Weighted | None:
    is_class = y[:, None] == classes
    if function == "log_loss" and values.shape == is_class.shape:
        least = np.finfo(values.dtype).eps
        return partial(_mean, -np.log(values[is_class].clip(least, 1 - least).astype(float)))
    if len(classes) != 2:
        return None
    positive, own = is_class[:, 1], values if values.ndim == 1 else values[:, 1]
    if function == "brier_score_loss":
        return partial(_mean, (positive - own.astype(float)) ** 2)
    # scikit-learn takes 1 for the positive class of average precision.
    if function == "roc_auc_score" or (function == "average_precision_score" and classes[1] == 1):
        order = np.argsort(-own)
        area = _roc_area if function == "roc_auc_score" else _precision_area
        return partial(
            _ranked, area, positive[order], order, np.flatnonzero(run_starts(own[order]))
        )
    return None


def _ratio(top: Array, bottom: Array) -> Array:
    ratios: Array = top / np.where(bottom > 0, bottom, np.nan)
    return ratios


def _mean(values: Array, weights: Array) -> Array:
    return _ratio(weights @ values, weights.sum(axis=1))


def _r2(squared_errors: Array, y: Array, weights: Array) -> Array:
    squares = _mean(y * y, weights)
    variances = squares - _mean(y, weights) ** 2
    # What rounding leaves of a variance of zero.
    variances[variances < 1e-12 * squares] = 0
    return 1 - _ratio(_mean(squared_errors, weights), variances)


def _ranked(
    area: Callable[[Array, Array], Array],
    positive: Array,
    order: Array,
    ties: Array,
    weights: Array,
) -> Array:
    """`area` gets the weight of each class at each distinct value, the highest first."""
    weights = weights[:, order]
    hits = weights * positive
    both = [hits, weights - hits]
    if len(ties) < len(order):
        both = [np.add.reduceat(each, ties, axis=1) for each in both]
    return area(*both)


def _roc_area(hits: Array, misses: Array) -> Array:
    pairs = np.einsum("ij,ij->i", hits.cumsum(axis=1) - hits / 2, misses)
    return _ratio(pairs, hits.sum(axis=1) * misses.sum(axis=1))


def _precision_area(hits: Array, misses: Array) -> Array:
    found = hits.cumsum(axis=1)
    precisions = found / np.maximum(found + misses.cumsum(axis=1), 1e-300)
    return _ratio(np.einsum("ij,ij->i", precisions, hits), found[:, -1])
