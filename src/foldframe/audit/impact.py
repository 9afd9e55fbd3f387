"""Measures what a leak adds to a score: the same rows and model, in random and in grouped folds."""

import math
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
lazy from scipy.special import stdtrit
lazy from sklearn import config_context
lazy from sklearn.feature_extraction.text import HashingVectorizer
lazy from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from foldframe.arrays import Array, Coded, in_threads
from foldframe.audit.finding import Impact
from foldframe.audit.profile.table import TableProfile
from foldframe.audit.profile.variable import Variable
from foldframe.planning.randomness import Stream

_ROWS, _LEAST_ROWS, _LEAST_UNITS = 2_400, 30, 3
# Large units are thinned, so that the sample has about so many.
_WANTED_UNITS = 40
_FOLDS, _TREES, _MOST_TRIED = 5, 5, 8
_LEARNING_RATE, _BOOSTED = 0.6, {"min_samples_leaf": 20, "max_leaf_nodes": 31}
_MOST_FEATURES, _MOST_CLASSES, _WORD_BUCKETS = 40, 12, 48
# Rows share their trees, so their errors vary more than independent ones would.
_WIDENING = 1.3
# Like models differ by this much, however many rows there are.
_BETWEEN_MODELS = 0.025
# A fully grown model may gain this much more from a leak than ours, or half as much.
_ABOVE_FOR_OTHER_MODELS = 0.08
# This part of the gap that the rows show is sure, whichever units were drawn.
_SURE_PART = 0.25
_MOST_DRAWS, _ROWS_OVER_DRAWS = 6, 3_000


@dataclass(frozen=True)
class _Drawn:
    """Rows of the sample, their units, and how many rows each stands for."""

    rows: Array
    units: Array
    weights: Array


