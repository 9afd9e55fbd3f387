"""Builds the matrix of sets × tokens, a block at a time so that the work stays in cache."""

from collections.abc import Callable, Sequence
from itertools import batched, pairwise
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe.arrays import Array, in_threads, rank, run_starts

# A block has at most so many sets, so that a set's number in it takes these bits.
SET_BITS = 12
_TOKENS_AT_ONCE = 1 << 17
_MERGED_AT_ONCE = 16


def spans(lengths: Array, most: int = _TOKENS_AT_ONCE) -> list[slice]:
    """Runs of sets with about so many tokens together."""
    is_first = run_starts((np.cumsum(lengths) - lengths) // most)
    is_first[:: 1 << SET_BITS] = True
    edges = [*np.flatnonzero(is_first).tolist(), len(lengths)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


class _Block(NamedTuple):
    """Its distinct tokens in order, how many of its sets have each, and those sets in turn."""

    tokens: Array
    counts: Array
    owners: Array

    @classmethod
    def of(cls, tokens: Array, lengths: Array) -> _Block:
        # Sorting a token and its set as one number is several times faster than by two keys.
        entries = np.left_shift(tokens, SET_BITS, dtype=np.int64)
        entries |= np.arange(len(lengths), dtype=np.int16).repeat(lengths)
        entries.sort()
        entries = entries.compress(run_starts(entries))
        owners = entries.astype(np.int16) & (1 << SET_BITS) - 1
        entries >>= SET_BITS
        starts = np.flatnonzero(run_starts(entries))
        return cls(entries[starts], np.diff(starts, append=len(entries)).astype(np.int16), owners)


def _merged(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """From tokens in order with their counts, all the distinct tokens and their totals."""
    tokens, counts = map(np.concatenate, zip(*parts, strict=True))
    # A stable sort merges runs that are in order already.
    order = np.argsort(tokens, kind="stable")
    tokens = tokens.take(order)
    ends = np.flatnonzero(np.roll(run_starts(tokens), -1))
    totals = np.cumsum(counts.take(order), dtype=np.int32).take(ends)
    return tokens.take(ends), np.diff(totals, prepend=np.int32(0))


def _vocabulary(blocks: Sequence[_Block]) -> tuple[Array, Array]:
    """All the distinct tokens in order, and how many sets have each."""
    parts = [(block.tokens, block.counts) for block in blocks]
    while len(parts) > 1:
        parts = in_threads(_merged, batched(parts, _MERGED_AT_ONCE, strict=False))
    return parts[0]


def members_of(tokens_in: Callable[[slice], Array], lengths: Array) -> Any:
    """Each set's tokens, the rarest first. No set is empty.

    `tokens_in` gives those of some sets in turn, which may repeat. They are under 2⁵¹.
    """
    # Larger blocks repeat fewer tokens, but a small table needs enough of them for the threads.
    parts = spans(lengths, _TOKENS_AT_ONCE * (1 + int(lengths.sum() > 32 * _TOKENS_AT_ONCE)))
    blocks = in_threads(lambda part: _Block.of(tokens_in(part), lengths[part]), parts)
    tokens, counts = _vocabulary(blocks)
    rarity = np.empty(len(tokens), np.int32)
    rarity[np.argsort(counts, kind="stable")] = np.arange(len(tokens))
    starts = np.cumsum([0, *(len(block.owners) for block in blocks)])
    indices, sizes = np.empty(starts[-1], np.int32), np.zeros(len(lengths) + 1, np.int32)
    waiting, bits = dict(enumerate(blocks)), len(tokens).bit_length()
    blocks.clear()

    def place(number: int) -> None:
        block, part = waiting.pop(number), parts[number]
        kind = np.int32 if (part.stop - part.start) << bits < 2**31 else np.int64
        entries: Array = block.owners.astype(kind) << bits
        entries |= rarity[np.searchsorted(tokens, block.tokens)].repeat(block.counts)
        entries.sort()
        firsts = np.arange(part.stop - part.start + 1, dtype=kind) << bits
        sizes[1:][part] = np.diff(np.searchsorted(entries, firsts))
        indices[starts[number] : starts[number + 1]] = entries & (1 << bits) - 1

    in_threads(place, range(len(parts)))
    ends = np.cumsum(sizes, dtype=np.int32)
    return csr_array((np.ones(len(indices), bool), indices, ends), (len(lengths), len(tokens)))


def ngram_members(
    letters_in: Callable[[slice], Array], lengths: Array, n: int, alphabet: Array
) -> Any:
    """For texts of at least `n` letters, as code points. The sorted `alphabet` has all ASCII."""
    numbers = np.zeros(int(alphabet[-1]) + 1, np.int32)
    numbers[alphabet] = np.arange(len(alphabet))
    most = 2 ** (63 - SET_BITS)

    def grams_in(part: slice) -> Array:
        letters = np.concatenate((letters_in(part), np.zeros(n - 1, np.uint32)), dtype=np.int64)
        others = np.flatnonzero(letters > 127)
        letters[others] = numbers[letters[others]]
        ends = np.cumsum(lengths[part])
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
        return members_of(grams_in, lengths)
    # N-grams that no number can spell must be ranked, and so be read all at once.
    return listed_members(grams_in(slice(0, len(lengths))), lengths)


def listed_members(tokens: Array, lengths: Array) -> Any:
    """From each set's tokens in turn."""
    ends = np.append([0], np.cumsum(lengths))
    return members_of(lambda part: tokens[ends[part.start] : ends[part.stop]], lengths)
