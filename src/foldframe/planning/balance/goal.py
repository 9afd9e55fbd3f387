"""What the search aims at: each part's share of every class."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array, hstack

from foldframe.arrays import Array, Coded, code_type, crosstab, pair, single, tally

# Groups × classes: an ndarray, or a SciPy CSR array where that would be large and mostly empty.
type Counts = Any

DENSE_CELLS = 8_000_000


def count_classes(groups: Coded, keys: Sequence[Coded], weights: Array | None) -> Counts:
    """Each group's rows in each class, with the classes of several keys side by side."""
    width = sum(key.size for key in keys)
    if width <= 16 or groups.size * width <= DENSE_CELLS:
        return np.hstack([crosstab(groups, key, weights) for key in keys])
    blocks = []
    for key in keys:
        cells, rows = tally(pair(groups, key), weights)
        blocks.append(csr_array((rows, np.divmod(cells, key.size)), (groups.size, key.size)))
    return hstack(blocks, format="csr")


def dense(counts: Counts) -> Array:
    return counts if isinstance(counts, np.ndarray) else np.asarray(counts.toarray())


def ordered_sum(values: Array) -> Array:
    """The sum over the last axis, added from left to right."""
    return values.cumsum(axis=-1)[..., -1]


class Goal:
    """Groups to place, the parts' shares, and the rows that the parts already hold."""

    def __init__(
        self, counts: Counts, shares: Array, base: Array | None = None, *, are_folds: bool = True
    ) -> None:
        self.counts = counts
        self.groups: int = counts.shape[0]
        self.classes: int = counts.shape[1]
        self.parts = len(shares)
        self.shares = shares / shares.sum()
        self.base = np.zeros((self.parts, self.classes), np.int64) if base is None else base
        self.may_be_left: Array = self.base.sum(axis=1) > 0
        self.totals: Array = np.ones(self.groups, np.int64) @ counts + self.base.sum(axis=0)
        self.targets: Array = self.shares[:, None] * self.totals
        self.is_even = bool((shares == shares[0]).all())
        self.is_symmetric = are_folds and self.is_even and not self.may_be_left.any()

    @cached_property
    def sizes(self) -> Array:
        """Each group's shares of the classes, added up, as whole numbers."""
        sizes: Array = self.counts @ (2**40 // self.totals)
        return sizes

    @cached_property
    def large(self) -> Array:
        """The groups that take up a good deal of the smallest part."""
        share_of_a_part = self.sizes / (2.0**40 * self.shares.min())
        return np.flatnonzero(share_of_a_part > min(self.classes, 4) / 16)

    @cached_property
    def dominant(self) -> Coded:
        """For each group, the class of which it holds the largest share."""
        if self.classes == 1:
            return single(self.groups)
        best = np.asarray((self.counts * (1.0 / self.totals)[None, :]).argmax(axis=1)).ravel()
        return Coded(best.astype(code_type(self.classes)), self.classes)

    def loads(self, labels: Array) -> Array:
        """Parts × classes: the rows that this placing gives."""
        loads: Array = self.base + self.added_by(self.counts, labels)
        return loads

    def added_by(self, counts: Counts, labels: Array) -> Array:
        if isinstance(counts, np.ndarray) and self.classes <= 16:
            placed = [np.bincount(labels, column, self.parts) for column in counts.T]
            return np.array(placed, np.int64).T
        n = len(labels)
        member = csr_array((np.ones(n, np.int64), (labels, np.arange(n))), (self.parts, n))
        return dense(member @ counts)

    def costs(self, loads: Array, parts: Any = slice(None)) -> Array:
        """Each part's squared relative errors, added over the classes."""
        errors = loads / self.targets[parts] - 1
        return ordered_sum(errors * errors)

    def imbalance(self, loads: Array) -> float:
        return math.sqrt(math.fsum(self.costs(loads)) / self.targets.size)

    def fingerprint(self, labels: Array) -> bytes:
        """Renumbered folds are the same partition; sides that swap are another split."""
        return fingerprint(labels, self.parts, self.is_symmetric)

    def least_cost(self) -> float:
        """A bound that treats each class alone. A result that meets it cannot be bettered."""
        grain = np.ones(self.classes, np.int64)
        floors = self.base
        if isinstance(self.counts, np.ndarray):
            grain = np.gcd(np.gcd.reduce(self.counts, axis=0), np.gcd.reduce(self.base, axis=0))
            if self.is_even and not self.may_be_left.any():
                floors = np.partition(self.counts, -self.parts, axis=0)[-self.parts :]
        if self.is_even:
            units = _level(floors // grain, self.totals // grain)
        else:
            units = _apportion(self.targets / grain, self.totals // grain)
        return math.fsum(self.costs(units * grain))


def fingerprint(labels: Array, parts: int, symmetric: bool) -> bytes:
    """Equal for equal partitions. A long enough start tells random partitions apart."""
    start = labels[: 1024 + 8 * parts].astype(np.int32)
    if symmetric:
        first_seen = np.zeros(parts, np.int32)
        seen, positions = np.unique(start, return_index=True)
        first_seen[seen] = positions
        start = first_seen[start]
    return start.tobytes()


def _level(floors: Array, totals: Array) -> Array:
    """Spread each column's total as evenly as whole numbers allow, none below its floor."""
    floors = -np.sort(-floors, axis=0)
    parts = len(floors)
    place = np.arange(parts)[:, None]
    left = totals - (np.cumsum(floors, axis=0) - floors)
    stands_out = floors * (parts - place) > left
    tall = stands_out.sum(axis=0)
    level, spare = np.divmod(left[tall, np.arange(len(totals))], parts - tall)
    return np.where(stands_out, floors, level + (place - tall < spare))


def _apportion(targets: Array, totals: Array) -> Array:
    floors = np.floor(targets)
    extra_cost = (2 * (floors - targets) + 1) / (targets * targets)
    turn = np.argsort(np.argsort(extra_cost, axis=0, kind="stable"), axis=0, kind="stable")
    units: Array = floors + (turn < totals - floors.sum(axis=0))
    return units
