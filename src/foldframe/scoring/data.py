"""What models are given: features, targets, weights and other arguments of `fit`."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldframe.arrays import Array
from foldframe.assignments.catalog import Catalog
from foldframe.assignments.columns import VALID
from foldframe.backends.dispatch import open_memory_table, take_rows
from foldframe.backends.encoding import without_nan
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, brief, counted, listed
from foldframe.keys.amounts import read_weights
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.inner import Job
from foldframe.scoring.layout import Layout


@dataclass(frozen=True)
class Features:
    """One model's columns, in the caller's type of frame. One that `is_flat` is given as 1-D."""

    frame: Any
    names: Sequence[Hashable]
    is_flat: bool

    @classmethod
    def of(cls, table: MemoryTable, given: Any) -> Features:
        names = table.require_all("features", given)
        chosen = table.select(names)
        chosen.detach()
        return cls(chosen.native, names, table.is_readable(given))

    def of_another(self, table: MemoryTable) -> Features:
        return Features.of(table, self.names[0] if self.is_flat else list(self.names))

    def take(self, rows: Array) -> Any:
        """A new copy of some rows."""
        taken: Any = take_rows(self.frame, rows)
        return taken[taken.columns[0]] if self.is_flat else taken


@dataclass(frozen=True)
class Data:
    """`features` and `fit_params` are by model name. `y` has a column each for several `targets`.

    `frame` is the whole table, where a function needs it.
    """

    features: Mapping[str, Features]
    y: Array
    targets: Sequence[Hashable]
    is_labelled: Array
    weights: Array | None
    fit_params: Mapping[str, Any]
    frame: Any

    def X(self, candidate: Candidate, rows: Array, train: Array) -> Any:
        """Some rows, for a model that is fitted on `train`."""
        features = self.features[candidate.name]
        if not candidate.is_pairwise:
            return features.take(rows)
        if len(features.names) != len(self.y):
            raise FoldframeError(
                f"{candidate.label} takes a precomputed kernel or distances, so features= must "
                f"name a column for each of the {len(self.y):,} rows, in their order."
            )
        return np.asarray(features.take(rows))[:, train]

    @cached_property
    def classes(self) -> list[Array]:
        """Each target's. A yes-or-no target has both of its own, even if one never occurs."""
        columns = self.y.reshape(len(self.y), -1).T
        found = [np.sort(pd.unique(column)) for column in columns]
        is_multilabel = len(found) > 1
        return [np.arange(2) if is_multilabel and set(own) <= {0, 1} else own for own in found]

    def classes_of_targets(self, candidate: Candidate) -> list[Array]:
        """`classes`, if there are several targets. A regressor's are not worked out."""
        if self.y.ndim == 1:
            return []
        return self.classes if candidate.is_classifier else [np.zeros(0)] * len(self.targets)

    def to_store(self) -> Data:
        """Without the whole frame, and so without the functions that need it."""
        params = {name: None if callable(own) else own for name, own in self.fit_params.items()}
        return replace(self, fit_params=params, frame=None)

    def weighing(self, rows: Array) -> dict[str, Array]:
        """What a scorer gets beside the target."""
        return {} if self.weights is None else {"sample_weight": self.weights[rows]}

    def params(self, candidate: Candidate, job: Job) -> dict[str, Any]:
        """What `fit` gets beside the features and the target."""
        given = self.fit_params.get(candidate.name, {})
        if given is None:
            raise FoldframeError(
                f"These fits of {candidate.label} were not stored, and neither was the frame that "
                "fit_params= needs to make them again. Read `models` before pickling."
            )
        if not callable(given):
            return {name: self._own_rows(value, job.train) for name, value in given.items()}
        try:
            params = dict(given(take_rows(self.frame, job.train)))
        except Exception as error:
            raise FoldframeError(
                f"fit_params= gave no dict for the training frame of {job.name}: {error!r}"
            ) from error
        train = open_memory_table(
            open_memory_table(self.frame).select(self.targets).take(job.train)
        )
        for name, value in params.items():
            # One with an index of its own, as a merge leaves it, can only be meant by position.
            if train.has_rows_reordered(value):
                train.require_aligned(f"fit_params[{name!r}]", value)
        return params

    def weighed(self, candidate: Candidate, job: Job, params: Mapping[str, Any]) -> dict[str, Any]:
        """The weights for `fit`, times any that are among its other arguments."""
        if self.weights is None:
            return {}
        name = candidate.weight_param()
        return {name: self.weights[job.train] * np.asarray(params.get(name, 1))}

    def _own_rows(self, value: Any, rows: Array) -> Any:
        """An argument with a value for each row of the frame must lose those that do not train."""
        if _length(value) != len(self.y):
            return value
        if isinstance(value, list | tuple | range):
            return list(map(value.__getitem__, rows.tolist()))
        return value.iloc[rows].copy() if hasattr(value, "iloc") else value[rows]


