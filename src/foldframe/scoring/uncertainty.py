"""How far a score may be from that of the refitted model on new rows.

Every method gives replicates: values whose spread, times a factor, is the score's variance. Those
of two models differ by the replicates of their difference, so comparisons are paired.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from foldframe.arrays import Array, Coded
from foldframe.errors import FoldframeError, counted
from foldframe.planning.randomness import Stream
from foldframe.scoring.results import Results
from foldframe.splits.positions import is_resampled

if TYPE_CHECKING:
    from foldframe.scoring.trials import Trial

LEAST_UNITS = 5
# A few units seldom include the large losses that make the mean. With this many, an interval must
# reach twice as far towards worse scores to hold its level; the excess falls with their square.
_FEW_UNITS = 11
_MOST_BLOCKS = 60
_PAIRS_TRIED = 9


class NoInterval(FoldframeError):
    """The splits or the units cannot give one."""


@dataclass(frozen=True)
class Estimate:
    """A score whose variance is `factor` times that of its `replicates`, from so many `units`."""

    score: float
    replicates: Array
    factor: float
    units: int

    @property
    def error(self) -> float:
        return math.sqrt(self.factor * float(np.var(self.replicates, ddof=1)))

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(
            self.score - other.score, self.replicates - other.replicates, self.factor, self.units
        )

    def quantile(self, level: float) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(len(self.replicates) - 1, (1 + level) / 2))

    def p(self) -> float:
        """Two-sided, for a true score of zero."""
        from scipy.special import stdtr

        if not self.error:
            return float(self.score == 0)
        return float(2 * stdtr(len(self.replicates) - 1, -abs(self.score) / self.error))

    def interval(
        self, level: float, bounds: tuple[float, float], is_skewed: bool
    ) -> tuple[float, float]:
        """With `is_skewed`, it reaches further from a bound, where a score can vary more."""
        (least, most), t, score = bounds, self.quantile(level), self.score
        reach, centre = t * self.error, score
        if bounds == (0, 1) and (is_skewed or not reach):
            # Wilson's interval, for as many trials as would give this error.
            spread = score * (1 - score)
            pull = reach**2 / spread if reach and spread > 0 else t * t / self.units
            centre = (score + pull / 2) / (1 + pull)
            reach = math.sqrt(pull * max(0, spread) + pull * pull / 4) / (1 + pull)
        elif is_skewed:
            # Even on the scale of the square root of the loss, where the best score is known.
            shift = min(reach / 2, reach**2 / (4 * (most - score))) if score < most else 0
            unseen = (reach + shift) * min(1, (_FEW_UNITS / self.units) ** 2) / 2
            centre, reach = centre - shift - unseen, reach + unseen
        return max(least, min(score, centre - reach)), min(most, max(score, centre + reach))


@dataclass(frozen=True)
class Uncertainty:
    """By the splits alone, or by leaving out each of some independent `units` in turn."""

    results: Results
    units: Coded | None = None
    # The argument that named them, for messages.
    named: str = ""

    def estimate(self, trial: Trial, index: int) -> Estimate:
        """Of one metric. It raises `NoInterval` where no method is valid."""
        if trial.number < 0:
            if self.units is None:
                raise NoInterval("An interval for the test score needs group=.")
            self._refuse_crossing(
                self.results.archive.train, trial.fits[0].valid_rows, "the hold-out"
            )
            return self._jackknife(trial, index, self.units, 1)
        share = self._share_validating
        if self.units is not None:
            return self._jackknife(
                trial, index, self.units, 1 + share if len(trial.fits) > 1 else 1
            )
        grades, splits = trial.grades[index], len(trial.fits)
        if splits < 2:
            raise NoInterval(
                "One split is too few for an interval. Name the independent unit, as in "
                "group='patient', or pass group=False if each row is one."
            )
        rows = sum(len(fit.valid_rows) for fit in trial.fits)
        if grades.spread is not None:
            return Estimate(grades.mean, np.array(grades.by_split), 1 / splits + share, rows)
        # Each split's effect on the pooled score stands in for its own score.
        blocks, nobody = (
            np.arange(splits) % _MOST_BLOCKS,
            np.zeros(len(self.results.archive.data.y), bool),
        )
        metric, n = self.results.metrics[index], min(splits, _MOST_BLOCKS)
        others = (np.flatnonzero(blocks != block).tolist() for block in range(n))
        scores = np.array(
            [self.results.archive.rescored(metric, trial, own, nobody, True) for own in others]
        )
        return self._checked(
            Estimate(grades.mean, scores, (n - 1) ** 2 / n * (1 + splits * share), rows)
        )

    @cached_property
    def _share_validating(self) -> float:
        """The validation rows for each training row, once the splits are known to be alike."""
        splits = self.results.splits
        assert splits is not None
        if is_resampled(splits):
            raise NoInterval(
                "A bootstrap's models train on too few distinct rows for an interval of the "
                "refitted model's score. Use kfold, with repeats= if you want more splits."
            )
        n, sizes, mutual = len(splits), [], []
        for index in range(0, n, -(-n // _PAIRS_TRIED)):
            (train, valid), (other_train, other_valid) = splits[index], splits[(index + n // 2) % n]
            sizes.append((len(valid), len(train)))
            are_crossed = np.isin(valid, other_train).any() and np.isin(other_valid, train).any()
            mutual.append(are_crossed or np.array_equal(valid, other_valid))
        if 2 * sum(mutual) < len(mutual):
            raise NoInterval(
                "These splits run forward in time, or share no rows. Their scores drift and are "
                "not independent, so no interval would hold. See each window's score in `table`."
            )
        for name, sides in (
            zip(splits.names, splits, strict=True)
            if self.units and self.named != "group=False"
            else ()
        ):
            self._refuse_crossing(*sides, name)
        valid_rows, train_rows = np.sum(sizes, axis=0)
        return float(valid_rows / train_rows)

    def _refuse_crossing(self, train: Array, valid: Array, where: str) -> None:
        assert self.units is not None
        trains = np.zeros(self.units.size, bool)
        trains[self.units.codes[train]] = True
        if trains[self.units.codes[valid]].any():
            raise FoldframeError(
                f"{self.named} has keys on both sides of {where}, so the score itself is too "
                "good for new ones. Split with the same group= first."
            )

    def _jackknife(self, trial: Trial, index: int, units: Coded, widening: float) -> Estimate:
        grades, metric = trial.grades[index], self.results.metrics[index]
        blocks, n_units = _blocks(units, [fit.valid_rows for fit in trial.fits])
        if n_units < LEAST_UNITS:
            raise NoInterval(
                f"{self.named} has only {counted(n_units, 'unit')} to score, and an interval needs "
                f"{LEAST_UNITS}. Hold out more, or name a finer unit."
            )
        n, rescored = int(blocks.max()) + 1, self.results.archive.rescored
        places = range(len(trial.fits))
        if trial.number >= 0 and (
            grades.spread is None or (self.results.splits and self.results.splits.leave_one_out)
        ):
            scores = np.array(
                [rescored(metric, trial, places, blocks == b, True) for b in range(n)]
            )
        else:
            by_split, weights = (
                np.tile(np.array(grades.by_split), (n, 1)),
                np.ones((n, len(places))),
            )
            for place, fit in enumerate(trial.fits):
                for block, rows in zip(
                    *np.unique(blocks[fit.valid_rows], return_counts=True), strict=True
                ):
                    by_split[block, place] = rescored(
                        metric, trial, [place], blocks == block, False
                    )
                    weights[block, place] -= rows / len(fit.valid_rows)
            # A split counts for as much of it as is left, and for nothing if that has no score.
            weights[~np.isfinite(by_split)] = 0
            totals = (np.where(weights > 0, by_split, 0) * weights).sum(axis=1)
            scores = totals / np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)
        return self._checked(Estimate(grades.mean, scores, (n - 1) ** 2 / n * widening, n_units))

    def _checked(self, estimate: Estimate) -> Estimate:
        if not np.isfinite(estimate.replicates).all():
            raise NoInterval(
                "The score rests on one group or split, and is undefined without it, so it has no "
                "interval. More rows of the rare class would give one."
            )
        return estimate


def _blocks(units: Coded, sides: list[Array]) -> tuple[Array, int]:
    """Each row's block, -1 if it is never scored; and the number of units that are.

    Many units are merged into blocks, those of one split together so that few splits are rescored.
    """
    first = np.full(units.size, len(sides))
    for place, rows in reversed(list(enumerate(sides))):
        first[units.codes[rows]] = place
    order = Stream(0, "blocks").order_by(Coded(first, len(sides) + 1))
    n = int(np.count_nonzero(first < len(sides)))
    of_unit = np.full(units.size, -1)
    of_unit[order[:n]] = np.arange(n) * min(n, _MOST_BLOCKS) // n
    return of_unit[units.codes], n
