"""First placings, for the search to improve."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from foldframe.arrays import Array, Coded, blocks, code_type, pair, run_starts, stable_order
from foldframe.planning.balance.goal import Goal, dense, ordered_sum
from foldframe.planning.randomness import Stream

_ROUNDS = 10


def random_start(goal: Goal, stream: Stream) -> Array:
    """Large groups go wherever they fit, and the long tail is dealt in bulk.

    Chance, not size, decides where a group goes, so a small side is a fair sample of the groups.
    """
    large = _largest_first(goal, goal.large, stream)[: 256 + 2 * goal.parts]
    labels, loads = np.full(goal.groups, -1, code_type(goal.parts)), goal.base.copy()
    _place_singly(goal, labels, loads, large, stream)
    _place_in_bulk(goal, labels, loads, np.flatnonzero(labels < 0), stream)
    return _fill_empty(goal, labels)


def greedy_start(goal: Goal, stream: Stream, singly: int, uneven_first: int = 0) -> Array:
    """Largest first, each group goes where it helps most.

    Only so many are placed `singly`: the largest, which cannot be made up for, and the smallest,
    which make up for the rest. `uneven_first` places so many by another rule before that.
    """
    labels, loads = np.full(goal.groups, -1, code_type(goal.parts)), goal.base.copy()
    if uneven_first:
        _place_most_uneven(goal, labels, loads, uneven_first)
    order = _largest_first(goal, np.flatnonzero(labels < 0), stream)
    head = singly // 2
    large, middling, small = np.split(order, [head, max(head, len(order) - head)])
    _place_singly(goal, labels, loads, large, None)
    _place_in_bulk(goal, labels, loads, middling, stream)
    _place_singly(goal, labels, loads, small, None)
    return _fill_empty(goal, labels)


def _largest_first(goal: Goal, groups: Array, stream: Stream) -> Array:
    groups = groups[stream.permutation(len(groups))]
    return groups[np.argsort(-goal.sizes[groups], kind="stable")]


def _place_singly(
    goal: Goal, labels: Array, loads: Array, groups: Array, stream: Stream | None
) -> None:
    room = goal.targets - loads
    stiffness = 1 / (goal.targets * goal.targets)
    for group, classes, counts in _each(goal, groups):
        free = room[:, classes]
        part = int(ordered_sum((counts - 2 * free) * counts * stiffness[:, classes]).argmin())
        if stream is not None:
            fits = ((counts <= free) | (counts == 0)).all(axis=1)
            chances = (fits * ordered_sum(free * counts)).cumsum()
            if chances[-1] > 0:
                part = int(chances.searchsorted(chances[-1] * stream.uniform(1)[0], "right"))
        labels[group] = part
        room[part, classes] -= counts
    loads[:] = np.rint(goal.targets - room)


def _place_most_uneven(goal: Goal, labels: Array, loads: Array, wanted: int) -> None:
    """The groups whose class counts differ most go where they least spread each class over folds.

    This is scikit-learn's rule. Where a few groups dominate, it can reach what ours does not.
    """
    ones = np.ones(goal.classes, np.int64)
    unevenness = goal.classes * ((goal.counts * goal.counts) @ ones) - (goal.counts @ ones) ** 2
    groups = np.argsort(-unevenness, kind="stable")[:wanted]
    for group, counts in zip(groups.tolist(), dense(goal.counts[groups]), strict=True):
        squares = (loads * loads).sum(axis=0) + counts * (2 * loads + counts)
        variances = np.maximum(squares - (loads.sum(axis=0) + counts) ** 2 / goal.parts, 0)
        spreads = ordered_sum(np.sqrt(variances) / goal.totals)
        part = np.lexsort((loads.sum(axis=1), spreads))[0]
        labels[group] = part
        loads[part] += counts


def _each(goal: Goal, groups: Array) -> Iterator[tuple[int, Any, Array]]:
    """Each group, its classes and its rows in them. Of many classes, only those that it has."""
    for batch in (groups[block] for block in blocks(len(groups), 512)):
        for group, counts in zip(batch.tolist(), dense(goal.counts[batch]), strict=True):
            classes = (counts > 0).nonzero()[0] if goal.classes > 64 else slice(None)
            yield group, classes, counts[classes]


def _place_in_bulk(goal: Goal, labels: Array, loads: Array, groups: Array, stream: Stream) -> None:
    """Share out each class's groups by the room that the parts have for that class.

    Each round takes the larger half of what is left, so finer rounds mend what coarser ones miss.
    """
    if not len(groups):
        return
    groups = groups[stream.permutation(len(groups))]
    kinds, sizes = goal.dominant.codes[groups], goal.sizes[groups]
    rounds = _rounds(Coded(kinds, goal.classes), sizes)
    order = stable_order(pair(rounds, Coded(kinds, goal.classes)))
    for batch in np.split(order, np.flatnonzero(run_starts(rounds.codes[order]))[1:]):
        kind = kinds[batch]
        room = _room(goal, loads).cumsum(axis=1)
        edges = np.arange(goal.classes)[:, None] + room / room[:, -1:]
        before, after = _shares_around(kind, sizes[batch])
        parts = edges.ravel().searchsorted(kind + (before + after) / 2) % goal.parts
        labels[groups[batch]] = parts
        loads += goal.added_by(goal.counts[groups[batch]], parts)


def _rounds(kinds: Coded, sizes: Array) -> Coded:
    # The first bits of a float are a coarse logarithm, which sorts far faster than the sizes.
    smallness = 2**10 - 1 - ((sizes.astype(np.float32).view(np.int32) >> 20) - 127 * 8)
    order = stable_order(pair(kinds, Coded(smallness, 2**10)))
    before, _ = _shares_around(kinds.codes[order], sizes[order])
    rounds = np.empty(len(sizes), np.int8)
    rounds[order] = np.clip(-np.frexp(1 - before)[1], 0, _ROUNDS - 1)
    return Coded(rounds, _ROUNDS)


def _shares_around(ordered_kinds: Array, sizes: Array) -> tuple[Array, Array]:
    """How much of its kind's total size comes before each group, and how much up to its end."""
    firsts = np.flatnonzero(run_starts(ordered_kinds))
    lengths, totals = np.diff(firsts, append=len(sizes)), np.add.reduceat(sizes, firsts)
    ends = sizes.cumsum() - (totals.cumsum() - totals).repeat(lengths)
    totals = totals.repeat(lengths)
    return (ends - sizes) / totals, ends / totals


def _room(goal: Goal, loads: Array) -> Array:
    """Classes × parts: the rows that would bring level the parts that are not already overfull."""
    held = loads.T
    is_open = np.ones(held.shape, bool)
    while True:
        rows = goal.totals - (held * ~is_open).sum(axis=1)
        level = rows / ordered_sum(goal.shares * is_open)
        # The half row keeps a part open when a class has no rows left to place.
        room: Array = (level[:, None] * goal.shares - held + 0.5) * is_open
        if (room >= 0).all():
            return room
        is_open &= room >= 0


def _fill_empty(goal: Goal, labels: Array) -> Array:
    members = np.bincount(labels, minlength=goal.parts) + goal.may_be_left
    empty = np.flatnonzero(members == 0).tolist()
    if empty:
        for group in np.argsort(goal.sizes, kind="stable"):
            if members[labels[group]] > 1:
                members[labels[group]] -= 1
                labels[group] = empty.pop()
                if not empty:
                    break
    return labels
