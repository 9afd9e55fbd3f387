"""How alike the rows that share a value are, beyond chance and beyond the next value's rows."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe.arrays import Array, Coded, count

# A large group would otherwise outvote all the others.
_MOST_WEIGHT = 5
_ROWS_FOR_TAILS = 5_000


@dataclass(frozen=True)
class IntraclassCorrelation:
    """For each feature, the share of its variance that goes with the key, and how sure that is.

    `share` is the intraclass correlation, and `z` is in standard deviations of chance.
    """

    share: Array
    z: Array


class GroupMeans:
    """Features, as rows × features with mean 0 and variance 1, reduced by a key.

    Rows whose code is `key.size` have no key, and are left out.
    """

    def __init__(self, key: Coded, features: Array) -> None:
        known = np.flatnonzero(key.codes < key.size)
        codes = key.codes[known].astype(np.int32)
        member = csr_array((np.ones(len(known)), (codes, known)), (key.size, len(features)))
        self.sizes = count(codes, key.size)
        sums = member @ features
        self.means: Array = sums / self.sizes[:, None]
        self.rows = len(known)
        kept = features if len(known) == len(features) else features[known]
        squares = np.einsum("ij,ij->j", kept, kept)
        self._total = np.maximum(squares - sums.sum(axis=0) ** 2 / self.rows, 0)
        self._within = np.maximum(squares - np.einsum("ij,ij->j", sums, self.means), 0)
        self._spare = self.rows - key.size
        # A rare value, which heavy tails show, makes groups look alike on very few rows.
        centred = (kept[:_ROWS_FOR_TAILS] - sums.sum(axis=0) / self.rows) ** 2
        kurtosis = (centred * centred).mean(axis=0) / np.maximum(centred.mean(axis=0), 1e-12) ** 2
        self._inflation = np.maximum(1, (kurtosis - 1) / 2)

    @property
    def _noise(self) -> Array:
        noise: Array = self._within / max(1, self._spare)
        return noise

    @property
    def _variance(self) -> Array:
        """Infinite for a feature that is constant, of which nothing can then be explained."""
        variance: Array = np.where(
            self._total > 1e-6 * self.rows, self._total / max(1, self.rows - 1), np.inf
        )
        return variance

    def overall(self) -> IntraclassCorrelation:
        groups = len(self.sizes)
        between = (self._total - self._within) / max(1, groups - 1)
        share = np.where(np.isfinite(self._variance), 1 - self._noise / self._variance, 0)
        return IntraclassCorrelation(share, self._z(between, groups - 1))

    def beyond_neighbours(self) -> IntraclassCorrelation:
        """For a key in order: a measurement's rows are as much like those of the next value."""
        weights = 1 / (1 / self.sizes[1:] + 1 / self.sizes[:-1])
        steps = np.diff(self.means, axis=0) ** 2
        capped = np.minimum(weights, _MOST_WEIGHT)
        excess = capped @ steps - (capped / weights).sum() * self._noise
        between = weights @ steps / len(weights)
        # Each group is in two of the steps, so they are worth fewer independent ones.
        return IntraclassCorrelation(
            excess / (2 * capped.sum()) / self._variance, self._z(between, len(weights) * 2 / 3)
        )

    def _z(self, between: Array, freedom: float) -> Array:
        """The F ratio as a normal deviate, by Paulson's approximation."""
        root = np.cbrt(between / np.maximum(self._noise, 1e-4))
        a, b = 2 / (9 * max(1, freedom)), 2 / (9 * np.maximum(1, self._spare / self._inflation))
        z: Array = ((1 - b) * root - (1 - a)) / np.sqrt(b * root * root + a)
        return z


def less_means(features: Array, codes: Array) -> Array:
    """Each row's features, less their means over the rows with its code."""
    _, dense, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    left: Array = features - GroupMeans(Coded(dense, len(sizes)), features).means[dense]
    return left
