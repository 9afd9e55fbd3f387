"""Everything that an evaluation found, before it is presented."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from foldframe.arrays import Array
from foldframe.scoring.settings import Settings
from foldframe.splits.positions import Splits

if TYPE_CHECKING:
    from foldframe.scoring.candidates import Candidate
    from foldframe.scoring.fit_cache import FitCache
    from foldframe.scoring.layout import RowCounts
    from foldframe.scoring.metrics import Metric
    from foldframe.scoring.trials import Trial


@dataclass(frozen=True)
class Results:
    """`trials` has one for each candidate; in nested CV, the one made of each outer split's choice.

    There, `tuning` has the inner trials, as outer splits × candidates.
    """

    metrics: list[Metric]
    candidates: list[Candidate]
    best: int
    cache: FitCache
    trials: list[Trial]
    tuning: list[list[Trial]]
    test: Trial | None
    settings: Settings
    counts: RowCounts

    @property
    def splits(self) -> Splits | None:
        return self.cache.jobs.splits if self.cache.jobs else None

    @property
    def ranked(self) -> list[Trial]:
        """The trials that were scored, best first."""
        return sorted((t for t in self.trials if not t.error), key=lambda trial: -trial.merit)

    @property
    def reported(self) -> Trial | None:
        return self.trials[0 if self.tuning else self.best] if self.trials else None

    @property
    def failure(self) -> str | None:
        """What to say of the candidates that could not be scored, if there are any."""
        trials = (trial for each in self.tuning or [self.trials] for trial in each)
        errors = {trial.candidates[0]: trial.error for trial in trials if trial.error}
        if not errors:
            return None
        candidate, error = next(iter(errors.items()))
        cause = str(error) if candidate.label in str(error) else f"{candidate.label}: {error}"
        return f"{len(errors)} of {len(self.candidates)} settings failed, and cannot win. {cause}"


def merits(contests: Sequence[Sequence[Trial]]) -> Array:
    """Contests × candidates: the mean of the deciding metric, or minus infinity for a failure."""
    return np.array([[trial.merit for trial in trials] for trials in contests])
