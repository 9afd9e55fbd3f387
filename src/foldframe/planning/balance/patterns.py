"""Balances several stratify keys at once, for rows that are in no groups."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foldframe.arrays import Array, Coded, count, crosstab, witnesses
from foldframe.planning.balance.goal import Goal, count_classes
from foldframe.planning.balance.search import search
from foldframe.planning.randomness import Stream


def pattern_quotas(patterns: Coded, keys: Sequence[Coded], sizes: Array, stream: Stream) -> Array:
    """Patterns × parts, where a pattern is one combination of classes.

    Rows of a pattern are interchangeable, so most are shared out by arithmetic. Only the last few
    of each go to the search, as groups of one row.
    """
    example = witnesses(patterns)
    classes = count_classes(
        Coded(np.arange(patterns.size), patterns.size),
        [Coded(key.codes[example], key.size) for key in keys],
        None,
    )
    totals = count(patterns.codes, patterns.size)
    quotas: Array = np.maximum(totals[:, None] * sizes // sizes.sum() - 1, 0)
    loose = np.arange(patterns.size).repeat(totals - quotas.sum(axis=1))
    labels = search(Goal(classes[loose], sizes, quotas.T @ classes), stream)
    quotas += crosstab(Coded(loose, patterns.size), Coded(labels, len(sizes)))
    return quotas
