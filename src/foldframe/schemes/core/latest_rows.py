"""Holds out the latest rows."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from foldframe.arrays import Array
from foldframe.errors import FoldframeError
from foldframe.planning.windows import label_sides
from foldframe.schemes.core.time_axis import Size, TimeAxis
from foldframe.time.lengths import Length


def cut_back(axis: TimeAxis, starts: Array, ends: Array, stops: Array, size: Size) -> Array:
    """Where a side of this size begins, if it stops at `stops`.

    A share is of the rows from `starts` to `ends`.
    """
    if isinstance(size, Length):
        return axis.move(stops, (size, -1))
    line = axis.line
    floors = line.position(starts)
    total = line.rows_before[line.position(ends)] - line.rows_before[floors]
    rows = np.full(total.shape, size) if isinstance(size, int) else total * size
    cuts = line.nearest_cut(floors, line.position(stops), rows)
    return axis.at(np.where(rows < total, cuts, floors))


def hold_out_latest(axis: TimeAxis, sizes: Mapping[str, Size], gap: Length | None) -> Array:
    """Labels for training, then for each of `sizes`, which are in order of time."""
    *_, latest = sizes.values()
    end = axis.end_after(axis.line.last, latest if isinstance(latest, Length) else None)
    ruler, sides = axis.ruler, list[Array]()
    stop, laid = end, list[tuple[Length, int]]()
    for size in reversed(list(sizes.values())):
        if isinstance(size, Length) and gap is None and len(laid) == len(sides):
            laid.append((size, -1))
            cut = axis.move(end, *laid)
        else:
            cut = cut_back(axis, axis.line.first, end, stop, size)
        side = ~ruler.starts_before(cut)
        sides.insert(0, side & ruler.ends_before(stop) if sides else side)
        stop = axis.move(cut, (gap, -1))
    sides.insert(0, ruler.ends_before(stop))

    settled, whole = axis.settle(sides)
    if not whole.any():
        empty = [
            role for role, side in zip(("train", *sizes), sides, strict=True) if not side.any()
        ]
        asked = [
            size if isinstance(size, Length) else f"{role}={size}" for role, size in sizes.items()
        ]
        raise FoldframeError(
            f"{', '.join(map(str, [*asked, *filter(None, [gap])]))} would leave no rows in "
            f"{(empty or ['every side of one series'])[0]}: {axis.describe()}, and rows with one "
            "timestamp stay together. Hold out less, or shorten the gap or the labels."
        )
    axis.warn_of_short_series(~whole)
    return label_sides(settled)
