"""The distinct timestamps of one series, or of many at once."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from foldframe.arrays import Array, Coded, distinct, highest, lowest, pair, rank, tally


class _Index(NamedTuple):
    """The distinct timestamps of every series, sorted once."""

    stamps: Array  # series by series, each in order of time
    rows: Array
    starts: Array  # where each series begins in `stamps`, and where the last one ends
    every: Array  # the distinct times of all series together
    keys: Array  # series × len(every) + place in `every`, for each stamp


class Timeline:
    """Points are arrays whose last axis runs over the series, unless `series` says otherwise.

    A position counts distinct timestamps. They are sorted only if a position is asked for.
    """

    def __init__(self, times: Array, series: Coded, weights: Array | None) -> None:
        self._times, self._series, self._weights = times, series, weights
        self.first = lowest(times, series)
        self.last = highest(times, series)

    @cached_property
    def _index(self) -> _Index:
        if self._series.size == 1:
            stamps, rows = distinct(self._times, self._weights)
            return _Index(stamps, rows, np.array([0, len(stamps)]), stamps, stamps[:0])
        ranks = rank(self._times)
        every = highest(self._times, ranks)
        keys, rows = tally(pair(self._series, ranks), self._weights)
        keys = keys.astype(np.int64)
        starts = np.searchsorted(keys, np.arange(self._series.size + 1) * ranks.size)
        return _Index(every[keys % ranks.size], rows, starts, every, keys)

    @property
    def starts(self) -> Array:
        return self._index.starts[:-1]

    @property
    def stops(self) -> Array:
        return self._index.starts[1:]

    @property
    def stamps(self) -> Array:
        return self._index.stamps

    @cached_property
    def rows_before(self) -> Array:
        """For each position, the rows at earlier ones."""
        return np.concatenate(([0], np.cumsum(self._index.rows)))

    def position(self, points: Array, series: Array | None = None, side: Any = "left") -> Array:
        """Where the first timestamp at or after each point is; with `"right"`, strictly after."""
        places = np.searchsorted(self._index.every, points, side)
        if self._series.size == 1:
            return places
        series = np.arange(self._series.size) if series is None else series.astype(np.int64)
        return np.searchsorted(self._index.keys, series * len(self._index.every) + places)

    def at(self, positions: Array, before: Array) -> Array:
        """The timestamp at each position: `before` if it is too low, past the last if too high."""
        stamps = self._index.stamps.take(positions, mode="clip")
        return np.where(
            positions < self.starts, before, np.where(positions < self.stops, stamps, self.last + 1)
        )

    def advance(self, points: Array, steps: int, series: Array) -> Array:
        """The timestamp so many steps after each point, stopping at the series' last."""
        positions = self.position(points, series, "right") - 1 + steps
        advanced: Array = self._index.stamps[np.minimum(positions, self.stops[series] - 1)]
        return np.maximum(advanced, points)

    def nearest_cut(self, floors: Array, stops: Array, rows: Array) -> Array:
        """The position that leaves nearest to `rows` before each stop, and some on both sides."""
        before = self.rows_before
        wanted = before[stops] - rows
        above = np.searchsorted(before, wanted).clip(1, len(before) - 1)
        nearest = np.where(before[above] - wanted < wanted - before[above - 1], above, above - 1)
        cuts: Array = np.minimum(np.maximum(nearest, floors + 1), stops - 1)
        return cuts

    def blocks(self, k: int) -> Array:
        """The k + 1 positions that cut each series into equal numbers of timestamps."""
        (size, spare), turns = np.divmod(self.stops - self.starts, k), np.arange(k + 1)[:, None]
        edges: Array = self.starts + turns * size + np.minimum(turns, spare)
        return edges
