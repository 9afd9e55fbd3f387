"""Chooses rows that between them hold every ID: an edge cover, where rows are pairs."""

from collections.abc import Sequence

import numpy as np

from foldframe.arrays import Array, Coded, count, lowest


def first_of_each(columns: Sequence[Coded], order: Array) -> Array:
    """Which rows come first, in this order, for one of their IDs."""
    ids = Coded(np.concatenate([column.codes[order] for column in columns]), columns[0].size)
    firsts = lowest(np.tile(np.arange(len(order)), len(columns)), ids)
    is_first = np.zeros(len(columns[0].codes), bool)
    is_first[order[firsts[firsts < len(order)]]] = True
    return is_first


def matching_first(columns: Sequence[Coded], order: Array) -> Array:
    """An order for which `first_of_each` gives few rows: it starts with a large matching.

    As in Karp and Sipser's rule, the IDs with the fewest rows left are matched first.
    """
    ends, size = np.array([column.codes for column in columns], np.intp), columns[0].size
    is_matched, matched = np.zeros(size, bool), list[Array]()
    left = order[(ends[:, order] != ends[0, order]).any(axis=0)]
    while len(left):
        degrees = count(ends[:, left].ravel(), size)[ends[:, left]]
        fewest = degrees.min(axis=0)
        # Leaves are safe to match, but a chain would take a round for each of its rows.
        only_leaves = fewest.min() == 1 and len(matched) < 200
        tried = left[fewest == 1] if only_leaves else left[np.argsort(fewest, kind="stable")]
        places, own = np.arange(len(tried)), ends[:, tried]
        best = lowest(np.tile(places, len(own)), Coded(own.ravel(), size))
        matched.append(tried[(best[own] == places).all(axis=0)])
        is_matched[ends[:, matched[-1]]] = True
        left = left[~is_matched[ends[:, left]].any(axis=0)]
    return np.concatenate([*matched, order])
