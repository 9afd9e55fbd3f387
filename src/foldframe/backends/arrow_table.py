"""The primitives of a pyarrow Table. Polars reads its columns, and Arrow keeps their types."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from foldframe.arrays import Array
from foldframe.backends.labels import Labels
from foldframe.backends.polars_table import PolarsTable


class ArrowTable(PolarsTable):
    """A pyarrow Table, whose schema and metadata every result keeps."""

    library = "pyarrow"
    has_accessor = False
    native: Any

    def _column_names(self, native: Any) -> Sequence[str]:
        names: Sequence[str] = native.column_names
        return names

    def _column(self, name: str) -> pl.Series:
        return pl.Series(name, pl.from_arrow(self.native.column(name), rechunk=False))

    def detach(self) -> None:
        return

    def take(self, positions: Array) -> Any:
        return self.native.take(pa.array(positions.astype(np.int64)))

    def where(self, mask: Array) -> Any:
        return self.native.filter(pa.array(mask))

    def _as_lists(self, positions: Array) -> list[list[Any]]:
        are_numbers = (pa.types.is_integer, pa.types.is_floating)
        return [
            column.to_pylist() if any(test(column.type) for test in are_numbers) else []
            for column in self.take(positions).columns
        ]

    def select(self, names: Sequence[Hashable]) -> ArrowTable:
        def column(name: Hashable) -> Any:
            return self.native.column(name) if self.is_column(name) else _plain(self.series(name))

        return ArrowTable(pa.table({str(name): column(name) for name in names}))

    def without(self, names: Sequence[Hashable]) -> ArrowTable:
        table = ArrowTable(self.native.drop_columns(list(names)))
        table.computed = self.computed
        return table

    def with_columns(self, columns: Mapping[Any, Labels | pl.Series]) -> Any:
        return self._with(
            {n: _plain(c.to_polars() if isinstance(c, Labels) else c) for n, c in columns.items()}
        )

    def with_nulls(self, masks: Mapping[Hashable, Array]) -> Any:
        rows = np.arange(self.height)
        return self._with(
            {n: self.native.column(n).take(pa.array(rows, mask=mask)) for n, mask in masks.items()}
        )

    def _with(self, columns: Mapping[Any, Any]) -> Any:
        table = self.native
        for name, values in columns.items():
            if self.is_column(name):
                table = table.set_column(self.names.index(name), name, values)
            else:
                table = table.append_column(name, values)
        return table

    def stores_alike(self, name: Hashable, others: Sequence[Any]) -> bool:
        own = self.native.column(name).type
        return all(t.native.column(name).type == own for t in others if t.is_column(name))

    def concat(self, frames: Sequence[Any], names: Sequence[Hashable]) -> Any:
        return pa.concat_tables(frames, promote_options="permissive").select(list(names))


def _plain(series: pl.Series) -> Any:
    """In types that every Arrow kernel and file format takes."""
    series = series.cast(pl.String) if series.dtype == pl.Enum else series
    return series.to_arrow(compat_level=pl.CompatLevel.oldest())