def _length(value: Any) -> int | None:
    shape = (
        (len(value),) if isinstance(value, list | tuple | range) else getattr(value, "shape", ())
    )
    return shape[0] if shape else None


def read_data(
    table: MemoryTable,
    catalog: Catalog,
    layout: Layout,
    candidates: Sequence[Candidate],
    given: Mapping[str, Any],
) -> Data:
    """`given` has the call's `target`, `features`, `weight` and `fit_params`."""
    models = list(dict.fromkeys(candidate.name for candidate in candidates))
    targets, used = table.require_all("target", given["target"]), layout.selection
    table.refuse_nested(targets)
    features = _by_model(table, given["features"], models)
    ours = catalog.own_names(used.columns if used else [])
    for name in (name for own in features.values() for name in own.names):
        if name in targets or name in ours:
            what = "the target" if name in targets else "an assignment column"
            raise FoldframeError(f"features= includes {name!r}, which is {what}. Leave it out.")
    rows, is_fitted = RowSummary(table), np.zeros(table.height, bool)
    is_fitted[layout.final_rows] = True
    for column in used.columns if used else ():
        is_fitted |= column.is_placed(rows.read)
    # Test rows validate only where a hold-out was named as the folds, and are then needed.
    if not (used and any(c.kind == "holdout" and not c.counts[VALID] for c in used.columns)):
        is_fitted[layout.test] = False
    columns, is_labelled = [], np.ones(table.height, bool)
    for target in targets:
        values = without_nan(table.series(target))
        is_labelled &= values.is_not_null().to_numpy()
        if missing := int((is_fitted > is_labelled).sum()):
            raise FoldframeError(
                f"target={target!r} is missing in {counted(missing, 'row')}, which cannot be "
                "fitted or scored. Drop those rows before splitting."
            )
        columns.append(values.fill_null(values.drop_nulls()[0]).to_numpy().copy())
    y = columns[0] if len(targets) == 1 else np.column_stack(columns)
    weights = None
    if (weight := table.resolve_any("weight", given["weight"])) is not None:
        is_fitted[layout.test] = is_labelled[layout.test]
        weights = np.zeros(table.height)
        weights[is_fitted] = read_weights(rows.where(is_fitted), weight).amounts
        for candidate in candidates:
            candidate.weight_param()
    params = {
        name: own if callable(own) else _as_given_now(table, own)
        for name, own in _fit_params(given["fit_params"], models).items()
    }
    whole = open_memory_table(table.native)
    needs_frame = any(map(callable, params.values()))
    if needs_frame:
        whole.detach()
    return Data(
        features, y, targets, is_labelled, weights, params, whole.native if needs_frame else None
    )


def _by_model(table: MemoryTable, features: Any, models: Sequence[str]) -> dict[str, Features]:
    if features is None:
        raise FoldframeError(
            "evaluate needs features=[...], the columns to predict from. They are never "
            "guessed, since an ID or a column known only afterwards would leak."
        )
    if not isinstance(features, Mapping):
        return dict.fromkeys(models, Features.of(table, features))
    if sorted(map(str, features)) != sorted(models):
        raise FoldframeError(
            f"features={brief(features)} must have an entry for each model, here {listed(models)}."
        )
    return {str(name): Features.of(table, own) for name, own in features.items()}


def _fit_params(given: Any, models: Sequence[str]) -> dict[str, Any]:
    if given is None:
        return {}
    if not (callable(given) or isinstance(given, Mapping)):
        raise FoldframeError(
            f"fit_params={brief(given)} must be a dict, or a function from a training frame to one."
        )
    is_by_model = isinstance(given, Mapping) and all(
        str(name) in models and (callable(own) or isinstance(own, Mapping))
        for name, own in given.items()
    )
    if is_by_model:
        return {str(name): own for name, own in given.items()}
    return dict.fromkeys(models, given)


def _as_given_now(table: MemoryTable, params: Mapping[str, Any]) -> dict[str, Any]:
    """A copy, which the caller's later edits do not reach."""
    for name, value in params.items():
        if _length(value) == table.height:
            table.require_aligned(f"fit_params[{name!r}]", value)
    return {
        name: copy.copy(value) if _length(value) is not None or isinstance(value, dict) else value
        for name, value in params.items()
    }
