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
_STEPS_SPARSE, _STEPS_DENSE = 6, 0.02
_MOST_DENSE_TOKENS = 16_384
_TILE = 1_024
# A signature has about two bits for each token of a usual set, in at most so many words.
_MOST_WORDS = 32


def _share_of(share: Fraction, sizes: Array) -> Array:
    """Rounded up."""
    least: Array = -(-sizes * share.numerator // share.denominator)
    return least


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
        self._short, self._long = (
            np.minimum(sizes, sizes - _share_of(share, sizes) + _SHARED)
            for share in self._least_shares()
        )
        short, long = map(self._prefix_counts, (self._short, self._long))
        sparse = _STEPS_SPARSE * float(long @ short) / 2
        dense = (1 + _STEPS_DENSE * tokens) * self.size**2 / 2
        self._is_dense = dense < sparse and tokens <= _MOST_DENSE_TOKENS
        self._steps = dense if self._is_dense else sparse
        self._threads = 1 if self._is_dense else os.cpu_count()
        wide = min(max(4, self.size // 4_096), 32)
        self._tile = (_TILE, _TILE * (2 if self._is_dense else wide))
        self._signatures = np.zeros((0, 0), np.uint64) if self._is_dense else self._signed()

    def _least_shares(self) -> tuple[Fraction, Fraction]:
        """How much of the smaller set of a near pair is shared, and how much of the larger."""
        return 2 * self._threshold / (1 + self._threshold), self._threshold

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

    def _is_enough(self, smaller: Array, larger: Array, shared: Array) -> Array:
        whole, share = self._whole(smaller, larger, shared), self._threshold
        is_enough: Array = shared * share.denominator >= whole * share.numerator
        return is_enough

    def _prefixes(self, lengths: Array, sets: Any) -> Any:
        members, own = self._members, lengths[sets]
        tokens = members.indices[ranges(members.indptr[:-1][sets], own)]
        ends = np.append([0], np.cumsum(own)).astype(members.indptr.dtype)
        return csr_array(
            (np.ones(len(tokens), np.int32), tokens, ends), (len(own), members.shape[1])
        )

    def _prefix_counts(self, lengths: Array) -> Array:
        counts = np.zeros(self._members.shape[1])
        for part in spans(lengths, max(1 << 17, len(counts))):
            counts += np.bincount(self._prefixes(lengths, part).indices, minlength=len(counts))
        return counts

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
        short, long = (partial(self._prefixes, own, columns) for own in (self._short, self._long))
        # Only a search out of order needs the short ones.
        return columns, (cache(lambda: short().T.tocsr()), long().T.tocsr())

    def _candidates(self, rows: Array, prepared: Any, in_order: bool) -> tuple[Array, Array]:
        (columns, transposed), sizes = prepared, self._sizes
        if int(sizes[rows].max()) < self._least_shares()[1] * int(sizes[columns].min()):
            return rows[:0], rows[:0]
        if self._is_dense:
            shared = self._members[rows].toarray().astype(np.float32) @ transposed
            passes = self._passes_densely(shared, sizes[rows], sizes[columns])
            return np.divmod(np.flatnonzero(passes), len(columns))
        short, long = transposed
        row, column, shared = self._meetings(
            self._prefixes(self._short, rows) @ long, rows, columns
        )
        may = self._may_be_near(rows[row], columns[column], shared)
        if in_order:
            return row[may], column[may]
        product = self._prefixes(self._long, rows) @ short()
        larger, smaller, shared = self._meetings(product, rows, columns)
        also = self._may_be_near(columns[smaller], rows[larger], shared)
        also = also[sizes[columns[smaller[also]]] < sizes[rows[larger[also]]]]
        return np.r_[row[may], larger[also]], np.r_[column[may], smaller[also]]

    def _meetings(self, product: Any, rows: Array, columns: Array) -> tuple[Array, Array, Array]:
        """The places in a product of prefixes that have enough tokens, and how many."""
        tiniest = min(self._sizes[rows].min(), self._sizes[columns].min())
        fewest = min(_SHARED, int(_share_of(self._least_shares()[0], tiniest)))
        places = np.flatnonzero(product.data >= fewest)
        row = np.searchsorted(product.indptr, places, "right") - 1
        return row, product.indices[places], product.data[places]

    def _may_be_near(self, small: Array, large: Array, counted: Array) -> Array:
        """The places of those pairs, smaller set first, that neither bound rules out."""
        members, a, b = self._members, self._sizes[small], self._sizes[large]
        short, long = self._short[small], self._long[large]
        ends = members.indptr[small] + short - 1, members.indptr[large] + long - 1
        # Up to the end of the prefix that ends first, every shared token has been counted.
        rest = np.where(members.indices[ends[0]] <= members.indices[ends[1]], a - short, b - long)
        places = np.flatnonzero((a <= b) & self._is_enough(a, b, np.minimum(counted + rest, a)))
        kept = [places[:0]]
        for some in (places[block] for block in blocks(len(places), 4_096)):
            one, other = (self._signatures.take(own[some], axis=0) for own in (small, large))
            differ = one ^ other
            only_small, only_large = (
                np.einsum("ij->i", np.bitwise_count(differ & own), dtype=np.int64)
                for own in (one, other)
            )
            most = np.minimum(a[some] - only_small, b[some] - only_large)
            kept.append(some[self._is_enough(a[some], b[some], most)])
        return np.concatenate(kept)

    def _distances(self, left: Array, right: Array) -> Array:
        shared, a, b = _shared(self._members, left, right), self._sizes[left], self._sizes[right]
        counts = np.minimum(a, b), np.maximum(a, b), shared
        distances: Array = np.where(
            self._is_enough(*counts), 1 - shared / self._whole(*counts), np.inf
        )
        return distances


class Contained(Sets):
    """The measure is the share of the smaller set that the larger has."""

    def _least_shares(self) -> tuple[Fraction, Fraction]:
        return self._threshold, Fraction(0)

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
