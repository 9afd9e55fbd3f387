"""Bunches of rows with weighted links, and how they are merged into larger ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe.arrays import Array, Coded, compact, count, each, highest, run_starts
from foldframe.planning.balance.goal import Counts
from foldframe.planning.randomness import Stream

_WEIGHT_OF_A_ROW = 256
_MANY_LINKS = 1 << 16


@dataclass(frozen=True)
class Graph:
    """Each node's rows, and its rows by class. `links` is symmetric, and holds whole numbers."""

    sizes: Array
    counts: Counts
    links: Any

    @classmethod
    def of(cls, sizes: Array, counts: Counts, left: Array, right: Array) -> Graph:
        """A row is lost once however many of its links are cut, so they share its weight."""
        links = _links(len(sizes), np.r_[left, right], np.r_[right, left], np.ones(2 * len(left)))
        links.data[:] = 1
        around, (own, other) = sizes + links @ sizes, _ends(links)
        shares = 1 / around[own] + 1 / around[other]
        links.data = np.ceil(sizes[own] * sizes[other] * shares * _WEIGHT_OF_A_ROW).astype(np.int64)
        return cls(sizes, counts, links)

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        return _ends(self.links)

    def merged(self, into: Coded) -> Graph:
        n = len(self.sizes)
        member = csr_array((np.ones(n, np.int64), (into.codes, np.arange(n))), (into.size, n))
        own, other = self.ends
        links = _links(into.size, into.codes[own], into.codes[other], self.links.data)
        return Graph(member @ self.sizes, member @ self.counts, links)

    @cached_property
    def _edges(self) -> tuple[Array, Array, Array]:
        """Each link once."""
        own, other = self.ends
        once = np.flatnonzero(own < other)
        return own[once], other[once], self.links.data[once]

    def _are_cut(self, labels: Array) -> Array:
        own, other, _ = self._edges
        is_cut: Array = labels.take(own) != labels.take(other)
        return is_cut

    def cut(self, labels: Array) -> int:
        return int(self._edges[2].compress(self._are_cut(labels)).sum())

    def pull(self, nodes: Array, values: Array) -> Array:
        """For some nodes, their neighbours' values, summed by the weights of the links."""
        # Picking rows out costs more than a product with all of them, unless they are few.
        is_few = 4 * len(nodes) < len(values) and self.links.nnz > _MANY_LINKS
        sums: Array = self.links[nodes] @ values if is_few else (self.links @ values)[nodes]
        return sums

    def on_border(self, labels: Array) -> Array:
        """Which nodes have a link to another part."""
        (own, other, _), mask = self._edges, np.zeros(len(labels), bool)
        crossing = np.flatnonzero(self._are_cut(labels))
        mask[own[crossing]] = mask[other[crossing]] = True
        return mask

    def clusters(self, most: float, stream: Stream) -> Coded:
        """Join the most tightly linked nodes first, while a cluster has at most so many rows."""
        clusters, sizes, links = each(len(self.sizes)), self.sizes, self.links
        while True:
            own, other = _ends(links)
            fits = sizes[own] + sizes[other] <= most
            if not fits.any():
                return clusters
            own, other, weights = own[fits], other[fits], links.data[fits]
            into = _join(own, other, weights, sizes, most, stream)
            clusters = Coded(into.codes[clusters.codes], into.size)
            sizes = count(into.codes, into.size, sizes)
            links = _links(into.size, into.codes[own], into.codes[other], weights)


def _ends(links: Any) -> tuple[Array, Array]:
    return np.arange(links.shape[0]).repeat(np.diff(links.indptr)), links.indices.astype(np.intp)


def _links(size: int, own: Array, other: Array, weights: Array) -> Any:
    apart = np.flatnonzero(own != other)
    ends = [end.take(apart).astype(np.int32, copy=False) for end in (own, other)]
    return csr_array((weights.take(apart).astype(np.int64, copy=False), ends), (size, size))


def best_links(own: Array, worth: Array, size: int) -> Array:
    """For each node in sorted `own`, the place of its first link of the highest worth."""
    best = np.flatnonzero(worth == highest(worth, Coded(own, size))[own])
    return best[run_starts(own[best])]


def _join(
    own: Array, other: Array, weights: Array, sizes: Array, most: float, stream: Stream
) -> Coded:
    """A node joins its best neighbour if that is staying put, and has room."""
    n, luck = len(sizes), stream.uniform(len(sizes))
    tightness = np.square(weights, dtype=float) / (sizes[own] * sizes[other])
    tightness *= 8 + (luck[own] + luck[other])
    best = best_links(own, tightness, n)
    guests, hosts, tightness = own[best], other[best], tightness[best]
    choice = np.arange(n)
    choice[guests] = hosts
    stays = stream.uniform(n) < 0.5
    is_mutual = choice[hosts] == guests
    stays[guests[is_mutual]] = (guests < hosts)[is_mutual]
    going = np.flatnonzero(~stays[guests] & stays[hosts])
    going = going[np.lexsort((-tightness[going], hosts[going]))]
    guests, hosts = guests[going], hosts[going]
    arrived = np.cumsum(sizes[guests])
    arrived -= np.maximum.accumulate((arrived - sizes[guests]) * run_starts(hosts))
    has_room = sizes[hosts] + arrived <= most
    into = np.arange(n)
    into[guests[has_room]] = hosts[has_room]
    return compact(Coded(into, n))
