"""An evaluation's fits, and whatever more is asked of them later.

Only what the scores need is worked out at first. The rest comes from the models that were kept, or
from fitting them again on the same rows with the same draws.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.fitting import Fit, ask, fit_alone, score_directly
from foldframe.scoring.grading import Grader
from foldframe.scoring.inner import Course, Job
from foldframe.scoring.metrics import Metric
from foldframe.scoring.replay import Answers
from foldframe.scoring.trials import Trial


@dataclass(frozen=True)
class Archive:
    """`train` and `test` are the hold-out's rows, and `best` is the candidate that is refitted."""

    data: Data
    course: Course | None
    best: Candidate
    train: Array
    test: Array
    _models: dict[int, list[Any]] = field(default_factory=dict)
    _answers: dict[tuple[int, tuple[str, ...]], list[Answers]] = field(default_factory=dict)

    @cached_property
    def grader(self) -> Grader:
        return Grader(self.data)

    @cached_property
    def _names(self) -> list[str]:
        return self.course.splits.names if self.course else []

    def whole(self, valid: Array) -> Job:
        name = "the whole frame"
        return (
            self.course.whole(name, self.train, valid)
            if self.course
            else Job(name, self.train, valid)
        )

    @cached_property
    def model(self) -> Any:
        return fit_alone(self.best, self.data, self.whole(self.test)).model

    def _fitted(self, trial: Trial, index: int) -> Any:
        assert self.course is not None
        fit = trial.fits[index]
        if fit.model is not None:
            return fit.model
        job = self.course.job(index, self._names[index])
        return fit_alone(trial.candidates[index], self.data, job, fit.chance).model

    def models(self, trial: Trial) -> list[Any]:
        """Only those of the trial that was asked for last are kept."""
        if trial.number not in self._models:
            self._models.clear()
            self._models[trial.number] = [self._fitted(trial, n) for n in range(len(trial.fits))]
        return self._models[trial.number]

    def answers(self, trial: Trial, methods: tuple[str, ...]) -> list[Answers]:
        """For each split, the answers of those of these methods that the model has."""
        if (trial.number, methods) not in self._answers:
            self._answers[trial.number, methods] = [
                self._answer(trial, index, methods) for index in range(len(trial.fits))
            ]
        return self._answers[trial.number, methods]

    def _answer(self, trial: Trial, index: int, methods: Sequence[str]) -> Answers:
        assert self.course is not None
        candidate, known = trial.candidates[index], trial.fits[index].answers
        lacking = [(m,) for m in methods if m not in known.by_method and m in known.offers]
        if not lacking:
            return known
        kept = self._models.get(trial.number)
        model, (train, valid) = (
            kept[index] if kept else self._fitted(trial, index),
            self.course.splits[index],
        )
        more = ask(
            candidate,
            model,
            lambda: self.data.X(candidate, valid, train),
            lacking,
            self._names[index],
        )
        return replace(known, by_method={**known.by_method, **more.by_method})

    def on_test(self, rows: Array, choices: Sequence[Sequence[str]]) -> Answers:
        return ask(
            self.best,
            self.model,
            lambda: self.data.X(self.best, rows, self.train),
            choices,
            "the test rows",
        )

    def rescored(
        self, metric: Metric, trial: Trial, places: Sequence[int], without: Array, pools: bool
    ) -> float:
        """The score of one fit, or of several pooled, without the rows in a mask; else NaN."""
        fits = []
        for index in places:
            fit = trial.fits[index]
            kept = ~without[fit.valid_rows]
            if kept.any():
                fits.append(Fit(fit.valid_rows[kept], fit.answers.where(kept)))
        if not fits:
            return np.nan
        candidate = trial.candidates[places[0]]
        if not (metric.methods or pools):
            is_test = trial.number < 0
            model = self.model if is_test else self.models(trial)[places[0]]
            train = self.train if is_test or not self.course else self.course.splits[places[0]][0]
            direct = score_directly(
                candidate, model, self.data, Job("", train, fits[0].valid_rows), [metric]
            )
            fits = [replace(fits[0], direct=direct)]
        return self.grader.roughly(metric, candidate, fits)
