"""Reads the arguments of `evaluate` that say what the models are given."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.catalog import Catalog
from foldframe.assignments.columns import VALID
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, brief, listed
from foldframe.keys.amounts import read_weights
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data, length_of
from foldframe.scoring.features import Features
from foldframe.scoring.layout import Layout
from foldframe.scoring.preparing import Preparation
from foldframe.scoring.targets import Targets
from foldframe.scoring.user_models import Answering, ColumnModel, FunctionModel, require_two_frames


def read_data(
    table: MemoryTable,
    catalog: Catalog,
    layout: Layout,
    candidates: Sequence[Candidate],
    given: Mapping[str, Any],
) -> Data:
    """`given` has the call's `target`, `features`, `prepare`, `weight` and `fit_params`."""
    models = {candidate.name: candidate.estimator for candidate in candidates}
    targets, is_fitted = Targets.of(table, given["target"]), _fitted_rows(table, layout)
    weight = table.resolve_any("weight", given["weight"])
    ours = catalog.own_names(layout.selection.columns if layout.selection else [])
    features, preparation = _features(table, models, targets, ours, weight, given)
    y, is_labelled = targets.read(is_fitted)
    weights = None
    if weight is not None:
        is_fitted[layout.test] = is_labelled[layout.test]
        weights = np.zeros(table.height)
        weights[is_fitted] = read_weights(RowSummary(table).where(is_fitted), weight).amounts
        for candidate in candidates:
            candidate.weight_param()
    params = {
        name: own if callable(own) else _as_given_now(table, own)
        for name, own in _fit_params(given["fit_params"], models).items()
    }
    whole = open_memory_table(table.native)
    if needs_frame := any(map(callable, params.values())):
        whole.detach()
    frame = whole.native if needs_frame else None
    return Data(features, y, list(targets.values), is_labelled, weights, params, frame, preparation)


def _fitted_rows(table: MemoryTable, layout: Layout) -> Array:
    rows, is_fitted, used = RowSummary(table), np.zeros(table.height, bool), layout.selection
    is_fitted[layout.final_rows] = True
    for column in used.columns if used else ():
        is_fitted |= column.is_placed(rows.read)
    # Test rows validate only where a hold-out was named as the folds, and are then needed.
    if not (used and any(c.kind == "holdout" and not c.counts[VALID] for c in used.columns)):
        is_fitted[layout.test] = False
    return is_fitted


def _features(
    table: MemoryTable,
    models: Mapping[str, Any],
    targets: Targets,
    ours: set[Hashable],
    weight: Hashable,
    given: Mapping[str, Any],
) -> tuple[dict[str, Features], Preparation | None]:
    named, prepare = _by_model(given["features"], models), given["prepare"]

    def for_code(chosen: Any) -> Features:
        if chosen is None and not targets.are_columns:
            raise FoldframeError(
                "A target that is not a column may be worked out from the other columns, so code "
                "cannot be given them all. Add it as a column, and drop those that give it away."
            )
        names = (
            table.unique_names(ours) if chosen is None else table.require_all("features", chosen)
        )
        _refuse_leaks([] if chosen is None else names, targets, ours)
        names += [weight] if table.is_column(weight) and weight not in names else []
        return Features.for_code(table, names, targets.values)

    try:
        if prepare is not None:
            require_two_frames(prepare, {})
    except TypeError:
        raise FoldframeError(
            f"prepare={brief(prepare)} must be a function from (train, valid) to two frames."
        ) from None
    source, features = None if prepare is None else for_code(None), {}
    for name, model in models.items():
        if isinstance(model, ColumnModel):
            features[name] = Features.of_guess(table, model.source)
            if isinstance(model.source, str) and model.source in targets.values:
                raise FoldframeError(f"model={model.source!r} is the target itself.")
        elif source:
            features[name] = source
        elif isinstance(model, FunctionModel):
            features[name] = for_code(named[name])
        else:
            same = (
                features[n]
                for n in features
                if features[n].kind in ("table", "flat") and named[n] is named[name]
            )
            features[name] = next(same, None) or Features.of(table, named[name])
            _refuse_leaks(features[name].names, targets, ours)
    if source is None:
        return features, None
    functions = [name for name, model in models.items() if isinstance(model, FunctionModel)]
    return features, Preparation(prepare, source, list(targets.values), named, functions)


def _refuse_leaks(names: Sequence[Hashable], targets: Targets, ours: set[Hashable]) -> None:
    for name in (name for name in names if name in targets.values or name in ours):
        what = "an assignment column" if name in ours else "the target"
        raise FoldframeError(f"features= includes {name!r}, which is {what}. Leave it out.")


def _by_model(features: Any, models: Mapping[str, Any]) -> dict[str, Any]:
    """For all but columns, which need none."""
    takers = [name for name, model in models.items() if not isinstance(model, ColumnModel)]
    needy = {name for name, model in models.items() if not isinstance(model, Answering)}
    if features is None and needy:
        raise FoldframeError(
            "evaluate needs features=[...], the columns to predict from. They are never "
            "guessed, since an ID or a column known only afterwards would leak."
        )
    if not isinstance(features, Mapping):
        return dict.fromkeys(takers, features)
    by_name = {str(name): own for name, own in features.items()}
    if not needy <= by_name.keys() <= set(takers):
        raise FoldframeError(
            f"features={brief(features)} must have an entry for each model, here {listed(takers)}."
        )
    return {name: by_name.get(name) for name in takers}


def _fit_params(given: Any, models: Mapping[str, Any]) -> dict[str, Any]:
    if given is None:
        return {}
    if not (callable(given) or isinstance(given, Mapping)):
        raise FoldframeError(
            f"fit_params={brief(given)} must be a dict, or a function from a training frame to one."
        )
    takers = [name for name, model in models.items() if not isinstance(model, Answering)]
    if not takers:
        raise FoldframeError(
            "fit_params= is for a model with fit. Give a function its settings by grid=."
        )
    is_by_model = isinstance(given, Mapping) and all(
        str(name) in takers and (callable(own) or isinstance(own, Mapping))
        for name, own in given.items()
    )
    if is_by_model:
        return {str(name): own for name, own in given.items()}
    return dict.fromkeys(takers, given)


def _as_given_now(table: MemoryTable, params: Mapping[str, Any]) -> dict[str, Any]:
    """A copy, which the caller's later edits do not reach."""
    for name, value in params.items():
        if length_of(value) == table.height:
            table.require_aligned(f"fit_params[{name!r}]", value)
    return {
        name: copy.copy(value) if length_of(value) is not None or isinstance(value, dict) else value
        for name, value in params.items()
    }
