"""Runs candidates over splits, in parallel and with a progress bar."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import MultiprocessingBackend, ThreadingBackend, get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from foldframe.arrays import blocks
from foldframe.errors import FoldframeError
from foldframe.progress import progress_bar
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.fit_scorer import FitScorer, SplitScores
from foldframe.scoring.fitting import Fit, FitOptions, fit_and_predict
from foldframe.scoring.inner import Jobs
from foldframe.scoring.metrics import Metric
from foldframe.scoring.predictions import RESPONSES
from foldframe.scoring.settings import Settings
from foldframe.scoring.sharing import families
from foldframe.scoring.undefined import UndefinedScore
from foldframe.splits.positions import Splits

# Some splits and their entries. An entry has a candidate for each split.
type Contest = tuple[Jobs, Sequence[Sequence[Candidate]]]


@dataclass(frozen=True)
class Trial:
    """Fits over a set of splits, with their scores by metric; or the error that stopped them."""

    # Its place in its contest; -1 for the one fit that is scored on the test rows.
    number: int
    candidates: list[Candidate]
    fits: list[Fit]
    scores: list[SplitScores]
    error: FoldframeError | None = None

    @property
    def merit(self) -> float:
        return -math.inf if self.error else self.scores[0].mean

    @property
    def label(self) -> str:
        """In nested CV the splits may have chosen differently, and the settings are left out."""
        labels, names = ({getattr(c, kind) for c in self.candidates} for kind in ("label", "name"))
        return str(labels.pop()) if len(labels) == 1 else " or ".join(sorted(names))


class Runner:
    """Fits every candidate on every split, and scores them."""

    def __init__(self, data: Data, settings: Settings, fits: int) -> None:
        self._data, self._n_jobs, self._pooled = data, settings.n_jobs, settings.pooled
        self._scorer = FitScorer(data)
        self._bar = progress_bar(fits, "fit", settings.progress)

    def close(self) -> None:
        self._bar.close()

    def run(
        self, contests: Sequence[Contest], options: FitOptions
    ) -> tuple[list[list[Trial]], list[Metric]]:
        """Each contest's trials; and the metrics, now that it is known which give dicts."""
        fits, metrics = self._fits(contests, options), None
        trials = []
        for jobs, entries in contests:
            made, own = list(islice(fits, len(jobs.splits) * len(entries))), []
            for number, entry in enumerate(map(list, entries)):
                results = made[number :: len(entries)]
                sound = [fit for fit in results if isinstance(fit, Fit)]
                if errors := [error for error in results if isinstance(error, FoldframeError)]:
                    own.append(Trial(number, entry, [], [], errors[0]))
                    continue
                tried = sound if self._pools(jobs.splits) else sound[:1]
                metrics = metrics or self._scorer.expanded(options.metrics, entry[0], tried)
                own.append(self._trial(number, jobs.splits, entry, sound, metrics))
            if len(errors := [trial.error for trial in own if trial.error]) == len(own):
                raise errors[0]
            trials.append(own)
        return trials, metrics or []

    def _pools(self, splits: Splits) -> bool:
        return self._pooled or splits.leave_one_out

    def _fits(
        self, contests: Sequence[Contest], options: FitOptions
    ) -> Iterator[Fit | FoldframeError]:
        """By contest, then split, then entry."""
        workers = effective_n_jobs(self._n_jobs)
        # Sharing steps must leave a task for every worker.
        pieces = -(-workers // sum(len(jobs.splits) for jobs, _ in contests))

        def tasks() -> Iterator[Any]:
            for jobs, entries in contests:
                own = replace(options, pools=self._pools(jobs.splits))
                if own.pools and not all(metric.methods for metric in own.metrics):
                    own = replace(own, spare_methods=RESPONSES)
                batches = [
                    family[block]
                    for family in families([entry[0] for entry in entries])
                    for block in blocks(len(family), -(-len(family) // pieces))
                ]
                for index, name in enumerate(jobs.splits.names):
                    job = self._data.prepared(jobs.of_split(index, name))
                    if len(entries) > 1 and own.needs_only_predictions:
                        job = replace(job, matrices={})
                    for batch in batches:
                        family = [entries[place][index] for place in batch]
                        yield delayed(fit_and_predict)(family, self._data, job, own)
                        # A task is asked for when another ends, on every backend.
                        self._bar.update(len(batch))

        backend = get_active_backend()[0]
        # Polars hangs in a forked process, so such processes are started afresh instead.
        parallel = Parallel(
            self._n_jobs, "loky" if isinstance(backend, MultiprocessingBackend) else None
        )
        # Models change the warning filters, and on threads they restore them out of turn.
        on_threads = workers > 1 and isinstance(backend, ThreadingBackend)
        with warnings.catch_warnings() if on_threads else nullcontext():
            return chain.from_iterable(parallel(tasks()))

    def _trial(
        self,
        number: int,
        splits: Splits,
        entry: list[Candidate],
        fits: list[Fit],
        metrics: list[Metric],
    ) -> Trial:
        scorer = self._scorer
        score = partial(scorer.averaged, names=splits.names)
        if self._pools(splits):
            score = partial(scorer.pooled if self._pooled else scorer.of_single_rows)
        try:
            return Trial(number, entry, fits, [score(metric, entry, fits) for metric in metrics])
        except UndefinedScore:
            raise
        except FoldframeError as error:
            return Trial(number, entry, [], [], error)
