"""Draws with replacement, and combinations without."""

import math
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from foldframe.arrays import Array, Coded, count, gather, ranges, stable_order
from foldframe.planning.randomness import Stream

_HEAD_START = 0.97


class Urn:
    """Units in strata, to draw from with replacement."""

    def __init__(self, strata: Coded) -> None:
        self.strata = strata
        self.sizes = count(strata.codes, strata.size)

    @cached_property
    def _members(self) -> Array:
        return stable_order(self.strata)

    def pick(self, wanted: Array, stream: Stream) -> Array:
        """`wanted[s]` units of each stratum."""
        picks = stream.below(self.sizes.repeat(wanted), int(wanted.sum()))
        if self.strata.size == 1:
            return picks
        places: Array = picks + (np.cumsum(self.sizes) - self.sizes).repeat(wanted)
        return self._members[places]

    def resample(self, stream: Stream) -> Array:
        """How often each unit comes up when every stratum is drawn to its own size.

        Independent Poisson counts are multinomial given their total, and need no random access.
        They supply most draws, and single picks make up the rest.
        """
        codes, size = self.strata.codes, self.strata.size
        draws = stream.entries(_poisson_table(), len(codes))
        drawn = count(codes, size, draws) if size > 1 else draws.sum(dtype=np.int64)[None]
        overdrawn = drawn > self.sizes
        if overdrawn.any():
            draws[gather(overdrawn, codes)] = 0
            drawn[overdrawn] = 0
        np.add.at(draws, self.pick(self.sizes - drawn, stream), np.int32(1))
        return draws


@cache
def _poisson_table() -> Array:
    """Maps a uniform 16-bit number to a Poisson count."""
    chances = [math.exp(-_HEAD_START) * _HEAD_START**n / math.factorial(n) for n in range(12)]
    edges = np.rint(np.cumsum(chances) * 2**16)
    return np.searchsorted(edges, np.arange(2**16), side="right").astype(np.int32)


def count_combinations(n: int, p: int) -> int | None:
    """n choose p, or None where it has over 30 digits and would be slow to work out."""
    digits = (math.lgamma(n + 1) - math.lgamma(p + 1) - math.lgamma(n - p + 1)) / math.log(10)
    return math.comb(n, p) if digits < 30 else None


def sample_combinations(n: int, p: int, wanted: int, stream: Stream) -> Iterator[Array]:
    """`wanted` different choices of p among n, each as likely as any other."""
    total = count_combinations(n, p)
    if total is not None and total <= 2 * wanted:
        every = list(combinations(range(n), p))
        yield from (np.array(every[index]) for index in stream.permutation(total)[:wanted])
        return
    seen: set[bytes] = set()
    while len(seen) < wanted:
        chosen = np.sort(stream.permutation(n)[:p] if p * p > n else stream.below(n, p))
        if (chosen[1:] != chosen[:-1]).all() and chosen.tobytes() not in seen:
            seen.add(chosen.tobytes())
            yield chosen


def pick_evenly(sizes: Array, wanted: Array, stream: Stream) -> Array:
    """Places in runs of these sizes: so many of each run, at even steps from a random start."""
    runs, starts = np.arange(len(sizes)).repeat(wanted), stream.below(sizes, len(sizes))
    steps = (ranges(0 * wanted, wanted) * sizes[runs] + starts[runs]) // wanted[runs]
    places: Array = (np.cumsum(sizes) - sizes)[runs] + steps
    return places
