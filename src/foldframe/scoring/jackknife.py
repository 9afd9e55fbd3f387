"""A trial's score, worked out again without each of some blocks of its rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from foldframe.arrays import Array, blocks
from foldframe.scoring.estimate import NoInterval
from foldframe.scoring.fit_cache import FitCache
from foldframe.scoring.fitting import Fit, score_directly
from foldframe.scoring.metrics import Metric
from foldframe.scoring.predictions import all_classes
from foldframe.scoring.trials import Trial
from foldframe.scoring.weighted_metrics import Weighted, weighted_form

# Splits whose sizes differ by more are pooled, so that a small one does not count as a large one.
_UNEVEN = 1.1
_LEAST_BLOCKS, _MOST_CALLED_BLOCKS, _MOST_BLOCKS = 20, 60, 200
_MOST_CALLS, _MOST_CELLS, _CELLS_AT_ONCE = 400, 20_000_000, 1_000_000


@dataclass(frozen=True)
class _Part:
    """Splits that are scored together, and how to score their rows under weights of 0 or 1."""

    places: Sequence[int]
    score: Weighted
    is_vectorised: bool = False
    needs_model: bool = False


class RowWeights:
    """From draws × units, for every model that is scored on the same splits."""

    def __init__(self, draws: Array, units_by_split: Sequence[Array]) -> None:
        self._draws, self._units = draws, units_by_split
        self._known: dict[tuple[int, ...], tuple[Array, Array]] = {}

    def of_splits(self, places: Sequence[int]) -> tuple[Array, Array]:
        """Draws × the rows of these splits, and each draw's total."""
        if (key := tuple(places)) not in self._known:
            units = np.concatenate([self._units[place] for place in places])
            weights = self._draws.take(units, axis=1).astype(float)
            self._known[key] = weights, weights.sum(axis=1)
        return self._known[key]


