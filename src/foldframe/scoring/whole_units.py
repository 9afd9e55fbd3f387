"""Finds the key that the splits keep whole, since a fold column does not say what it grouped by."""

from collections.abc import Hashable

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded
from foldframe.backends.memory_table import MemoryTable, comparable
from foldframe.backends.rows import RowSummary
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key, KeyPart
from foldframe.splits.positions import Splits

# Most columns cross within the first of these samples. Small groups repeat only in the second.
_SAMPLED_ROWS = (1_000, 50_000)
# So many rows that share a key within the validation side, and none across, are no chance.
_LEAST_REPEATS = 10
# Fewer keys are hardly more than the folds, whose spread is counted already.
_LEAST_KEYS = 8


def find_whole_units(table: MemoryTable, splits: Splits) -> Coded | None:
    """The coarsest column, or index level, whose keys repeat but never cross the first split."""
    (train, valid), own = splits[0], set(splits.columns)
    names = [
        n for n in [*table.unique_names(), *table.levels] if not (n in own or table.is_nested(n))
    ]
    whole = (name for name in names if _is_kept_whole(table, name, train, valid))
    keys = (read_groups(RowSummary(table), Key((KeyPart(name),))) for name in whole)
    enough = [key for key in keys if len(np.unique(key.codes[train])) >= _LEAST_KEYS]
    return min(enough, key=lambda key: key.size, default=None)


def _is_kept_whole(table: MemoryTable, name: Hashable, train: Array, valid: Array) -> bool:
    for most in _SAMPLED_ROWS:
        validates = _sampled(table, name, valid, most)
        repeats = len(validates) - validates.n_unique()
        # A measurement has no repeats, and needs no comparing.
        if len(valid) < most and repeats < _LEAST_REPEATS:
            return False
        trains = _sampled(table, name, train, most)
        if trains.dtype != validates.dtype or validates.is_in(trains.implode()).any():
            return False
    return repeats >= _LEAST_REPEATS


def _sampled(table: MemoryTable, name: Hashable, rows: Array, most: int) -> pl.Series:
    return comparable(table.series(name, rows[:: 1 + len(rows) // most])).drop_nulls()
