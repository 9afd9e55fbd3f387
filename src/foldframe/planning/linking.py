"""Joins rows that share any one of several keys."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foldframe.arrays import Coded, code_type, gather, lowest, pair, rank, tally


def link(keys: Sequence[Coded]) -> Coded:
    """The connected sets of rows, numbered by their lowest code in the first key."""
    linked = keys[0]
    for key in keys[1:]:
        linked = _join(linked, key)
    return linked


def _join(left: Coded, right: Coded) -> Coded:
    # SciPy is slow to import, and few calls need it.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts, ends = np.divmod(tally(pair(left, right))[0].astype(np.int64), right.size)
    nodes = left.size + right.size
    graph = coo_array((np.ones(len(starts), bool), (starts, ends + left.size)), (nodes, nodes))
    size, components = connected_components(graph, directed=False)
    of_left = Coded(components[: left.size], size)
    ranks = rank(lowest(np.arange(left.size), of_left)).codes.astype(code_type(size))
    return Coded(gather(ranks[of_left.codes], left.codes), size)
