"""Holds out the latest rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldframe.arrays import Array, Coded
from foldframe.errors import BalanceWarning, FoldframeError, brief
from foldframe.planning.windows import label_sides
from foldframe.schemes.core.time_axis import Size, TimeAxis
from foldframe.time.lengths import Length, list_points


@dataclass(frozen=True)
class Cutoff:
    """The time at which a side starts, as it was given."""

    point: Any

    def __str__(self) -> str:
        return f"cutoffs={brief(self.point)}"


def parse_cutoffs(given: Any) -> dict[str, Cutoff]:
    points = list_points(given)
    if len(points) > 2:
        raise FoldframeError(
            f"cutoffs={brief(given)} must be one time, at which test starts, or two: valid, then "
            "test. For more windows, use expanding."
        )
    return dict(zip(("valid", "test")[-len(points) :], map(Cutoff, points), strict=True))


def _cut_at(axis: TimeAxis, cutoff: Cutoff, stops: Array) -> Array:
    ticks, line = axis.clock.ticks_of("cutoffs", cutoff.point), axis.line
    if not line.first.min() < ticks <= line.last.max():
        raise FoldframeError(
            f"{cutoff} leaves no rows on one side of it: {axis.describe()}. Give a time between."
        )
    if ticks >= stops.max():
        raise FoldframeError(f"{cutoff} must come before the start of test, and before its gap.")
    return np.full(len(stops), ticks)


def cut_back(axis: TimeAxis, starts: Array, ends: Array, stops: Array, size: Size) -> Array:
    """Where a side of this size begins, if it stops at `stops`.

    A share is of the rows from `starts` to `ends`.
    """
    if isinstance(size, Length):
        return axis.move(stops, (size, -1))
    line = axis.line
    floors = line.position(starts)
    total = line.rows_before[line.position(ends)] - line.rows_before[floors]
    rows = np.full(total.shape, size * axis.pool.scale) if isinstance(size, int) else total * size
    cuts = line.nearest_cut(floors, line.position(stops), rows)
    return axis.at(np.where(rows < total, cuts, floors))


def hold_out_latest(
    axis: TimeAxis, sizes: Mapping[str, Size | Cutoff], history: Size | None, gap: Length | None
) -> Array:
    """Labels for training, then for each of `sizes`, which are in order of time."""
    *_, latest = sizes.values()
    end = axis.end_after(axis.line.last, latest if isinstance(latest, Length) else None)
    ruler, sides = axis.ruler, list[Array]()
    stop, laid = end, list[tuple[Length, int]]()
    for size in reversed(list(sizes.values())):
        if isinstance(size, Cutoff):
            cut = _cut_at(axis, size, stop)
        elif isinstance(size, Length) and gap is None and len(laid) == len(sides):
            laid.append((size, -1))
            cut = axis.move(end, *laid)
        else:
            cut = cut_back(axis, axis.line.first, end, stop, size)
        side = ~ruler.starts_before(cut)
        sides.insert(0, side & ruler.ends_before(stop) if sides else side)
        stop = axis.move(cut, (gap, -1))
    sides.insert(0, ruler.ends_before(stop))
    if history is not None:
        sides[0] = sides[0] > ruler.starts_before(_history_start(axis, end, stop, history))
    settled, whole = axis.settle(sides)
    if not whole.any():
        empty = [
            role for role, side in zip(("train", *sizes), sides, strict=True) if not side.any()
        ]
        asked = [
            size if isinstance(size, Length | Cutoff) else f"{role}={size}"
            for role, size in sizes.items()
        ]
        raise FoldframeError(
            f"{', '.join(map(str, [*asked, *filter(None, [gap])]))} would leave no rows in "
            f"{(empty or ['every side of one series'])[0]}: {axis.describe()}, and rows with one "
            "timestamp stay together. Hold out less, or shorten the gap or the labels."
        )
    axis.warn_of_short_series(~whole)
    if axis.pool.by and isinstance(latest, int) and not axis.pool.weights:
        _warn_of_ties(axis, sides[-1], whole, latest)
    return label_sides(settled)


def _history_start(axis: TimeAxis, end: Array, stop: Array, size: Size) -> Array:
    """`cut_back`, for a side that may take all that there is before `stop`."""
    start, line = cut_back(axis, axis.line.first, end, stop, size), axis.line
    if isinstance(size, Length):
        return start
    floors, before = line.rows_before[line.starts], line.rows_before
    wanted = (
        size * axis.pool.scale if isinstance(size, int) else size * (before[line.stops] - floors)
    )
    there, taken = before[line.position(stop)] - floors, before[line.position(start)] - floors
    return np.where(there - wanted <= taken / 2, line.first, start)


def _warn_of_ties(axis: TimeAxis, side: Array, whole: Array, wanted: int) -> None:
    pool, named = axis.pool, axis.call.named
    side = side > pool.whole.is_train_only if pool.whole else side
    rows = pool.rows.where(side).count(Coded(pool.series.codes[side], pool.series.size))[whole]
    if (rows != wanted).any():
        ranked = axis.call.table.code_to_rank(named.time)
        axis.call.warn(
            BalanceWarning(
                f"Rows with one timestamp stay together, so test has {rows.sum():,} rows for "
                f"{len(rows):,} series of by={named.by[0]!r}, not {wanted} each. To break ties by "
                f"row order, pass ff.rows({wanted}) with time={ranked}, and check that time too."
            )
        )
