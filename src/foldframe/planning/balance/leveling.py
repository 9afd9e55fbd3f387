"""Evens out the sizes of folds whose classes are already balanced."""

import math
from itertools import product

import numpy as np

from foldframe.arrays import Array
from foldframe.planning.balance.goal import Goal, dense
from foldframe.planning.balance.starts import greedy_start
from foldframe.planning.randomness import Stream

# A side this far from its share is lopsided. From `_UNEVEN` on, swaps are worth a search.
LOPSIDED, _UNEVEN = 0.25, 0.1
# The imbalance may rise so many times, if that mends lopsided folds.
_NEARLY_AS_GOOD = 1.05
# Ties make our run of scikit-learn's rule differ a little from its own.
_CLEARLY_BETTER = 0.98
_MOST_SWAPS, _FOLDS_TRIED, _GROUPS_TRIED = 500, 4, 32
_PLACED_SINGLY = 2_000


def level(goal: Goal, labels: Array, stream: Stream, *, at_any_cost: bool = False) -> Array:
    """The search sees only classes, so it may give every class's largest group to the same fold."""
    if goal.classes == 1 or not goal.is_even:
        return labels
    sizes = goal.counts @ np.ones(goal.classes, np.int64)
    # Whole numbers, so that a move which changes nothing costs exactly nothing.
    weights = np.maximum(1, 2**44 // (goal.totals * goal.totals))
    labels = _moved(goal, labels, sizes, weights, at_any_cost)
    if _size_error(goal, labels) <= _UNEVEN:
        return labels
    labels = _swapped(goal, labels, sizes, weights, 0)
    if (error := _size_error(goal, labels)) <= LOPSIDED:
        return labels
    # Classes may pay a little for even folds, but never more than under scikit-learn's rule.
    rival = greedy_start(goal, stream, _PLACED_SINGLY, min(goal.groups, _PLACED_SINGLY))
    cost, rival_cost = (_cost(goal, each, weights) for each in (labels, rival))
    most = min(cost * _NEARLY_AS_GOOD**2, rival_cost * _CLEARLY_BETTER)
    evened = [_swapped(goal, labels.copy(), sizes, weights, max(0, int(most - cost)))]
    if error >= 2 * LOPSIDED and rival_cost <= cost * _NEARLY_AS_GOOD**2:
        evened.append(rival)
    mended = (each for each in evened if _size_error(goal, each) <= max(LOPSIDED, error / 4))
    return next(mended, labels)


def _cost(goal: Goal, labels: Array, weights: Array) -> float:
    return math.fsum(((goal.loads(labels) - goal.targets) ** 2 * weights).ravel().tolist())


def _size_error(goal: Goal, labels: Array) -> float:
    totals = goal.loads(labels).sum(axis=1)
    return float(np.abs(totals * goal.parts / totals.sum() - 1).max())


def _moved(goal: Goal, labels: Array, sizes: Array, weights: Array, at_any_cost: bool) -> Array:
    """Move groups from the fullest fold to the emptiest, while that leaves the classes no worse."""
    loads, squares = goal.loads(labels), None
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


def _swapped(goal: Goal, labels: Array, sizes: Array, weights: Array, allowance: int) -> Array:
    """Swap groups between full and empty folds, while the classes' cost rises by `allowance`."""
    loads, largest_first = goal.loads(labels), np.argsort(-sizes, kind="stable")

    def offers(fold: int) -> tuple[Array, Array]:
        """Its largest groups, then -1 for none; and their counts."""
        groups = largest_first[labels[largest_first] == fold][:_GROUPS_TRIED]
        counts = np.vstack((dense(goal.counts[groups]), np.zeros(goal.classes, np.int64)))
        return np.append(groups, [-1]), counts

    for _ in range(min(_MOST_SWAPS, 4 * goal.parts * goal.classes)):
        totals = loads.sum(axis=1)
        order = np.argsort(totals, kind="stable").tolist()
        for full, empty in product(order[: -_FOLDS_TRIED - 1 : -1], order[:_FOLDS_TRIED]):
            if (gap := totals[full] - totals[empty]) < 2:
                continue
            (leaving, out), (entering, back) = offers(full), offers(empty)
            rows = out.sum(axis=1)[:, None] - back.sum(axis=1)
            pull, gain = weights * (loads[empty] - loads[full]), rows * (gap - rows)
            harm = (out @ pull + out**2 @ weights)[:, None] + (back**2 @ weights - back @ pull)
            harm = 2 * (harm - 2 * (out * weights) @ back.T)
            is_useful = (gain > 0) & (harm <= allowance)
            if is_useful.any():
                cheapest = np.lexsort((-gain[is_useful], harm[is_useful] / gain[is_useful]))[0]
                one, other = np.argwhere(is_useful)[cheapest]
                break
        else:
            return labels
        labels[leaving[one]], allowance = empty, allowance - int(harm[one, other])
        if entering[other] >= 0:
            labels[entering[other]] = full
        loads[full] += back[other] - out[one]
        loads[empty] += out[one] - back[other]
    return labels
