"""The tokens of sets, read a block at a time and only when needed.

A text's n-grams take several times its memory, and a search needs all of them for few texts.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe.arrays import Array, from_threads, in_threads, ranges, rank, run_starts

# A block is sorted as one array of 64-bit numbers: a set, a level of frequency and a token in each.
_MOST_SET_BITS, _LEVEL_BITS, _MOST_TOKEN_BITS = 12, 5, 51
_TOKENS_AT_ONCE, _COMPARED_AT_ONCE = 1 << 17, 1 << 18
# So few tokens take little memory, and are never read twice.
_ALWAYS_KEPT = 1 << 20
_BUCKET_BITS = 16, 24
# One set in so many is counted, to learn which tokens are rare; and more in a small table.
_COUNTED_EVERY = 8
_GOLDEN = 0x9E3779B97F4A7C15


def spans(lengths: Array, most: int = _TOKENS_AT_ONCE, most_sets: int = 1 << 12) -> list[slice]:
    """Runs of sets with about so many tokens together."""
    is_first = run_starts((np.cumsum(lengths) - lengths) // most)
    is_first[::most_sets] = True
    edges = [*np.flatnonzero(is_first).tolist(), len(lengths)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def set_matrix(tokens: Array, sizes: Array, width: int, dtype: type = bool) -> Any:
    """Sets × tokens, from each set's tokens in turn."""
    ends = np.cumulative_sum(sizes, dtype=np.int32, include_initial=True)
    return csr_array((np.ones(len(tokens), dtype), tokens, ends), (len(sizes), width))


def shared_tokens(matrix: Any, left: Array, right: Array) -> Array:
    shared: Array = np.diff(matrix[left].multiply(matrix[right]).indptr).astype(np.int64)
    return shared


