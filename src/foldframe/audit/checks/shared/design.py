"""How a split was made, as far as the data show: which units it keeps whole, and if by time."""

from collections.abc import Hashable
from contextlib import suppress

import numpy as np

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN
from foldframe.assignments.crossing import Crossings
from foldframe.audit.checks.shared.time_order import TimeRule
from foldframe.audit.checks.shared.time_verdicts import TimeVerdicts
from foldframe.audit.detect.units.unit_id import UnitId
from foldframe.audit.profile.variable import Variable
from foldframe.audit.request import Request
from foldframe.errors import FoldframeError
from foldframe.keys.key import Key, KeyPart

# Sides that meet at one timestamp, with fewer of the later rows than this, do not interleave.
LEAST_INTERLEAVED = 0.1
_MOST_SERIES, _SERIES_TRIED = 5_000, 40


def key_of(request: Request, unit: UnitId) -> Key:
    name = unit.key.name
    return name if isinstance(name, Key) else Key((KeyPart(request.table.resolve("group", name)),))


def crossings(request: Request, assignment: Assignment, key: Key) -> Crossings:
    return request.profile.once(
        ("crossings", assignment.columns, key),
        lambda: Crossings.of_key(request.table, key, assignment.columns),
    )


def time_verdicts(request: Request, assignment: Assignment, name: Hashable) -> TimeVerdicts:
    rule = TimeRule(request.table, name, None, None, None, False, is_suspected=True)
    return request.profile.once(
        ("times", assignment.columns, name), lambda: TimeVerdicts.of(rule, assignment)
    )


def whole_units(request: Request, assignment: Assignment) -> list[Key]:
    """The keys, named or found, of which none is on two sides."""
    found = request.detected.ids if request.is_audit and not request.origin else []
    keys = dict.fromkeys([*request.parted, *(key_of(request, unit) for unit in found)])
    each = ((key, crossings(request, assignment, key)) for key in keys)
    return [key for key, own in each if not own.worst.shared and not own.keyless]


def rows_per_unit(request: Request, assignment: Assignment) -> float:
    """How many rows move together. Chance differences are larger by up to its square root."""
    sizes = [1.0]
    for key in whole_units(request, assignment):
        worst = crossings(request, assignment, key).worst
        sizes.append(worst.column.counts[:-1].sum() / max(1, worst.keys))
    return float(np.max(sizes))


def ordering_times(request: Request, assignment: Assignment) -> list[Hashable]:
    """The times, named or found, by which the split goes forward."""
    given = request.arguments
    found = [time.start for time in request.detected.times] if request.is_audit else []
    names = [name for name in (given.time, given.label_end) if name is not None]
    for time in (time for time in found if time.name not in names):
        with suppress(FoldframeError):
            verdicts = time_verdicts(request, assignment, time.name)
            touched = verdicts.touched if verdicts.splits else None
            is_forward = not verdicts.splits or (touched and touched.share < LEAST_INTERLEAVED)
            if not verdicts.unjudged and (is_forward or series_in_order(request, assignment, time)):
                names.append(time.name)
    return names


def series_in_order(request: Request, assignment: Assignment, time: Variable) -> Key | None:
    """A column within each of whose values the sides are in order."""
    return request.profile.once(
        ("series", assignment.columns, time.name), lambda: _find_series(request, assignment, time)
    )


def _find_series(request: Request, assignment: Assignment, time: Variable) -> Key | None:
    """The sample suggests one, and the whole table confirms it."""
    sample = request.profile.sample
    if sample.column is None or sample.column.kind == "fold":
        return None
    is_known = time.codes.codes < time.codes.size
    trains, is_held = sample.parts == TRAIN, np.isin(sample.parts, sample.column.sides[1:])
    candidates = (v for v in request.detected.features if v.kind in ("whole", "text"))
    few = [v for v in candidates if 1 < v.codes.size <= min(_MOST_SERIES, v.known / 10)]
    for series in sorted(few, key=lambda v: (v.codes.size, str(v.name)))[:_SERIES_TRIED]:
        last = np.full(series.codes.size + 1, -1)
        own = trains & is_known
        np.maximum.at(last, series.codes.codes[own], time.codes.codes[own])
        before = last[series.codes.codes[is_held]]
        if (before < time.codes.codes[is_held]).all() and (before >= 0).mean() > 0.5:
            key = Key((KeyPart(series.name),))
            found = TimeVerdicts.of(
                TimeRule(request.table, time.name, None, key, None, False, True), assignment
            )
            if not (found.splits or found.unjudged):
                return key
    return None
