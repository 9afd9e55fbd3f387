"""Everything that an evaluation found, before it is presented."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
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

    There, `tuning` has the inner trials, as outer splits × candidates, and `by_model` has each
    model's own trial on the outer splits.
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
    by_model: dict[str, Trial]

    @property
    def splits(self) -> Splits | None:
        return self.cache.jobs.splits if self.cache.jobs else None

    @property
    def ranked(self) -> list[Trial]:
        """The trials that were scored, best first."""
        return sorted((t for t in self.trials if not t.error), key=lambda trial: -trial.merit)

    @property
    def best_of_each(self) -> dict[str, Trial]:
        """By model name, the best model first."""
        trials = sorted(self.by_model.values(), key=lambda trial: -trial.merit) or self.ranked
        best: dict[str, Trial] = {}
        for trial in trials:
            best.setdefault(trial.candidates[0].name, trial)
        return best

    @property
    def has_lucky_winner(self) -> bool:
        """Whether the splits that scored the winner also chose it."""
        return not self.tuning and len(self.ranked) > 1

    def of_model(self, name: str) -> Results:
        places = [place for place, c in enumerate(self.candidates) if c.name == name]
        tuning = [[own[place] for place in places] for own in self.tuning]
        by_model = {name: self.by_model[name]} if tuning else {}
        trials = [*by_model.values()] or [self.trials[p] for p in places if self.trials]
        best = int(merits(tuning or [trials]).mean(axis=0).argmax()) if trials else 0
        is_winner, cache = places[best] == self.best, self.cache
        if not is_winner:
            cache = cache.with_best(self.candidates[places[best]], trials[0 if tuning else best])
        return replace(
            self,
            candidates=[self.candidates[place] for place in places],
            best=best,
            cache=cache,
            trials=trials,
            tuning=tuning,
            test=self.test if is_winner else None,
            by_model=by_model,
        )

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
