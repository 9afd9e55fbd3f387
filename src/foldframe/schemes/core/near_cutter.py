"""`apart=` without `group=`: puts near rows on one side, so that few are lost between the sides."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from foldframe.arrays import Array, Coded, compact, count, gather
from foldframe.errors import BalanceWarning, FoldframeError, counted
from foldframe.keys.classes import Spread, class_counts, read_classes
from foldframe.planning.balance import (
    Goal,
    Lottery,
    Units,
    draw_sides,
    level,
    search,
    small_enough,
)
from foldframe.planning.nearness import Cutter, Graph
from foldframe.planning.randomness import Stream
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.group_tally import lacking_classes, uneven_side
from foldframe.schemes.core.pool import Pool
from foldframe.schemes.core.repeats import draw_unseen, too_few_partitions
from foldframe.schemes.core.sizes import side_sizes

# The cut evens out what the search leaves, so the search may hurry.
_EFFORT = 0.1


class NearCutter:
    """Has the methods of `RowDealer`. Rows that are all near each other are one node of a graph."""

    def __init__(self, call: SchemeCall[Any], pool: Pool, spread: Spread) -> None:
        assert pool.space is not None
        assert pool.items is not None
        self._call, self._pool, self._apart = call, pool, call.named.apart
        # A sample of the values speaks for the rows only if few repeat, and most are in play.
        is_plain = len(pool.rows) < 1.1 * pool.space.size < 2 * len(pool.rows)
        if is_plain and (near := self._apart.near) and near.is_crowded(0.9, of_items=0.99):
            raise FoldframeError(
                f"apart={self._apart!r} would take all the train rows: nearly every value is near "
                f"nearly every other. {near.way_out_of_crowding()}"
            )
        bunches, left, right = pool.space.outline()
        alone = np.arange(max(0, pool.items.size - len(bunches.codes))) + bunches.size
        size = bunches.size + len(alone)
        of_row = Coded(gather(np.append(bunches.codes, [alone]), pool.items.codes), size)
        sizes, self._nodes = count(of_row.codes, size, pool.amounts), compact(of_row)
        node, in_play = np.cumsum(sizes > 0) - 1, (sizes[left] > 0) & (sizes[right] > 0)
        keys = [read_classes(pool.rows, key, spread) for key in call.named.stratify]
        counts = class_counts(self._nodes, keys, pool.amounts)
        self._graph = Graph.of(sizes[sizes > 0], counts, node[left[in_play]], node[right[in_play]])
        self._cutter: Cutter | None = None
        self._lottery, self._seen = Lottery(_EFFORT), set[bytes]()

    def _cut(
        self, sizes: Array, name: str, deal: Callable[[Graph], Array], stream: Stream
    ) -> Array:
        if self._nodes.size < len(sizes):
            raise FoldframeError(
                f"apart={self._apart!r} leaves only {counted(self._nodes.size, 'set')} of rows "
                f"that can be parted{self._pool.where}, too few for {len(sizes)} sides. "
                f"{self._apart.looser}, or use fewer folds."
            )
        if self._cutter is None:
            self._cutter = Cutter(self._graph, sizes.min(), self._call.stream(self._pool.name))
        labels = self._cutter.parts(sizes, deal, stream)
        self._warn_if_lopsided(labels, sizes, name)
        return labels

    def folds(self, k: int, name: str, *, shuffle: bool = True, repeats: int = 1) -> Array:
        stream, sizes = self._call.stream(name), np.full(k, self._pool.total / k)

        def deal(graph: Graph) -> Array:
            goal = Goal(graph.counts, np.ones(k))
            return level(goal, search(goal, stream, _EFFORT), stream)

        labels = draw_unseen(lambda: self._cut(sizes, name, deal, stream), k, self._seen)
        if labels is None:
            units = counted(self._nodes.size, "set of near rows", "sets of near rows")
            raise too_few_partitions(repeats, len(self._seen), k, units)
        return gather(labels, self._nodes.codes)

    def sides(self, held: Sequence[Fraction], name: str) -> Array:
        stream, sizes = self._call.stream(name), side_sizes(self._pool.total, held)

        def deal(graph: Graph) -> Array:
            """By lot, as groups are, so that a large cluster is as likely to be held out."""
            allowed = [small_enough(graph.sizes, max(held))] * len(held)
            total = max(sum(held), Fraction(int(graph.sizes[allowed[0]].sum())))
            units = Units(graph.counts, np.ones(len(graph.sizes), np.int8))
            chances = [rows / total for rows in held]
            drawn = next(draw_sides(self._lottery, units, allowed, chances, stream))
            labels = sum(side * amounts for side, amounts in enumerate(drawn, 1))
            if count(np.asarray(labels), len(sizes)).all():
                return np.asarray(labels, np.int8)
            return search(Goal(graph.counts, sizes, are_folds=False), stream, _EFFORT)

        return gather(self._cut(sizes, name, deal, stream), self._nodes.codes)

    def _warn_if_lopsided(self, labels: Array, sizes: Array, name: str) -> None:
        rows = count(labels, len(sizes), self._graph.sizes)
        goal, a_row = Goal(self._graph.counts, sizes), rows.sum() / len(self._pool.rows)
        problem = uneven_side(goal, rows, "rows")
        if not problem and len(lacking_classes(goal, labels, a_row)):
            problem = "some sides lack a class"
        if not problem:
            return
        self._call.warn(
            BalanceWarning(
                f"Rows that apart={self._apart!r} ties closely stay together, so {name!r} is "
                f"lopsided: {problem}. {self._apart.looser}, or use fewer folds."
            )
        )
