"""What models are given: features, targets, weights and other arguments of `fit`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from foldframe.arrays import Array
from foldframe.backends.dispatch import open_memory_table, take_rows
from foldframe.errors import FoldframeError
from foldframe.scoring.candidates import Candidate, is_user_code
from foldframe.scoring.features import Features
from foldframe.scoring.inner import Job
from foldframe.scoring.preparing import Preparation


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
    preparation: Preparation | None

    def runs_user_code(self, candidates: Sequence[Candidate]) -> bool:
        """Such code may read variables that change later, so it is not left for later."""
        return self.preparation is not None or self.fits_run_user_code(candidates)

    def fits_run_user_code(self, candidates: Sequence[Candidate]) -> bool:
        return is_user_code([self.fit_params, *(candidate.estimator for candidate in candidates)])

    def prepared(self, job: Job) -> Job:
        """With what `prepare=` makes of its rows, and the training rows that it leaves."""
        if self.preparation is None:
            return job
        made = self.preparation.run(job.name, self.y, job.train, job.valid)
        is_same = made.train_rows is not None and np.array_equal(made.train_rows, job.train)
        if job.inner and not is_same:
            raise FoldframeError(
                f"prepare= changed the training rows of {job.name} or their order, so ff.inner() "
                "would not fit them. Sort them by 'row' again, and keep them all."
            )
        if made.train_rows is None and (self.weights is not None or self.fit_params):
            raise FoldframeError(
                f"prepare= gave {job.name} training rows without a 'row' of the frame, so weight= "
                "and fit_params= have no values for them."
            )
        return replace(job, prepared=made)

    def training(self, candidate: Candidate, job: Job) -> tuple[Any, Array]:
        """What `fit` gets. For a function, the first gives the frame when it is called."""
        if job.prepared and candidate.name in job.prepared.train:
            features, y = job.prepared.train[candidate.name], job.prepared.y
            return features.take if features.kind == "rows" else features.take(), y
        features, y = self.features[candidate.name], self.y[job.train]
        if features.kind == "rows":
            return partial(take_rows, features.labelled, job.train), y
        return self._taken(candidate, features, job.train, job.train), y

    def X(self, candidate: Candidate, job: Job) -> Any:
        """The rows that validate."""
        if job.prepared and candidate.name in job.prepared.valid:
            return job.prepared.of_rows(candidate.name, job.valid)
        return self._taken(candidate, self.features[candidate.name], job.valid, job.train)

    def _taken(self, candidate: Candidate, features: Features, rows: Array, train: Array) -> Any:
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
            return {name: self._own_rows(value, job.fitted) for name, value in given.items()}
        try:
            params = dict(given(take_rows(self.frame, job.fitted)))
        except Exception as error:
            raise FoldframeError(
                f"fit_params= gave no dict for the training frame of {job.name}: {error!r}"
            ) from error
        whole = open_memory_table(self.frame)
        # Only the index matters here.
        train = open_memory_table(whole.select(whole.unique_names()[:1]).take(job.fitted))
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
        return {name: self.weights[job.fitted] * np.asarray(params.get(name, 1))}

    def _own_rows(self, value: Any, rows: Array) -> Any:
        """An argument with a value for each row of the frame must lose those that do not train."""
        if length_of(value) != len(self.y):
            return value
        if isinstance(value, list | tuple | range):
            return list(map(value.__getitem__, rows.tolist()))
        return value.iloc[rows].copy() if hasattr(value, "iloc") else value[rows]


def length_of(value: Any) -> int | None:
    shape = (
        (len(value),) if isinstance(value, list | tuple | range) else getattr(value, "shape", ())
    )
    return shape[0] if shape else None
