"""Stored predictions, in the shape of a model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from foldframe.arrays import Array
from foldframe.scoring.metrics import own_metric
from foldframe.scoring.predictions import Predictions, all_classes


class Replay:
    """Gives a scorer the predictions of one fit, or of several in turn.

    With `X`, it refuses to be asked about any other rows.
    """

    def __init__(
        self, estimator: Any, predictions: Sequence[Predictions], y: Array, X: Any = None
    ) -> None:
        self._estimator, self._predictions, self._X = estimator, predictions, X
        self.classes = all_classes(predictions, y)
        # scikit-learn tells several targets by a list of their classes.
        self.classes_ = [np.arange(2)] * y.shape[1] if y.ndim > 1 else self.classes

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._estimator)

    def score(self, X: Any, y: Array, **weighing: Array) -> float:
        metric = own_metric(self._estimator)
        if metric.is_own_score:
            raise ValueError(f"what {metric.label} computes is not known")
        return metric.pick(metric.scorer(self, X, y, **weighing))

    def __getattr__(self, method: str) -> Callable[[Any], Array]:
        if not all(method in each.by_method for each in self._predictions):
            raise AttributeError(f"the stored predictions have no {method}")

        def answer(X: Any) -> Array:
            if self._X is not None and not _table(X).equals(_table(self._X)):
                raise ValueError("the scorer asks the model about other rows than it was given")
            return np.concatenate([each.over(self.classes, method) for each in self._predictions])

        answer.__name__ = method
        return answer


def _table(X: Any) -> pd.DataFrame:
    return pd.DataFrame(np.asarray(X, dtype=object))
