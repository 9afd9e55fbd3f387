"""Evens out the sizes of folds whose classes are already balanced."""

from __future__ import annotations

import numpy as np

from foldframe.arrays import Array
from foldframe.planning.balance.goal import Goal, dense


def level(goal: Goal, labels: Array, *, at_any_cost: bool = False) -> Array:
    """Move groups from the fullest fold to the emptiest, while that leaves the classes no worse.

    The search sees only classes, so it may give every class's spare row to the same fold.
    """
    if goal.classes == 1 or not goal.is_even:
        return labels
    sizes = goal.counts @ np.ones(goal.classes, np.int64)
    loads = goal.loads(labels)
    # Whole numbers, so that a move which changes nothing costs exactly nothing.
    weights = np.maximum(1, 2**44 // (goal.totals * goal.totals))
    squares = None
    while True:
        totals = loads.sum(axis=1)
        source, target = int(totals.argmax()), int(totals.argmin())
        movable = np.flatnonzero((labels == source) & (sizes < totals[source] - totals[target]))
        if not len(movable):
            return labels
        squares = (goal.counts * goal.counts) @ weights if squares is None else squares
        harm = goal.counts[movable] @ (weights * (loads[target] - loads[source])) + squares[movable]
        if harm.min() > 0 and not at_any_cost:
            return labels
        group = movable[[harm.argmin()]]
        labels[group] = target
        moved = dense(goal.counts[group])[0]
        loads[source] -= moved
        loads[target] += moved
