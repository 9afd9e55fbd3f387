"""Sets that are near by Jaccard's measure, or by how much of the smaller is in the larger."""

import os
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe.arrays import Array, Coded, blocks, gather, in_threads, ranges
from foldframe.planning.nearness.members import listed_members, spans
from foldframe.planning.nearness.search import PairSpace
from foldframe.planning.nearness.space import Space, by_digest
from foldframe.planning.randomness import Stream

# A prefix is long enough that a near pair shares this many of its tokens.
_SHARED = 3
_STEPS_SPARSE, _STEPS_DENSE, _SAMPLED = 6, 0.02, 2_048
_MOST_DENSE_TOKENS = 16_384
_TILE, _BANDS, _CELLS = 1_024, 5, 1 << 22
# A signature has about two bits for each token of a usual set, in at most so many words.
_MOST_WORDS = 32


def _share_of(share: Fraction, sizes: Array) -> Array:
    """Rounded up."""
    least: Array = -(-sizes * share.numerator // share.denominator)
    return least


def _prefix_lengths(sizes: Array, shared: Array) -> Array:
    """0 for a set that is too small to share so many."""
    lengths: Array = np.where(shared <= sizes, np.minimum(sizes, sizes - shared + _SHARED), 0)
    return lengths


class Sets(PairSpace):
    """`members` is sets × tokens, the rarest token first. The measure is Jaccard's.

    Two sets that share most of their tokens must share some of their rarest, so only those
    prefixes are multiplied (prefix filtering). Bit signatures then rule out most of what is left.
    """

    def __init__(self, members: Any, threshold: Fraction) -> None:
        self._members, self._threshold = members, threshold
        self._sizes = sizes = np.diff(members.indptr).astype(np.int64)
        self.size, tokens = members.shape
        self._width = 2 * members.nnz / max(1, self.size)
        # The lengths of each set's prefix as the smaller of a pair, and as the larger.
        self._short = _prefix_lengths(sizes, self._least_shared(sizes, sizes))
        self._long = _prefix_lengths(sizes, self._least_shared_by_larger(sizes))
        terms = self._terms()
        sparse = _STEPS_SPARSE * terms
        dense = (1 + _STEPS_DENSE * tokens) * self.size**2 / 2
        self._is_dense = dense < sparse and tokens <= _MOST_DENSE_TOKENS
        self._steps = dense if self._is_dense else sparse
        self._threads = 1 if self._is_dense else os.cpu_count()
        # Sets are searched in order of size, and a narrow band of sizes needs shorter prefixes.
        spread = np.log(np.divide(*np.quantile(sizes, [0.9, 0.1])))
        band = int(np.clip(self.size / (2 + _BANDS * spread), _TILE // 16, 32 * _TILE))
        # Each tile has a cost of its own, so it is cut only where its product could be large.
        height = self.size if terms < 2 * _CELLS else max(_TILE, _CELLS // band)
        self._tile = (_TILE, 2 * _TILE) if self._is_dense else (height, band)
        self._signatures = np.zeros((0, 0), np.uint64) if self._is_dense else self._signed()

    def _least_shared(self, smaller: Array, larger: Array) -> Array:
        """The tokens that a near pair of these sizes shares."""
        return _share_of(self._threshold / (1 + self._threshold), smaller + larger)

    def _least_shared_by_larger(self, sizes: Array) -> Array:
        """The same, with a smaller set of any size."""
        return _share_of(self._threshold, sizes)

    def _whole(self, smaller: Array, larger: Array, shared: Array) -> Array:
        """What the shared tokens are a share of."""
        union: Array = smaller + larger - shared
        return union

    def _passes_densely(self, shared: Array, rows: Array, columns: Array) -> Array:
        """From all pairs' counts in single precision, with room for its rounding."""
        share = float(self._threshold / (1 + self._threshold))
        shared -= (rows * share - 0.01).astype(np.float32)[:, None]
        passes: Array = shared >= (columns * share).astype(np.float32)
        return passes

    def _first_tokens(self, sets: Array, lengths: Array) -> Array:
        members = self._members
        tokens: Array = members.indices.take(ranges(members.indptr[:-1][sets], lengths))
        return tokens

    def _prefixes(self, sets: Array, lengths: Array) -> Any:
        tokens = self._first_tokens(sets, lengths)
        ends = np.cumulative_sum(lengths, dtype=np.int32, include_initial=True)
        shape = len(sets), self._members.shape[1]
        return csr_array((np.ones(len(tokens), np.int32), tokens, ends), shape)

    def _terms(self) -> float:
        """About how many terms the product of all the prefixes has, judging by some sets."""
        step = 1 + self.size // _SAMPLED
        sets, (short, long) = np.arange(0, self.size, step), np.zeros((2, self._members.shape[1]))
        for part in spans(self._long[sets], max(1 << 17, len(long))):
            for counts, own in ((short, self._short), (long, self._long)):
                tokens = self._first_tokens(sets[part], own[sets[part]])
                counts += np.bincount(tokens, minlength=len(counts))
        # A set meets itself on each token, however few were sampled.
        return float((long @ short - short.sum()) * step + short.sum()) * step / 2

    def _signed(self) -> Array:
        """A bit that one set has and another lacks stands for a token that they do not share."""
        members, sizes = self._members, self._sizes
        words = min(_MOST_WORDS, 1 << (int(np.quantile(sizes, 0.75)) // 32).bit_length())

        def sign(part: slice) -> Array:
            tokens = members.indices[members.indptr[part.start] : members.indptr[part.stop]]
            bits = np.zeros((part.stop - part.start) * words * 64, bool)
            bits[
                np.arange(0, len(bits), words * 64).repeat(sizes[part]) + (tokens & words * 64 - 1)
            ] = True
            return np.packbits(bits).view(np.uint64).reshape(-1, words)

        return np.concatenate(in_threads(sign, spans(sizes)))

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self._sizes, kind="stable")

    def _prepare(self, columns: Array) -> tuple[Array, Any]:
        if self._is_dense:
            return columns, self._members[columns].toarray().astype(np.float32).T

        def by_token(lengths: Array) -> Any:
            return self._prefixes(columns, lengths[columns]).T.tocsr()

        # Only a search out of order needs the short ones.
        return columns, (cache(partial(by_token, self._short)), by_token(self._long))

    def _candidates(self, rows: Array, prepared: Any, in_order: bool) -> tuple[Array, Array]:
        (columns, transposed), sizes = prepared, self._sizes
        own, least = sizes[rows], sizes[columns].min()
        lengths = _prefix_lengths(own, self._least_shared(own, np.maximum(own, least)))
        if not lengths.any():
            return rows[:0], rows[:0]
        if self._is_dense:
            shared = self._members[rows].toarray().astype(np.float32) @ transposed
            passes = self._passes_densely(shared, own, sizes[columns])
            return np.divmod(np.flatnonzero(passes), len(columns))
        short, long = transposed
        row, column, shared = self._meetings(self._prefixes(rows, lengths) @ long, own[lengths > 0])
        may = self._may_be_near(rows[row], columns[column], lengths[row], shared)
        if in_order:
            return row[may], column[may]
        product = self._prefixes(rows, self._long[rows]) @ short()
        larger, smaller, shared = self._meetings(product, sizes[columns])
        small = columns[smaller]
        also = self._may_be_near(small, rows[larger], self._short[small], shared)
        also = also[sizes[small[also]] < own[larger[also]]]
        return np.r_[row[may], larger[also]], np.r_[column[may], smaller[also]]

    def _meetings(self, product: Any, smaller: Array) -> tuple[Array, Array, Array]:
        """The places in a product of prefixes that have enough tokens, and how many."""
        fewest = min(_SHARED, int(self._least_shared(smaller, smaller).min()))
        places = np.flatnonzero(product.data >= fewest)
        row = np.arange(product.shape[0]).repeat(np.diff(np.searchsorted(places, product.indptr)))
        return row, product.indices[places], product.data[places]

    def _may_be_near(self, small: Array, large: Array, short: Array, counted: Array) -> Array:
        """The places of those pairs, smaller set first, that neither bound rules out.

        `counted` tokens are among the first `short` of one, and in the other's long prefix.
        """
        members, a, b = self._members, self._sizes[small], self._sizes[large]
        long, least = self._long[large], self._least_shared(a, b)
        ends = members.indptr[small] + short - 1, members.indptr[large] + long - 1
        # Up to the end of the prefix that ends first, every shared token has been counted.
        rest = np.where(members.indices[ends[0]] <= members.indices[ends[1]], a - short, b - long)
        is_possible = (a <= b) & (small != large) & (np.minimum(counted + rest, a) >= least)
        places = np.flatnonzero(is_possible)
        kept = [places[:0]]
        for some in (places[block] for block in blocks(len(places), 4_096)):
            one, other = (self._signatures.take(own[some], axis=0) for own in (small, large))
            differ = one ^ other
            only_small, only_large = (
                np.einsum("ij->i", np.bitwise_count(differ & own), dtype=np.int64)
                for own in (one, other)
            )
            kept.append(some[np.minimum(a[some] - only_small, b[some] - only_large) >= least[some]])
        return np.concatenate(kept)

    def _distances(self, left: Array, right: Array) -> Array:
        shared, a, b = _shared(self._members, left, right), self._sizes[left], self._sizes[right]
        a, b = np.minimum(a, b), np.maximum(a, b)
        is_near = shared >= self._least_shared(a, b)
        distances: Array = np.where(is_near, 1 - shared / self._whole(a, b, shared), np.inf)
        return distances


class Contained(Sets):
    """The measure is the share of the smaller set that the larger has."""

    def _least_shared(self, smaller: Array, larger: Array) -> Array:
        return _share_of(self._threshold, smaller)

    def _least_shared_by_larger(self, sizes: Array) -> Array:
        return np.zeros_like(sizes)

    def _whole(self, smaller: Array, larger: Array, shared: Array) -> Array:
        return smaller

    def _passes_densely(self, shared: Array, rows: Array, columns: Array) -> Array:
        a, b = ((own * float(self._threshold) - 0.01).astype(np.float32) for own in (rows, columns))
        passes: Array = (shared >= a[:, None]) | (shared >= b)
        return passes


def _shared(members: Any, left: Array, right: Array) -> Array:
    shared: Array = np.diff(members[left].multiply(members[right]).indptr).astype(np.int64)
    return shared


def set_space(
    tokens: Array, lengths: Array, threshold: Fraction, kind: type[Sets]
) -> tuple[Coded, Space]:
    """Each set's item, and the space of the distinct ones."""
    members = listed_members(tokens, lengths)
    marks = Stream(0, "tokens").raw(members.shape[1])
    digests = np.add.reduceat(gather(marks, members.indices), members.indptr[:-1])
    sizes = np.diff(members.indptr)
    items, firsts = by_digest(
        digests, lambda a, b: _shared(members, a, b) == np.maximum(sizes[a], sizes[b])
    )
    return items, kind(members[firsts], threshold)