class Members:
    """`tokens_of` gives the `lengths` tokens of some sets in turn, under `size`. They may repeat.

    Tokens are hashed into buckets, and renumbered one to one so that those of rare buckets come
    first. A *place* is the start of such a number: it tells the bucket, and keeps the order.
    """

    def __init__(self, tokens_of: Callable[[Array], Array], lengths: Array, size: int) -> None:
        self._tokens_of, self.lengths = tokens_of, lengths
        total = int(lengths.sum())
        self._reading_left = total if total > _ALWAYS_KEPT else 0
        self._scanned: dict[int, Array] = {}
        self._bits = max(32, (size - 1).bit_length())
        self._bucket_bits = int(np.clip(total.bit_length() - 6, *_BUCKET_BITS))
        self.buckets = 1 << self._bucket_bits
        self._levels = self._counted(min(_COUNTED_EVERY, 1 + total // (4 * _TOKENS_AT_ONCE)))
        self.sizes = np.empty(len(lengths), np.int64)

    def _spans(self, sets: Array) -> list[slice]:
        set_bits = min(_MOST_SET_BITS, 64 - _LEVEL_BITS - self._bits)
        return spans(self.lengths[sets], most_sets=1 << set_bits)

    def _hashed(self, sets: Array) -> tuple[Array, Array]:
        """An odd multiplier maps numbers one to one, and mixes their top bits best."""
        spare = 64 - self._bits
        hashes = self._tokens_of(sets).astype(np.int64, copy=False).view(np.uint64)
        hashes *= np.uint64((_GOLDEN >> spare | 1) << spare)
        hashes >>= spare
        return hashes, (hashes >> self._bits - self._bucket_bits).view(np.int64)

    def _counted(self, step: int) -> Array:
        """Each bucket's frequency on a log scale, or 0 if unseen. A poor guess only costs time."""
        sets, counts = np.arange(0, len(self.lengths), step), np.zeros(self.buckets, np.int32)
        lock = Lock()

        def count(part: slice) -> None:
            buckets = self._hashed(sets[part])[1]
            with lock:
                np.add.at(counts, buckets, np.int32(1))

        in_threads(count, self._spans(sets))
        levels = np.log1p(counts, dtype=np.float32)
        levels *= ((1 << _LEVEL_BITS) - 1.5) / levels.max()
        return np.ceil(levels, out=levels).astype(np.uint8)

    @property
    def is_seen(self) -> Array:
        return self._levels > 0

    def _read(self, sets: Array) -> tuple[Array, Array]:
        """A block's distinct tokens in order, and how many each set has."""
        entries, buckets = self._hashed(sets)
        firsts = np.arange(len(sets), dtype=np.uint32) << _LEVEL_BITS
        heads = firsts.repeat(self.lengths[sets]) | self._levels.take(buckets)
        entries |= np.left_shift(heads, self._bits, out=buckets.view(np.uint64), dtype=np.uint64)
        entries.sort()
        entries = entries.compress(run_starts(entries))
        starts = np.searchsorted(entries, firsts.astype(np.uint64) << self._bits)
        entries &= (1 << self._bits + _LEVEL_BITS) - 1
        return entries.view(np.int64), np.diff(starts, append=len(entries))

    def places(self, tokens: Array) -> Array:
        places: Array = (tokens >> self._bits - self._bucket_bits).astype(np.int32)
        return places

    def scan[R](self, work: Callable[[Array, Array], R]) -> Iterator[tuple[slice, R]]:
        """Each block, and the `work` on its places and sizes. This comes first, to set `sizes`."""
        sets = np.arange(len(self.lengths))

        def on_block(part: slice) -> tuple[slice, R]:
            tokens, self.sizes[part] = self._read(sets[part])
            if not self._reading_left:
                self._scanned[part.start] = tokens
            return part, work(self.places(tokens), self.sizes[part])

        return from_threads(on_block, self._spans(sets))

    def _matrix(self, sets: Array) -> Any:
        sizes = self.sizes[sets]
        ends = np.cumulative_sum(sizes, include_initial=True)
        tokens = np.empty(ends[-1], np.int64)
        for part in self._spans(sets):
            block = self._scanned.pop(part.start) if self._scanned else self._read(sets[part])[0]
            tokens[ends[part.start] : ends[part.stop]] = block
        return set_matrix(tokens, sizes, 1 << self._bits + _LEVEL_BITS)

    @cached_property
    def _whole(self) -> Any:
        return self._matrix(np.arange(len(self.lengths)))

    def matrix_with(self, sets: Array) -> tuple[Any, Array]:
        """A matrix that has these sets, and their rows in it.

        Once reading sets again has cost as much as reading them all, they are all kept.
        """
        if self._reading_left > 0:
            distinct, rows = np.unique(sets, return_inverse=True)
            self._reading_left -= int(self.lengths[distinct].sum())
            if self._reading_left > 0:
                return self._matrix(distinct), rows
        return self._whole, sets

    def shared(self, left: Array, right: Array) -> Array:
        """How many tokens each pair of sets has in common."""
        counts = np.empty(len(left), np.int64)
        for part in spans(self.sizes[left] + self.sizes[right], _COMPARED_AT_ONCE, 1 << 20):
            matrix, rows = self.matrix_with(np.concatenate((left[part], right[part])))
            counts[part] = shared_tokens(matrix, *np.split(rows, 2))
        return counts


def listed_members(tokens: Array, lengths: Array) -> Members:
    """From each set's tokens in turn."""
    starts = np.cumsum(lengths) - lengths
    return Members(
        lambda sets: tokens.take(ranges(starts[sets], lengths[sets])),
        lengths,
        int(tokens.max()) + 1,
    )


def ngram_members(
    letters_of: Callable[[Array], Array], lengths: Array, n: int, alphabet: Array
) -> Members:
    """For texts of at least `n` letters, as code points. The sorted `alphabet` has all ASCII."""
    numbers = np.zeros(int(alphabet[-1]) + 1, np.int32)
    numbers[alphabet] = np.arange(len(alphabet))
    most = 1 << _MOST_TOKEN_BITS

    def grams_of(texts: Array) -> Array:
        letters = np.concatenate((letters_of(texts), np.zeros(n - 1, np.uint32)), dtype=np.int64)
        others = np.flatnonzero(letters > 127)
        letters[others] = numbers[letters[others]]
        ends = np.cumsum(lengths[texts])
        grams, size = letters[: ends[-1]].copy(), len(alphabet)
        for offset in range(1, n):
            if size * len(alphabet) > most:
                ranks = rank(grams)
                grams, size = ranks.codes.astype(np.int64), ranks.size
            grams *= len(alphabet)
            grams += letters[offset : ends[-1] + offset]
            size *= len(alphabet)
        # Those that run past a text's end become repeats of its last one.
        grams[ends[:, None] - np.arange(1, n)] = grams[ends - n, None]
        return grams

    if len(alphabet) ** n <= most:
        return Members(grams_of, lengths, len(alphabet) ** n)
    # N-grams that no number can spell must be ranked, and so be read all at once.
    return listed_members(grams_of(np.arange(len(lengths))), lengths)
