"""Finds the groups that two parts should trade.

For two parts there is one ideal transfer of rows, and their cost grows with the squared distance
from it. So the best trade is a nearest-point problem: bundle the groups of two halves in a few
hundred ways each, and one matrix product scores every pair of bundles.
"""

from __future__ import annotations

import math
from functools import cache
from itertools import combinations

import numpy as np

from foldframe.arrays import Array

BUNDLES = 256
# Groups in a half for which BUNDLES covers bundles of one, two, three and any number of groups.
HALVES = (255, 22, 11, 8)


def to_whole_numbers(moves: Array, ideal: Array, totals: Array) -> tuple[Array, Array]:
    """Weigh rows by class, and round so that every product below is exact."""
    reach = float(((np.abs(moves).sum(axis=0) + np.abs(ideal)) / totals).max())
    unit = 2.0**25 / (math.sqrt(len(totals)) * reach) / totals
    return np.rint(moves * unit), np.rint(ideal * unit)


def nearest_bundles(
    moves: Array, ideal: Array, signs: Array, spare: tuple[int, int]
) -> tuple[Array, int]:
    """Which moves together come nearest the ideal, and how many trades were scored.

    `spare` is how many groups each part can lose on balance and not be left empty.
    """
    half = len(moves) // 2
    left, right = _bundles(half), _bundles(len(moves) - half)
    distances = _distances(left @ moves[:half], right @ moves[half:], ideal)
    i, j = divmod(int(distances.argmin()), len(right))
    chosen = np.concatenate((left[i], right[j]))
    if not -spare[1] <= chosen @ signs <= spare[0]:
        lost = (left @ signs[:half])[:, None] + right @ signs[half:]
        distances[(lost > spare[0]) | (lost < -spare[1])] = np.inf
        i, j = divmod(int(distances.argmin()), len(right))
        chosen = np.concatenate((left[i], right[j]))
    return chosen.nonzero()[0], distances.size


def nearest_runs(moves: Array, ideal: Array, signs: Array) -> tuple[Array, int]:
    """The same for an ideal far larger than a group: take the best-aligned groups by the dozen."""
    lengths = np.einsum("ij,ij->i", moves, moves)
    alignment = (moves @ ideal) / np.sqrt(lengths + 1)
    order = np.argsort(-alignment, kind="stable")
    order = order[lengths[order] <= ideal @ ideal]
    # Each part keeps its least useful group, so neither is left empty.
    runs = [order[signs[order] == sign][:-1] for sign in (1, -1)]
    ends = [_RUN_LENGTHS[: _RUN_LENGTHS.searchsorted(len(run), "right")] for run in runs]
    left, right = (
        np.vstack((np.zeros_like(ideal), moves[run])).cumsum(axis=0)[end]
        for run, end in zip(runs, ends, strict=True)
    )
    distances = _distances(left, right, ideal)
    i, j = divmod(int(distances.argmin()), len(right))
    return np.concatenate((runs[0][: ends[0][i]], runs[1][: ends[1][j]])), distances.size


_RUN_LENGTHS = np.unique(np.r_[0:32, np.arange(16, 128) ** 3 // 512])


def _distances(left: Array, right: Array, ideal: Array) -> Array:
    """|left[i] + right[j] - ideal|² for every i and j."""
    left = left - ideal
    rows, columns = np.ones((len(left), len(ideal) + 2)), np.ones((len(ideal) + 2, len(right)))
    rows[:, :-2], rows[:, -2] = 2 * left, np.einsum("ij,ij->i", left, left)
    columns[:-2], columns[-1] = right.T, np.einsum("ij,ij->i", right, right)
    distances: Array = rows @ columns
    return distances


@cache
def _bundles(groups: int) -> Array:
    """Bundles × groups, 0 or 1: every bundle of up to as many groups as BUNDLES allows."""
    rows = [np.zeros((1, groups))]
    for size in range(1, groups + 1):
        if sum(map(len, rows)) + math.comb(groups, size) > BUNDLES:
            break
        members = np.array(list(combinations(range(groups), size)))
        rows.append(np.zeros((len(members), groups)))
        np.put_along_axis(rows[-1], members, 1, axis=1)
    return np.vstack(rows)
