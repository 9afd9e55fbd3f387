"""Sets, and texts as sets of n-grams, that are near by Jaccard's measure."""

import os
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe.arrays import Array, Coded, gather, ranges, rank, run_starts
from foldframe.planning.nearness.search import PairSpace
from foldframe.planning.nearness.space import Space, by_digest
from foldframe.planning.randomness import Stream

# A prefix is long enough that a near pair shares this many of its tokens.
_SHARED = 3
_STEPS_SPARSE, _STEPS_DENSE = 6, 0.02
_MOST_DENSE_TOKENS = 16_384
_TILE = 1_024


class _Prefixes(NamedTuple):
    """Each set's rarest tokens, the last of them, and how many tokens follow it."""

    matrix: Any
    last: Array
    rest: Array


class Sets(PairSpace):
    """`members` is sets × tokens, the rarest token first.

    Two sets that share most of their tokens must share some of their rarest, so only those
    prefixes are multiplied.
    """

    def __init__(self, members: Any, threshold: Fraction) -> None:
        self._members, self._threshold = members, threshold
        self._sizes = np.diff(members.indptr).astype(np.int64)
        self.size, tokens = members.shape
        self._width = 2 * members.nnz / max(1, self.size)
        self._long = self._prefixes(threshold)
        # Against a set that is no smaller, more of a set must be shared.
        self._short = self._prefixes(2 * threshold / (1 + threshold))
        long, short = (
            np.bincount(each.matrix.indices, minlength=tokens).astype(float)
            for each in (self._long, self._short)
        )
        sparse = _STEPS_SPARSE * float((long * short).sum()) / 2
        dense = (1 + _STEPS_DENSE * tokens) * self.size**2 / 2
        self._is_dense = dense < sparse and tokens <= _MOST_DENSE_TOKENS
        self._steps = dense if self._is_dense else sparse
        self._threads = 1 if self._is_dense else os.cpu_count()
        wide = min(max(2, self.size // 8_192), 32)
        self._tile = (_TILE, _TILE * (2 if self._is_dense else wide))

    def _least(self, share: Fraction, sizes: Array) -> Array:
        least: Array = -(-sizes * share.numerator // share.denominator)
        return least

    def _prefixes(self, share: Fraction) -> _Prefixes:
        members = self._members
        lengths = np.minimum(self._sizes, self._sizes - self._least(share, self._sizes) + _SHARED)
        tokens = members.indices[ranges(members.indptr[:-1], lengths)]
        ends = np.append([0], np.cumsum(lengths)).astype(members.indptr.dtype)
        matrix = csr_array((np.ones(len(tokens), np.int32), tokens, ends), members.shape)
        return _Prefixes(matrix, tokens[ends[1:] - 1], self._sizes - lengths)

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self._sizes, kind="stable")

    def _prepare(self, columns: Array) -> tuple[Array, Any]:
        if self._is_dense:
            return columns, self._members[columns].toarray().astype(np.float32).T
        return columns, self._long.matrix[columns].T.tocsr()

    def _candidates(self, rows: Array, prepared: Any, in_order: bool) -> tuple[Array, Array]:
        columns, transposed = prepared
        sizes, share = self._sizes, self._threshold / (1 + self._threshold)
        if int(sizes[rows].max()) < self._threshold * int(sizes[columns].min()):
            return rows[:0], rows[:0]
        if self._is_dense:
            shared = self._members[rows].toarray().astype(np.float32) @ transposed
            shared -= (sizes[rows] * float(share) - 0.01).astype(np.float32)[:, None]
            enough = shared >= (sizes[columns] * float(share)).astype(np.float32)
            return np.divmod(np.flatnonzero(enough), len(columns))
        own, other = self._short if in_order else self._long, self._long
        product = own.matrix[rows] @ transposed
        fewest = min(_SHARED, int(self._least(self._threshold, sizes[rows]).min()))
        places = np.flatnonzero(product.data >= fewest)
        row = np.searchsorted(product.indptr, places, "right") - 1
        column = product.indices[places]
        left, right = rows[row], columns[column]
        # Up to the end of the prefix that ends first, every shared token has been counted.
        rest = np.where(own.last[left] <= other.last[right], own.rest[left], other.rest[right])
        most = np.minimum(product.data[places] + rest, np.minimum(sizes[left], sizes[right]))
        may = most >= self._least(share, sizes[left] + sizes[right])
        return row[may], column[may]

    def _distances(self, left: Array, right: Array) -> Array:
        shared = _shared(self._members, left, right)
        union = self._sizes[left] + self._sizes[right] - shared
        distances: Array = np.where(
            shared >= self._least(self._threshold, union), 1 - shared / union, np.inf
        )
        return distances


def _shared(members: Any, left: Array, right: Array) -> Array:
    shared: Array = np.diff(members[left].multiply(members[right]).indptr).astype(np.int64)
    return shared


def _members(tokens: Coded, lengths: Array) -> Any:
    """Sets × tokens, from each set's tokens in turn, which may repeat. None is empty."""
    # Sorting a token and its set as one number is several times faster than sorting by two keys.
    bits = len(lengths).bit_length()
    tokens = tokens if tokens.size << bits < 2**63 else rank(tokens.codes)
    entries = tokens.codes.astype(np.int64)
    entries <<= bits
    entries |= np.arange(len(lengths), dtype=np.int32).repeat(lengths)
    entries.sort()
    entries = entries[run_starts(entries)]
    counts = np.diff(np.flatnonzero(run_starts(entries >> bits)), append=len(entries))
    rarity = np.empty(len(counts), np.int32)
    rarity[np.argsort(counts, kind="stable")] = np.arange(len(counts))
    entries &= (1 << bits) - 1
    entries <<= 32
    entries |= rarity.repeat(counts)
    entries.sort()
    ends = np.searchsorted(entries, np.arange(len(lengths) + 1) << 32).astype(np.int32)
    shape = len(lengths), len(counts)
    return csr_array((np.ones(len(entries), bool), entries.astype(np.int32), ends), shape)


def set_space(tokens: Coded, lengths: Array, threshold: Fraction) -> tuple[Coded, Space]:
    """Each set's item, and the space of the distinct ones."""
    members = _members(tokens, lengths)
    marks = Stream(0, "tokens").raw(members.shape[1])
    digests = np.add.reduceat(gather(marks, members.indices), members.indptr[:-1])
    sizes = np.diff(members.indptr)
    items, firsts = by_digest(
        digests, lambda a, b: _shared(members, a, b) == np.maximum(sizes[a], sizes[b])
    )
    return items, Sets(members[firsts], threshold)


def text_space(letters: Array, lengths: Array, n: int, threshold: Fraction) -> Space:
    """The space of distinct texts of at least `n` letters, given as their code points in turn."""
    is_used = np.zeros(int(letters.max()) + 1, bool)
    is_used[letters] = True
    alphabet = int(is_used.sum())
    letters = gather((np.cumsum(is_used) - 1).astype(np.int32), letters)
    starts = len(letters) - n + 1
    grams, size = letters[:starts].astype(np.int64), alphabet
    for offset in range(1, n):
        if size * alphabet >= 2**63:
            ranks = rank(grams)
            grams, size = ranks.codes.astype(np.int64), ranks.size
        grams *= alphabet
        grams += letters[offset : starts + offset]
        size *= alphabet
    is_whole = np.ones(len(letters), bool)
    is_whole[(np.cumsum(lengths)[:, None] - np.arange(1, n)).ravel()] = False
    grams = grams[is_whole[:starts]]
    return Sets(_members(Coded(grams, size), lengths - n + 1), threshold)
