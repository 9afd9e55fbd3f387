"""Cuts linked rows into balanced parts, through as few links as it can find.

Rows are joined into ever larger clusters. The largest are dealt whole, and then ever smaller ones
change parts, to even them out and to shorten the border. Every sum is of whole numbers.
"""

from collections.abc import Callable

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe.arrays import Array, Coded, count
from foldframe.planning.balance.goal import Goal, dense
from foldframe.planning.nearness.graph import Graph, best_links
from foldframe.planning.randomness import Stream

# The most rows in a cluster, as a share of the smallest part. The fine ones serve every split.
_FINE, _COARSE = (1 / 512, 1 / 64, 1 / 16), (1 / 6, 1 / 2, 1)
# How far a part's size, and its classes, may be off before a link is cut to mend that.
_TOLERANCES, _TOLERANCES_UNCUT = (0.01, 0.05), (0.05, 0.1)
_ROUNDS = 4
_TRADES_A_PART = 8
_MOST_TRADED_CELLS = 200_000

type Deal = Callable[[Graph], Array]


class Cutter:
    """Gives another cut each time that it is asked. `smallest` is the rows of the least part."""

    def __init__(self, graph: Graph, smallest: float, stream: Stream) -> None:
        self._smallest = smallest
        self._levels: list[tuple[Graph, Coded]] = []
        self._top = self._coarsen(graph, self._levels, _FINE, stream)

    def _coarsen(
        self,
        graph: Graph,
        levels: list[tuple[Graph, Coded]],
        shares: tuple[float, ...],
        stream: Stream,
    ) -> Graph:
        for share in shares:
            clusters = graph.clusters(share * self._smallest, stream)
            if clusters.size < len(graph.sizes):
                levels.append((graph, clusters))
                graph = graph.merged(clusters)
        return graph

    def parts(self, shares: Array, deal: Deal, stream: Stream) -> Array:
        """Each node's part. `deal` places the largest clusters."""
        levels = list(self._levels)
        graph = self._coarsen(self._top, levels, _COARSE, stream)
        while len(graph.sizes) < len(shares):
            graph = levels.pop()[0]
        labels = _Border(graph, shares, stream).improved(deal(graph))
        for graph, clusters in reversed(levels):
            labels = _Border(graph, shares, stream).improved(labels[clusters.codes])
        return labels


