"""Finds the columns that alone all but give the target away."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, crosstab, gather
from foldframe.audit.detect.target_leakage.leak import TargetLeak
from foldframe.audit.detect.times import EventTime
from foldframe.audit.detect.units.unit_id import UnitId
from foldframe.audit.profile.names import words_of
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable

_ALL_BUT = 0.95
_MOST_ROWS = 20_000
_MOST_BINS = 200
_FEW_VALUES, _MOST_CLASSES = 20, 50
# How alike the targets of rows with consecutive numbers may be.
_IN_RUNS = 0.5
# Beside a lag of the target, a leak has less than this share of the lag's error.
_BEYOND_A_LAG = 0.25
# A growth curve or a dose explains nearly so much of a target.
_BEYOND_GROWTH = 0.99
_LAG_WORDS = {"lag", "lagged", "prev", "previous", "last", "prior", "yesterday"}


def find_single_columns(
    sample: Sample,
    target: Variable,
    columns: Sequence[Variable],
    rows: Array,
    times: Sequence[EventTime],
    units: Sequence[UnitId],
) -> list[TargetLeak]:
    """The surest first. Units and times, which have their own checks, also put rows in runs."""
    all_features = target.features(by_class=not target.is_quantity)
    some = rows[:: 1 + len(rows) // _MOST_ROWS]
    # A trend is no leak, and overlapping windows are a fault of the split.
    timed = {n for time in times if time.end or target.is_quantity for n in time.names}
    traits = {
        name
        for unit in units
        for name in unit.traits
        if sample.variables[name].codes.size > unit.key.codes.size / 2
    }
    found = [
        _best_clue(column, target, some, all_features[some], column.name in traits)
        for column in columns
        if column.name not in timed
    ]
    lags = {v.name for v in columns if _is_a_lag(v, target, times)}
    persistence = max((leak.share for leak in found if leak.name in lags), default=0)
    least = max(_ALL_BUT, 1 - _BEYOND_A_LAG * (1 - persistence))
    found = [leak for leak in found if leak.share >= least and leak.name not in lags]
    steps = {unit.step for unit in units if target.is_quantity}
    found = [leak for leak in found if leak.name not in steps or leak.share >= _BEYOND_GROWTH]
    found.sort(key=lambda each: (-round(each.share, 9), str(each.name)))
    if units or times:
        return found
    numbered = [v for v in columns if v.is_row_id and v.kind == "whole"][:1]
    for column in (v for v in numbered if all(leak.name != v.name for leak in found)):
        share = _of_neighbours(all_features[rows[np.argsort(column.codes.codes[rows])]])
        found += [TargetLeak(column.name, "runs", share)] if share >= _IN_RUNS else []
    if sample.positions is not None and not numbered:
        share = _of_neighbours(all_features[rows[np.argsort(sample.positions[rows])]])
        found += [TargetLeak(None, "order", share)] if share >= _IN_RUNS else []
    return found


def _best_clue(
    column: Variable, target: Variable, rows: Array, features: Array, is_a_units_own: bool
) -> TargetLeak:
    codes = Coded(column.codes.codes[rows], column.codes.size + 1)
    if is_a_units_own and column.is_ordered:
        # A patient's height tells which patient it is, and that is a fault of the split.
        return TargetLeak(column.name, "value", by_next_value(codes, features))
    if column.known < len(column.values):
        is_missing = Coded((codes.codes == column.codes.size).view(np.int8), 2)
        if (share := _by_other_rows(is_missing, features)) >= _ALL_BUT:
            return TargetLeak(column.name, "missing", share)
        if (share := _marks_a_class(is_missing, target, rows)) >= _ALL_BUT:
            return TargetLeak(column.name, "class", share)
    is_code = column.kind == "whole" and not target.is_quantity
    is_code = is_code and column.codes.size <= 2 * target.codes.size
    if not column.is_ordered or is_code or column.codes.size <= _FEW_VALUES:
        share = _by_other_rows(codes, features)
        may_mark = share < _ALL_BUT and not target.is_quantity and column.codes.size <= _FEW_VALUES
        if may_mark and (marked := _marks_a_class(codes, target, rows)) >= _ALL_BUT:
            return TargetLeak(column.name, "level", marked)
        return TargetLeak(column.name, "value", share)
    share = _by_other_rows(_binned(codes, min(_MOST_BINS, len(rows) // 4)), features)
    if share > 0.5:
        share = max(share, by_next_value(codes, features))
    return TargetLeak(column.name, "value", share)


def _is_a_lag(column: Variable, target: Variable, times: Sequence[EventTime]) -> bool:
    """Whether it holds earlier rows' targets, by its name or by its values."""
    if not (times and target.is_quantity and column.kind == target.kind):
        return False
    if not _LAG_WORDS.isdisjoint(words_of(column.name)):
        return True
    # Values that often repeat would match an earlier target by chance.
    if target.codes.size <= target.known / 4 or column.codes.size <= column.known / 8:
        return False
    rows = pl.DataFrame({"x": column.values, "y": target.values}).cast(pl.Float64)
    rows = rows.with_columns(time=times[0].start.codes.codes).filter(pl.col("x").is_not_null())
    firsts = rows.group_by(x="y").agg(first=pl.col("time").min())
    is_earlier = (pl.col("first") < pl.col("time")).fill_null(False) & (pl.col("x") != pl.col("y"))
    share = rows.join(firsts, on="x", how="left").select(is_earlier.mean()).item()
    return (share or 0) > 0.6


