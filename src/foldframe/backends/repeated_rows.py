"""Narrows a table down to the rows that may equal another."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.encoding import mostly_distinct
from foldframe.backends.labels import PartedColumn
from foldframe.backends.memory_table import MemoryTable, comparable
from foldframe.backends.table import Query, Table

Roughly = Callable[[Hashable, pl.Series], pl.Series]
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def possible_repeats(
    table: Table, names: Sequence[Hashable], columns: Sequence[PartedColumn], roughly: Roughly
) -> Query | None:
    """A query with at least every row that `roughly` equals another; None if there can be none."""
    if not isinstance(table, MemoryTable):
        return table.query(names, columns)
    positions = _hashed_alike(table, names, roughly)
    return table.query(names, columns, positions) if len(positions) else None


def _hashed_alike(table: MemoryTable, names: Sequence[Hashable], roughly: Roughly) -> Array:
    """Rule rows out a column at a time, so that most columns are read for only a few rows.

    Equal rows hash alike. Those that remain are compared exactly, so a collision does no harm.
    """
    positions: Array | None = None
    hashes = np.zeros(table.height, np.uint64)
    # Cheap columns first: text is then rarely hashed in full.
    for index, name in enumerate(sorted(names, key=table.holds_text), 1):
        hashes *= _ODD_MULTIPLIER
        hashes += roughly(name, comparable(table.series(name, positions))).hash().to_numpy()
        if index == len(names) or mostly_distinct(hashes):
            kept = _repeated(hashes)
            if len(kept) < len(hashes) or index == len(names):
                hashes, positions = hashes[kept], kept if positions is None else positions[kept]
            if not len(kept):
                break
    assert positions is not None
    return positions


def _repeated(hashes: Array) -> Array:
    in_order = np.sort(hashes)
    twice = in_order[1:][in_order[1:] == in_order[:-1]]
    if not len(twice):
        return np.zeros(0, np.intp)
    return np.flatnonzero(pl.Series(hashes).is_in(pl.Series(twice).unique().implode()).to_numpy())
