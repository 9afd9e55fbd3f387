"""Deals rows that have any number of labels, to parts of exact sizes.

Rows with like labels are dealt in turn, and then pairs of rows swap parts while that lowers the
squared relative errors. Products are of whole numbers, so no library's rounding decides a swap.
"""

import math
from itertools import combinations
from typing import Any

import numpy as np

from foldframe.arrays import Array, code_type, ranges
from foldframe.planning.balance.goal import ordered_sum
from foldframe.planning.randomness import Stream

_UNIT = 2.0**34
_OFFERED = 48
# How much a row's other labels count against it when rows are offered. Each finds other swaps.
_CAUTIONS = (0.5, 1, 0.25, 0.75, 0)
# A sweep that gains less than this share of what could be gained is idle.
_WORTHWHILE = 0.05
_MOST_SWEEPS, _PARTNERS = 60, 9
_INSISTENCE, _MOST_INSISTED = 6, 3


def deal_labelled(members: Any, sizes: Array, stream: Stream, *, are_sides: bool) -> Array:
    """Each row's part. `members` is a sparse matrix of rows × labels, the rarest label first.

    Where the parts `are_sides`, training first, each gets every label that has rows enough.
    """
    if not members.nnz:
        return _dealt_in_turn(members, sizes, stream)
    swapper = _Swapper(members, sizes, _dealt_in_turn(members, sizes, stream), stream)
    if not are_sides:
        swapper.settle()
        return swapper.labels
    # The last side is the test set, which comes next after training.
    turn = np.r_[1, np.arange(len(sizes), 1, -1)]
    is_owed = swapper.totals >= turn[:, None]
    swapper.targets[1:] = np.where(is_owed[1:], np.maximum(swapper.targets[1:], 1), 0)
    swapper.targets[0] = swapper.totals - swapper.targets[1:].sum(axis=0)
    for _ in range(1 + _MOST_INSISTED):
        swapper.settle()
        if not (lacks := is_owed & (swapper.loads == 0)).any():
            break
        swapper.weights[lacks] *= _INSISTENCE
    return swapper.labels


