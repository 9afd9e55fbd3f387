"""Divides units, which are groups or interchangeable rows, into equal and balanced parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldframe.arrays import Array, Coded, count, crosstab, representatives
from foldframe.planning.balance.goal import Counts, Goal, count_classes
from foldframe.planning.balance.leveling import level
from foldframe.planning.balance.search import search
from foldframe.planning.randomness import Stream


@dataclass(frozen=True)
class Units:
    """There are `amounts[i]` units of kind `i`, each with the rows by class in `counts[i]`.

    A group is a kind of its own. Single rows are of one kind if they agree on every label.
    """

    counts: Counts
    amounts: Array
    are_rows: bool = False

    @classmethod
    def of_rows(cls, kinds: Coded, keys: Sequence[Coded]) -> Units:
        example = representatives(kinds)
        each = Coded(np.arange(kinds.size), kinds.size)
        counts = count_classes(each, [Coded(key.codes[example], key.size) for key in keys], None)
        return cls(counts, count(kinds.codes, kinds.size), are_rows=True)


@dataclass(frozen=True)
class Division:
    """Every part has `common` units of each kind, and the `loose` units that bear its label."""

    common: Array
    loose: Array
    labels: Coded

    def part(self, index: int) -> Array:
        own = self.loose[self.labels.codes == index]
        amounts: Array = self.common + np.bincount(own, minlength=len(self.common))
        return amounts

    def quotas(self) -> Array:
        """Kinds × parts."""
        own = crosstab(Coded(self.loose, len(self.common)), self.labels)
        quotas: Array = self.common[:, None] + own
        return quotas


def divide(units: Units, k: int, stream: Stream, effort: float = 1) -> Division:
    """Most units of a kind are shared out by arithmetic. Only the last few go to the search."""
    if units.are_rows:
        common = np.maximum(units.amounts // k - 1, 0)
        loose = np.arange(len(common)).repeat(units.amounts - k * common)
    else:
        common, loose = np.zeros_like(units.amounts), np.flatnonzero(units.amounts)
    if len(loose) <= k:
        return Division(common, loose, Coded(stream.permutation(k)[: len(loose)], k))
    is_whole = not units.are_rows and len(loose) == len(common)
    counts = units.counts if is_whole else units.counts[loose]
    base = common @ units.counts if units.are_rows else np.zeros(counts.shape[1], np.int64)
    present = np.flatnonzero(base + np.ones(len(loose), np.int64) @ counts)
    if len(present) < len(base):
        counts, base = counts[:, present], base[present]
    goal = Goal(counts, np.ones(k), np.tile(base, (k, 1)))
    labels = level(goal, search(goal, stream, effort), stream, at_any_cost=units.are_rows)
    return Division(common, loose, Coded(labels, k))
