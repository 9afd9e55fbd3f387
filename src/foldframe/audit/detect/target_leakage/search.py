"""Looks for every kind of target leak, and keeps one finding for each column."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.audit.detect.target_leakage.class_fills import find_class_fills
from foldframe.audit.detect.target_leakage.deciding_pairs import find_deciding_pair
from foldframe.audit.detect.target_leakage.key_means import find_key_means
from foldframe.audit.detect.target_leakage.leak import TargetLeak, target_numbers
from foldframe.audit.detect.target_leakage.single_columns import find_single_columns
from foldframe.audit.detect.target_leakage.windows import find_windows
from foldframe.audit.detect.times import EventTime
from foldframe.audit.detect.units.unit_id import UnitId, sources_of
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable

_LEAST_ROWS, _MOST_LEAKS = 20, 4


def find_target_leaks(
    sample: Sample,
    target: Variable,
    times: Sequence[EventTime],
    ids: Sequence[UnitId],
    splits: Sequence[SplitColumn],
) -> list[TargetLeak]:
    """The surest first."""
    rows = np.flatnonzero((target.codes.codes < target.codes.size) & ~sample.is_copy)
    is_a_name = target.kind == "text" and target.codes.size > len(rows) / 2
    if len(rows) < _LEAST_ROWS or target.codes.size < 2 or is_a_name:
        return []
    features = [v for v in sample.variables.values() if v is not target]
    # That a patient has one outcome is a reason to group by patient, and is reported as that.
    units = [unit for unit in ids if not unit.is_broad]
    named = {name for unit in units for name in (*unit.names, *sources_of(unit.key))}
    columns = [variable for variable in features if variable.name not in named]
    plain = find_single_columns(sample, target, columns, rows, times, units)
    made = [*find_class_fills(target, columns, rows)]
    # These compare each row with its group or its neighbours, which a sample has lost.
    if sample.share == 1 and (y := target_numbers(target)) is not None:
        made += _key_means(sample, y, features, splits)
        made += find_windows(y, columns, _clock(times, columns), [unit.key for unit in units])
    if not any(leak.how == "value" for leak in plain):
        told = {leak.name for leak in made}
        made += find_deciding_pair(target, [v for v in columns if v.name not in told], rows)
    kept: dict[Hashable, TargetLeak] = {}
    for leak in [*plain, *made]:
        # A copy of the target is a window too, but the plainer name says more.
        if leak.name not in kept or leak.how == "mean":
            kept[leak.name] = leak
    return sorted(kept.values(), key=lambda leak: leak.how in ("runs", "order"))[:_MOST_LEAKS]


def _clock(times: Sequence[EventTime], columns: Sequence[Variable]) -> Variable | None:
    counters = (v for v in columns if v.is_row_id and v.kind == "whole" and v.counts.max() == 1)
    return times[0].start if times else next(counters, None)


def _key_means(
    sample: Sample, y: Array, features: Sequence[Variable], splits: Sequence[SplitColumn]
) -> Iterator[TargetLeak]:
    """A mean over a hold-out's training rows is honest, unless those rows have folds too."""
    keys, everything = [v for v in features if v.kind in ("whole", "text")], np.ones(len(y), bool)
    if sample.column is None or sample.column.kind == "fold":
        return find_key_means(y, features, keys, [everything], None)
    trains = sample.parts == TRAIN
    if sample.column.kind == "holdout" and any(column.kind != "holdout" for column in splits):
        return find_key_means(y, features, keys, [everything, trains], None)
    return find_key_means(y, features, keys, [everything], trains)
