"""The primitives of a pandas DataFrame."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.frames import pandas_columns
from foldframe.frames.columns import Labels
from foldframe.frames.encoding import Encoded
from foldframe.frames.memory import MemoryTable
from foldframe.frames.table import nested_error


class PandasTable(MemoryTable):
    library = "pandas"
    native: pd.DataFrame

    def __init__(self, native: pd.DataFrame) -> None:
        names = native.columns.tolist()
        if native.columns.nlevels > 1:
            # Under several header rows, pandas stores a new column `fold` as ("fold", "").
            names = [name[0] if set(name[1:]) == {""} else name for name in names]
        super().__init__(native, names)

    def is_readable(self, name: object) -> bool:
        return self.is_column(name) or self._level(name) is not None

    def _level(self, name: object) -> int | None:
        """An index level goes by its name; the one level of an unnamed index, by "index"."""
        levels = list(self.native.index.names)
        if levels == [None]:
            levels = ["index"]
        return levels.index(name) if isinstance(name, str | int) and name in levels else None

    def _label(self, name: Hashable) -> Any:
        levels = self.native.columns.nlevels
        return name if levels == 1 or isinstance(name, tuple) else (name, *[""] * (levels - 1))

    def _column(self, name: Hashable) -> pd.Series[Any]:
        if self.is_column(name):
            column: pd.Series[Any] = self.native[self._label(name)]
            return column
        return pd.Series(self.native.index.get_level_values(self._level(name) or 0), copy=False)

    def series(self, name: Hashable, positions: Array | None = None) -> pl.Series:
        column = self._column(name)
        if positions is not None:
            column = pd.Series(column.array.take(positions), dtype=column.dtype, copy=False)
        return pandas_columns.to_polars(column)

    def encode(self, name: Hashable) -> Encoded:
        column = self._column(name)
        if not (pandas_columns.holds_objects(column) or column.dtype == "category"):
            return super().encode(name)
        try:
            return pandas_columns.to_encoded(column)
        except TypeError:
            raise nested_error(name) from None

    def is_nested(self, name: Hashable) -> bool:
        column = self._column(name)
        if column.dtype != object:
            return column.dtype.type in (list, dict)
        try:
            pandas_columns.to_encoded(column.iloc[:1000])
        except TypeError:
            return True
        return False

    def zone(self, name: Hashable) -> Any:
        return getattr(self._column(name).dtype, "tz", None) or super().zone(name)

    def holds_floats(self, name: Hashable) -> bool:
        return self._column(name).dtype.kind == "f"

    def holds_text(self, name: Hashable) -> bool:
        return self._column(name).dtype.kind in "OU"

    def period(self, name: Hashable) -> Any:
        dtype = self._column(name).dtype
        return dtype.freq if isinstance(dtype, pd.PeriodDtype) else None

    def take(self, positions: Array) -> pd.DataFrame:
        return self.native.take(positions)

    def select(self, names: Sequence[Hashable]) -> PandasTable:
        if all(map(self.is_column, names)):
            return PandasTable(self.native.iloc[:, [self.names.index(name) for name in names]])
        columns = {name: self._column(name).array for name in names}
        return PandasTable(pd.DataFrame(columns, index=self.native.index, copy=False))

    def without(self, names: Sequence[Hashable]) -> PandasTable:
        frame = self.native.copy(deep=False)
        for name in names:
            del frame[self._label(name)]
        return PandasTable(frame)

    def with_columns(self, columns: Mapping[Any, Labels | pl.Series]) -> pd.DataFrame:
        # `assign` and `concat` would copy every column in pandas 2.
        frame = self.native.copy(deep=False)
        with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
            for name, column in columns.items():
                if isinstance(column, Labels):
                    array = pandas_columns.from_labels(column)
                else:
                    array = pandas_columns.from_polars(column)
                # A bare array would be copied. With the frame's own index, nothing is realigned.
                frame[self._label(name)] = pd.Series(array, frame.index, copy=False)
        return frame

    def build(self, frame: pl.DataFrame, zone: Any = None) -> pd.DataFrame:
        return pd.DataFrame({s.name: pandas_columns.from_polars(s.alias(""), zone) for s in frame})
