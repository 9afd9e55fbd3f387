"""A space whose near pairs are all known."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe.arrays import Array, Coded, each, run_starts
from foldframe.planning.linking import connect
from foldframe.planning.nearness.space import Space


class Pairs(NamedTuple):
    """Near pairs of items, with their distances."""

    left: Array
    right: Array
    distances: Array

    @classmethod
    def of(cls, parts: Iterable[Pairs]) -> Pairs:
        nothing = cls(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def nearest(self, among: Array) -> Pairs:
        """For each item outside a mask that has a pair inside it, the nearest such pair."""
        own, other = np.concatenate(self[:2]), np.concatenate(self[1::-1])
        useful = np.flatnonzero(among[other] & ~among[own])
        own, other, gaps = own[useful], other[useful], np.tile(self.distances, 2)[useful]
        order = np.lexsort((other, gaps, own))
        best = order[run_starts(own[order])]
        return Pairs(own[best], other[best], gaps[best])


class PairList(Space):
    """Answers every question from its `pairs`."""

    knows_nearest = True

    def __init__(self, size: int, pairs: Pairs) -> None:
        self.size, self.pairs = size, pairs

    def components(self) -> Coded:
        return connect(each(self.size), *self.pairs[:2])

    def outline(self) -> tuple[Coded, Array, Array]:
        return each(self.size), self.pairs.left, self.pairs.right

    @cached_property
    def _neighbours(self) -> Any:
        """Items × items, with each item as its own neighbour too."""
        own, (left, right, _) = np.arange(self.size), self.pairs
        ends = np.concatenate((own, left, right)), np.concatenate((own, right, left))
        return csr_array((np.ones(len(ends[0]), bool), ends), (self.size, self.size))

    def reached(self, sources: Array, wanted: Array) -> Array:
        matrix = self._neighbours
        found: Array = wanted & np.bitwise_or.reduceat(sources[matrix.indices], matrix.indptr[:-1])
        return found

    def nearest(self, asking: Array, among: Array, thorough: bool = False) -> tuple[Array, Array]:
        partners, distances = np.arange(self.size), np.where(among, 0, np.inf)
        best = self.pairs.nearest(among)
        partners[best.left], distances[best.left] = best.right, best.distances
        return partners[asking], distances[asking]
