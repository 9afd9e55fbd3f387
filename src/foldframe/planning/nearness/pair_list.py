"""A space whose near pairs are all known."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe.arrays import Array, Coded, each, run_starts
from foldframe.planning.linking import connect
from foldframe.planning.nearness.space import Space


class Pairs(NamedTuple):
    """Near pairs of items."""

    left: Array
    right: Array

    @classmethod
    def of(cls, parts: Iterable[tuple[Array, Array]]) -> Pairs:
        return cls(*map(np.concatenate, zip(np.zeros((2, 0), np.intp), *parts, strict=True)))


class PairList(Space):
    """Answers every question from its `pairs`. Few need their distances, so `measure` waits."""

    knows_nearest = True

    def __init__(self, size: int, pairs: Pairs, measure: Callable[[Pairs], Array]) -> None:
        self.size, self.pairs, self._measure = size, pairs, measure

    @cached_property
    def distances(self) -> Array:
        return self._measure(self.pairs)

    def components(self) -> Coded:
        return connect(each(self.size), *self.pairs)

    def outline(self) -> tuple[Coded, Array, Array]:
        return each(self.size), *self.pairs

    @cached_property
    def _neighbours(self) -> Any:
        """Items × items, with each item as its own neighbour too."""
        own, (left, right) = np.arange(self.size), self.pairs
        ends = np.concatenate((own, left, right)), np.concatenate((own, right, left))
        return csr_array((np.ones(len(ends[0]), bool), ends), (self.size, self.size))

    def reached(self, sources: Array, wanted: Array) -> Array:
        matrix = self._neighbours
        found: Array = wanted & np.bitwise_or.reduceat(sources[matrix.indices], matrix.indptr[:-1])
        return found

    def nearest_pairs(self, among: Array) -> tuple[Pairs, Array]:
        """For each item outside a mask that has a pair inside it: the nearest, and how far."""
        own, other = np.concatenate(self.pairs), np.concatenate(self.pairs[::-1])
        useful = np.flatnonzero(among[other] & ~among[own])
        if not len(useful):
            return Pairs.of([]), np.zeros(0)
        own, other, gaps = own[useful], other[useful], np.tile(self.distances, 2)[useful]
        order = np.lexsort((other, gaps, own))
        best = order[run_starts(own[order])]
        return Pairs(own[best], other[best]), gaps[best]

    def nearest(self, asking: Array, among: Array, thorough: bool = False) -> tuple[Array, Array]:
        partners, distances = np.arange(self.size), np.where(among, 0, np.inf)
        best, gaps = self.nearest_pairs(among)
        partners[best.left], distances[best.left] = best.right, gaps
        return partners[asking], distances[asking]
