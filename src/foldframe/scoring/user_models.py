"""Functions, columns and plain objects in the shape of estimators, so that one path fits all."""

import copy
import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
from sklearn.utils import Tags, TargetTags

from foldframe.arrays import Array
from foldframe.backends.computed import describe
from foldframe.errors import FoldframeError, brief
from foldframe.scoring.answers import by_method, in_order
from foldframe.scoring.features import copied
from foldframe.scoring.predictions import RESPONSES


class UserModel:
    """`source` is what the user gave. It has `classes_` if the metrics are for classes."""

    def __init__(self, source: Any) -> None:
        self.source, self.settings = source, dict[str, Any]()
        self.classes_: Array | None = None

    @property
    def name(self) -> str:
        return str(getattr(self.source, "__name__", type(self.source).__name__))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self.settings)

    def set_params(self, **settings: Any) -> Self:
        self.settings = self.settings | settings
        return self

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self)

    def __sklearn_tags__(self) -> Any:
        return Tags("regressor" if self.classes_ is None else "classifier", TargetTags(True))


class PlainModel(UserModel):
    """An object with `fit` and `predict`. A copy is fitted, with the settings as attributes."""

    def set_params(self, **settings: Any) -> Self:
        for name in (name for name in settings if not hasattr(self.source, name)):
            raise ValueError(f"it has no attribute {name!r}")
        return super().set_params(**settings)

    def fit(self, X: Any, y: Array, **params: Any) -> Any:
        model = copy.deepcopy(self.source)
        for name, value in self.settings.items():
            setattr(model, name, value)
        result = model.fit(X, y, **params)
        model = result if hasattr(result, "predict") else model
        if self.classes_ is not None and not hasattr(model, "classes_"):
            model.classes_ = np.unique(y)
        return model


class Answering(UserModel):
    """It gives all its predictions at once, and has those methods that its last answer allows."""

    _asked: Any = None
    _seen: Array | None = None
    _answer: dict[str, Array] | None = None

    def _values(self, X: Any) -> Array:
        raise NotImplementedError

    def answer(self, X: Any) -> dict[str, Array]:
        if self._answer is None or not (type(X) is type(self._asked) and X.equals(self._asked)):
            self._answer = by_method(self._values(X), len(X), self.classes_, self._seen)
            self._asked = copied(X)
        return self._answer

    def __getattr__(self, method: str) -> Callable[[Any], Array]:
        if method not in RESPONSES or method not in (self._answer or ["predict"]):
            raise AttributeError(method)

        def respond(X: Any) -> Array:
            return self.answer(X)[method].copy()

        # scikit-learn tells a response by its name.
        respond.__name__ = method
        return respond


class FunctionModel(Answering):
    """`source(train, valid, **settings)` runs when there is something to predict."""

    def set_params(self, **settings: Any) -> Self:
        require_two_frames(self.source, self.settings | settings)
        return super().set_params(**settings)

    def fit(self, train: Callable[[], Any], y: Array, **_: Any) -> Self:
        """`train` gives a new copy of the training frame, which has any weights as a column."""
        self._train, self._seen = train, None if self.classes_ is None else np.unique(y)
        return self

    def _values(self, X: Any) -> Array:
        return in_order(self.source(self._train(), copied(X), **self.settings), X, self.classes_)


class ColumnModel(Answering):
    """Its one feature is its prediction."""

    @property
    def name(self) -> str:
        return self.source if isinstance(self.source, str) else describe(self.source)

    def set_params(self, **settings: Any) -> Self:
        if settings:
            raise ValueError("a column has no settings")
        return self

    def fit(self, X: Any, y: Array, **_: Any) -> Self:
        return self

    def _values(self, X: Any) -> Array:
        return np.asarray(X.to_numpy())


def require_two_frames(function: Any, settings: Mapping[str, Any]) -> None:
    """Raises the `TypeError` that calling it with `train`, `valid` and these would."""
    # Some built-in functions have no signature to read.
    with suppress(ValueError):
        inspect.signature(function, annotation_format=Format.STRING).bind(None, None, **settings)


def as_estimator(model: Any) -> Any:
    if isinstance(model, str | pl.Expr | nw.Expr | pd.api.typing.Expression):
        return ColumnModel(model)
    if not isinstance(model, type):
        if hasattr(model, "fit") and hasattr(model, "get_params"):
            return model
        if hasattr(model, "fit") and hasattr(model, "predict"):
            return PlainModel(copy.deepcopy(model))
        if callable(model):
            return FunctionModel(model)
    raise FoldframeError(
        f"model={brief(model)} is not a model. Pass an instance, such as LogisticRegression(); a "
        "function of (train, valid); or the name of a column of predictions."
    )
