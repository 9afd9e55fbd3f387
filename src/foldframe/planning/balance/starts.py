"""First placings, for the search to improve."""

from __future__ import annotations

import numpy as np

from foldframe.arrays import Array, code_type
from foldframe.planning.balance.goal import Goal, dense, ordered_sum
from foldframe.planning.randomness import Stream


def random_start(goal: Goal, stream: Stream) -> Array:
    """Large groups go wherever they fit, and the long tail is dealt in bulk.

    Chance, not size, decides where a group goes, so a small side is a fair sample of the groups.
    """
    share_of_a_part = goal.sizes / (2.0**40 * goal.shares.min())
    large = np.flatnonzero(share_of_a_part > min(goal.classes, 4) / 16)
    large = _largest_first(goal, large, stream)[: 256 + 2 * goal.parts]
    labels = np.full(goal.groups, -1, code_type(goal.parts))
    loads = _place(goal, labels, large, stream)

    tail = stream.permutation(goal.groups)
    tail = tail[labels[tail] < 0]
    room = np.maximum(ordered_sum((goal.targets - loads) / goal.totals), 0).cumsum()
    if len(tail):
        filled = goal.sizes[tail].cumsum()
        cuts = np.searchsorted(filled, room[:-1] * (filled[-1] / max(room[-1], 1e-300)))
        labels[tail] = np.arange(goal.parts).repeat(np.diff(cuts, prepend=0, append=len(tail)))
    return _fill_empty(goal, labels)


def greedy_start(goal: Goal, stream: Stream) -> Array:
    """Every group, largest first, goes where it helps most."""
    labels = np.empty(goal.groups, code_type(goal.parts))
    _place(goal, labels, _largest_first(goal, np.arange(goal.groups), stream), None)
    return _fill_empty(goal, labels)


def _largest_first(goal: Goal, groups: Array, stream: Stream) -> Array:
    groups = groups[stream.permutation(len(groups))]
    return groups[np.argsort(-goal.sizes[groups], kind="stable")]


def _place(goal: Goal, labels: Array, groups: Array, stream: Stream | None) -> Array:
    room = goal.targets - goal.base
    stiffness = 1 / (goal.targets * goal.targets)
    for group, counts in zip(groups.tolist(), dense(goal.counts[groups]), strict=True):
        part = int(ordered_sum((counts - 2 * room) * counts * stiffness).argmin())
        if stream is not None:
            fits = ((counts <= room) | (counts == 0)).all(axis=1)
            chances = (fits * ordered_sum(room * counts)).cumsum()
            if chances[-1] > 0:
                part = int(chances.searchsorted(chances[-1] * stream.uniform(1)[0], "right"))
        labels[group] = part
        room[part] -= counts
    loads: Array = goal.targets - room
    return loads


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
