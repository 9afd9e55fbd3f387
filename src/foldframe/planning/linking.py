"""Joins rows that share any one of several keys."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from foldframe.arrays import Array, Coded, code_type, each, gather, lowest, pair, rank, tally


def link(keys: Sequence[Coded]) -> Coded:
    """The connected sets of rows, numbered by their lowest code in the first key."""
    linked = keys[0]
    for key in keys[1:]:
        linked = _join(linked, key)
    return linked


def link_ids(columns: Sequence[Coded]) -> Coded:
    """The connected sets of rows, where the columns share one set of codes."""
    first, *others = columns
    linked = each(first.size)
    for other in others:
        linked = connect(linked, first.codes, other.codes)
    return Coded(gather(linked.codes, first.codes), linked.size)


def connect(labels: Coded, left: Array, right: Array) -> Coded:
    """Merge the labels of each pair of items. The result is numbered by its lowest old label."""
    # SciPy is slow to import, and few calls need it.
    pairs = (np.ones(len(left), bool), (labels.codes[left], labels.codes[right]))
    size, merged = connected_components(coo_array(pairs, (labels.size,) * 2), directed=False)
    ranks = rank(lowest(np.arange(labels.size), Coded(merged, size))).codes.astype(code_type(size))
    return Coded(gather(ranks[merged], labels.codes), size)


def _join(left: Coded, right: Coded) -> Coded:
    starts, ends = np.divmod(tally(pair(left, right))[0].astype(np.int64), right.size)
    linked = connect(each(left.size + right.size), starts, ends + left.size)
    return Coded(gather(linked.codes, left.codes), linked.size)
