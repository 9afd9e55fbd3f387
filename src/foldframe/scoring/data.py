"""What models are given: features, targets, weights and other arguments of `fit`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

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

    def weighing(self, rows: Array) -> dict[str, Array]:
        """What a scorer gets beside the target."""
        return {} if self.weights is None else {"sample_weight": self.weights[rows]}

    def params(self, candidate: Candidate, job: Job) -> dict[str, Any]:
        """What `fit` gets beside the features and the target."""
        given = self.fit_params.get(candidate.name) or {}
        if callable(given):
            try:
                params = dict(given(take_rows(self.frame, job.train)))
            except Exception as error:
                raise FoldframeError(
                    f"fit_params= gave no dict for the training frame of {job.name}: {error!r}"
                ) from error
        else:
            params = {name: self._own_rows(value, job.train) for name, value in given.items()}
        return params

    def weighed(self, candidate: Candidate, job: Job, params: Mapping[str, Any]) -> dict[str, Any]:
        """The weights for `fit`, times any that are among its other arguments."""
        if self.weights is None:
            return {}
        name = candidate.weight_param()
        return {name: self.weights[job.train] * np.asarray(params.get(name, 1))}

    def _own_rows(self, value: Any, rows: Array) -> Any:
        """An argument with a value for each row of the frame must lose those that do not train."""
        shape = (len(value),) if isinstance(value, list) else getattr(value, "shape", ())
        if shape[:1] != self.y.shape[:1]:
            return value
        if isinstance(value, list):
            return list(map(value.__getitem__, rows.tolist()))
        return getattr(value, "iloc", value)[rows]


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
    is_fitted[layout.train] = True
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
    params = _fit_params(given["fit_params"], models)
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
