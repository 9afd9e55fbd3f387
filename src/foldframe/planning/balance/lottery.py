"""Draws a balanced share of the units, in which every unit has exactly the same chance.

A search for one well-balanced side favours the units that happen to fit. So the search only ever
divides units into k equal parts, and chance picks the part: whatever the search prefers, a unit
is picked once in k. For a share that is not 1/k, the excess is set aside first, in the same way.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from foldframe.arrays import Array, pair, rank
from foldframe.planning.balance.division import Division, Units, divide
from foldframe.planning.balance.goal import Goal, dense
from foldframe.planning.randomness import Stream

_MOST_PARTS = 20
# An error in what is set aside is shared by all the parts, so it deserves less work.
_EFFORT_ASIDE = 0.1
# With few units the search keeps finding one best division. Blurred counts lead it to others.
_BLURS = (0, 4, 8, 16, 24)
_MOST_BLURRED = 40


class Lottery:
    """Draws again and again, avoiding what it drew before where that costs little balance."""

    def __init__(self, effort: float = 1) -> None:
        self._effort = effort
        self._seen: set[bytes] = set()

    def round(self, units: Units, share: Fraction, stream: Stream) -> Iterator[Array]:
        """Draws, as amounts of each kind, that all come from one division. Each alone is fair."""
        if share <= 0 or share >= 1:
            yield units.amounts * (share >= 1)
            return
        if 2 * share > 1:
            yield from (units.amounts - rest for rest in self.round(units, 1 - share, stream))
            return
        k = int(1 / share)
        if k > _MOST_PARTS:
            k = _MOST_PARTS
            units = replace(units, amounts=_systematic(units, k * share, stream))
        elif excess := 1 - k * share:
            aside = next(Lottery(self._effort * _EFFORT_ASIDE).round(units, excess, stream))
            units = replace(units, amounts=units.amounts - aside)
        yield from map(self._fresh_division(units, k, stream).part, stream.permutation(k).tolist())

    def _fresh_division(self, units: Units, k: int, stream: Stream) -> Division:
        if units.are_rows or not k < np.count_nonzero(units.amounts) <= _MOST_BLURRED:
            return divide(units, k, stream, self._effort)
        tried = []
        for blur in _BLURS:
            division = divide(_blurred(units, blur, stream), k, stream, self._effort)
            parts = (division.loose[division.labels.codes == part] for part in range(k))
            marks = {part.tobytes() for part in parts if len(part) > 1}
            tried.append((division, marks))
            if marks.isdisjoint(self._seen):
                break
        else:
            division, marks = tried[0]
            self._seen.clear()
        self._seen |= marks
        return division


def _blurred(units: Units, blur: int, stream: Stream) -> Units:
    """Each unit's counts, times 64 give or take `blur`."""
    if not blur:
        return units
    factors = 64 - blur + stream.below(2 * blur + 1, len(units.amounts))
    return replace(units, counts=dense(units.counts) * factors[:, None])


def _systematic(units: Units, share: Fraction, stream: Stream) -> Array:
    """Units at even steps from a random start, in order of class and size."""
    if not units.amounts.any():
        return units.amounts
    goal = Goal(units.counts, np.ones(1))
    order = stream.order_by(pair(goal.dominant, rank(goal.sizes)))
    ends = np.cumsum(np.append([0], units.amounts[order]))
    passed = np.floor(ends * float(share) + stream.uniform(1)).astype(np.int64)
    amounts = np.empty_like(units.amounts)
    amounts[order] = np.diff(passed)
    return amounts
