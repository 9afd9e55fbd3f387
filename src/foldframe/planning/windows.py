"""Puts rows on the sides of a split in time, given its boundaries."""

from collections.abc import Sequence

import numpy as np

from foldframe.arrays import Array, Coded, blocks, gather

_MOST_MARKS = 127


class Ruler:
    """Compares every row's times with boundaries, of which each series has its own."""

    def __init__(self, start: Array, reach: Array, series: Coded) -> None:
        self._start, self._reach, self._series = start, reach, series
        self._marks: list[float] = []
        self._passed = np.zeros(0, np.int8)

    def expect(self, bounds: Sequence[Array]) -> None:
        """Count the boundaries that each row has passed, reading its time once for all of them."""
        if self._series.size > 1 or len(marks := np.unique(bounds)) > _MOST_MARKS:
            return
        self._marks, self._passed = marks.tolist(), np.zeros(len(self._start), np.int8)
        for block in blocks(len(self._start)):
            times, passed = self._start[block], self._passed[block]
            for mark in marks:
                passed += (times >= mark).view(np.int8)

    def starts_before(self, bounds: Array) -> Array:
        return self._before(self._start, bounds)

    def starts_by(self, bounds: Array) -> Array:
        by: Array = self._start <= self._of_rows(bounds)
        return by

    def ends_before(self, bounds: Array) -> Array:
        return self._before(self._reach, bounds)

    def between(self, starts: Array, stops: Array) -> Array:
        earlier = self.starts_before(starts)
        return np.greater(self.starts_before(stops), earlier, out=earlier)

    def _before(self, times: Array, bounds: Array) -> Array:
        if times is self._start and bounds[0] in self._marks:
            return self._passed <= self._marks.index(bounds[0])
        before: Array = times < self._of_rows(bounds)
        return before

    def _of_rows(self, bounds: Array) -> Array:
        return bounds[0] if bounds.min() == bounds.max() else gather(bounds, self._series.codes)

    def occupied(self, side: Array) -> Array:
        """Which series have a row on this side."""
        if self._series.size == 1:
            return np.array([side.any()])
        return _present(self._series, side)

    def only(self, side: Array, series: Array) -> Array:
        return side if series.all() else side & gather(series, self._series.codes)


def unseen(side: Array, earlier: Array, keys: Sequence[Sequence[Coded]]) -> Array:
    """The rows of a side that share no key with the earlier rows. Each key is some columns."""
    for columns in keys:
        is_new = ~np.logical_or.reduce([_present(column, earlier) for column in columns])
        for column in columns:
            side = side & gather(is_new, column.codes)
    return side


def _present(coded: Coded, mask: Array) -> Array:
    present = np.zeros(coded.size, bool)
    present[coded.codes[np.flatnonzero(mask)]] = True
    return present


def label_sides(sides: Sequence[Array]) -> Array:
    """Each row's index among disjoint sides; -1 for a row on none."""
    labels: Array = sides[0].view(np.int8) - np.int8(1)
    for index, side in enumerate(sides[1:], 2):
        # Adding again is faster than multiplying, and needs no temporary.
        for _ in range(index):
            labels += side.view(np.int8)
    return labels
