"""A few of a frame's rows, by which to notice that another has them in another order."""

from collections.abc import Hashable, Set

import pandas as pd
import polars as pl

from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.memory_table import MemoryTable, comparable

_ROWS = 512


class RowOrder:
    """It outlives the frame and its edits, and is small enough to send to other processes."""

    def __init__(self, table: MemoryTable, without: Set[Hashable]) -> None:
        self._positions = table.spaced_rows(_ROWS)
        data = table.select(table.unique_names(without))
        self._sample = data.take(self._positions) if data.names else data.native
        self._index = getattr(table.native, "index", None)

    def is_reordered(self, other: object) -> bool:
        if self._index is not None and isinstance(other, pd.DataFrame | pd.Series):
            index = other.index
            if not index.equals(self._index) and index.isin(self._index).all():
                return True
        if isinstance(other, pd.Series | pl.Series):
            other = other.to_frame()
        if not isinstance(other, pd.DataFrame | pl.DataFrame):
            return False
        sample, table = open_memory_table(self._sample), open_memory_table(other)
        shared = [
            n for n in table.unique_names() if sample.is_column(n) and not sample.is_nested(n)
        ]
        pairs = {
            name: _alike(sample.series(name), table.series(name, self._positions))
            for name in shared
        }
        if all(was.equals(now) for was, now in pairs.values()):
            return False
        # A column that was scaled, encoded or filled in has lost its old values, and is no clue.
        wholes = (_alike(sample.series(name), table.series(name)) for name in shared)
        kept = [
            (was, now) for was, now in wholes if was.is_in(now.implode(), nulls_equal=True).all()
        ]
        if not kept:
            return False
        was, now = (
            pl.DataFrame({str(i): s for i, s in enumerate(side)}).hash_rows()
            for side in zip(*kept, strict=True)
        )
        if was.equals(now.gather(self._positions)):
            return False
        counts = (
            was.alias("row").value_counts().join(now.alias("row").value_counts(), "row", "left")
        )
        return (counts["count"] <= counts["count_right"].fill_null(0)).all()


def _alike(one: pl.Series, other: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Both in one type, so that a cast or another library does not hide what they share."""
    one, other = comparable(one), comparable(other)
    if one.dtype == other.dtype:
        return one, other
    is_number = all(s.dtype.is_numeric() or s.dtype == pl.Boolean for s in (one, other))
    if is_number:
        return one.cast(pl.Float32), other.cast(pl.Float32)
    return pl.zeros(len(one), eager=True), pl.ones(len(other), eager=True)
