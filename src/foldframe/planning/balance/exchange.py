"""Finds the groups that two parts should trade.

For two parts there is one ideal transfer of rows, and their cost grows with the squared distance
from it. So the best trade is a nearest-point problem: bundle the groups of two halves in a few
hundred ways each, and one matrix product scores every pair of bundles.
"""

import math
from functools import cache

import numpy as np

from foldframe.arrays import Array

BUNDLES = 256
# A bundle is a set of groups that change sides together. With a half of these sizes, BUNDLES
# covers every bundle of up to one, two, three and any number of groups.
HALVES = (255, 22, 11, 8)
_HASHED_BUNDLES = 11_000
# The same for _HASHED_BUNDLES: bundles of two, three and four groups.
HASHED_HALVES = (147, 40, 23)
_ODD_MULTIPLIER = 0x1E3779B97F4A7C15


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


def exact_bundles(rows: Array, wanted: Array) -> tuple[Array, int]:
    """Moves that add up to exactly `wanted`, or none; and how many bundles were looked at.

    A linear hash turns each bundle's counts into one number, so two sorted lists of bundles stand
    for every pair of them: a hundred million trades, where a product scores a hundred thousand.
    """
    multipliers = np.full(len(wanted), _ODD_MULTIPLIER).cumprod()
    hashes, half = rows.astype(np.int64) @ multipliers, len(rows) // 2
    left, right = _members(half, _HASHED_BUNDLES), _members(len(rows) - half, _HASHED_BUNDLES)
    have = np.append(hashes[:half], [0])[left].sum(axis=0)
    need = wanted.astype(np.int64) @ multipliers - np.append(hashes[half:], [0])[right].sum(axis=0)
    # The last bit says which list a number is from, so a match is two neighbours one apart.
    merged = np.sort(np.concatenate((have << 1, need << 1 | 1)))
    met = merged[:-1][merged[:-1] ^ merged[1:] == 1]
    if not len(met):
        return np.zeros(0, np.intp), len(merged)
    ours, theirs = left[:, (have << 1 == met[0]).argmax()], right[:, (need << 1 == met[0]).argmax()]
    return np.concatenate((ours[ours >= 0], theirs[theirs >= 0] + half)), len(merged)


@cache
def _members(groups: int, most: int) -> Array:
    """A column for every bundle of up to as many groups as `most` bundles allow; -1 pads it."""
    members = latest = np.zeros((0, 1), np.int16)
    for size in range(1, groups + 1):
        if members.shape[1] + math.comb(groups, size) > most:
            break
        bundle, newcomer = np.nonzero(latest.max(axis=0, initial=-1)[:, None] < np.arange(groups))
        latest = np.vstack((latest[:, bundle], newcomer))
        members = np.hstack((np.pad(members, ((0, 1), (0, 0)), constant_values=-1), latest))
    return members


@cache
def _bundles(groups: int) -> Array:
    """The same as bundles × groups, 0 or 1."""
    members = _members(groups, BUNDLES).T
    bundles = np.zeros((len(members), groups + 1))
    np.put_along_axis(bundles, members, 1, axis=1)
    return np.ascontiguousarray(bundles[:, :-1])
