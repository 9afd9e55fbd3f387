"""Predictions and probabilities as frames: aligned to the rows, in long form, or on new rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import is_classifier

from foldframe.arrays import Array
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError
from foldframe.keys.key_text import plain_text
from foldframe.scoring.data import Data
from foldframe.scoring.fitting import ask
from foldframe.scoring.replay import Answers, all_classes
from foldframe.scoring.results import Results

BOTH = ("predict", "predict_proba")


def _series(values: Array) -> pl.Series:
    return pl.Series(values.tolist() if values.dtype == object else values)


def _by_target(stem: str, values: Array, data: Data) -> dict[str, pl.Series]:
    columns = values.reshape(len(values), -1).T
    if len(columns) == 1:
        return {stem: _series(columns[0])}
    names = data.targets if len(columns) == len(data.targets) else range(len(columns))
    return {f"{stem}_{name}": _series(c) for name, c in zip(names, columns, strict=True)}


def _columns(
    answers: Sequence[Answers], method: str, classes: Array | None, data: Data
) -> dict[str, pl.Series]:
    """One method's answers, one fit below the other; nothing if a model lacks the method."""
    if not all(method in each.by_method for each in answers):
        return {}
    values = np.concatenate([each.over(classes, method) for each in answers])
    if method == "predict":
        return _by_target("prediction", values, data)
    if classes is None or data.y.ndim > 1:
        return _by_target("probability", values, data)
    names = plain_text(_series(classes))
    return {f"probability_{name}": pl.Series(c) for name, c in zip(names, values.T, strict=True)}


def _classes(answers: Sequence[Answers], results: Results) -> Array | None:
    data = results.archive.data
    return all_classes(answers, data.y[results.archive.train])


def aligned(results: Results, method: str) -> dict[str, pl.Series]:
    """Each row's answer from the split in which it validates; an unlabelled test row's too."""
    archive, trial, splits = results.archive, results.reported, results.splits
    parts: dict[str, list[tuple[Array, Answers]]] = {}
    if trial and splits:
        each = zip(splits.columns, trial.fits, archive.answers(trial, (method,)), strict=True)
        for column, fit, answers in each:
            parts.setdefault(f"_{column}", []).append((fit.valid_rows, answers))
        if np.bincount(np.concatenate([np.unique(f.valid_rows) for f in trial.fits])).max() == 1:
            parts = {"": [part for own in parts.values() for part in own]}
    if len(unlabelled := archive.test[~archive.data.is_labelled[archive.test]]):
        tested = unlabelled, archive.on_test(unlabelled, [(method,)])
        parts = {suffix: [*own, tested] for suffix, own in (parts or {"": []}).items()}
    columns, everything = {}, [answers for own in parts.values() for _, answers in own]
    classes = _classes(everything, results)
    for suffix, own in parts.items():
        rows = np.concatenate([rows for rows, _ in own])
        source = np.full(len(archive.data.y), len(rows))
        source[rows] = np.arange(len(rows))
        for name, values in _columns([a for _, a in own], method, classes, archive.data).items():
            columns[name + suffix] = values.extend_constant(None, 1).gather(source)
    return columns


def long_form(results: Results) -> pl.DataFrame:
    archive, names = results.archive, results.splits.names if results.splits else []
    data = archive.data
    runs = [
        (trial.label, names, [fit.valid_rows for fit in trial.fits], archive.answers(trial, BOTH))
        for trial in results.trials
        if not trial.error
    ]
    if len(archive.test):
        tested = archive.on_test(archive.test, [(method,) for method in BOTH])
        runs.append((archive.best.label, ["test"], [archive.test], [tested]))
    classes, frames = _classes([each for *_, answers in runs for each in answers], results), []
    for label, splits, sides, answers in runs:
        rows = np.concatenate(sides)
        truths = _by_target("truth", data.y[rows], data)
        is_unknown = pl.Series(~data.is_labelled[rows])
        columns = {
            "row": pl.Series(rows),
            "model": pl.repeat(label, len(rows), eager=True),
            "split": pl.Series(splits).gather(np.arange(len(sides)).repeat([*map(len, sides)])),
            **{name: values.set(is_unknown, None) for name, values in truths.items()},
        }
        for method in BOTH:
            columns |= _columns(answers, method, classes, data)
        frames.append(pl.DataFrame(columns))
    return pl.concat(frames, how="diagonal_relaxed")


def on_new_rows(
    results: Results, models: Sequence[Any], table: MemoryTable
) -> dict[str, pl.Series]:
    """The models' mean; for classes, the likeliest by their mean chances, or by their votes."""
    archive, trial = results.archive, results.reported
    candidates = trial.candidates if trial else [archive.best]
    if any(candidate.is_pairwise for candidate in candidates):
        raise FoldframeError("predict cannot serve a precomputed kernel. Use each of `models`.")
    answers, everyone = [], np.arange(table.height)
    features = {c.name: archive.data.features[c.name].of_another(table) for c in candidates}
    has_chances = all(hasattr(each, "predict_proba") for each in models)
    choices = [(method,) for method in BOTH[: 1 + has_chances]]
    for candidate, model in zip(candidates, models, strict=True):
        answers.append(
            ask(
                candidate,
                model,
                partial(features[candidate.name].take, everyone),
                choices,
                "the new rows",
            )
        )
    classes, mean = _classes(answers, results), dict[str, Array]()
    guesses = np.array([each.by_method["predict"] for each in answers])
    if "predict_proba" in answers[0].by_method:
        mean["predict_proba"] = np.mean(
            [each.over(classes, "predict_proba") for each in answers], axis=0
        )
    if not is_classifier(candidates[0].estimator):
        mean["predict"] = guesses.mean(axis=0)
    elif mean and classes is not None and guesses.ndim == 2 and _follow_chances(answers):
        mean["predict"] = classes[mean["predict_proba"].argmax(axis=1)]
    else:
        values = np.unique(guesses)
        mean["predict"] = values[np.argmax([(guesses == v).sum(axis=0) for v in values], axis=0)]
    averaged = [replace(answers[0], by_method=mean, classes=classes)]
    return {n: c for m in BOTH for n, c in _columns(averaged, m, classes, archive.data).items()}


def _follow_chances(answers: Sequence[Answers]) -> bool:
    """False for a model that has a threshold of its own."""
    return all(
        each.classes is not None
        and np.array_equal(
            each.classes[each.by_method["predict_proba"].argmax(axis=1)], each.by_method["predict"]
        )
        for each in answers
    )
