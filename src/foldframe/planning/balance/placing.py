"""A placing of groups that improves itself by trades between pairs of parts."""

import copy
import math
from collections.abc import Sequence

import numpy as np

from foldframe.arrays import Array
from foldframe.planning.balance import exchange
from foldframe.planning.balance.goal import Goal, dense, ordered_sum
from foldframe.planning.randomness import Stream

_PATIENCE = 3
_NOISE = 1e-12
_MOST_OUTCOMES = 10**8


class Effort:
    """Work left to do, counted from array sizes so that the clock never decides a fold.

    A unit is roughly a microsecond.
    """

    def __init__(self, units: float) -> None:
        self.left = units

    def spend(self, moves: int, trades: int, classes: int) -> None:
        self.left -= 55 + moves * (classes + 8) / 150 + trades * (classes + 16) / 30_000


class Placing:
    """Each group's part, with the parts' rows by class (`loads`) and their costs."""

    def __init__(self, goal: Goal, labels: Array, stream: Stream, effort: Effort) -> None:
        self.goal, self.stream, self.effort = goal, stream, effort
        self.labels = labels
        self.loads = goal.loads(labels)
        self.costs = goal.costs(self.loads)
        self._members: dict[int, Array] = {}
        self._failures = np.eye(goal.parts, dtype=np.int8) * _PATIENCE
        self._stiffness = 1 / (goal.shares * goal.shares)

    @property
    def cost(self) -> float:
        return math.fsum(self.costs.tolist())

    def copy(self) -> Placing:
        twin = copy.copy(self)
        twin.labels, twin.loads = self.labels.copy(), self.loads.copy()
        twin.costs, twin._failures = self.costs.copy(), self._failures.copy()
        twin._members = dict(self._members)
        return twin

    def descend(self, enough: float) -> None:
        """Trade until no pair of parts finds anything, or the cost is `enough`."""
        hope = np.ones(self.goal.parts)
        is_open = np.ones(self.goal.parts, bool)
        while self.effort.left > 0 and self.cost > enough:
            first = int(np.where(is_open, self.costs * hope, -1).argmax())
            if not is_open[first]:
                return
            second = self._partner(first)
            if second is None:
                is_open[first] = False
            elif self._trade(first, second):
                hope[first] = hope[second] = 1
                is_open[first] = is_open[second] = True
            else:
                hope[first] /= 2

    def kick(self) -> None:
        """Swap or move a random group, for better or worse, to leave a local optimum."""
        by_size = bool(self.stream.integer(2))
        group = self._pick(np.arange(self.goal.groups), by_size)
        first = int(self.labels[group])
        second = (first + 1 + self.stream.integer(self.goal.parts - 1)) % self.goal.parts
        others, groups = self._members_of(second), [group]
        if len(others) and (self._spare(first) == 0 or self.stream.integer(4)):
            groups.append(self._pick(others, by_size))
        elif self._spare(first) == 0:
            return
        moved = dense(self.goal.counts[np.array(groups)])
        self._apply(first, second, np.array(groups), moved[0] - moved[1:].sum(axis=0))
        # Trading with each other first would only undo the kick.
        if self.goal.parts > 2:
            self._failures[first, second] = self._failures[second, first] = _PATIENCE

    def _pick(self, groups: Array, by_size: bool) -> int:
        """A few large groups often decide the balance, and an even draw would rarely meet them."""
        if not by_size:
            return int(groups[self.stream.integer(len(groups))])
        ends = self.goal.sizes[groups].cumsum()
        return int(groups[ends.searchsorted(self.stream.integer(int(ends[-1])), "right")])

    def _partner(self, first: int) -> int | None:
        """The part, among those not yet given up on, whose errors most oppose this one's."""
        failures = self._failures[first]
        errors = self.loads / self.goal.targets
        errors -= errors[first]
        promise = np.where(failures < _PATIENCE, ordered_sum(errors * errors) / (1 + failures), -1)
        second = int(promise.argmax())
        self.effort.left -= 12 + errors.size / 150
        return second if promise[second] > 0 else None

    def _trade(self, first: int, second: int) -> bool:
        goal, pair = self.goal, [first, second]
        pull, push = self._stiffness[first], self._stiffness[second]
        surplus = self.loads[pair] - goal.targets[pair]
        ideal = (pull * surplus[0] - push * surplus[1]) / (pull + push)
        exact = len(self._members_of(first)) + len(self._members_of(second)) <= 16
        settled = np.abs(ideal).max() <= 0.5
        if not settled:
            groups, transfer = self._propose(first, second, ideal)
            after = goal.costs(self.loads[pair] + (-transfer, transfer), pair)
            if after[0] + after[1] < (self.costs[first] + self.costs[second]) * (1 - _NOISE):
                self._apply(first, second, groups, transfer)
                self._failures[first, second] = self._failures[second, first] = exact * _PATIENCE
                return True
        failures = _PATIENCE if settled or exact else self._failures[first, second] + 1
        self._failures[first, second] = self._failures[second, first] = failures
        return False

    def _propose(self, first: int, second: int, ideal: Array) -> tuple[Array, Array]:
        """Groups to change sides, and the rows that this takes from `first` to `second`."""
        goal = self.goal
        available = len(self._members_of(first)) + len(self._members_of(second))
        typical = float(self.loads[first].sum() + self.loads[second].sum()) / max(available, 1)
        in_bulk = (
            available > 64
            and self._failures[first, second] == 0
            and float(ordered_sum(np.abs(ideal))) > 2 * typical
        )
        if in_bulk:
            groups, signs, rows = self._offer(first, second, [512])
            moves, aim = exchange.to_whole_numbers(rows, ideal, goal.totals)
            chosen, trades = exchange.nearest_runs(moves, aim, signs)
            self.effort.spend(3 * len(groups), trades, goal.classes)
        elif self._failures[first, second] == _PATIENCE - 1 and self._may_hit(available):
            groups, signs, rows = self._offer(first, second, exchange.HASHED_HALVES)
            chosen, bundles = exchange.exact_bundles(rows, np.rint(ideal))
            self.effort.left -= 60 + bundles / 150
            if not -self._spare(second) <= signs[chosen].sum() <= self._spare(first):
                chosen = chosen[:0]
        else:
            groups, signs, rows = self._offer(first, second, exchange.HALVES)
            moves, aim = exchange.to_whole_numbers(rows, ideal, goal.totals)
            spare = self._spare(first), self._spare(second)
            chosen, trades = exchange.nearest_bundles(moves, aim, signs, spare)
            self.effort.spend(len(groups), trades, goal.classes)
        return groups[chosen], rows[chosen].sum(axis=0).astype(np.int64)

    def _may_hit(self, available: int) -> bool:
        """Whether a trade has few enough outcomes for the exact one to be among those tried."""
        spreads = 1 + 2 * self.goal.totals // self.goal.groups
        return available > 24 and math.prod(spreads[:40].tolist()) < _MOST_OUTCOMES

    def _offer(self, first: int, second: int, halves: Sequence[int]) -> tuple[Array, Array, Array]:
        """Groups from both parts; 1 for the first's and -1 for the second's; their signed rows."""
        ours, theirs = self._members_of(first), self._members_of(second)
        available = len(ours) + len(theirs)
        fitting = [half for half in halves if half < available] or halves[-1:]
        half = fitting[self.stream.integer(len(fitting))] if available > 16 else 8
        ours = self._sample(ours, max(half, 2 * half - len(theirs)))
        theirs = self._sample(theirs, 2 * half - len(ours))
        groups = np.concatenate((ours, theirs))
        signs = np.ones(len(groups))
        signs[len(ours) :] = -1
        return groups, signs, dense(self.goal.counts[groups]) * signs[:, None]

    def _sample(self, members: Array, wanted: int) -> Array:
        """Some members at random; now and then the smaller ones, which allow finer trades."""
        if len(members) <= wanted:
            return members
        stride = len(members) // (2 * wanted)
        if stride > 1:
            members = members[self.stream.integer(stride) :: stride]
        luck = self.stream.uniform(len(members))
        if self.stream.integer(2):
            luck *= self.goal.sizes[members]
        return members[luck.argsort(kind="stable")[:wanted]]

    def _apply(self, first: int, second: int, groups: Array, transfer: Array) -> None:
        self.labels[groups] = np.where(self.labels[groups] == first, second, first)
        self.loads[first] -= transfer
        self.loads[second] += transfer
        for part in (first, second):
            self.costs[part] = self.goal.costs(self.loads[part], part)
            self._members.pop(part, None)
            self._failures[part] = self._failures[:, part] = 0
            self._failures[part, part] = _PATIENCE
        self.effort.left -= 15 + self.goal.groups / 1500

    def _members_of(self, part: int) -> Array:
        if part not in self._members:
            self._members[part] = (self.labels == part).nonzero()[0]
        return self._members[part]

    def _spare(self, part: int) -> int:
        return len(self._members_of(part)) - 1 + int(self.goal.may_be_left[part])
