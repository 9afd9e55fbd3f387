"""How far a score may be from that of the final fit on new rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from foldframe.arrays import Array, Coded, each
from foldframe.errors import FoldframeError, counted
from foldframe.planning.randomness import Stream
from foldframe.scoring.estimate import Estimate, NoInterval
from foldframe.scoring.results import Results
from foldframe.splits.positions import is_resampled
lazy from foldframe.scoring.jackknife import Jackknife
lazy from foldframe.scoring.selection_bias import Reselection

if TYPE_CHECKING:
    from foldframe.scoring.trials import Trial

LEAST_UNITS = 5
_LEAST_WINDOWS = 3
_MOST_SPLIT_BLOCKS = 60
_PAIRS_TRIED = 9
# Leaving units out shows how the rows vary, not how the fits do. A ranking or a ratio, such as
# AUC or R², depends on those more than a mean does.
_RATIO_WIDENING = 1.25
# The variance that R² divides by rests on the largest targets, which a test set often lacks.
_RELATIVE_WIDENING = 1.5


class TimeWindows(NoInterval):
    """Their scores have no interval, but the differences between two models' scores have."""


@dataclass(frozen=True)
class Units:
    """The independent units that `group=` named, as it reads in a message."""

    coded: Coded
    argument: str
    are_rows: bool = False

    @classmethod
    def rows(cls, n: int) -> Units:
        return cls(each(n), "group=False", are_rows=True)


@dataclass(frozen=True)
class Uncertainty:
    """By leaving out each of some `units` in turn; or else each split, row and key `kept_whole`."""

    results: Results
    units: Units | None = None
    kept_whole: Coded | None = None

    def estimates(self, trial: Trial, index: int) -> list[Estimate]:
        """Of one metric; the widest of them counts. Raises `NoInterval` where none is valid."""
        cache = self.results.cache
        jackknife = Jackknife(cache, trial, self.results.metrics[index], index)
        if trial.number < 0:
            if self.units is None:
                raise NoInterval("An interval for the test score needs group=.")
            self._refuse_crossing(cache.train, trial.fits[0].valid_rows, "the hold-out")
            widening = _RELATIVE_WIDENING**2 if jackknife.metric.is_relative else 1
            return [_by_units(jackknife, self.units, widening)]
        share, splits = self._share_validating, len(trial.fits)
        widening = 1 + share if splits > 1 else 1
        if jackknife.metric.function and not jackknife.metric.is_mean:
            widening *= _RATIO_WIDENING**2
        if self.units is not None:
            return [_by_units(jackknife, self.units, widening)]
        if splits < 2:
            raise NoInterval(
                "One split is too few for an interval. Name the independent unit, as in "
                "group='patient', or pass group=False if each row is one."
            )
        estimates = [_by_splits(jackknife, share)]
        # Stratified folds all have one class mix, so their scores can agree more than samples do.
        floors = [Units.rows(len(cache.data.y))]
        floors += [] if self.kept_whole is None else [Units(self.kept_whole, "the split's own key")]
        with suppress(NoInterval):
            for units in [] if jackknife.needs_models else floors:
                estimates.append(_by_units(jackknife, units, widening))
        return estimates

    def paired(self, trial: Trial) -> list[Estimate]:
        """Of the first metric, to be subtracted from another trial's."""
        try:
            return self.estimates(trial, 0)
        except TimeWindows:
            scores = trial.scores[0]
            rows = np.concatenate([np.unique(fit.valid_rows) for fit in trial.fits])
            if np.bincount(rows).max() > 1 or len(trial.fits) < _LEAST_WINDOWS:
                raise NoInterval(
                    f"To compare models over time takes {_LEAST_WINDOWS} windows or more, in which "
                    "no row validates twice. Let step= be at least horizon=."
                ) from None
            if scores.spread is None:
                raise NoInterval("To compare models over time, leave pooled= out.") from None
            n = len(trial.fits)
            return [Estimate(scores.mean, np.array(scores.by_split), 1 / n, n, False, False)]

    @cached_property
    def reselection(self) -> Reselection:
        rows = each(len(self.results.cache.data.y))
        return Reselection(
            self.results, self.units.coded if self.units else self.kept_whole or rows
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
            raise TimeWindows(
                "These splits run forward in time, or share no rows. Their scores drift and are "
                "not independent, so no interval would hold. See each window's score in `table`."
            )
        if self.units and not self.units.are_rows:
            for name, sides in zip(splits.names, splits, strict=True):
                self._refuse_crossing(*sides, name)
        valid_rows, train_rows = np.sum(sizes, axis=0)
        return float(valid_rows / train_rows)

    def _refuse_crossing(self, train: Array, valid: Array, where: str) -> None:
        assert self.units is not None
        units = self.units.coded
        trains = np.zeros(units.size, bool)
        trains[units.codes[train]] = True
        if trains[units.codes[valid]].any():
            raise FoldframeError(
                f"{self.units.argument} has keys on both sides of {where}, so the score itself is "
                "too good for new ones. Split with the same group= first."
            )


def _by_splits(jackknife: Jackknife, share: float) -> Estimate:
    """Nadeau and Bengio's corrected t, with each split's effect standing in for its own score."""
    sizes = [len(fit.valid_rows) for fit in jackknife.trial.fits]
    n = min(len(sizes), _MOST_SPLIT_BLOCKS)
    blocks = [np.full(size, place % n) for place, size in enumerate(sizes)]
    factor = (n - 1) ** 2 / n * (1 + len(sizes) * share)
    return Estimate(jackknife.score, jackknife.replicates(blocks, n), factor, sum(sizes), False)


def _by_units(jackknife: Jackknife, units: Units, widening: float) -> Estimate:
    codes = [units.coded.codes[fit.valid_rows] for fit in jackknife.trial.fits]
    return by_blocks(jackknife, codes, units.argument, widening, units.are_rows)


def by_blocks(
    jackknife: Jackknife, codes: Sequence[Array], named: str, widening: float, are_rows: bool
) -> Estimate:
    """`codes` has the unit of each split's every row."""
    sizes = np.bincount(np.concatenate(codes)).astype(float)
    scored = np.flatnonzero(sizes)
    if len(scored) < LEAST_UNITS:
        raise NoInterval(
            f"{named} has only {counted(len(scored), 'unit')} to score, and an interval "
            f"needs {LEAST_UNITS}. Hold out more, or name a finer unit."
        )
    # Units are merged at random. Those of one split would share whatever sets that split apart.
    n, block_of = jackknife.most_blocks(len(scored)), np.zeros(len(sizes), np.int16)
    block_of[scored] = Stream(0, "blocks").permutation(len(scored)) % n
    replicates = jackknife.replicates([block_of[own] for own in codes], n)
    # Kish's effective number: units of very unequal size count as fewer.
    effective = float(sizes.sum() ** 2 / (sizes @ sizes))
    # A sample of such units often lacks the largest, which count for most.
    widening *= min(2, math.sqrt(len(scored) / effective))
    factor, metric = (n - 1) ** 2 / n * widening, jackknife.metric
    # A share of rows has no outliers, and Wilson's interval allows for its skew.
    has_outliers = not (are_rows and metric.is_mean and metric.bounds == (0, 1))
    return Estimate(jackknife.score, replicates, factor, effective, True, has_outliers)
