"""What every kind of nearness can answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from foldframe.arrays import Array, Coded, blocks, gather, run_starts

_BITS = 64


class Crowding(NamedTuple):
    """In a sample: the share of the others that each item is near, and the least distance."""

    shares: Array
    least: float


class Buffering(ABC):
    """`size` distinct items, in an order that depends on their content alone.

    This much is enough to cut them into sides, and to clear the border between those.
    """

    size: int

    @abstractmethod
    def reached(self, sources: Array, wanted: Array) -> Array:
        """The bits of `wanted` that an item, or one near it, has in `sources`.

        Each bit is a question of its own, so that one search serves 64 splits.
        """

    @abstractmethod
    def outline(self) -> tuple[Coded, Array, Array]:
        """Bunches of items that are all near each other, and the pairs of bunches that touch.

        It guides a cut, so it may be rough.
        """


class Space(Buffering):
    """Items with distances between them."""

    @abstractmethod
    def components(self) -> Coded:
        """The sets of items that chains of near pairs join."""

    @abstractmethod
    def nearest(self, asking: Array, among: Array, thorough: bool = False) -> tuple[Array, Array]:
        """For each of some items, the nearest in a mask and its distance; infinite if not known.

        With `thorough`, it searches again for those that are not known.
        """

    def crowding(self) -> Crowding | None:
        """None unless near pairs are too many to keep."""
        return None

    @property
    @abstractmethod
    def knows_nearest(self) -> bool:
        """Whether `nearest` is exact for every item that has a near one."""


def near_rows(
    space: Buffering, items: Coded, questions: Iterable[tuple[Array, Array]]
) -> Iterator[Array]:
    """For each pair of masks over the rows, those of the first that are near one of the second.

    An item past the end of the space is near only itself.
    """
    size, questions = max(items.size, space.size), iter(questions)
    while batch := list(islice(questions, _BITS)):
        wanted, sources = np.zeros((2, size), np.uint64)
        for bit, masks in enumerate(batch):
            for bits, mask in zip((wanted, sources), masks, strict=True):
                has = np.zeros(size, bool)
                has[items.codes.compress(mask)] = True
                bits |= has * np.uint64(1 << bit)
        found = wanted & sources
        if space.size:
            found[: space.size] = space.reached(sources[: space.size], wanted[: space.size])
        for bit, (asking, _) in enumerate(batch):
            yield asking & gather(found & np.uint64(1 << bit) > 0, items.codes)


def by_digest(digests: Array, are_equal: Callable[[Array, Array], Array]) -> tuple[Coded, Array]:
    """Each row's item, numbered in order of digest, and a row of each item."""
    order = np.argsort(digests)
    is_new = run_starts(digests[order])
    again = np.flatnonzero(~is_new)
    for block in blocks(len(again), 4_096):
        is_new[again[block]] = ~are_equal(order[again[block]], order[again[block] - 1])
    items = np.empty(len(order), np.intp)
    items[order] = np.cumsum(is_new) - 1
    return Coded(items, int(is_new.sum())), order[is_new]