def measure_impact(
    profile: TableProfile,
    target: Hashable,
    units: Coded,
    left_out: Collection[Hashable],
) -> Impact | str:
    """The impact if it touched every row, or why it cannot be measured.

    `units` are the sample's, with `units.size` for none. Columns `left_out` are no features.
    """
    labels = profile.sample.variables[target]
    is_labelled = labels.codes.codes < labels.codes.size
    if labels.is_quantity:
        is_labelled &= np.isfinite(labels.numbers)
    if np.count_nonzero(is_labelled) < _LEAST_ROWS:
        return f"fewer than {_LEAST_ROWS} rows have a target"
    drawn = _draw(units, np.flatnonzero(is_labelled))
    if drawn.units.max() + 1 < _LEAST_UNITS:
        return f"the labelled rows are of fewer than {_LEAST_UNITS} units"
    y = _targets(labels, drawn.rows)
    centre = np.average(y, axis=0, weights=drawn.weights)
    variance = np.average(((y - centre) ** 2).sum(axis=1), weights=drawn.weights)
    if variance < 1e-12:
        return "the target does not vary"
    x = _features(profile, drawn.rows, {*left_out, target})
    if x is None:
        return "no other column can serve as a feature"
    draws: list[tuple[Array, Array, Array]] = []
    for seed in range(min(_MOST_DRAWS, _ROWS_OVER_DRAWS // len(y))):
        if (draw := _paired_errors(x, y, drawn.units, seed)) is None:
            break
        draws.append(draw)
        honest, leaky, has_mate = np.mean(draws, axis=0)
        honest, leaky, has_mate = honest / variance, leaky / variance, has_mate > 0
        gap, low, high = _gap(honest[has_mate], leaky[has_mate], drawn.units[has_mate])
        # In a small table much of the doubt is the luck of the folds, which more draws remove.
        if low > gap / 5 > 0:
            break
    if not draws:
        return "no two labelled rows share it"
    score = float(1 - np.average(honest, weights=drawn.weights))
    low, high = low - abs(low) / 2, gap + math.hypot(high - gap, _ABOVE_FOR_OTHER_MODELS)
    return Impact(score + gap, score, low, high, "R²" if labels.is_quantity else "Brier skill")


def _paired_errors(
    x: Array, y: Array, units: Array, seed: int
) -> tuple[Array, Array, Array] | None:
    """Each row's error in whole and in random folds, and whether its unit trains in the second."""
    shuffled = Stream(seed, "impact folds").permutation(len(y)) % _FOLDS
    cells = units * _FOLDS + shuffled
    has_mate = np.bincount(cells)[cells] < np.bincount(units)[units]
    if not has_mate.any():
        return None
    honest, leaky = in_threads(
        partial(_squared_errors, x, y), (_whole_folds(units, seed), shuffled)
    )
    return honest, leaky, has_mate


def _gap(honest: Array, leaky: Array, units: Array) -> tuple[float, float, float]:
    """The mean difference of paired errors, and its 95% interval, clustered by unit."""
    units, gains = np.unique(units, return_inverse=True)[1], honest - leaky
    gap, n = float(gains.mean()), units.max() + 1
    if n < 2:
        return gap, -abs(gap), 3 * abs(gap)

    def reach(sums: Array) -> float:
        """From the sums of the deviations in each independent part."""
        error = np.linalg.norm(sums) / len(gains) * math.sqrt(len(sums) / (len(sums) - 1))
        return math.hypot(_WIDENING * stdtrit(len(sums) - 1, 0.975) * error, _BETWEEN_MODELS)

    by_units, by_rows = reach(np.bincount(units, gains - gap)), reach(gains - gap)
    # A few units, or one that lies far out, leave the size of a gap in doubt, but the rows may
    # still show that there is one.
    least = _SURE_PART * (gap - by_rows) if gap > by_rows else -math.inf
    return gap, max(gap - by_units, least), gap + by_units


def scaled(whole: Impact, touched: float) -> Impact:
    """For a split in which this share of the validating rows have a unit that also trains."""
    leaky = min(1, whole.honest + touched * whole.gap)
    figures = (leaky, whole.honest, touched * whole.low, touched * whole.high)
    leaky, honest, low, high = (round(float(figure), 4) for figure in figures)
    return Impact(leaky, honest, low, high, whole.metric)


def _draw(units: Coded, rows: Array) -> _Drawn:
    """Whole units. Rows that share theirs get half of the places, however rare they are."""
    stream = Stream(0, "impact")
    rows = rows[stream.permutation(len(rows))]
    codes = units.codes[rows].astype(np.int64)
    codes = np.where(codes < units.size, codes, units.size + np.arange(len(rows)))
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    is_shared = sizes[codes] > 1
    order = np.argsort(stream.permutation(len(sizes))[codes], kind="stable")
    within = pl.DataFrame({"unit": codes[order]}).select(pl.int_range(pl.len()).over("unit"))
    most = len(rows) if len(rows) <= _ROWS else _ROWS // min(len(sizes), _WANTED_UNITS)
    order = order[within.to_series().to_numpy() < most]
    shared, single = order[is_shared[order]], order[~is_shared[order]]
    shared = shared[: int(_ROWS * max(0.5, is_shared.mean()))]
    single = single[: _ROWS - len(shared)]
    weights = np.repeat(
        [is_shared.sum() / max(1, len(shared)), (~is_shared).sum() / max(1, len(single))],
        [len(shared), len(single)],
    )
    chosen = np.concatenate((shared, single))
    return _Drawn(rows[chosen], np.unique(codes[chosen], return_inverse=True)[1], weights)


def _whole_folds(units: Array, seed: int) -> Array:
    """Each unit's fold. The first draw deals them by size, so that the folds are even."""
    sizes = np.bincount(units)
    order = Stream(seed, "impact units").permutation(len(sizes))
    order = order if seed else np.lexsort((order, -sizes))
    folds: Array = (np.argsort(order) % _FOLDS)[units]
    return folds


def _targets(labels: Variable, rows: Array) -> Array:
    """Rows × outputs: the number, or a 0 or 1 for each class. The rarest classes count as one."""
    if labels.is_quantity:
        numbers = labels.numbers[rows]
        return (numbers / (np.abs(numbers).max() or 1))[:, None]
    by_size = np.argsort(np.argsort(-labels.counts, kind="stable"))
    classes = np.minimum(by_size[labels.codes.codes[rows]], _MOST_CLASSES)
    is_of: Array = classes[:, None] == np.arange(1 if labels.codes.size == 2 else classes.max() + 1)
    return is_of.astype(float)


def _features(profile: TableProfile, rows: Array, left_out: Collection[Hashable]) -> Array | None:
    """Ranks, the codes of levels, and hashed counts of the words of free text."""
    blocks, plain = [], []
    for column in profile.sample.variables.values():
        if column.name in left_out or column.codes.size < 2:
            continue
        if column.kind == "text" and profile[column.name].meaning == "sentences":
            words = HashingVectorizer(n_features=_WORD_BUCKETS, alternate_sign=False, norm=None)
            blocks.append(words.transform(column.values[rows].fill_null("")).toarray())
        elif not column.names_each_row:
            plain.append(column.codes.codes[rows])
    if plain:
        # Of very many, an even spread: choosing by the target would flatter both scores.
        blocks.append(np.column_stack(plain[:: -(-len(plain) // _MOST_FEATURES)]))
    return np.hstack(blocks).astype(np.float32) if blocks else None


def _squared_errors(x: Array, y: Array, folds: Array) -> Array:
    """Each row's, out of fold."""
    guesses, luck = np.zeros_like(y), np.random.RandomState(0)
    with config_context(skip_parameter_validation=True):
        for fold in np.unique(folds):
            is_valid = folds == fold
            guesses[is_valid] = _predicted(x[~is_valid], y[~is_valid], x[is_valid], luck)
    errors: Array = ((y - guesses) ** 2).sum(axis=1)
    return errors


def _predicted(train: Array, y: Array, valid: Array, luck: np.random.RandomState) -> Array:
    """The mean of a small forest and of a few rounds of boosting, which use a leak differently."""
    by_column, width = np.asfortranarray(train), train.shape[1]

    def grown(tree: DecisionTreeRegressor, targets: Array) -> Callable[[Array], Array]:
        tree.fit(by_column, targets, check_input=False)
        return lambda rows: tree.predict(rows, check_input=False).reshape(len(rows), -1)

    third, half = (min(max(3, width // part), width, _MOST_TRIED) for part in (3, 2))
    random_tree = ExtraTreeRegressor(max_features=third, random_state=luck)
    best_tree = DecisionTreeRegressor(max_features=half, random_state=luck, **_BOOSTED)
    forest = np.mean([grown(random_tree, y)(valid) for _ in range(_TREES)], axis=0)
    boosted, residuals = y.mean(axis=0), y - y.mean(axis=0)
    for _ in range(_TREES):
        step = grown(best_tree, residuals)
        boosted = boosted + _LEARNING_RATE * step(valid)
        residuals = residuals - _LEARNING_RATE * step(train)
    mean: Array = (forest + boosted) / 2
    return mean
