"""A score with its standard error, and the interval that follows from the two."""

import math
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from foldframe.arrays import Array
from foldframe.errors import FoldframeError

# A few units seldom include the large losses that make the mean. With this many, an interval must
# reach twice as far towards worse scores to hold its level; the excess falls with their square.
_FEW_UNITS = 11
_LEAST_DEGREES = 4


class NoInterval(FoldframeError):
    """The splits or the units cannot give one."""


@dataclass(frozen=True)
class Estimate:
    """A score whose variance is `factor` times that of its `replicates`, from so many `units`.

    Those of two models differ by the replicates of their difference, so comparisons are paired.
    """

    score: float
    replicates: Array
    factor: float
    units: float
    is_skewed: bool
    may_have_outliers: bool = True

    @property
    def error(self) -> float:
        error = math.sqrt(self.factor * float(np.var(self.replicates, ddof=1)))
        # Equal scores may differ by their rounding.
        return error if error > 1e-12 * np.abs(self.replicates).max() else 0

    @property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's: fewer where a few units, or a few large effects, make the variance."""
        n, squares = len(self.replicates), (self.replicates - self.replicates.mean()) ** 2
        degrees = min(n - 1, max(2, self.units - 1))
        if not (self.error and self.may_have_outliers):
            return degrees
        kurtosis = n * float(((squares / squares.sum()) ** 2).sum())
        excess = kurtosis - (n - 3) / (n - 1)
        return min(degrees, max(_LEAST_DEGREES, 2 * n / excess))

    def widened(self, times: float) -> Estimate:
        return replace(self, factor=self.factor * times**2)

    def __sub__(self, other: Estimate) -> Estimate:
        return replace(
            self, score=self.score - other.score, replicates=self.replicates - other.replicates
        )

    def quantile(self, level: float) -> float:
        return float(stdtrit(self.degrees_of_freedom, (1 + level) / 2))

    def p(self) -> float:
        """Two-sided, for a true score of zero."""
        if not self.error:
            return float(self.score == 0)
        return float(2 * stdtr(self.degrees_of_freedom, -abs(self.score) / self.error))

    def interval(self, level: float, bounds: tuple[float, float]) -> tuple[float, float]:
        """One that `is_skewed` reaches further from a bound, where a score can vary more."""
        (least, most), t, score = bounds, self.quantile(level), self.score
        reach, centre = t * self.error, score
        if self.is_skewed and bounds == (0, 1):
            # Wilson's interval, for as many trials as would give this error.
            spread = score * (1 - score)
            pull = reach**2 / spread if reach and spread > 0 else t * t / self.units
            centre = (score + pull / 2) / (1 + pull)
            reach = math.sqrt(pull * max(0, spread) + pull * pull / 4) / (1 + pull)
        elif self.is_skewed:
            # Even on the scale of the square root of the loss, where the best score is known.
            shift = min(reach / 2, reach**2 / (4 * (most - score))) if score < most else 0
            unseen = (reach + shift) * min(1, (_FEW_UNITS / self.units) ** 2) / 2
            centre, reach = centre - shift - unseen, reach + unseen
        return max(least, min(score, centre - reach)), min(most, max(score, centre + reach))
