"""The commonest metrics under many sets of row weights at once, as resampling needs them.

A call of scikit-learn's for each set would take a hundred times as long.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from foldframe.arrays import Array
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
        ranking = _Ranking.of(own.astype(float), positive)
        return ranking.roc_area if function == "roc_auc_score" else ranking.precision_area
    return None


def _ratio(top: Array, bottom: Array) -> Array:
    ratios: Array = top / np.where(bottom > 0, bottom, np.nan)
    return ratios


def _mean(values: Array, weights: Array) -> Array:
    return _ratio(weights @ values, weights @ np.ones(len(values)))


def _r2(squared_errors: Array, y: Array, weights: Array) -> Array:
    totals, *sums = (weights @ np.column_stack((np.ones_like(y), y, y * y, squared_errors))).T
    means, squares, errors = (_ratio(own, totals) for own in sums)
    variances = squares - means**2
    # What rounding leaves of a variance of zero.
    variances[variances < 1e-12 * squares] = 0
    return 1 - _ratio(errors, variances)


class _Ranking(NamedTuple):
    """The rows of each class, the highest value first; and where each one's ties begin and end."""

    hits: Array
    misses: Array
    # For each miss, the hits above it; then those above or level with it.
    hits_above: tuple[Array, Array]
    # For each hit, the hits and the misses that are above or level with it.
    through: tuple[Array, Array]

    @classmethod
    def of(cls, values: Array, positive: Array) -> _Ranking:
        order = np.argsort(-values)
        hits, misses = order[positive[order]], order[~positive[order]]
        high, low = -values[hits], -values[misses]
        above = np.searchsorted(high, low, "left"), np.searchsorted(high, low, "right")
        through = np.searchsorted(high, high, "right"), np.searchsorted(low, high, "right")
        return cls(hits, misses, above, through)

    def roc_area(self, weights: Array) -> Array:
        by_row = np.ascontiguousarray(weights.T)
        found, missed = _running(by_row[self.hits]), by_row[self.misses]
        ends = self.hits_above[: 1 if np.array_equal(*self.hits_above) else 2]
        pairs = sum(np.einsum("ij,ij->j", found[own], missed) for own in ends) / len(ends)
        return _ratio(np.asarray(pairs), found[-1] * missed.sum(axis=0))

    def precision_area(self, weights: Array) -> Array:
        by_row = np.ascontiguousarray(weights.T)
        found, missed = _running(by_row[self.hits]), _running(by_row[self.misses])
        right, wrong = found[self.through[0]], missed[self.through[1]]
        precisions = right / np.maximum(right + wrong, 1e-300)
        return _ratio(np.einsum("ij,ij->j", precisions, by_row[self.hits]), found[-1])


def _running(weights: Array) -> Array:
    """The sum of the first 0, 1, 2 … rows."""
    return np.cumulative_sum(weights, axis=0, include_initial=True)
