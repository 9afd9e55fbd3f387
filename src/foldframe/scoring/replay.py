"""A model's answers, kept so that every scorer can have them without the model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from foldframe.arrays import Array
from foldframe.scoring.metrics import RESPONSES, own_scorer


@dataclass(frozen=True)
class Answers:
    """What one fitted model gave for some rows, by method, and the classes that it knew."""

    by_method: Mapping[str, Array]
    classes: Array | None
    # With several targets, `classes_` as the model has it, and `classes` is None.
    of_targets: Any = None
    # The methods that it could also be asked. Some models have one only once they are fitted.
    offers: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Any, X: Callable[[], Any], methods: Sequence[str]) -> Answers:
        classes = getattr(model, "classes_", None)
        answers = {method: _as_array(getattr(model, method)(X())) for method in methods}
        is_list = isinstance(classes, list) and np.ndim(classes[0]) > 0
        offers = tuple(method for method in RESPONSES if hasattr(model, method))
        if is_list or getattr(model, "multilabel_", False):
            return cls(answers, None, classes, offers)
        return cls(answers, None if classes is None else np.asarray(classes), None, offers)

    def where(self, mask: Array) -> Answers:
        return replace(
            self, by_method={name: values[mask] for name, values in self.by_method.items()}
        )

    def over(self, classes: Array | None, method: str) -> Array:
        """With a column for each of these classes. One that the model never saw has no chance."""
        values = self.by_method[method]
        if method == "predict" or classes is None or len(classes) == len(self._known):
            return values
        if values.ndim == 1:
            values = np.column_stack((-values, values))
        least = 0.0 if method == "predict_proba" else np.finfo(float).min
        full = np.full((len(values), len(classes)), least)
        full[:, pd.Index(classes).get_indexer(pd.Index(self._known))] = values
        return full

    @property
    def _known(self) -> Array:
        return np.zeros(0) if self.classes is None else self.classes


def _as_array(answer: Any) -> Array:
    """For several targets, a model lists each one's chances. Those of its last class are kept."""
    if isinstance(answer, list) and answer and np.ndim(answer[0]) == 2:
        return np.column_stack([chances[:, -1] for chances in answer])
    return np.asarray(answer)


def all_classes(answers: Sequence[Answers], y: Array) -> Array | None:
    """Those that any of the models knew, or that occur; in the models' order, if they agree."""
    known = [each.classes for each in answers if each.classes is not None]
    if not known:
        return None
    has_all = all(np.array_equal(known[0], each) for each in known) and np.isin(y, known[0]).all()
    return known[0] if has_all or y.ndim > 1 else np.unique(np.concatenate([*known, y]))


class Replay:
    """Stands in for a model: it gives a scorer the answers of one fit, or of several in turn."""

    def __init__(self, estimator: Any, answers: Sequence[Answers], y: Array, X: Any = None) -> None:
        self._estimator, self._answers, self._X = estimator, answers, X
        self.classes = all_classes(answers, y)
        if self.classes is not None or answers[0].of_targets is not None:
            self.classes_ = answers[0].of_targets if self.classes is None else self.classes

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._estimator)

    def score(self, X: Any, y: Array, **weighing: Array) -> float:
        return own_scorer(self._estimator)(self, X, y, **weighing)

    def __getattr__(self, method: str) -> Callable[[Any], Array]:
        if not all(method in each.by_method for each in self._answers):
            raise AttributeError(f"the stored predictions have no {method}")

        def answer(X: Any) -> Array:
            if self._X is not None and not _table(X).equals(_table(self._X)):
                raise ValueError("the scorer asks the model about other rows than it was given")
            return np.concatenate([each.over(self.classes, method) for each in self._answers])

        answer.__name__ = method
        return answer


def _table(X: Any) -> pd.DataFrame:
    return pd.DataFrame(np.asarray(X, dtype=object))
