"""Sets that are near by Jaccard's measure, or by how much of the smaller is in the larger."""

import os
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from foldframe.arrays import Array, Coded, blocks, compact, gather, ranges
from foldframe.planning.nearness.members import (
    Members,
    listed_members,
    set_matrix,
    shared_tokens,
    spans,
)
from foldframe.planning.nearness.search import PairSpace
from foldframe.planning.nearness.space import Space, by_digest
from foldframe.planning.randomness import Stream

# A prefix is long enough that a near pair shares this many of its tokens.
_SHARED = 3
# Signatures tell less of a long set, so there it shares one in so many more.
_SHORT_SET, _SHARED_ONE_IN = 128, 32
_STEPS_SPARSE, _STEPS_DENSE, _SAMPLED = 6, 0.02, 2_048
_MOST_DENSE_TOKENS = 16_384
_PREFIXES_AT_ONCE = 1 << 17
_TILE, _BANDS, _CELLS = 1_024, 5, 1 << 22
# A signature has about two bits for each token of a usual set, in at most so many words.
_MOST_WORDS = 32


def _share_of(share: Fraction, sizes: Array) -> Array:
    """Rounded up."""
    least: Array = -(-sizes * share.numerator // share.denominator)
    return least


def _prefix_lengths(sizes: Array, shared: Array) -> Array:
    """0 for a set that is too small to share so many."""
    needed = sizes - shared + _SHARED + (sizes - _SHORT_SET).clip(0) // _SHARED_ONE_IN
    lengths: Array = np.where(shared <= sizes, np.minimum(sizes, needed), 0)
    return lengths


class Sets(PairSpace):
    """The measure is Jaccard's.

    Two sets that share most of their tokens must share some of their rarest, so only those
    prefixes are multiplied (prefix filtering). Bit signatures then rule out most of what is left.
    Both go by the tokens' buckets, which can only overcount what is shared.
    """

    def __init__(self, members: Members, threshold: Fraction) -> None:
        self._members, self._threshold = members, threshold
        self.size = len(members.lengths)
        self._words = min(
            _MOST_WORDS, 1 << (int(np.quantile(members.lengths, 0.75)) // 32).bit_length()
        )
        self._places, self._signatures = self._sketches()
        sizes = members.sizes
        self._sizes, self._width = sizes, 2 * float(sizes.mean())
        # The lengths of each set's prefix as the smaller of a pair, and as the larger.
        self._short = _prefix_lengths(sizes, self._least_shared(sizes, sizes))
        self._long = _prefix_lengths(sizes, self._least_shared_by_larger(sizes))
        self._starts = np.cumsum(self._long) - self._long
        terms, tokens = self._terms(), np.count_nonzero(members.is_seen)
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

    def _sketch(self, places: Array, sizes: Array) -> tuple[Array, Array]:
        """Some sets' long prefixes, and their signatures.

        A bit that one set has and another lacks stands for a token that they do not share.
        """
        width = 64 * self._words
        bits = np.zeros(len(sizes) * width, bool)
        bits[np.arange(0, len(bits), width).repeat(sizes) + (places & width - 1)] = True
        long = _prefix_lengths(sizes, self._least_shared_by_larger(sizes))
        prefixes = places.take(ranges(np.cumsum(sizes) - sizes, long))
        return prefixes, np.packbits(bits).view(np.uint64).reshape(-1, self._words)

    def _sketches(self) -> tuple[Array, Array]:
        lengths, end = self._members.lengths, 0
        # Repeats make a set smaller than its length, and pages that are never written cost nothing.
        room = _prefix_lengths(lengths, self._least_shared_by_larger(lengths)).sum()
        places, signatures = np.empty(room, np.int32), np.empty((self.size, self._words), np.uint64)
        for part, (prefixes, signed) in self._members.scan(self._sketch):
            places[end : end + len(prefixes)], signatures[part] = prefixes, signed
            end += len(prefixes)
        return places[:end], signatures

    def _first_buckets(self, sets: Array, lengths: Array) -> Array:
        buckets: Array = self._places.take(ranges(self._starts[sets], lengths))
        buckets &= self._members.buckets - 1
        return buckets

    def _prefixes(self, sets: Array, lengths: Array) -> Any:
        buckets = self._first_buckets(sets, lengths)
        return set_matrix(buckets, lengths, self._members.buckets, np.int32)

    def _terms(self) -> float:
        """About how many terms the product of all the prefixes has, judging by some sets."""
        step = 1 + self.size // _SAMPLED
        sets, counts = np.arange(0, self.size, step), np.zeros(self._members.buckets, np.int32)
        parts = [sets[part] for part in spans(self._long[sets])]
        for some in parts:
            np.add.at(counts, self._first_buckets(some, self._long[some]), np.int32(1))
        met = sum(counts.take(self._first_buckets(some, self._short[some])).sum() for some in parts)
        # A set meets itself on each token, however few were sampled.
        own = self._short[sets].sum()
        return float((met - own) * step + own) * step / 2

    @cached_property
    def _dense_columns(self) -> Array:
        """A bucket that was not seen shares the column of one that was."""
        return np.cumsum(self._members.is_seen, dtype=np.int32).clip(1) - 1

    def _dense(self, sets: Array) -> Array:
        members, column_of = self._members, self._dense_columns
        matrix, rows = members.matrix_with(sets)
        columns = column_of.take(members.places(matrix[rows].indices) & members.buckets - 1)
        counts: Array = set_matrix(
            columns, self._sizes[sets], int(column_of[-1]) + 1, np.float32
        ).toarray()
        return counts

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self._sizes, kind="stable")

    def _cuts(self, items: Array) -> Array:
        """The largest sets would otherwise fill one tile with much of all the prefixes."""
        most = max(_PREFIXES_AT_ONCE, len(self._places) // 16)
        return np.array([part.start for part in spans(self._long[items], most, self.size)])

    def _prepare(self, columns: Array) -> tuple[Array, Any]:
        if self._is_dense:
            return columns, self._dense(columns).T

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
            shared = self._dense(rows) @ transposed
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
        a, b = self._sizes[small], self._sizes[large]
        long, least = self._long[large], self._least_shared(a, b)
        places, starts = self._places, self._starts
        lead = places[starts[small] + short - 1] - places[starts[large] + long - 1]
        # Up to the end of the prefix that ends first, every shared token has been counted.
        rest = np.maximum((lead <= 0) * (a - short), (lead >= 0) * (b - long))
        is_possible = (a <= b) & (small != large) & (np.minimum(counted + rest, a) >= least)
        possible = np.flatnonzero(is_possible)
        kept = [possible[:0]]
        for some in (possible[block] for block in blocks(len(possible), 4_096)):
            one, other = (self._signatures.take(own[some], axis=0) for own in (small, large))
            differ = one ^ other
            only_small, only_large = (
                np.einsum("ij->i", np.bitwise_count(differ & own), dtype=np.int64)
                for own in (one, other)
            )
            kept.append(some[np.minimum(a[some] - only_small, b[some] - only_large) >= least[some]])
        return np.concatenate(kept)

    def _distances(self, left: Array, right: Array) -> Array:
        shared, a, b = self._members.shared(left, right), self._sizes[left], self._sizes[right]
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


def set_space(
    tokens: Array, lengths: Array, threshold: Fraction, kind: type[Sets]
) -> tuple[Coded, Space]:
    """Each set's item, and the space of the distinct ones."""
    used = compact(Coded(tokens, int(tokens.max()) + 1))
    matrix = set_matrix(used.codes.astype(np.int32), lengths, used.size)
    matrix.sum_duplicates()
    # Seeded folds follow the digests, which give the rarest token the first mark.
    marks = np.empty(used.size, np.uint64)
    rarest = np.argsort(np.bincount(matrix.indices), kind="stable")
    marks[rarest] = Stream(0, "tokens").raw(used.size)
    digests = np.add.reduceat(gather(marks, matrix.indices), matrix.indptr[:-1])
    sizes = np.diff(matrix.indptr).astype(np.int64)
    items, firsts = by_digest(
        digests, lambda a, b: shared_tokens(matrix, a, b) == np.maximum(sizes[a], sizes[b])
    )
    return items, kind(listed_members(matrix[firsts].indices, sizes[firsts]), threshold)