def _sums(key: Coded, features: Array) -> Array:
    return np.column_stack([np.bincount(key.codes, axis, key.size) for axis in features.T])


def _r_squared(features: Array, guesses: Array) -> float:
    total = ((features - features.mean(axis=0)) ** 2).sum()
    return float(1 - ((features - guesses) ** 2).sum() / total) if total > 1e-9 else 0.0


def _by_other_rows(key: Coded, features: Array) -> float:
    """Leave-one-out R² of the mean of the rows with the same value."""
    others = (np.bincount(key.codes, minlength=key.size) - 1)[key.codes, None]
    means = (_sums(key, features)[key.codes] - features) / np.maximum(others, 1)
    return _r_squared(features, np.where(others > 0, means, features.mean(axis=0)))


def by_next_value(key: Coded, features: Array) -> float:
    """R² of the mean at the values on either side. A unit's own value would only memorise it."""
    counts = np.bincount(key.codes, minlength=key.size)
    if np.count_nonzero(counts) < 3:
        return 0.0
    means = _sums(key, features)[counts > 0] / counts[counts > 0, None]
    around = np.vstack((means[1], (means[:-2] + means[2:]) / 2, means[-2]))
    return _r_squared(features, around[(np.cumsum(counts > 0) - 1)[key.codes]])


def _of_neighbours(features: Array) -> float:
    """The correlation of each row with the next, if that is beyond chance."""
    spread = 2 * features.var(axis=0).sum()
    share = 1 - (np.diff(features, axis=0) ** 2).sum(axis=1).mean() / spread if spread else 0
    return float(share) if share > 5 / np.sqrt(len(features)) else 0.0


def _binned(key: Coded, bins: int) -> Coded:
    counts = np.bincount(key.codes, minlength=key.size)
    if np.count_nonzero(counts) <= bins:
        return key
    return Coded(
        gather((2 * np.cumsum(counts) - counts) * bins // (2 * counts.sum() + 1), key.codes), bins
    )


def _marks_a_class(levels: Coded, target: Variable, rows: Array) -> float:
    """How nearly one of the levels goes with just one of several classes."""
    if target.codes.size > _MOST_CLASSES:
        return 0.0
    counts = crosstab(levels, Coded(target.codes.codes[rows], target.codes.size))
    # Both ways round, and at the worse of the two, so that a common class is not marked by default.
    own = counts / np.maximum(1, counts.sum(axis=0) + counts.sum(axis=1, keepdims=True) - counts)
    rest = counts.sum() - counts.sum(axis=0) - counts.sum(axis=1, keepdims=True) + counts
    agreement = np.minimum(own, rest / np.maximum(1, counts.sum() - counts))
    return float((agreement * (counts >= 10)).max())
