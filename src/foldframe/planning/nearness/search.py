"""The search for near pairs, a tile at a time: a cheap test that misses none, then an exact one."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from itertools import pairwise
from typing import Any
from weakref import proxy

import numpy as np

from foldframe.arrays import Array, Coded, blocks, each, rank, run_starts
from foldframe.errors import LimitError
from foldframe.planning.linking import connect
from foldframe.planning.nearness.pair_list import PairList, Pairs
from foldframe.planning.nearness.space import Crowding, Space
from foldframe.planning.randomness import Stream
from foldframe.progress import progress_bar

MOST_VERIFIED = 200_000_000
# A step is about a nanosecond of one core, so this is roughly half an hour.
MOST_STEPS = 2 * 10**12
_STEPS_WORTH_A_BAR = 10**9
# Past so many pairs for each item, and the spare ones, the pairs are not kept.
_KEPT_EACH, _KEPT_SPARE = 32, 100_000
# Past so many near pairs, an item that has a partner is not searched for a nearer one.
_MOST_RANKED = 10_000_000
_VERIFIED_NUMBERS = 1 << 19
_TILES_AT_ONCE = 8

type Needed = Callable[[Array, Array], Array]


def _spans(edges: Array, most: int) -> Iterator[slice]:
    for start, stop in pairwise(edges.tolist()):
        yield from (slice(first, min(first + most, stop)) for first in range(start, stop, most))


class PairSpace(Space):
    """Where near pairs are few, one search keeps them all.

    Where they are many, as among texts from one template, it keeps those of a few items. These
    answer most of any question, and only the pairs that could still change it are then sought.
    """

    # A tile's rows and columns; the numbers in an item; the cost of the cheap test on all pairs.
    _tile: tuple[int, int]
    _width: float
    _steps: float
    # A matrix product already uses every core.
    _threads: int | None = 1

    @abstractmethod
    def _prepare(self, columns: Array) -> Any:
        """What `_candidates` needs of some items."""

    @abstractmethod
    def _candidates(self, rows: Array, prepared: Any, in_order: bool) -> tuple[Array, Array]:
        """Places in `rows` and among the columns, for at least every near pair.

        With `in_order`, only pairs whose row comes first in `_order` are needed.
        """

    @abstractmethod
    def _distances(self, left: Array, right: Array) -> Array:
        """Infinite for a pair that is not near. No result may depend on the machine."""

    def _are_near(self, left: Array, right: Array) -> Array:
        return self._distances(left, right) < np.inf

    def _batches(self, left: Array, right: Array) -> Iterator[Pairs]:
        for block in blocks(len(left), 1 + int(_VERIFIED_NUMBERS / (8 + self._width))):
            yield Pairs(left[block], right[block])

    def _measure(self, pairs: Pairs) -> Array:
        return np.concatenate([[], *(self._distances(*some) for some in self._batches(*pairs))])

    def _listed(self, pairs: Pairs) -> PairList:
        # A strong reference would be a cycle, and keep the items until the collector ran.
        space = proxy(self)
        return PairList(self.size, pairs, lambda own: space._measure(own))

    def _cuts(self, items: Array) -> Array:
        """Places at which a tile must start."""
        return np.zeros(1, np.intp)

    @property
    def _order(self) -> Array:
        return np.arange(self.size)

    @cached_property
    def _shuffled(self) -> Array:
        return Stream(0, "nearness").permutation(self.size)

    @property
    def _sample(self) -> Array:
        return self._shuffled[: 3 * math.isqrt(self.size)]

    @cached_property
    def _probe(self) -> tuple[Array, Array, float]:
        """The candidates among a sample, and how many pairs each of them stands for."""
        sample = self._sample
        left, right = Pairs.of(self._tiles(sample))
        return left, right, (self.size / max(1, len(sample))) ** 2

    @cached_property
    def _kept_share(self) -> float:
        """The share of the items whose pairs can all be kept."""
        room = _KEPT_EACH * self.size + _KEPT_SPARE
        if self.size * self.size <= 2 * room:
            return 1
        pairs = self._probe[2] * len(self._sampled_pairs.left)
        return 1 if pairs <= room else room / (2 * pairs)

    @cached_property
    def _sampled_pairs(self) -> Pairs:
        return Pairs.of(self._verified([self._probe[:2]]))

    def crowding(self) -> Crowding | None:
        if self._keeps_all:
            return None
        pairs, sample = self._sampled_pairs, self._sample
        partners = np.bincount(np.concatenate(pairs), minlength=self.size)[sample]
        return Crowding(partners / (len(sample) - 1), float(self._measure(pairs).min()))

    @property
    def _keeps_all(self) -> bool:
        return self._kept_share == 1

    @property
    def knows_nearest(self) -> bool:
        return self._keeps_all

    @cached_property
    def _kept(self) -> PairList:
        if self._keeps_all:
            tiles = self._tiles(self._order, in_order=True, steps=self._admit(1, np.not_equal))
        else:
            leaders = math.ceil(self._kept_share * self.size)
            steps = self._admit(2 * self._kept_share, np.equal)
            tiles = self._tiles(self._shuffled, leaders, steps=steps)
        return self._listed(Pairs.of(self._verified(tiles)))

    def _admit(self, share: float, needed: Needed) -> float:
        """The steps in a search of this share of all pairs, unless it is past a limit."""
        verified = 0.0
        if self.size * self.size > 2 * MOST_VERIFIED:
            left, right, scale = self._probe
            verified = scale * np.count_nonzero(needed(left, right))
        if verified > MOST_VERIFIED or share * self._steps > MOST_STEPS:
            past = (
                f"about {verified:.0e} pairs must be compared in full, and the limit is "
                f"{MOST_VERIFIED:.0e}"
                if verified > MOST_VERIFIED
                else f"that takes about {share * self._steps:.0e} steps, and the limit is "
                f"{MOST_STEPS:.0e}"
            )
            raise LimitError(
                f"To find the near pairs among {self.size:,} distinct values, {past}. Ask for "
                "nearer pairs, strip what the values all share, or use fewer rows."
            )
        return share * self._steps + verified * self._width

    def _tiles(
        self,
        items: Array,
        leaders: int | None = None,
        labels: Array | None = None,
        in_order: bool = False,
        steps: float = 0,
    ) -> Iterator[tuple[Array, Array]]:
        """The candidates of each item, or only of the first `leaders`, among those after it.

        A tile whose items all have one label, in sorted `labels`, is passed over.
        """
        height, width = self._tile
        edges = np.append(self._cuts(items), len(items))
        if labels is not None:
            # A label with many items gets tiles of its own.
            ends = np.append(np.flatnonzero(run_starts(labels)), len(items))
            large = np.flatnonzero(np.diff(ends) > height // 2)
            edges = np.unique(np.concatenate((edges, ends[large], ends[large + 1])))
        plan = {
            (columns.start, columns.stop): [
                rows
                for rows in _spans(
                    np.minimum(edges, min(columns.stop, leaders or len(items))), height
                )
                if labels is None or labels[rows.start] != labels[columns.stop - 1]
            ]
            for columns in _spans(edges, width)
        }

        def search(tile: tuple[slice, int, Future[Any]]) -> tuple[Array, Array]:
            rows, start, prepared = tile
            row, column = self._candidates(items[rows], prepared.result(), in_order)
            row, column = row + rows.start, column + start
            return items[row[row < column]], items[column[row < column]]

        total, is_long = sum(map(len, plan.values())), steps > _STEPS_WORTH_A_BAR
        with (
            ThreadPoolExecutor(self._threads) as pool,
            progress_bar(total, "tile", is_long, "Finding near pairs") as bar,
        ):
            tiles = (
                (rows, start, prepared)
                for (start, stop), own in plan.items()
                if own
                for prepared in [pool.submit(self._prepare, items[start:stop])]
                for rows in own
            )
            run: Any = map if self._threads == 1 else partial(pool.map, buffersize=_TILES_AT_ONCE)
            for found in run(search, tiles):
                yield found
                bar.update(1)

    def _verified(
        self, tiles: Iterable[tuple[Array, Array]], needed: Needed | None = None
    ) -> Iterator[Pairs]:
        for left, right in (batch for tile in tiles for batch in self._batches(*tile)):
            wanted = needed(left, right) if needed else slice(None)
            left, right = left[wanted], right[wanted]
            if len(left):
                is_near = self._are_near(left, right)
                yield Pairs(left[is_near], right[is_near])

    def _others(self, items: Array, labels: Coded, needed: Needed) -> Iterator[Pairs]:
        """The `needed` pairs among some items. None that is needed has one label at both ends."""
        if self._keeps_all or labels.size < 2:
            return iter(())
        order = np.argsort(labels.codes, kind="stable")
        shares = np.bincount(labels.codes) / self.size
        steps = self._admit(float(shares.sum() ** 2 - shares @ shares), needed)
        tiles = self._tiles(items[order], labels=labels.codes[order], steps=steps)
        return self._verified(tiles, needed)

    @cached_property
    def _links(self) -> tuple[Coded, Array]:
        """The components; and each item's first and last partner beyond what kept pairs join."""
        first = linked = self._kept.components()
        partners, waiting = np.tile(np.arange(self.size), (2, 1)), list[Pairs]()
        everyone = np.arange(self.size)
        for pairs in self._others(everyone, first, lambda a, b: first.codes[a] != first.codes[b]):
            for own, other in (pairs, pairs[::-1]):
                np.minimum.at(partners[0], own, other)
                np.maximum.at(partners[1], own, other)
            waiting.append(pairs)
            if sum(len(part.left) for part in waiting) > self.size or len(waiting) > 100:
                linked, waiting = connect(linked, *Pairs.of(waiting)), []
        return connect(linked, *Pairs.of(waiting)) if waiting else linked, partners

    def components(self) -> Coded:
        return self._links[0]

    def outline(self) -> tuple[Coded, Array, Array]:
        left, right = self._kept.pairs
        if not self._keeps_all:
            left = np.concatenate((left, np.tile(np.arange(self.size), 2)))
            right = np.concatenate((right, self._links[1].ravel()))
        return each(self.size), left, right

    def reached(self, sources: Array, wanted: Array) -> Array:
        found: Array = wanted & np.bitwise_or.reduce(sources)
        lacking = found & ~self._kept.reached(sources, wanted)
        if not self._keeps_all:

            def needed(left: Array, right: Array) -> Array:
                mask: Array = (lacking[left] & sources[right] | lacking[right] & sources[left]) > 0
                return mask

            # An item never lacks a bit that it has, so equal sources have nothing for each other.
            items = np.flatnonzero(lacking | sources)
            kinds = np.where(lacking[items] > 0, rank(sources[items]).codes, -1)
            for left, right in self._others(items, rank(kinds), needed):
                np.bitwise_and.at(lacking, left, ~sources[right])
                np.bitwise_and.at(lacking, right, ~sources[left])
        found &= ~lacking
        return found

    def nearest(self, asking: Array, among: Array, thorough: bool = False) -> tuple[Array, Array]:
        if self._keeps_all or not thorough:
            return self._kept.nearest(asking, among)
        best, is_open = self._kept.nearest_pairs(among)[0], np.zeros(self.size, bool)
        is_open[asking] = ~among[asking]
        is_ranked = self._probe[2] * len(self._sampled_pairs.left) <= _MOST_RANKED
        is_open[best.left] &= is_ranked

        def needed(left: Array, right: Array) -> Array:
            mask: Array = is_open[left] & among[right] | is_open[right] & among[left]
            return mask

        items, found = np.flatnonzero(is_open | among), [best]
        for pairs in self._others(items, rank(among[items]), needed):
            found.append(self._listed(pairs).nearest_pairs(among)[0])
            is_open[found[-1].left] = is_ranked
        return self._listed(Pairs.of(found)).nearest(asking, among)