def _dealt_in_turn(members: Any, sizes: Array, stream: Stream) -> Array:
    n, width = members.shape
    bits, lengths = (width + 1).bit_length(), np.diff(members.indptr)
    labels, kinds = np.append(members.indices, [width]), np.zeros(n, np.int64)
    for place in range(min(62 // bits, int(lengths.max()))):
        kinds <<= bits
        kinds |= labels[np.where(lengths > place, members.indptr[:-1] + place, -1)]
    order = stream.permutation(n)
    order = order[np.argsort(kinds[order], kind="stable")]
    seats = np.arange(len(sizes), dtype=code_type(len(sizes))).repeat(sizes)
    turns = (ranges(0 * sizes, sizes) + stream.uniform(len(sizes))[seats]) / sizes[seats]
    parts = np.empty_like(seats)
    parts[order] = seats[np.argsort(turns, kind="stable")]
    return parts


class _Swapper:
    """`loads`, `targets` and `weights` are parts × labels."""

    def __init__(self, members: Any, sizes: Array, labels: Array, stream: Stream) -> None:
        self.labels, self._stream = labels, stream
        self._members, width = members.astype(float), members.shape[1]
        self._lengths = np.diff(members.indptr)
        cells = labels.astype(np.int64).repeat(self._lengths) * width + members.indices
        self.loads = np.bincount(cells, minlength=len(sizes) * width).reshape(-1, width) * 1.0
        self.totals = self.loads.sum(axis=0)
        self.targets = sizes[:, None] * self.totals / sizes.sum()
        # A part with too many rows that have a label has too few that lack it.
        having, lacking = (
            np.maximum(t, 0.5) for t in (self.targets, sizes[:, None] - self.targets)
        )
        self.weights = np.ceil(_UNIT / (having * having) + _UNIT / (lacking * lacking))

    def settle(self) -> None:
        parts, idle, least = len(self.loads), 0, self._cost(self._best_loads())
        for sweep in range(_MOST_SWEEPS):
            if (excess := self._cost(self.loads) - least) <= 1e-9 * least:
                return
            order = self._stream.permutation(parts).tolist()
            pairs = (
                combinations(order, 2)
                if parts <= _PARTNERS
                else ((order[n - step], order[n]) for step in (1, 2, 3, 4) for n in range(parts))
            )
            caution = _CAUTIONS[sweep % len(_CAUTIONS)]
            # With few parts and many labels, a sweep is cheap and a good swap is hard to find.
            is_thorough = parts <= 3 and len(self.totals) > _OFFERED
            most = _OFFERED * (4 if is_thorough and idle else 1)
            gain = sum(self._swap(first, second, caution, most) for first, second in pairs)
            idle = idle + 1 if gain <= _WORTHWHILE * excess else 0
            if idle >= (2 + (parts <= 3) * len(_CAUTIONS) + is_thorough * len(_CAUTIONS)):
                return

    def _cost(self, loads: Array) -> float:
        return math.fsum(ordered_sum(self.weights * (loads - self.targets) ** 2).tolist())

    def _best_loads(self) -> Array:
        """Those that each label would have if it could be dealt by itself."""
        floors = np.floor(self.targets)
        extra = self.weights * (2 * (floors - self.targets) + 1)
        turn = np.argsort(np.argsort(extra, axis=0, kind="stable"), axis=0, kind="stable")
        best: Array = floors + (turn < self.totals - floors.sum(axis=0))
        return best

    def _swap(self, first: int, second: int, caution: float, most: int) -> float:
        """Swap rows between two parts while that helps. Returns the fall in cost."""
        pair = [first, second]
        slopes = np.rint(2 * self.weights[pair] * (self.loads[pair] - self.targets[pair]))
        slope, stiffness = slopes[0] - slopes[1], self.weights[first] + self.weights[second]
        if (np.abs(slope) <= stiffness).all():
            return 0
        offered = []
        for part, sign in ((first, 1), (second, -1)):
            rows = np.flatnonzero(self.labels == part)
            promise = (self._members @ np.rint(sign * slope - caution * stiffness))[rows]
            if len(rows) > most:
                # Luck settles ties, and keeps rows of one kind from taking every place.
                promise += np.abs(promise) * self._stream.uniform(len(rows))
                least = np.partition(promise, -most)[-most]
                best = np.flatnonzero(promise >= least)
                if len(best) > most:
                    luck = self._stream.raw(len(best))
                    best = best[np.lexsort((luck, -promise[best]))[:most]]
                rows = rows[best]
            offered.append(rows)
        rows, n = np.concatenate(offered), len(offered[0])
        lengths = self._lengths[rows]
        held = self._members.indices[ranges(self._members.indptr[rows], lengths)]
        is_used = np.bincount(held, minlength=len(slope)) > 0
        moves = np.zeros((len(rows), int(is_used.sum())))
        moves[np.arange(len(rows)).repeat(lengths), (np.cumsum(is_used) - 1)[held]] = 1
        moves[n:] *= -1
        clashes = 2 * (moves * stiffness[is_used]) @ moves.T
        changes = clashes.diagonal() / 2 - moves @ slope[is_used]
        across, swapped, gain = np.ascontiguousarray(clashes[:n, n:]), list[int](), 0.0
        while True:
            both = across + changes[:n, None] + changes[n:]
            one, other = divmod(int(both.argmin()), len(rows) - n)
            if both[one, other] >= 0:
                break
            gain -= both[one, other]
            swapped += [one, other + n]
            changes += clashes[one] + clashes[other + n]
            changes[one] = changes[other + n] = np.inf
        self.labels[rows[swapped[::2]]], self.labels[rows[swapped[1::2]]] = second, first
        moved = moves[swapped].sum(axis=0)
        self.loads[first, is_used] -= moved
        self.loads[second, is_used] += moved
        return gain
