"""Finds where sides overlap in time, and the fewest rows to remove."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldframe.arrays import (
    Array,
    Coded,
    crosstab,
    gather,
    highest,
    limits,
    lowest,
    pair,
    run_starts,
    tally,
)
from foldframe.planning.timeline import Timeline

_BUCKETS = 512


@dataclass(frozen=True)
class Cells:
    """Rows by series and part. A part may be early, late, or late against all the others."""

    of_row: Coded
    series: Coded
    part: Array

    @classmethod
    def of(cls, series: Coded, parts: Coded) -> Cells:
        joint = pair(series, parts)
        present = np.arange(joint.size)
        if joint.size > 4 * len(parts.codes) + 1024:
            present = tally(joint)[0]
            joint = Coded(np.searchsorted(present, joint.codes), len(present))
        return cls(joint, Coded(present // parts.size, series.size), present % parts.size)


def highest_elsewhere(values: Array, units: Coded) -> Array:
    """For each entry, the highest value among the other entries of its unit."""
    top = highest(values, units)[units.codes]
    is_top = values == top
    runner_up = highest(np.where(is_top, limits(values)[0], values), units)[units.codes]
    alone = np.bincount(units.codes[is_top], minlength=units.size)[units.codes] == 1
    return np.where(is_top & alone, runner_up, top)


def lowest_elsewhere(values: Array, units: Coded) -> Array:
    # Bitwise "not" reverses the order of integers, and cannot overflow as a minus sign can.
    flip = np.negative if values.dtype.kind == "f" else np.invert
    flipped: Array = flip(highest_elsewhere(flip(values), units))
    return flipped


class _Events(NamedTuple):
    """Times by cell, each standing for so many rows."""

    cells: Array
    times: Array
    rows: Array | None


@dataclass(frozen=True)
class Mending:
    """For each late cell: the time at which to cut, and the rows that go on either side of it."""

    cuts: Array
    early_rows: Array
    late_rows: Array


def cheapest_cuts(
    cells: Cells, is_early: Array, is_late: Array, start: Array, reach: Array, weights: Array | None
) -> Mending:
    """A cut removes the early rows that reach it and the late rows that start before it.

    The best is at a late row's start, or after them all. Ties go to the earliest, which removes
    early rows. `is_early` and `is_late` are by cell.
    """
    size = cells.of_row.size
    starts, reaches = (
        _Events(cells.of_row.codes, start, weights),
        _Events(cells.of_row.codes, reach, weights),
    )
    if len(start) > 16 * _BUCKETS and size <= 64 and start.dtype.kind == "i":
        starts, reaches = _coarsened(cells, is_early, is_late, starts, reaches)

    def line(events: _Events, wanted: Array, units: Coded) -> Timeline:
        rows = np.flatnonzero(gather(wanted, events.cells))
        of_row = Coded(units.codes[events.cells[rows]], units.size)
        return Timeline(
            events.times[rows], of_row, None if events.rows is None else events.rows[rows]
        )

    def reaching(timeline: Timeline, points: Array, units: Array) -> Array:
        before = timeline.rows_before
        rows: Array = before[timeline.stops[units]] - before[timeline.position(points, units)]
        return rows

    each = Coded(np.arange(size), size)
    late = line(starts, is_late, each)
    cell = np.arange(size).repeat(late.stops - late.starts)
    late_lost = late.rows_before[:-1] - late.rows_before[late.starts][cell]
    early_lost = reaching(
        line(reaches, is_early, cells.series), late.stamps, cells.series.codes[cell]
    )
    if (is_early & is_late).any():
        early_lost -= reaching(line(reaches, is_late, each), late.stamps, cell)

    lost = early_lost + late_lost
    everyone = late.rows_before[late.stops] - late.rows_before[late.starts]
    least = np.minimum(lowest(lost, Coded(cell, size)), everyone)
    best = np.flatnonzero(lost == least[cell])
    best = best[run_starts(cell[best])]
    mending = Mending(np.full(size, limits(start)[1]), np.zeros(size, np.int64), everyone)
    mending.cuts[cell[best]] = late.stamps[best]
    mending.early_rows[cell[best]] = early_lost[best]
    mending.late_rows[cell[best]] = late_lost[best]
    return mending


def _coarsened(
    cells: Cells, is_early: Array, is_late: Array, starts: _Events, reaches: _Events
) -> tuple[_Events, _Events]:
    """Merge the rows of every bucket of time in which a histogram shows that no best cut can lie.

    The answer is the same, and only a sliver of the rows has to be sorted.
    """
    low = int(starts.times.min())
    shift = ((int(reaches.times.max()) - low) // _BUCKETS).bit_length()

    def histogram(events: _Events) -> tuple[Array, Array]:
        buckets = np.empty(len(events.times), np.int16)
        np.right_shift(events.times, shift, out=buckets, casting="unsafe")
        buckets -= np.array(low >> shift).astype(np.int16)
        return buckets, crosstab(cells.of_row, Coded(buckets, _BUCKETS + 1), events.rows)

    by_start = histogram(starts)
    by_reach = by_start if reaches.times is starts.times else histogram(reaches)
    series = cells.series.codes
    rivals = (series[:, None] == series) & is_early & ~np.eye(len(series), dtype=bool)
    late, early = by_start[1][is_late], rivals[is_late].astype(np.int64) @ by_reach[1]
    at_least = late.cumsum(axis=1) - late + early.sum(axis=1, keepdims=True) - early.cumsum(axis=1)
    attainable = np.minimum((at_least + early).min(axis=1), late.sum(axis=1))
    may_hold_cut = ((at_least <= attainable[:, None]) & (late > 0)).any(axis=0)

    def merged(events: _Events, buckets: Array, counts: Array) -> _Events:
        kept = np.flatnonzero(gather(may_hold_cut, buckets))
        cell, bucket = np.nonzero(counts * ~may_hold_cut)
        rows = np.ones(len(kept), np.int64) if events.rows is None else events.rows[kept]
        return _Events(
            np.concatenate((events.cells[kept], cell)),
            np.concatenate((events.times[kept], (bucket + (low >> shift)) << shift)),
            np.concatenate((rows, counts[cell, bucket])),
        )

    fewer = merged(starts, *by_start)
    return fewer, fewer if by_reach is by_start else merged(reaches, *by_reach)


def cut_rows(
    cells: Cells, is_early: Array, is_late: Array, start: Array, reach: Array, cuts: Array
) -> Array:
    """The rows that these cuts remove."""
    never, always = limits(start)
    too_early = np.where(is_late, cuts, never)
    too_late = np.where(
        is_early, lowest_elsewhere(np.where(is_late, cuts, always), cells.series), always
    )
    codes = cells.of_row.codes
    removed: Array = (start < gather(too_early, codes)) | (reach >= gather(too_late, codes))
    return removed


def touching(
    series: Coded, early: Array, late: Array, start: Array, reach: Array, guarded: Array
) -> tuple[Array, float]:
    """Which `early` rows' spans meet a `late` row's span or the guard after it.

    `early` and `late` are positions, and `guarded` is when each late row's guard ends. Also
    returns how many separate stretches the late rows of a series form, on average.
    """
    units, asking = Coded(series.codes[late], series.size), series.codes[early]
    begins, ends = Timeline(start[late], units, None), Timeline(guarded, units, None)
    place = begins.position(reach[early], asking, "right")
    over = ends.rows_before[ends.position(start[early], asking)]
    splits_a_stretch = (place > begins.starts[asking]) & (place < begins.stops[asking])
    breaks = np.count_nonzero(np.bincount(place[splits_a_stretch]))
    return begins.rows_before[place] > over, 1 + breaks / series.size
