"""Finds where sides overlap in time, and the fewest rows to remove."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from foldframe.arrays import Array, Coded, gather, highest, limits, lowest, pair, run_starts, tally
from foldframe.planning.timeline import Timeline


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
    size, codes = cells.of_row.size, cells.of_row.codes

    def line(times: Array, wanted: Array, units: Coded) -> Timeline:
        rows = np.flatnonzero(gather(wanted, codes))
        of_row = Coded(units.codes[codes[rows]], units.size)
        return Timeline(times[rows], of_row, None if weights is None else weights[rows])

    def reaching(timeline: Timeline, points: Array, units: Array) -> Array:
        before = timeline.rows_before
        rows: Array = before[timeline.stops[units]] - before[timeline.position(points, units)]
        return rows

    each = Coded(np.arange(size), size)
    late = line(start, is_late, each)
    cell = np.arange(size).repeat(late.stops - late.starts)
    late_lost = late.rows_before[:-1] - late.rows_before[late.starts][cell]
    early_lost = reaching(
        line(reach, is_early, cells.series), late.stamps, cells.series.codes[cell]
    )
    if (is_early & is_late).any():
        early_lost -= reaching(line(reach, is_late, each), late.stamps, cell)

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
