"""Runs the search: starts, descents and kicks, within a fixed amount of work."""

import math
from collections.abc import Iterator, Set

import numpy as np

from foldframe.arrays import Array, code_type
from foldframe.errors import LimitError
from foldframe.planning.balance import exhaustive
from foldframe.planning.balance.goal import Goal
from foldframe.planning.balance.placing import Effort, Placing
from foldframe.planning.balance.starts import greedy_start, random_start
from foldframe.planning.randomness import Stream

MOST_PARTS = 5_000
_EFFORT = 80_000
_EFFORT_TO_PLACE = 6
_MOST_UNEVEN = 300
_PLACED_SINGLY = 4_400
# With less than this share of the usual work there is one start, and still a few trades.
_HURRIED = 0.1
_LEAST_EFFORT = 1_500


def search(goal: Goal, stream: Stream, effort: float = 1) -> Array:
    """Each group's part, leaving no part empty. `effort` is a share of the usual work."""
    labels = search_avoiding(goal, stream, frozenset(), effort)
    assert labels is not None
    return labels


def search_avoiding(
    goal: Goal, stream: Stream, avoid: Set[bytes], effort: float = 1
) -> Array | None:
    """The same, but None if every placing found has one of these fingerprints."""
    if goal.is_symmetric and goal.groups == goal.parts:
        return None if avoid else stream.permutation(goal.parts).astype(code_type(goal.parts))
    if goal.groups <= exhaustive.MOST_GROUPS and effort >= _HURRIED:
        labels = exhaustive.best_partition(goal, stream, avoid)
        return None if labels is None else labels.astype(code_type(goal.parts))
    if goal.parts > MOST_PARTS:
        raise LimitError(
            f"k={goal.parts:,} is more than the {MOST_PARTS:,} folds that can be balanced. "
            "Use fewer folds, balance='groups', or leave_one_out()."
        )

    enough = goal.least_cost() * (1 + 1e-9) + 1e-24
    best, least = None, np.inf
    for placing in _explore(goal, stream, enough, effort):
        if placing.cost < least * (1 - 1e-12) and not (
            avoid and goal.fingerprint(placing.labels) in avoid
        ):
            best, least = placing.labels.copy(), placing.cost
            if least <= enough:
                break
    return best


def _explore(goal: Goal, stream: Stream, enough: float, share: float) -> Iterator[Placing]:
    """Yield every placing worth a look, until the work is spent or nothing more turns up."""
    scale = max(1, goal.groups / 50_000, goal.parts / 10)
    breadth = max(1, goal.classes / 10)
    third = _EFFORT / 3 * scale * max(math.sqrt(breadth), breadth * min(0.2, goal.groups / 250_000))
    effort = Effort(max(third * share, _LEAST_EFFORT))
    current = Placing(goal, random_start(goal, stream), stream, effort)
    current.descend(enough)
    yield current
    if share < _HURRIED and breadth == 1:
        return

    # A trade mends only a few classes at a time, so many classes lean on the greedy start.
    singly = min(goal.groups + 1, int(_PLACED_SINGLY * share * scale * breadth * breadth))
    is_lumpy = goal.is_even and goal.classes > 1 and len(goal.large) > 0
    openings = [0, min(_MOST_UNEVEN, goal.groups)] if is_lumpy else [0]
    for uneven_first in openings:
        allowance = max(third, 2 * third - _EFFORT_TO_PLACE * singly) / len(openings)
        effort.left = max(effort.left, 0) + allowance * share
        rival = Placing(goal, greedy_start(goal, stream, singly, uneven_first), stream, effort)
        rival.descend(enough)
        yield rival
        current = min(current, rival, key=lambda placing: placing.cost)
    current.descend(enough)
    yield current

    stale = 0
    # With hundreds of groups in each part, kicks seldom find what trades did not.
    patience = 6 if goal.groups > 500 * goal.parts else 150
    while stale < patience and effort.left > 0:
        trial = current.copy()
        trial.kick()
        yield trial
        trial.descend(enough)
        yield trial
        stale = 0 if trial.cost < current.cost * (1 - 1e-9) else stale + 1
        if trial.cost <= current.cost * (1 + 1e-9):
            current = trial
