"""Points that are near by their Euclidean distance."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.spatial import KDTree

from foldframe.arrays import (
    Array,
    Coded,
    blocks,
    compact,
    count,
    each,
    gather,
    pair,
    ranges,
    rank,
    representatives,
    stable_order,
)
from foldframe.planning.linking import connect
from foldframe.planning.nearness.search import PairSpace
from foldframe.planning.nearness.space import Space

# Past these, a grid has too many neighbours to a cell, or cells finer than rounding.
_MOST_AXES, _MOST_CELLS_ACROSS = 3, 1e9
# Small multiples of these are far from whole turns, so close cells seldom share a slot.
_TURNS = (0.8191725133961645, 0.6710436067037893, 0.5497004779019703)
_QUERIES_AT_ONCE = 1 << 18
_QUERIES_WORTH_THREADS = 2_000


def tree_of(points: Array) -> Any:
    return KDTree(points, 16, compact_nodes=False, balanced_tree=False)


def nearest_point(points: Array, among: Array, reach: float = np.inf) -> tuple[Array, Array]:
    """The distance to the nearest of `among`, infinite from `reach` on, and its place there."""
    workers = -1 if len(points) > _QUERIES_WORTH_THREADS else 1
    found: tuple[Array, Array] = tree_of(among).query(
        points, distance_upper_bound=reach, workers=workers
    )
    return found


class _Cloud(Space):
    """Distinct points. A pair is near if it is under `reach`: the distance, and its rounding."""

    def __init__(self, points: Array, distance: float) -> None:
        self.size, self._points = len(points), points
        # Whole numbers are stored exactly, up to 2⁵³.
        largest = np.abs(points).max(axis=0)
        is_rounded = (largest > 2**53) | (points != np.floor(points)).any(axis=0)
        rounding = 4 * float(np.spacing(largest[is_rounded].max(initial=0))) + 1e-150
        self._reach = distance * (1 + (1e-12 if is_rounded.any() else 5e-16)) + rounding

    def nearest(self, asking: Array, among: Array, thorough: bool = False) -> tuple[Array, Array]:
        others = np.flatnonzero(among)
        if not len(others):
            return asking, np.full(len(asking), np.inf)
        distances, places = nearest_point(self._points[asking], self._points[others])
        return others[places], distances

    @property
    def knows_nearest(self) -> bool:
        return True


class Grid(_Cloud):
    """Cells whose diagonal is the distance. Those in one are all near, however many they are."""

    def __init__(self, points: Array, distance: float) -> None:
        super().__init__(points, distance)
        side = distance / math.sqrt(points.shape[1]) * (1 - 1e-6)
        places = [((axis - axis.min()) / side).astype(np.int64) for axis in points.T]
        self._cells = _lexical(places, lambda axis: Coded(axis, int(axis.max()) + 1))
        self._members = stable_order(self._cells)
        self._sizes = count(self._cells.codes, self._cells.size)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._places = np.column_stack([axis[self._members[self._starts]] for axis in places])

    @cached_property
    def _touching(self) -> tuple[Array, Array]:
        """The pairs of cells whose points' boxes are near."""
        pairs = tree_of(self._places).query_pairs(2, p=np.inf, output_type="ndarray")
        boxes = [
            (np.minimum.reduceat(ordered, self._starts), np.maximum.reduceat(ordered, self._starts))
            for ordered in (axis[self._members] for axis in self._points.T)
        ]
        is_near = np.empty(len(pairs), bool)
        for block in blocks(len(pairs), 1 << 14):
            a, b = pairs[block].T.copy()
            gaps = (np.maximum(low[a] - high[b], low[b] - high[a]).clip(0) for low, high in boxes)
            is_near[block] = sum(gap * gap for gap in gaps) < self._reach**2
        left, right = pairs[is_near].T.astype(np.int32)
        return left, right

    @cached_property
    def _slots(self) -> tuple[Array, int, list[int]]:
        """Each cell's slot on a ring, the ring's length, and the step along each axis."""
        length = 1 << (32 * self._cells.size).bit_length()
        steps = [int(length * turn) | 1 for turn in _TURNS[: self._places.shape[1]]]
        return self._places @ np.array(steps) % length, length, steps

    def _spread(self, bits: Array) -> Array:
        """Each cell's bits, with those of the cells around it, and of a few that share its slot."""
        slots, length, steps = self._slots
        ring = np.zeros(length, np.min_scalar_type(bits.max()))
        np.bitwise_or.at(ring, slots, bits.astype(ring.dtype))
        for step in steps:
            for cells in (1, 2, 1):
                ring |= np.roll(ring, -cells * step)
        spread: Array = ring[(slots - 2 * sum(steps)) % length].astype(np.uint64)
        return spread

    def _by_cell(self, bits: Array) -> Array:
        return np.bitwise_or.reduceat(bits[self._members], self._starts)

    def reached(self, sources: Array, wanted: Array) -> Array:
        codes, in_cell = self._cells.codes, self._by_cell(sources)
        found: Array = wanted & gather(in_cell, codes)
        unsure = wanted & gather(self._spread(in_cell) & ~in_cell, codes)
        useful = sources & gather(self._spread(self._by_cell(unsure)), codes)
        asking, offering = (self._members[bits[self._members] > 0] for bits in (unsure, useful))
        unsure, useful = unsure[asking], useful[offering]
        for bit in (np.uint64(1 << n) for n in range(int(unsure.max(initial=0)).bit_length())):
            if len(own := asking[unsure & bit > 0]):
                others = self._points.take(offering[useful & bit > 0], axis=0)
                gaps = nearest_point(self._points.take(own, axis=0), others, self._reach)[0]
                found[own[gaps < np.inf]] |= bit
        return found

    def components(self) -> Coded:
        left, right = self._touching
        samples = self._points[self._members[self._starts + self._sizes // 2]]
        is_sure = sum((axis[left] - axis[right]) ** 2 for axis in samples.T) < self._reach**2
        linked = connect(each(self._cells.size), left[is_sure], right[is_sure])
        is_smaller = self._sizes[left] <= self._sizes[right]
        left, right = np.where(is_smaller, left, right), np.where(is_smaller, right, left)
        while (is_open := linked.codes[left] != linked.codes[right]).any():
            left, right = left[is_open], right[is_open]
            n = 1 + int(np.searchsorted(np.cumsum(self._sizes[left]), _QUERIES_AT_ONCE))
            meets = self._meet(left[:n], right[:n])
            linked = connect(linked, left[:n][meets], right[:n][meets])
            left, right = left[n:], right[n:]
        return Coded(gather(linked.codes, self._cells.codes), linked.size)

    def _meet(self, left: Array, right: Array) -> Array:
        """Whether each pair of cells has a near pair. One more axis keeps a query to one cell."""

        def lifted(cells: Array, floors: Array) -> Array:
            members = self._members[ranges(self._starts[cells], self._sizes[cells])]
            heights = (floors * (4 * self._reach)).repeat(self._sizes[cells])
            return np.column_stack((self._points[members], heights))

        targets = np.unique(right)
        distances = nearest_point(lifted(left, right), lifted(targets, targets), self._reach)[0]
        starts = np.cumsum(self._sizes[left]) - self._sizes[left]
        return np.logical_or.reduceat(distances < np.inf, starts)

    def outline(self) -> tuple[Coded, Array, Array]:
        return self._cells, *self._touching


class Scatter(_Cloud, PairSpace):
    """Points that no grid suits."""

    _tile = (2_048, 8_192)

    def __init__(self, points: Array, distance: float) -> None:
        super().__init__(points, distance)
        self._width = points.shape[1]
        self._steps = 0.001 * min(self._width, 30) ** 2 * self.size**2

    def _prepare(self, columns: Array) -> Any:
        return tree_of(self._points[columns])

    def _candidates(self, rows: Array, prepared: Any, in_order: bool) -> tuple[Array, Array]:
        own = tree_of(self._points[rows])
        pairs = own.sparse_distance_matrix(prepared, self._reach, output_type="ndarray")
        return pairs["i"], pairs["j"]

    def _distances(self, left: Array, right: Array) -> Array:
        distances = np.sqrt(np.square(self._points[left] - self._points[right]).sum(axis=1))
        within: Array = np.where(distances < self._reach, distances, np.inf)
        return within


def _lexical(axes: Any, coded: Callable[[Array], Coded]) -> Coded:
    """Equal rows share a code. Later axes are read only while there are ties."""
    joint = compact(coded(axes[0]))
    for axis in axes[1:]:
        if joint.size < len(axis):
            joint = compact(pair(joint, coded(axis)))
    return joint


def distinct_points(axes: list[Array]) -> Coded:
    """Equal points share a code, and the codes are in lexical order."""
    return _lexical(axes, rank)


def point_space(
    axes: list[Array], distance: float, placed: Callable[[list[Array]], list[Array]] = list
) -> tuple[Coded, Space]:
    """Each point's item, and the space of the distinct ones, once they have been `placed`."""
    items = distinct_points(axes)
    firsts = representatives(items)
    axes = placed([axis[firsts] for axis in axes])
    span = max(max(float(np.abs(axis).max()) for axis in axes), 1e-100)
    fits_a_grid = len(axes) <= _MOST_AXES and span < distance * _MOST_CELLS_ACROSS
    return items, (Grid if fits_a_grid else Scatter)(np.column_stack(axes), distance)
