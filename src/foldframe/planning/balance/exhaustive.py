"""The exact optimum for a few groups, by dynamic programming over their subsets."""

import heapq
from collections.abc import Set
from functools import cache

import numpy as np

from foldframe.arrays import Array, blocks
from foldframe.planning.balance.goal import Goal, dense, ordered_sum
from foldframe.planning.randomness import Stream

MOST_GROUPS = 12


def best_partition(goal: Goal, stream: Stream, avoid: Set[bytes]) -> Array | None:
    """The best placing that is not to be avoided, with ties settled at random."""
    subsets = np.arange(1 << goal.groups)
    members = (subsets[:, None] >> np.arange(goal.groups)) & 1
    costs = _subset_costs(goal, members)
    to_go = _costs_to_go(costs, goal.groups)

    # The remaining costs are exact, so a best-first search yields placings from the best down.
    queue: list[tuple[float, int, int, float, int, tuple[int, ...]]]
    queue = [(0.0, 0, 0, 0.0, len(subsets) - 1, ())]
    while queue:
        *_, spent, left, chosen = heapq.heappop(queue)
        part = len(chosen)
        if part == goal.parts:
            labels: Array = members[list(chosen)].argmax(axis=0)
            if goal.fingerprint(labels) in avoid:
                continue
            return stream.permutation(goal.parts)[labels] if goal.is_symmetric else labels
        options = subsets[subsets & ~left == 0]
        if goal.is_symmetric:
            options = options[options & (left & -left) > 0]
        outlook = _rounded(spent + costs[part][options] + to_go[part][left ^ options])
        luck = stream.raw(len(options))
        for index in np.lexsort((luck, outlook))[: len(avoid) + 1]:
            if np.isfinite(outlook[index]):
                subset = int(options[index])
                state = (spent + costs[part][subset], left ^ subset, (*chosen, subset))
                heapq.heappush(queue, (float(outlook[index]), -part, int(luck[index]), *state))
    return None


def _rounded(costs: Array) -> Array:
    """Drop the last digits, so that equally good placings tie."""
    fractions, exponents = np.frexp(costs)
    rounded: Array = np.ldexp(np.rint(fractions * 2.0**36), exponents - 36)
    return rounded


def _subset_costs(goal: Goal, members: Array) -> list[Array]:
    """For each part, the cost of giving it each subset."""
    counts = dense(goal.counts).astype(float)
    costs = []
    for part in range(1 if goal.is_symmetric else goal.parts):
        cost = np.zeros(len(members))
        for block in blocks(goal.classes, 256):
            loads = members @ counts[:, block] + goal.base[part, block]
            errors = loads / goal.targets[part, block] - 1
            cost += ordered_sum(errors * errors)
        if not goal.may_be_left[part]:
            cost[0] = np.inf
        costs.append(cost)
    return costs * goal.parts if goal.is_symmetric else costs


def _costs_to_go(costs: list[Array], groups: int) -> list[Array]:
    """For each part, the least cost of sharing each subset among the parts after it."""
    nothing_left = np.full(1 << groups, np.inf)
    nothing_left[0] = 0
    to_go = [nothing_left, costs[-1]]
    for cost in costs[-2:0:-1]:
        taken, rest, starts = _divisions(groups)
        to_go.append(np.minimum.reduceat(cost[taken] + to_go[-1][rest], starts))
    return to_go[::-1]


@cache
def _divisions(groups: int) -> tuple[Array, Array, Array]:
    """Every division of every subset in two, subset by subset."""
    taken = rest = np.zeros(1, np.int16)
    for bit in (1 << group for group in range(groups)):
        taken, rest = np.r_[taken, taken | bit, taken], np.r_[rest, rest, rest | bit]
    order = np.argsort(taken | rest, kind="stable")
    starts = np.searchsorted((taken | rest)[order], np.arange(1 << groups))
    return taken[order].astype(np.intp), rest[order].astype(np.intp), starts
