"""What a fitted model gave for some rows, kept so that no scorer needs the model itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldframe.arrays import Array

RESPONSES = ("predict", "predict_proba", "decision_function")


@dataclass(frozen=True)
class Predictions:
    """By method, with the `classes` that the model knew; None unless one target has classes."""

    by_method: Mapping[str, Array]
    classes: Array | None
    # The methods that it could also be asked. Some models have one only once they are fitted.
    offers: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, model: Any, X: Callable[[], Any], methods: Sequence[str], of_targets: Sequence[Array]
    ) -> Predictions:
        """`of_targets` has each target's classes, where there are several targets."""
        by_method = {}
        for method in methods:
            values = getattr(model, method)(X())
            if isinstance(values, list) and values and np.ndim(values[0]) == 2:
                values = _side_by_side(values, model.classes_, of_targets)
            by_method[method] = np.asarray(values)
        classes = None if of_targets else getattr(model, "classes_", None)
        offers = tuple(method for method in RESPONSES if hasattr(model, method))
        return cls(by_method, None if classes is None else np.asarray(classes), offers)

    def where(self, mask: Array) -> Predictions:
        return replace(self, by_method={name: own[mask] for name, own in self.by_method.items()})

    def merged(self, more: Predictions) -> Predictions:
        return replace(self, by_method={**self.by_method, **more.by_method})

    def lacking(self, methods: Sequence[str]) -> list[str]:
        """Those of these methods that the model has, and was not asked."""
        return [m for m in methods if m in self.offers and m not in self.by_method]

    def over(self, classes: Array | None, method: str) -> Array:
        """With a column for each of these classes. One that the model never saw has no chance."""
        values, known = self.by_method[method], self.classes
        if method == "predict" or classes is None or known is None or len(classes) == len(known):
            return values
        if values.ndim == 1:
            values = np.column_stack((-values, values))
        least = 0.0 if method == "predict_proba" else np.finfo(float).min
        return _widened(values, known, classes, least)

    def agree_with(self, other: Predictions) -> bool:
        """On every method that is stored here, but for the rounding of parallel sums."""
        return all(
            method in other.by_method and _are_close(values, other.by_method[method])
            for method, values in self.by_method.items()
        )


def _are_close(one: Array, other: Array) -> bool:
    if one.shape != other.shape or one.dtype.kind != "f":
        return np.array_equal(one, other)
    tolerance = 100 * np.finfo(np.float32).eps if one.itemsize < 8 else 1e-9
    scale = np.abs(one[np.isfinite(one)]).max(initial=0)
    return np.allclose(one, other, rtol=0, atol=tolerance * scale, equal_nan=True)


def _widened(values: Array, known: Array, classes: Array, least: float = 0) -> Array:
    full = np.full((len(values), len(classes)), least, float)
    full[:, pd.Index(classes).get_indexer(pd.Index(known))] = values
    return full


def _side_by_side(
    chances: Sequence[Array], known: Sequence[Array], of_targets: Sequence[Array]
) -> Array:
    """Each target's probabilities, in the columns that `reported_classes` names."""
    each = zip(chances, known, of_targets, strict=True)
    return np.hstack([_widened(*own)[:, -len(reported_classes(own[-1])) :] for own in each])


def reported_classes(classes: Array) -> Array:
    """One of several targets has a probability for each class; if it has two, for the second."""
    return classes[1:] if len(classes) == 2 else classes


def all_classes(predictions: Sequence[Predictions], y: Array) -> Array | None:
    """Those that any of the models knew, or that occur; in the models' order, if they agree."""
    known = [each.classes for each in predictions if each.classes is not None]
    if not known:
        return None
    has_all = all(np.array_equal(known[0], each) for each in known) and np.isin(y, known[0]).all()
    return known[0] if has_all else np.unique(np.concatenate([*known, y]))