@dataclass(frozen=True)
class Jackknife:
    """For one metric, the one at `index` among those that the trial was scored by."""

    cache: FitCache
    trial: Trial
    metric: Metric
    index: int

    @cached_property
    def is_pooled(self) -> bool:
        """The mean of the splits' R², F1 or average precision is biased, as each has few rows.

        That of their AUCs is not, while their pooled AUC ranks one model's rows against another's.
        """
        fits, metric = self.trial.fits, self.metric
        if self.trial.number < 0 or len(fits) == 1:
            return False
        sizes = [len(fit.valid_rows) for fit in fits]
        if self.trial.scores[self.index].spread is None or max(sizes) == 1:
            return True
        if metric.function in ("", "roc_auc_score") or len(set(map(self._method, fits))) > 1:
            return False
        return not metric.is_mean or max(sizes) > _UNEVEN * min(sizes) + 1

    @cached_property
    def score(self) -> float:
        """What the interval is centred on."""
        scores = self.trial.scores[self.index]
        if not self.is_pooled or scores.spread is None:
            return scores.mean
        return self._whole(self._parts[0])

    @property
    def needs_models(self) -> bool:
        """Whether the scorer wants more of the models than their predictions."""
        return any(part.needs_model for part in self._parts)

    @property
    def is_vectorised(self) -> bool:
        return all(part.is_vectorised for part in self._parts)

    @property
    def calls(self) -> int:
        """How often the scorer is called for one score."""
        return len(self._parts)

    def weighted(self, weights: RowWeights) -> Array:
        """The score under each set of weights. A scorer that is called takes a row only once."""
        scores, shares = [], []
        for part in self._parts:
            own, sizes = weights.of_splits(part.places)
            score, some = np.full(len(own), np.nan), sizes > 0
            own = own if some.all() else own[some]
            score[some] = part.score(own if part.is_vectorised else own > 0)
            scores.append(np.nan_to_num(score, nan=0))
            shares.append(np.isfinite(score) * sizes / own.shape[1])
        total = np.sum(shares, axis=0)
        means: Array = np.sum(np.multiply(scores, shares), axis=0) / np.where(total, total, np.nan)
        return means

    def most_blocks(self, units: int) -> int:
        """How many blocks so many units are merged into, to bound the work."""
        if self._parts[0].is_vectorised:
            rows = sum(len(fit.valid_rows) for fit in self.trial.fits)
            return min(units, _MOST_BLOCKS, max(_MOST_CALLED_BLOCKS, _MOST_CELLS // rows))
        affordable = max(_LEAST_BLOCKS, _MOST_CALLS // len(self._parts))
        return units if units <= _MOST_CALLED_BLOCKS else min(_MOST_CALLED_BLOCKS, affordable)

    def replicates(self, blocks_by_split: Sequence[Array], n: int) -> Array:
        """The score without each of `n` blocks, given the block of each split's every row."""
        totals, weights = np.zeros(n), np.zeros(n)
        for part, whole in zip(self._parts, self._wholes, strict=True):
            own = np.concatenate([blocks_by_split[place] for place in part.places])
            left = 1 - np.bincount(own, minlength=n) / len(own)
            scores, changed = np.full(n, whole), np.flatnonzero((left > 0) & (left < 1))
            if part.needs_model and len(changed):
                self._require_same(part, whole)
            for some in blocks(len(changed), 1 + _CELLS_AT_ONCE // len(own)):
                scores[changed[some]] = part.score(own != changed[some, None])
            # A split counts for as much of it as is left, and for nothing if that has no score.
            left[~np.isfinite(scores)] = 0
            totals += np.where(left > 0, scores, 0) * left
            weights += left
        if not weights.all():
            raise NoInterval(
                "The score rests on one group or split, and is undefined without it, so it has no "
                "interval. More rows of the rare class would give one."
            )
        replicates: Array = totals / weights
        return replicates

    @property
    def _wholes(self) -> Sequence[float | None]:
        return [self.score] if self.is_pooled else self.trial.scores[self.index].by_split

    @cached_property
    def _parts(self) -> list[_Part]:
        places, scores = range(len(self.trial.fits)), self.trial.scores[self.index]
        if self.is_pooled:
            part = self._from_predictions(places)
            if not self.metric.function:
                self._require_same(part, scores.mean)
            return [part]
        parts = [self._from_predictions([place]) for place in places]
        if self.metric.function or all(map(self._gives, parts, scores.by_split, strict=True)):
            return parts
        return [_Part([p], partial(self._with_model, p), needs_model=True) for p in places]

    def _whole(self, part: _Part) -> float:
        rows = sum(len(self.trial.fits[place].valid_rows) for place in part.places)
        return float(part.score(np.ones((1, rows), bool))[0])

    def _gives(self, part: _Part, score: float | None) -> bool:
        return math.isclose(self._whole(part), score or 0, rel_tol=1e-6, abs_tol=1e-12)

    def _require_same(self, part: _Part, score: float | None) -> None:
        if not self._gives(part, score):
            raise NoInterval(
                f"{self.metric.name} no longer gives the scores that it gave, so it has no "
                "interval. It may be random, or use a variable that has changed since."
            )

    def _method(self, fit: Fit) -> str | None:
        return next((m for m in self.metric.methods if m in fit.predictions.by_method), None)

    def _from_predictions(self, places: Sequence[int]) -> _Part:
        data, fits = self.cache.data, [self.trial.fits[place] for place in places]
        rows, method = np.concatenate([fit.valid_rows for fit in fits]), self._method(fits[0])
        if method and len(set(map(self._method, fits))) == 1:
            y = data.y[rows]
            classes = all_classes([fit.predictions for fit in fits], y)
            values = np.concatenate([fit.predictions.over(classes, method) for fit in fits])
            if form := weighted_form(self.metric, y, values, classes):
                if data.weights is None:
                    return _Part(places, lambda m: form(np.asarray(m, float)), is_vectorised=True)
                weights = data.weights[rows]
                return _Part(places, lambda masks: form(masks * weights), is_vectorised=True)
        return _Part(places, partial(self._by_calls, places))

    def _by_calls(self, places: Sequence[int], masks: Array) -> Array:
        fits, candidate = [self.trial.fits[p] for p in places], self.trial.candidates[places[0]]
        ends, scores = np.cumsum([len(fit.valid_rows) for fit in fits])[:-1], []
        for mask in masks:
            pairs = zip(fits, np.split(mask, ends), strict=True)
            kept = [
                Fit(f.valid_rows[own], f.predictions.where(own)) for f, own in pairs if own.any()
            ]
            with self.cache.as_at_the_call():
                scores.append(self.cache.scorer.or_nan(self.metric, candidate, kept))
        return np.array(scores)

    def _with_model(self, place: int, masks: Array) -> Array:
        cache, fit, candidate = self.cache, self.trial.fits[place], self.trial.candidates[place]
        model, job, scores = cache.models(self.trial)[place], cache.job(self.trial, place), []
        for mask in masks:
            some = replace(job, valid=fit.valid_rows[mask])
            with cache.as_at_the_call():
                direct = score_directly(candidate, model, cache.data, some, [self.metric])
            scored = Fit(some.valid, fit.predictions.where(mask), direct)
            scores.append(cache.scorer.or_nan(self.metric, candidate, [scored]))
        return np.array(scores)
