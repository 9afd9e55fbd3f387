"""The primitives of a Polars DataFrame.

Columns are handled as Series, since an expression would read a name like `^a$` as a pattern.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.computed import Computed
from foldframe.backends.encoding import is_text, taken, without_extension
from foldframe.backends.labels import Labels, each_to_polars
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.pandas_columns import to_polars
from foldframe.backends.table import SAMPLED_ROWS


class PolarsTable(MemoryTable):
    """A Polars DataFrame, or the summary that an engine has made."""

    library = "Polars"
    native: pl.DataFrame

    def __init__(self, native: pl.DataFrame, zones: Mapping[Hashable, Any] | None = None) -> None:
        """`zones` are an engine's, which may be offsets that Polars cannot hold."""
        super().__init__(native, self._column_names(native))
        self._zones = zones or {}
        self._opened: dict[Hashable, tuple[pl.Series, pl.DataType]] = {}

    def _column_names(self, native: pl.DataFrame) -> Sequence[str]:
        return native.columns

    def _column(self, name: str) -> pl.Series:
        return self.native.get_column(name)

    def zone(self, name: Hashable) -> Any:
        return self._zones.get(name) or super().zone(name)

    def series(self, name: Hashable, positions: Array | None = None) -> pl.Series:
        return taken(self._whole(name)[0], positions)

    def _stored(self, name: Hashable) -> pl.Series:
        return self.computed[name] if name in self.computed else self._column(str(name))

    def _whole(self, name: Hashable) -> tuple[pl.Series, pl.DataType]:
        if name not in self._opened:
            own = self._stored(name)
            series, dtype = own.alias(""), own.dtype
            if isinstance(dtype, pl.BaseExtension):
                series = without_extension(series)
                dtype = series.dtype
            self._opened[name] = series, dtype
        return self._opened[name]

    def is_nested(self, name: Hashable) -> bool:
        dtype = self._whole(name)[1]
        return dtype.is_nested() or isinstance(dtype, pl.Object)

    def _struct(self, column: str) -> pl.Series:
        return self.series(column)

    def _children(self, struct: pl.Series) -> Mapping[str, pl.Series]:
        has_fields = isinstance(struct.dtype, pl.Struct) and struct.dtype.fields
        return struct.struct.unnest().to_dict() if has_fields else {}

    def _evaluate(self, expression: pl.Expr) -> pl.DataFrame:
        return self.native.select(expression)

    def _adopt(self, argument: str, name: Computed, values: Any) -> pl.Series:
        return (
            values.clone()
            if isinstance(values, pl.Series)
            else to_polars(pd.Series(values, copy=True))
        )

    def sample_texts(self, names: Sequence[Hashable]) -> Mapping[Hashable, Sequence[object]]:
        columns = (self._column(str(name)) for name in names if self._occurrences[name] == 1)
        step = self.height // SAMPLED_ROWS + 1
        return {s.name: s.gather_every(step).to_list() for s in columns if is_text(s.dtype)}

    def detach(self) -> None:
        self.native = self.native.clone()

    def take(self, positions: Array) -> pl.DataFrame:
        return taken(self.native, positions)

    def _as_lists(self, positions: Array) -> list[list[Any]]:
        return [s.to_list() if s.dtype.is_numeric() else [] for s in self.take(positions)]

    def where(self, mask: Array) -> pl.DataFrame:
        return self.native.filter(pl.Series(mask))

    def select(self, names: Sequence[Hashable]) -> PolarsTable:
        return PolarsTable(pl.DataFrame([self._stored(name).alias(str(name)) for name in names]))

    def without(self, names: Sequence[Hashable]) -> PolarsTable:
        frame = self.native.clone()
        for name in names:
            frame.drop_in_place(str(name))
        table = PolarsTable(frame)
        table.computed = self.computed
        return table

    def with_columns(self, columns: Mapping[Any, Labels | pl.Series]) -> pl.DataFrame:
        labels = iter(each_to_polars([c for c in columns.values() if isinstance(c, Labels)]))
        added = [
            (next(labels) if isinstance(column, Labels) else column).alias(name)
            for name, column in columns.items()
        ]
        if self.names and not any(map(self.is_column, columns)):
            return self.native.hstack(added)
        return pl.DataFrame(list({s.name: s for s in [*self.native, *added]}.values()))

    def with_nulls(self, masks: Mapping[Hashable, Array]) -> pl.DataFrame:
        columns = {name: self.native.get_column(str(name)) for name in masks}
        return self.with_columns(
            {name: s.clear(1).zip_with(pl.Series(masks[name]), s) for name, s in columns.items()}
        )

    def concat(self, frames: Sequence[pl.DataFrame], names: Sequence[Hashable]) -> pl.DataFrame:
        return PolarsTable(pl.concat(frames, how="diagonal")).select(names).native
