"""The winner's score without the luck that made it win.

This is bootstrap bias correction, or BBC-CV: draw units again, choose the winner on those drawn,
and score it on the others. No model is fitted again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldframe.arrays import Array, Coded, blocks
from foldframe.planning.randomness import Stream
from foldframe.scoring.estimate import NoInterval
from foldframe.scoring.jackknife import Jackknife, RowWeights
from foldframe.scoring.results import Results

_MOST_DRAWS, _LEAST_DRAWS, ENOUGH_FOR_PERCENTILES = 300, 10, 200
# What may be spent: cells of vectorised metrics, and calls of any other.
_MOST_CELLS, _MOST_CALLS, _CELLS_AT_ONCE = 100_000_000, 1_500, 2_000_000


@dataclass(frozen=True)
class Reselection:
    """Of the trials in `results`, which share their splits, by drawing these `units`."""

    results: Results
    units: Coded

    @cached_property
    def _scorers(self) -> list[list[Jackknife]]:
        cache, trials, metrics = self.results.cache, self.results.ranked, self.results.metrics
        return [[Jackknife(cache, t, m, index) for t in trials] for index, m in enumerate(metrics)]

    @cached_property
    def _draws(self) -> Array:
        """Draws × units: how often each is drawn."""
        scorers, fits = self._scorers[0], self.results.ranked[0].fits
        rows = np.concatenate([fit.valid_rows for fit in fits])
        count = max(_LEAST_DRAWS, _MOST_CELLS // (len(rows) * len(scorers)))
        if not all(scorer.is_vectorised for scorer in scorers):
            count = _MOST_CALLS // sum(scorer.calls for scorer in scorers)
        if count < _LEAST_DRAWS or any(scorer.needs_models for scorer in scorers):
            raise NoInterval("This metric is too slow to correct for the choice of the winner.")
        scored = np.unique(self.units.codes[rows])
        draws = np.zeros((min(count, _MOST_DRAWS), self.units.size), np.uint8)
        stream = Stream(0, "reselection")
        for own in draws:
            own[scored] = np.bincount(stream.below(len(scored), len(scored)), minlength=len(scored))
        return draws

    def _scores(self, scorers: Sequence[Jackknife], draws: Array) -> Array:
        """Scorers × draws. The trials share their splits, and so the weights of their rows."""
        codes, scores = [self.units.codes[fit.valid_rows] for fit in scorers[0].trial.fits], []
        for block in blocks(len(draws), 1 + _CELLS_AT_ONCE // sum(map(len, codes))):
            weights = RowWeights(draws[block], codes)
            scores.append([scorer.weighted(weights) for scorer in scorers])
        return np.hstack(scores)

    @cached_property
    def _winners(self) -> Array:
        scores = self._scores(self._scorers[0], self._draws)
        winners: Array = np.nan_to_num(scores, nan=-np.inf).argmax(axis=0)
        return winners

    def scores(self, index: int) -> Array:
        """For each draw, its winner's score by one metric, on the units that were not drawn."""
        scorers, left_out = self._scorers[index], self._draws == 0
        scores = np.concatenate(
            [
                self._scores([scorers[w]], left_out[self._winners == w])[0]
                for w in np.unique(self._winners)
            ]
        )
        if 2 * np.isfinite(scores).sum() < len(scores):
            raise NoInterval("The units are too few to correct for the choice of the winner.")
        # A third of the units give a ratio such as R² too low, whichever model is scored.
        shortfall = scorers[0].score - np.nanmean(self._scores(scorers[:1], left_out))
        shifted: Array = scores[np.isfinite(scores)] + shortfall
        return shifted.clip(*scorers[0].metric.bounds)