class _Border:
    """Moves the nodes of one graph. A part's load is its rows, then its rows in each class."""

    def __init__(self, graph: Graph, shares: Array, stream: Stream) -> None:
        self._graph, self._stream = graph, stream
        self._goal = goal = Goal(graph.counts, shares)
        totals = np.append(graph.sizes.sum(), goal.totals)
        self._targets = np.rint(goal.shares[:, None] * totals).astype(np.int64)
        self._weights = np.maximum(1, 2**30 // totals)
        self._weights[0] *= 4
        self._squares = (graph.counts * graph.counts) @ self._weights[1:]
        self._squares += graph.sizes**2 * self._weights[0]
        self._allowed = {
            own: (self._targets * np.repeat(own, [1, goal.classes])).astype(np.int64).clip(1)
            for own in (_TOLERANCES, _TOLERANCES_UNCUT)
        }

    def improved(self, labels: Array) -> Array:
        labels = self._evened(labels.copy())
        cut = self._graph.cut(labels)
        for _ in range(_ROUNDS):
            if not cut:
                break
            trial = self._evened(self._shortened(labels))
            is_as_even = (
                self._excess(self._surplus(trial)).sum()
                <= self._excess(self._surplus(labels)).sum()
            )
            if is_as_even and (shorter := self._graph.cut(trial)) < cut:
                labels, cut = trial, shorter
        return labels

    def _surplus(self, labels: Array) -> Array:
        sizes = count(labels, self._goal.parts, self._graph.sizes)
        surplus: Array = np.column_stack((sizes, self._goal.loads(labels))) - self._targets
        return surplus

    def _excess(self, surplus: Array, tolerances: tuple[float, float] = _TOLERANCES) -> Array:
        """For each part, the rows by which it is off beyond the tolerances."""
        excess: Array = np.maximum(np.abs(surplus) - self._allowed[tolerances], 0).sum(axis=1)
        return excess

    def _shortened(self, labels: Array) -> Array:
        """Half of the small nodes that are more tightly linked to another part go there."""
        graph, n = self._graph, len(labels)
        on_border = graph.on_border(labels)
        on_border &= (graph.sizes * 4 <= self._targets[:, 0].min()) & (
            self._stream.uniform(n) < 0.5
        )
        nodes = np.flatnonzero(on_border)
        near = graph.links[nodes]
        ties = csr_array(
            (near.data, (nodes.repeat(np.diff(near.indptr)), labels[near.indices])),
            (n, self._goal.parts),
        ).tocoo()
        best = best_links(ties.row, 2 * ties.data + (ties.col == labels[ties.row]), n)
        moved = labels.copy()
        moved[ties.row[best]] = ties.col[best]
        return moved if count(moved, self._goal.parts).all() else labels.copy()

    def _evened(self, labels: Array) -> Array:
        parts, surplus = self._goal.parts, self._surplus(labels)
        tolerances = _TOLERANCES if self._graph.cut(labels) else _TOLERANCES_UNCUT
        is_tried = np.eye(parts, dtype=bool)
        for _ in range(_TRADES_A_PART * parts):
            costs = np.where(is_tried.all(axis=1), -1, surplus**2 @ self._weights)
            if costs.max() <= 0:
                break
            first = int(costs.argmax())
            gaps = (surplus - surplus[first]) ** 2 @ self._weights
            second = int(np.where(is_tried[first], -1, gaps).argmax())
            may_cut = bool(self._excess(surplus, tolerances)[[first, second]].any())
            if self._trade(labels, surplus, first, second, may_cut):
                is_tried[[first, second]] = is_tried[:, [first, second]] = False
                np.fill_diagonal(is_tried, True)
            else:
                is_tried[first, second] = is_tried[second, first] = True
        return labels

    def _trade(self, labels: Array, surplus: Array, first: int, second: int, may_cut: bool) -> bool:
        """Move the nodes that even out two parts at the least harm to the border, in place."""
        graph, gap = self._graph, surplus[first] - surplus[second]
        if np.abs(gap).max() < 2:
            return False
        side = (labels == first).astype(np.int64) - (labels == second)
        nodes, pull = np.flatnonzero(side), gap * self._weights
        help_ = graph.counts[nodes] @ pull[1:] + graph.sizes[nodes] * pull[0]
        help_ = side[nodes] * help_ - self._squares[nodes]
        nodes, help_ = nodes[help_ > 0], help_[help_ > 0]
        harm, luck = side[nodes] * graph.pull(nodes, side), self._stream.raw(len(nodes))
        may = np.flatnonzero(may_cut | (harm <= 0))
        order = may[np.lexsort((luck[may], harm[may] / help_[may]))]
        nodes = nodes[order[: 1 + _MOST_TRADED_CELLS // len(gap)]]
        # Each part keeps a node.
        for sign in (1, -1):
            leaving = np.flatnonzero(side[nodes] == sign)
            if len(leaving) == np.count_nonzero(side == sign):
                nodes = np.delete(nodes, leaving[-1:])
        if not len(nodes):
            return False
        moves = np.column_stack((graph.sizes[nodes], dense(graph.counts[nodes])))
        moved = (moves * side[nodes, None]).cumsum(axis=0)
        last = int(((gap - 2 * moved) ** 2 @ self._weights).argmin())
        labels[nodes[: last + 1]] = np.where(side[nodes[: last + 1]] > 0, second, first)
        surplus[first] -= moved[last]
        surplus[second] += moved[last]
        return True
