"""The models and settings that `evaluate` chooses among."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from foldframe.arrays import Array
from foldframe.errors import FoldframeError, brief, listed
from foldframe.scoring.inner import Inner
from foldframe.scoring.user_models import FunctionModel, UserModel, as_estimator

_MOST_ITEMS = 1_000
_LIBRARIES = ("numpy", "scipy", "sklearn")


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model with one setting."""

    name: str
    params: dict[str, Any]
    # Never fitted: each fit takes a clone.
    estimator: Any

    @cached_property
    def inner_params(self) -> list[str]:
        """The parameters that are `ff.inner()`."""
        return [
            name for name, value in self.estimator.get_params().items() if isinstance(value, Inner)
        ]

    @cached_property
    def is_pairwise(self) -> bool:
        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        return has_tags and bool(get_tags(self.estimator).input_tags.pairwise)

    @cached_property
    def only_reads_numbers(self) -> bool:
        """scikit-learn's own change their input only if told to, and name columns only in lists."""
        return type(self.estimator).__module__.startswith("sklearn.") and all(
            isinstance(value, str | int | float | np.number | None)
            and (value or not name.startswith("copy"))
            for name, value in self.estimator.get_params(deep=False).items()
        )

    @property
    def is_classifier(self) -> bool:
        return hasattr(self.estimator, "__sklearn_tags__") and is_classifier(self.estimator)

    def weight_param(self) -> str:
        """The name under which `fit` takes weights: in a pipeline, those of the last step."""
        prefix, last = "", self.estimator
        if get_config()["enable_metadata_routing"]:
            return "sample_weight"
        while isinstance(last, Pipeline):
            prefix, last = f"{prefix}{last.steps[-1][0]}__", last.steps[-1][1]
        parameters = inspect.signature(last.fit).parameters.values()
        if not any(p.name == "sample_weight" or p.kind == p.VAR_KEYWORD for p in parameters):
            raise FoldframeError(
                f"weight= cannot be used with {self.label}: {type(last).__name__}.fit takes no "
                "sample_weight. Choose another model, or leave weight= out."
            )
        return f"{prefix}sample_weight"

    @property
    def setting(self) -> str:
        return ", ".join(
            f"{key}={' '.join(repr(value).split())}" for key, value in self.params.items()
        )

    @property
    def label(self) -> str:
        return f"{self.name}({self.setting})" if self.params else self.name


def parse_candidates(model: Any, grid: Any) -> list[Candidate]:
    if not isinstance(model, Mapping):
        return _settings(None, model, grid)
    if not model:
        raise FoldframeError("model={} is empty. Give an estimator, or a dict of them by name.")
    grids = {} if grid is None else grid
    if not isinstance(grids, Mapping) or not all(name in model for name in grids):
        raise FoldframeError(
            f"grid={brief(grid)} must be a dict of grids by model name, here {listed(model)}."
        )
    return [c for name, each in model.items() for c in _settings(str(name), each, grids.get(name))]


def _settings(name: str | None, model: Any, grid: Any) -> list[Candidate]:
    model = as_estimator(model)
    if name is None:
        name = model.name if isinstance(model, UserModel) else type(model).__name__
    try:
        settings = list(ParameterGrid({} if grid is None else grid)) or [{}]
        candidates = [Candidate(name, params, clone(model)) for params in settings]
        for candidate in candidates:
            # A frozen model's `set_params` returns nothing.
            candidate.estimator.set_params(**clone(candidate.params, safe=False))
        return candidates
    except (TypeError, ValueError, AttributeError) as error:
        if grid is None and isinstance(model, FunctionModel):
            raise FoldframeError(f"{name} must take (train, valid): {error}.") from None
        raise FoldframeError(f"grid={brief(grid)} does not suit {name}: {error}") from error


def tell_classes(candidates: Sequence[Candidate], classes: Array) -> None:
    """To those whose code does not say that they are classifiers."""
    for candidate in candidates:
        if isinstance(candidate.estimator, UserModel):
            candidate.estimator.classes_ = classes


def is_user_code(value: Any) -> bool:
    """Whether this is, or holds, a function or a script's class, which may read its variables."""
    if isinstance(value, UserModel):
        return True
    if isinstance(value, Mapping):
        return any(map(is_user_code, value.values()))
    if isinstance(value, list | tuple):
        # A long list is data, and its first items are like the rest.
        return any(map(is_user_code, value[:_MOST_ITEMS]))
    if isinstance(value, partial):
        return is_user_code([value.func, value.args, value.keywords])
    is_function = inspect.isfunction(value) or inspect.ismethod(value)
    module = (value if is_function else type(value)).__module__ or ""
    if module == "__main__" or (is_function and not module.startswith(_LIBRARIES)):
        return True
    is_model = hasattr(value, "get_params") and not isinstance(value, type)
    return is_model and is_user_code(value.get_params(deep=False))
