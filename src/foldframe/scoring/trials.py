"""Runs candidates over splits, in parallel and with a progress bar."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from foldframe.scoring.candidates import Candidate
from foldframe.scoring.fitting import Data, Fit, Replay, fit_and_score, score
from foldframe.scoring.metrics import Metric
from foldframe.scoring.splits import Splits

_QUIET_SECONDS = 2


@dataclass(frozen=True)
class Trial:
    """Fits over a set of splits. A metric's `spread` is None where it had to be pooled."""

    candidates: list[Candidate]
    fits: list[Fit]
    means: list[float]
    spreads: list[float | None]


class Runner:
    def __init__(self, data: Data, n_jobs: int | None, progress: bool, fits: int) -> None:
        self._data, self._n_jobs = data, n_jobs
        # A notebook is no terminal, but draws the bar. In a log file it would be noise.
        is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._bar = tqdm(
            total=fits,
            unit="fit",
            delay=_QUIET_SECONDS,
            leave=False,
            disable=not (progress and is_watched),
        )

    def close(self) -> None:
        self._bar.close()

    def run(
        self,
        contests: Sequence[tuple[Splits, Sequence[Sequence[Candidate]]]],
        metrics: Sequence[Metric],
        in_full: bool,
    ) -> list[list[Trial]]:
        """A contest is some splits and its entries; an entry has a candidate for each split."""
        tasks = (
            delayed(fit_and_score)(entry[i], self._data, name, sides, metrics, pools, in_full)
            for splits, entries in contests
            for pools in [splits.leave_one_out]
            for i, (name, sides) in enumerate(zip(splits.names, splits, strict=True))
            for entry in entries
        )
        fits: list[Any] = []
        for fit in Parallel(self._n_jobs, return_as="generator")(tasks):
            fits.append(fit)
            self._bar.update()
        trials, start = [], 0
        for splits, entries in contests:
            own = fits[start : start + len(splits) * len(entries)]
            start += len(own)
            trials.append(
                [
                    self._trial(list(e), own[i :: len(entries)], metrics)
                    for i, e in enumerate(entries)
                ]
            )
        return trials

    def _trial(self, entry: list[Candidate], fits: list[Fit], metrics: Sequence[Metric]) -> Trial:
        means, spreads = [], list[float | None]()
        for index, metric in enumerate(metrics):
            scores = [fit.valid[index] for fit in fits]
            if None in scores:
                rows = self._data.rows(np.concatenate([fit.valid_rows for fit in fits]))
                means.append(score(metric, Replay(entry[0], fits), *rows, "the pooled predictions"))
                spreads.append(None)
            else:
                means.append(float(np.mean(np.array(scores))))
                spreads.append(float(np.std(np.array(scores))))
        return Trial(entry, fits, means, spreads)
