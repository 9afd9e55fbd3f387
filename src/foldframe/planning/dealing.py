"""Deals rows to parts, in exact numbers."""

import math

import numpy as np

from foldframe.arrays import Array, Coded, code_type, count, gather, pair, stable_order
from foldframe.planning.randomness import Stream

_SHORT = 1 << 16


def deal(strata: Coded, quotas: Array, stream: Stream | None) -> Array:
    """Give `quotas[s, p]` rows of stratum `s` to part `p`: at random, or else in row order.

    Most rows draw a part independently, which is ten times cheaper than a shuffle. Only the few
    held in reserve are shuffled, to fill each part exactly. The rows of a stratum are treated
    alike throughout, so every deal with these counts is equally likely.
    """
    n, parts = len(strata.codes), quotas.shape[1]
    sizes = quotas.sum(axis=0)
    reserve = 5 * math.sqrt(strata.size / max(1, int(sizes.min())))
    if stream is None or n < _SHORT // 8 or reserve > 0.6:
        labels = np.empty(n, code_type(parts))
        labels[stream.order_by(strata) if stream else stable_order(strata)] = _seats(quotas)
        return labels

    widths = (sizes * (_SHORT * (1 - reserve) / n)).astype(np.intp)
    widths = np.append(widths, _SHORT - widths.sum())
    labels = stream.entries(np.arange(parts + 1, dtype=code_type(parts)).repeat(widths), n)
    cells = pair(strata, Coded(labels, parts + 1))
    dealt = count(cells.codes, cells.size).reshape(-1, parts + 1)
    overfull = np.zeros(dealt.shape, bool)
    overfull[:, :parts] = dealt[:, :parts] > quotas
    if overfull.any():
        labels[gather(overfull.ravel(), cells.codes)] = parts
        dealt[overfull] = 0
    spare = np.flatnonzero(labels == parts)
    order = stream.order_by(Coded(strata.codes[spare], strata.size))
    labels[spare[order]] = _seats(quotas - dealt[:, :parts])
    return labels


def _seats(quotas: Array) -> Array:
    strata, parts = quotas.shape
    return np.tile(np.arange(parts, dtype=code_type(parts)), strata).repeat(quotas.ravel())


def deal_runs(ranks: Coded, bins: Array, k: int, stream: Stream) -> Array:
    """Sort by rank, and give each run of k neighbours one to each fold."""
    n = len(ranks.codes)
    order = stream.order_by(ranks) if ranks.size < n else _inverse(ranks.codes)
    runs = -(-n // k)
    turns = np.argsort(stream.raw(runs * k).reshape(runs, k), axis=1, kind="stable")
    # Runs cut short by a bin's edge share one order, which keeps each bin even to within a row.
    cut = bins[order[::k]] != np.append(bins[order[k - 1 :: k]], np.int8(-1))[:runs]
    turns[cut] = stream.permutation(k)
    labels = np.empty(n, code_type(k))
    labels[order] = turns.ravel()[:n]
    return labels


def _inverse(permutation: Array) -> Array:
    order = np.empty(len(permutation), np.intp)
    order[permutation] = np.arange(len(permutation))
    return order
