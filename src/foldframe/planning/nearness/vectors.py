"""Vectors that are near by their cosine."""

from typing import Any

import numpy as np

from foldframe.arrays import Array, Coded, blocks
from foldframe.planning.nearness.search import PairSpace
from foldframe.planning.nearness.space import Space, by_digest
from foldframe.planning.randomness import Stream

# A cosine this far under the threshold is rounding, and counts as reaching it.
_ROUNDING = 1e-12
# Twice the most that rounding changes one term of a single-precision product.
_EPSILON = float(np.finfo(np.float32).eps)
_SAMPLED = 1_024
# In units of one term of a matrix product: a pair's comparison, and a term of one pair's product.
_COMPARISON, _EXACT_TERM = 24, 100
_STEPS_A_TERM = 0.02
_ROWS = 512


class Vectors(PairSpace):
    """A cosine is at most that within a few main directions, plus the product of what is left.

    That bound is one short matrix product. The machine decides only what is then verified.
    """

    _tile = (1_024, 1_024)

    def __init__(self, vectors: Array, threshold: float) -> None:
        self._vectors, self._threshold = vectors, threshold - _ROUNDING
        self.size, self._width = vectors.shape
        self._norms = np.empty(self.size)
        for block in blocks(self.size, _ROWS):
            self._norms[block] = np.sqrt(np.square(vectors[block], dtype=float).sum(axis=1))
        # Well above the worst rounding of a single-precision product this long.
        self._slack = 1e-5 + 1e-6 * self._width
        # Otherwise such a product could overflow, or vanish.
        self._is_moderate = (np.abs(np.log10(self._norms)) < 15).all()
        basis = self._basis()
        parts = [self._bounding(self._units(rows), basis) for rows in blocks(self.size, 8 * _ROWS)]
        self._bounds = np.concatenate(parts)
        self._steps = _STEPS_A_TERM * (self._bounds.shape[1] + _COMPARISON) * self.size**2 / 2

    def _units(self, rows: Any) -> Array:
        vectors, norms = self._vectors[rows], self._norms[rows, None]
        units: Array = vectors / (norms.astype(vectors.dtype) if self._is_moderate else norms)
        return units.astype(np.float32, copy=False)

    def _bounding(self, units: Array, basis: Array | None) -> Array:
        if basis is None:
            return units
        inside = units @ basis
        outside = np.maximum(0, 1 - np.einsum("ij,ij->i", inside, inside)) + self._slack
        return np.column_stack((inside, np.sqrt(outside)))

    def _basis(self) -> Array | None:
        """As many main directions as make the search cheapest on a sample; None for all."""
        width = self._vectors.shape[1]
        if width < 64 or self.size < 4 * _SAMPLED:
            return None
        fitted, tried = (self._units(self._shuffled[n : 2 * _SAMPLED : 2]) for n in (0, 1))
        directions = fitted.T @ (fitted @ fitted[: min(width // 2, _SAMPLED // 2)].T)
        basis = np.linalg.qr(directions.astype(float))[0].astype(np.float32)

        def cost(some: Array | None) -> float:
            bounds = self._bounding(tried, some)
            passed = bounds[::2] @ bounds[1::2].T >= self._threshold
            return float(
                bounds.shape[1] + _EXACT_TERM * width * np.count_nonzero(passed) / passed.size
            )

        sizes = {basis.shape[1] * eighths // 8 - 1 for eighths in (1, 2, 3, 4, 6, 8)}
        options: list[Array | None] = [None, *(basis[:, :size] for size in sorted(sizes))]
        return min(options, key=cost)

    def _prepare(self, columns: Array) -> Array:
        prepared: Array = self._bounds[columns].T
        return prepared

    def _candidates(self, rows: Array, prepared: Any, in_order: bool) -> tuple[Array, Array]:
        may = self._bounds[rows] @ prepared >= self._threshold - self._slack
        row, column = np.divmod(np.flatnonzero(may), prepared.shape[1])
        return row, column

    def _are_near(self, left: Array, right: Array) -> Array:
        """Single precision settles all but the pairs within rounding of the threshold."""
        if not self._is_moderate:
            return super()._are_near(left, right)
        products = np.vecdot(self._vectors.take(left, axis=0), self._vectors.take(right, axis=0))
        excess = products / (self._norms[left] * self._norms[right]) - self._threshold
        is_near: Array = excess > 0
        if len(unsure := np.flatnonzero(np.abs(excess) <= (self._width + 8) * _EPSILON)):
            is_near[unsure] = self._distances(left[unsure], right[unsure]) < np.inf
        return is_near

    def _distances(self, left: Array, right: Array) -> Array:
        products = np.multiply(self._vectors[left], self._vectors[right], dtype=float).sum(axis=1)
        cosines = products / (self._norms[left] * self._norms[right])
        distances: Array = np.where(cosines >= self._threshold, np.maximum(0, 1 - cosines), np.inf)
        return distances


def vector_space(vectors: Array, threshold: float) -> tuple[Coded, Space]:
    """Each vector's item, and the space of the distinct ones. None is zero."""
    marks = Stream(0, "vectors").raw(vectors.shape[1])
    digests = np.empty(len(vectors), np.uint64)
    for block in blocks(len(vectors), _ROWS):
        # In single precision, so that the order is the same however they are stored.
        bits = (vectors[block].astype(np.float32) + np.float32(0)).view(np.uint32)
        digests[block] = (bits * marks).sum(axis=1)
    items, firsts = by_digest(digests, lambda a, b: (vectors[a] == vectors[b]).all(axis=1))
    return items, Vectors(vectors[firsts], threshold)
