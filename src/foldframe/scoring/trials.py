"""Runs candidates over splits, in parallel and with a progress bar."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import MultiprocessingBackend, get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from foldframe.arrays import blocks
from foldframe.errors import FoldframeError
from foldframe.progress import progress_bar
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.fitting import Fit, Wanted, fit_and_predict
from foldframe.scoring.grading import Grader, Grades, UndefinedScore
from foldframe.scoring.inner import Course
from foldframe.scoring.metrics import Metric
from foldframe.scoring.sharing import families
from foldframe.splits.positions import Splits


@dataclass(frozen=True)
class Trial:
    """Fits over a set of splits, with their grades by metric; or the error that stopped them."""

    # Its place in its contest; -1 for the one fit that is scored on the test rows.
    number: int
    candidates: list[Candidate]
    fits: list[Fit]
    grades: list[Grades]
    error: FoldframeError | None = None

    @property
    def merit(self) -> float:
        return -math.inf if self.error else self.grades[0].mean

    @property
    def label(self) -> str:
        """In nested CV the splits may have chosen differently, and the settings are left out."""
        labels, names = ({getattr(c, kind) for c in self.candidates} for kind in ("label", "name"))
        return str(labels.pop()) if len(labels) == 1 else " or ".join(sorted(names))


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
        self, contests: Sequence[tuple[Course, Sequence[Sequence[Candidate]]]], wanted: Wanted
    ) -> list[list[Trial]]:
        """A contest is some splits and its entries; an entry has a candidate for each split."""
        # Sharing steps must leave a task for every worker.
        pieces = -(-effective_n_jobs(self._n_jobs) // sum(len(c.splits) for c, _ in contests))

        def tasks() -> Iterator[Any]:
            for course, entries in contests:
                own = replace(wanted, pools=self._pooled or course.splits.leave_one_out)
                batches = [
                    family[block]
                    for family in families([entry[0] for entry in entries])
                    for block in blocks(len(family), -(-len(family) // pieces))
                ]
                for index, name in enumerate(course.splits.names):
                    job = course.job(index, name)
                    for batch in batches:
                        family = [entries[place][index] for place in batch]
                        yield delayed(fit_and_predict)(family, self._data, job, own)
                        # A task is asked for when another ends, on every backend.
                        self._bar.update(len(batch))

        # Threads that change the warning filters restore them out of turn.
        with warnings.catch_warnings():
            fits = chain.from_iterable(Parallel(self._n_jobs, backend=_safe_backend())(tasks()))
        trials = []
        for course, entries in contests:
            made = list(islice(fits, len(course.splits) * len(entries)))
            trials.append(
                [
                    self._trial(
                        i, course.splits, list(entry), made[i :: len(entries)], wanted.metrics
                    )
                    for i, entry in enumerate(entries)
                ]
            )
            errors = [trial.error for trial in trials[-1] if trial.error]
            if len(errors) == len(entries):
                raise errors[0]
        return trials

    def _trial(
        self,
        number: int,
        splits: Splits,
        entry: list[Candidate],
        fits: list[Any],
        metrics: Sequence[Metric],
    ) -> Trial:
        for fit in fits:
            if isinstance(fit, FoldframeError):
                return Trial(number, entry, [], [], fit)
        grade = partial(self._grader.averaged, names=splits.names)
        if self._pooled or splits.leave_one_out:
            grade = partial(self._grader.pooled if self._pooled else self._grader.of_single_rows)
        try:
            return Trial(number, entry, fits, [grade(metric, entry, fits) for metric in metrics])
        except UndefinedScore:
            raise
        except FoldframeError as error:
            return Trial(number, entry, [], [], error)


def _safe_backend() -> str | None:
    """Polars hangs in a forked process, so such processes are started afresh instead."""
    return "loky" if isinstance(get_active_backend()[0], MultiprocessingBackend) else None
