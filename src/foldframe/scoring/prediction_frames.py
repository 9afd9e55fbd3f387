"""Predictions and probabilities as frames: aligned to the rows, in long form, or on new rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError
from foldframe.keys.key_text import plain_text
from foldframe.scoring.data import Data
from foldframe.scoring.fit_cache import SHOWN_METHODS
from foldframe.scoring.predictions import Predictions, all_classes, reported_classes
from foldframe.scoring.results import Results


def _series(values: Array) -> pl.Series:
    return pl.Series(values.tolist() if values.dtype == object else values)


def _by_target(stem: str, values: Array, data: Data) -> dict[str, pl.Series]:
    if values.dtype.names:
        return {f"{stem}_{name}": _series(values[name].copy()) for name in values.dtype.names}
    columns = values.reshape(len(values), -1).T
    if len(columns) == 1:
        return {stem: _series(columns[0])}
    names = data.targets if len(columns) == len(data.targets) else range(len(columns))
    return {f"{stem}_{name}": _series(c) for name, c in zip(names, columns, strict=True)}


def _columns(
    predictions: Sequence[Predictions], method: str, classes: Array | None, data: Data
) -> dict[str, pl.Series]:
    """One method's predictions, one fit below the other; nothing if a model lacks the method."""
    if not all(method in each.by_method for each in predictions):
        return {}
    values = np.concatenate([each.over(classes, method) for each in predictions])
    if method == "predict":
        return _by_target("prediction", values, data)
    if data.y.ndim > 1 and values.shape[1] > len(data.targets):
        names = [
            f"{target}_{name}" if len(own) > 2 else str(target)
            for target, own in zip(data.targets, data.classes, strict=True)
            for name in plain_text(_series(reported_classes(own)))
        ]
    elif classes is None:
        return _by_target("probability", values, data)
    else:
        names = plain_text(_series(classes)).to_list()
    return {f"probability_{name}": pl.Series(c) for name, c in zip(names, values.T, strict=True)}


def _classes(predictions: Sequence[Predictions], results: Results) -> Array | None:
    data = results.cache.data
    return all_classes(predictions, data.y[results.cache.train])


def aligned(results: Results, method: str) -> dict[str, pl.Series]:
    """Each row's answer from the split in which it validates; a test row's, from the final fit."""
    cache, trial, splits = results.cache, results.reported, results.splits
    parts: dict[str, list[tuple[Array, Predictions]]] = {}
    if trial and splits:
        each = zip(splits.columns, trial.fits, cache.predictions(trial, (method,)), strict=True)
        for column, fit, predictions in each:
            parts.setdefault(f"_{column}", []).append((fit.valid_rows, predictions))
        if np.bincount(np.concatenate([np.unique(f.valid_rows) for f in trial.fits])).max() == 1:
            parts = {"": [part for own in parts.values() for part in own]}
    validated = [fit.valid_rows for fit in trial.fits] if trial else []
    if len(left := np.flatnonzero(~np.isin(cache.test, np.concatenate([[], *validated])))):
        tested = cache.test[left], cache.on_test([method]).where(left)
        parts = {suffix: [*own, tested] for suffix, own in (parts or {"": []}).items()}
    columns, everything = {}, [predictions for own in parts.values() for _, predictions in own]
    classes = _classes(everything, results)
    for suffix, own in parts.items():
        rows = np.concatenate([rows for rows, _ in own])
        source = np.full(len(cache.data.y), len(rows))
        source[rows] = np.arange(len(rows))
        for name, values in _columns([a for _, a in own], method, classes, cache.data).items():
            columns[name + suffix] = values.extend_constant(None, 1).gather(source)
    return columns


def long_form(results: Results) -> pl.DataFrame:
    cache, names = results.cache, results.splits.names if results.splits else []
    data = cache.data
    runs = [
        (
            trial.label,
            names,
            [fit.valid_rows for fit in trial.fits],
            cache.predictions(trial, SHOWN_METHODS),
        )
        for trial in results.trials
        if not trial.error
    ]
    if len(cache.test):
        tested = cache.on_test(SHOWN_METHODS)
        runs.append((cache.best.label, ["test"], [cache.test], [tested]))
    classes, frames = (
        _classes([each for *_, predictions in runs for each in predictions], results),
        [],
    )
    for label, splits, sides, predictions in runs:
        rows = np.concatenate(sides)
        truths = _by_target("truth", data.y[rows], data)
        is_unknown = pl.Series(~data.is_labelled[rows])
        columns = {
            "row": pl.Series(rows),
            "model": pl.repeat(label, len(rows), eager=True),
            "split": pl.Series(splits).gather(np.arange(len(sides)).repeat([*map(len, sides)])),
            **{name: values.set(is_unknown, None) for name, values in truths.items()},
        }
        for method in SHOWN_METHODS:
            columns |= _columns(predictions, method, classes, data)
        frames.append(pl.DataFrame(columns))
    return pl.concat(frames, how="diagonal_relaxed")


def on_new_rows(results: Results, table: MemoryTable) -> dict[str, pl.Series]:
    """The models' mean; for classes, the likeliest by their mean chances, or by their votes."""
    cache, trial = results.cache, results.reported
    candidates = trial.candidates if trial else [cache.best]
    if any(candidate.is_pairwise for candidate in candidates):
        raise FoldframeError("predict cannot serve a precomputed kernel. Use each of `models`.")
    models = cache.models(trial) if trial else [cache.model]
    has_chances = all(hasattr(each, "predict_proba") for each in models)
    methods = SHOWN_METHODS if has_chances else SHOWN_METHODS[:1]
    predictions = [cache.on_new_rows(trial, *each, table, methods) for each in enumerate(models)]
    classes, mean = _classes(predictions, results), dict[str, Array]()
    guesses = np.array([each.by_method["predict"] for each in predictions])
    if "predict_proba" in predictions[0].by_method:
        mean["predict_proba"] = np.mean(
            [each.over(classes, "predict_proba") for each in predictions], axis=0
        )
    if not candidates[0].is_classifier:
        mean["predict"] = guesses.mean(axis=0)
    elif mean and classes is not None and guesses.ndim == 2 and _follow_chances(predictions):
        mean["predict"] = classes[mean["predict_proba"].argmax(axis=1)]
    else:
        values = np.unique(guesses)
        mean["predict"] = values[np.argmax([(guesses == v).sum(axis=0) for v in values], axis=0)]
    averaged = [replace(predictions[0], by_method=mean, classes=classes)]
    return {
        n: c for m in SHOWN_METHODS for n, c in _columns(averaged, m, classes, cache.data).items()
    }


def _follow_chances(predictions: Sequence[Predictions]) -> bool:
    """False for a model that has a threshold of its own."""
    return all(
        each.classes is not None
        and np.array_equal(
            each.classes[each.by_method["predict_proba"].argmax(axis=1)], each.by_method["predict"]
        )
        for each in predictions
    )
