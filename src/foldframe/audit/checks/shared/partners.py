"""The rows that are near another side, each with its nearest partner there."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from foldframe.audit.checks.shared.near_rows import NearRows
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.keys.nearness import Nearness


def with_partners(table: MemoryTable, leaking: Sequence[NearRows], rule: Nearness) -> Any:
    """Adds `partner`, a position in the table, and the `rule`'s measure of how near that is."""
    partners, distances = np.zeros(table.height, np.int64), np.full(table.height, np.inf)
    for own in leaking:
        found, gaps = own.partners(own.touched, thorough=True)
        is_nearer = gaps < distances
        partners[is_nearer], distances[is_nearer] = found[is_nearer], gaps[is_nearer]
    rows = np.flatnonzero(distances < np.inf)
    added = {"partner": partners[rows]}
    if rule.measure:
        added[rule.measure] = rule.measured(distances[rows])
    prefix, taken = "", {str(name).lower() for name in table.names}
    while any(prefix + name in taken for name in added):
        prefix += "_"
    columns = {prefix + name: pl.Series(values) for name, values in added.items()}
    return open_memory_table(table.take(rows)).with_columns(columns)
