"""Runs candidates over splits, in parallel and with a progress bar."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from joblib.parallel import MultiprocessingBackend, get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from foldframe.errors import FoldframeError
from foldframe.progress import progress_bar
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.fitting import Data, Fit, fit_and_predict
from foldframe.scoring.grading import Grader, Grades, UndefinedScore
from foldframe.scoring.metrics import Metric
from foldframe.splits.positions import Splits


@dataclass(frozen=True)
class Trial:
    """Fits over a set of splits, with their grades by metric; or the error that stopped them."""

    candidates: list[Candidate]
    fits: list[Fit]
    grades: list[Grades]
    error: FoldframeError | None = None

    @property
    def merit(self) -> float:
        return -math.inf if self.error else self.grades[0].mean


class Runner:
    """Fits every candidate on every split, and grades them."""

    def __init__(
        self, data: Data, n_jobs: int | None, progress: bool, fits: int, pooled: bool
    ) -> None:
        self._data, self._n_jobs, self._pooled = data, n_jobs, pooled
        self._grader = Grader(data)
        self._bar = progress_bar(fits, "fit", progress)

    def close(self) -> None:
        self._bar.close()

    def run(
        self,
        contests: Sequence[tuple[Splits, Sequence[Sequence[Candidate]]]],
        metrics: Sequence[Metric],
        in_full: bool,
    ) -> list[list[Trial]]:
        """A contest is some splits and its entries; an entry has a candidate for each split."""

        def tasks() -> Iterator[Any]:
            for splits, entries in contests:
                pools = self._pooled or splits.leave_one_out
                for i, (name, sides) in enumerate(zip(splits.names, splits, strict=True)):
                    for entry in entries:
                        task = (entry[i], self._data, name, sides, metrics, pools, in_full)
                        yield delayed(fit_and_predict)(*task)
                        # A task is asked for when another ends, on every backend.
                        self._bar.update()

        # Threads that change the warning filters restore them out of turn.
        with warnings.catch_warnings():
            fits = iter(Parallel(self._n_jobs, backend=_safe_backend())(tasks()))
        trials = []
        for splits, entries in contests:
            own = list(islice(fits, len(splits) * len(entries)))
            trials.append(
                [
                    self._trial(splits, list(entry), own[i :: len(entries)], metrics)
                    for i, entry in enumerate(entries)
                ]
            )
            errors = [trial.error for trial in trials[-1] if trial.error]
            if len(errors) == len(entries):
                raise errors[0]
        return trials

    def _trial(
        self, splits: Splits, entry: list[Candidate], fits: list[Any], metrics: Sequence[Metric]
    ) -> Trial:
        for fit in fits:
            if isinstance(fit, FoldframeError):
                return Trial(entry, [], [], fit)
        grade = partial(self._grader.averaged, names=splits.names)
        if self._pooled or splits.leave_one_out:
            grade = partial(self._grader.pooled if self._pooled else self._grader.of_single_rows)
        try:
            return Trial(entry, fits, [grade(metric, entry, fits) for metric in metrics])
        except UndefinedScore:
            raise
        except FoldframeError as error:
            return Trial(entry, [], [], error)


def _safe_backend() -> str | None:
    """Polars hangs in a forked process, so such processes are started afresh instead."""
    return "loky" if isinstance(get_active_backend()[0], MultiprocessingBackend) else None
