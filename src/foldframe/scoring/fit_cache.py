"""An evaluation's fits, and whatever more is asked of them later.

Only what the scores need is worked out at first. The rest comes from the models that were kept, or
from fits that are made again and then shown to predict what the scored ones did.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context, get_config

from foldframe.arrays import Array
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.fit_scorer import FitScorer
from foldframe.scoring.fitting import Fit, FitOptions, ask, fit_alone, record
from foldframe.scoring.inner import Job, Jobs
from foldframe.scoring.layout import Layout
from foldframe.scoring.predictions import Predictions
from foldframe.scoring.preparing import Prepared
from foldframe.scoring.random_state import drawing_from
from foldframe.scoring.trials import Trial

SHOWN_METHODS = ("predict", "predict_proba")


class FitCache:
    """`best` is the candidate for the final fit, and `options` are those of the scored fits."""

    def __init__(
        self, data: Data, jobs: Jobs | None, layout: Layout, best: Candidate, options: FitOptions
    ) -> None:
        self.data, self.jobs, self.best, self._options = data, jobs, best, options
        self.train, self.test = layout.final_rows, layout.test
        self._config, self._random_state = get_config(), np.random.get_state()
        self._remade: dict[int, list[Any]] = {}
        self._predictions: dict[tuple[int, int], Predictions] = {}
        self._prepared: dict[int, Prepared | None] = {}
        self._on_test = Predictions({}, None)

    def __getstate__(self) -> dict[str, Any]:
        stored = {name: value for name, value in self.__dict__.items() if name != "scorer"}
        return stored | {"data": self.data.to_store()}

    @cached_property
    def scorer(self) -> FitScorer:
        return FitScorer(self.data)

    @contextmanager
    def as_at_the_call(self, random_state: Any = None) -> Iterator[None]:
        """With scikit-learn's settings, and NumPy's global generator, as they were then."""
        with config_context(**self._config), drawing_from(random_state or self._random_state):
            yield

    @cached_property
    def _names(self) -> list[str]:
        return self.jobs.splits.names if self.jobs else []

    @cached_property
    def _final(self) -> Job:
        rows = "the final fit", self.train, self.test
        with self.as_at_the_call():
            return self.data.prepared(self.jobs.final(*rows) if self.jobs else Job(*rows))

    def final_job(self, valid: Array) -> Job:
        return replace(self._final, valid=valid)

    def with_best(self, best: Candidate, trial: Trial) -> FitCache:
        """The same fits, and a final one of another candidate."""
        other = copy.copy(self)
        other.data, other.best, other._on_test = self.data, best, Predictions({}, None)
        vars(other).pop("model", None)
        if self.data.runs_user_code([best]):
            # The code must still do what it did, and may not do so later.
            self._remake(trial, 0)
            other.run_user_code([best])
        return other

    def run_user_code(self, candidates: Sequence[Candidate]) -> None:
        """Whatever of it the final fit needs. A library's own model can wait."""
        if self.data.preparation is not None:
            _ = self._final
        if self.data.fits_run_user_code(candidates):
            _ = self.model
            self.release(None)

    @cached_property
    def model(self) -> Any:
        with self.as_at_the_call():
            return fit_alone(self.best, self.data, self.final_job(self.test)).model

    def on_test(self, methods: Sequence[str]) -> Predictions:
        """The final fit's predictions for the test rows, by those of these methods that it has."""
        known, model = self._on_test, self.model
        if lacking := [m for m in methods if m not in known.by_method and hasattr(model, m)]:
            more = self._ask(self.best, model, self.final_job(self.test), lacking, "the test rows")
            self._on_test = more.merged(known)
        return self._on_test

    def models(self, trial: Trial) -> list[Any]:
        """Of the fits that are made again, only those of the latest trial are held."""
        if trial.number < 0:
            return [self.model]
        if trial.fits[0].model is not None:
            return [fit.model for fit in trial.fits]
        if trial.number not in self._remade:
            self._remade = {trial.number: [self._remake(trial, n) for n in range(len(trial.fits))]}
        return self._remade[trial.number]

    def predictions(self, trial: Trial, methods: Sequence[str]) -> list[Predictions]:
        """For each split, by at least those of these methods that its model has."""
        return [self._of_split(trial, index, methods) for index in range(len(trial.fits))]

    def release(self, trial: Trial | None) -> None:
        """Take all that can be read from the models, before a user gets them and may refit them."""
        with suppress(FoldframeError):
            if trial is not None:
                self.predictions(trial, SHOWN_METHODS)
            elif len(self.test):
                self.on_test(SHOWN_METHODS)

    def job(self, trial: Trial, index: int) -> Job:
        if trial.number < 0 or self.jobs is None:
            return self.final_job(trial.fits[0].valid_rows)
        job = replace(self.jobs.of_split(index, self._names[index]), seed=trial.fits[index].seed)
        if self.data.preparation is None:
            return job
        if index not in self._prepared:
            with self.as_at_the_call():
                self._prepared = {index: self.data.prepared(job).prepared}
        return replace(job, prepared=self._prepared[index])

    def on_new_rows(
        self,
        trial: Trial | None,
        index: int,
        model: Any,
        table: MemoryTable,
        methods: Sequence[str],
    ) -> Predictions:
        """By one split's model; without a trial, by the final fit."""
        candidate, data = trial.candidates[index] if trial else self.best, self.data
        features, rows = data.features[candidate.name].of_another(table), np.arange(table.height)
        with self.as_at_the_call():
            if data.preparation and candidate.name in data.preparation.features:
                job = self.job(trial, index) if trial else self._final
                if trial:
                    self._refuse_other_preparation(candidate, model, job, trial.fits[index])
                made = data.preparation.run("the new rows", data.y, job.train, rows, features)
                features = made.valid[candidate.name]
            return ask(candidate, data, model, lambda: features.take(rows), methods, "the new rows")

    def _refuse_other_preparation(
        self, candidate: Candidate, model: Any, job: Job, scored: Fit
    ) -> None:
        again = self._ask(candidate, model, job, list(scored.predictions.by_method), job.name)
        if not scored.predictions.agree_with(again):
            raise FoldframeError(
                f"prepare= no longer gives what it gave on {job.name}, so that split's model "
                "cannot be used. Give it a seed, and do not change the variables that it reads."
            )

    def _of_split(self, trial: Trial, index: int, methods: Sequence[str]) -> Predictions:
        fit, remade = trial.fits[index], self._remade.get(trial.number)
        known = self._predictions.get((trial.number, index), fit.predictions)
        if lacking := known.lacking(methods):
            model = fit.model
            if model is None:
                model = remade[index] if remade else self._remake(trial, index)
            job = self.job(trial, index)
            known = known.merged(self._ask(trial.candidates[index], model, job, lacking, job.name))
            self._predictions[trial.number, index] = known
        return known

    def _ask(
        self, candidate: Candidate, model: Any, job: Job, methods: Sequence[str], name: str
    ) -> Predictions:
        data = self.data
        with self.as_at_the_call():
            return ask(
                candidate,
                data,
                model,
                lambda: data.X(candidate, job),
                methods,
                name,
            )

    def _remake(self, trial: Trial, index: int) -> Any:
        candidate, scored, job = trial.candidates[index], trial.fits[index], self.job(trial, index)
        has_predictions = bool(scored.predictions.by_method)
        options = replace(self._options, pools=has_predictions, train_scores=False)
        with self.as_at_the_call(scored.random_state):
            fitted = fit_alone(candidate, self.data, job)
            again = record(candidate, fitted, self.data, job, options)
        is_same = scored.predictions.agree_with(again.predictions)
        if not (is_same if has_predictions else scored.direct == again.direct):
            raise FoldframeError(
                f"The fits of {candidate.label} were not kept, and fitting it again on {job.name} "
                "gives other predictions than were scored. Give the model a seed, or read this "
                "before changing the variables that its functions use. With one model and up to "
                "25 splits, the fits are kept."
            )
        return fitted.model
