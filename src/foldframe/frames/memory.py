"""A frame in memory. Its own rows serve as its summary, and Polars runs its views."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.frames.columns import Column, Condition, Labels
from foldframe.frames.encoding import Encoded, encode, is_categorical, is_text, without_nan
from foldframe.frames.rows import Rows
from foldframe.frames.table import Table, View, nested_error, part_alias, value_alias


class MemoryTable(Table):
    def __init__(self, native: Any, names: Sequence[Hashable]) -> None:
        super().__init__(native, names)
        self.height = len(native)
        self.memory: dict[Hashable, Any] = {}

    @abstractmethod
    def series(self, name: Hashable, positions: Array | None = None) -> pl.Series:
        """A column as Polars holds it, with no copy where the types allow."""

    @abstractmethod
    def take(self, positions: Array) -> Any: ...

    def where(self, mask: Array) -> Any:
        return self.take(np.flatnonzero(mask))

    @abstractmethod
    def select(self, names: Sequence[Hashable]) -> MemoryTable: ...

    @abstractmethod
    def with_columns(self, columns: Mapping[Any, Labels | pl.Series]) -> Any: ...

    def zone(self, name: Hashable) -> Any:
        """The time zone of a column of datetimes, as a name or a `tzinfo`."""
        return getattr(self.series(name).dtype, "time_zone", None)

    def holds_floats(self, name: Hashable) -> bool:
        return self.series(name).dtype.is_float()

    def holds_text(self, name: Hashable) -> bool:
        return is_text(self.series(name).dtype)

    def holds_categories(self, name: Hashable) -> bool:
        return is_categorical(self.series(name).dtype)

    def spaced_rows(self, most: int) -> Array:
        """Positions spread evenly over the frame."""
        return np.arange(0, self.height, -(-self.height // most) or 1)

    def period(self, name: Hashable) -> Any:
        """The frequency of a column of periods."""
        return None

    def encode(self, name: Hashable) -> Encoded:
        series = self.series(name)
        if series.dtype.is_nested() or series.dtype == pl.Object:
            raise nested_error(name)
        return encode(series)

    def dtype(self, name: Hashable) -> nw.dtypes.DType:
        return nw.from_native(Rows(self).encode(name).values, series_only=True).dtype

    def is_nested(self, name: Hashable) -> bool:
        dtype = self.series(name).dtype
        return dtype.is_nested() or dtype == pl.Object

    def summarise(self, names: Sequence[Hashable] = (), **_: Any) -> Rows:
        if not self.height:
            raise self.empty_error()
        return Rows(self)

    def attach(self, rows: Rows, deciding: Sequence[Hashable], labels: Mapping[str, Labels]) -> Any:
        return self.with_columns(labels)

    def count(self, conditions: Sequence[Condition]) -> list[int]:
        return [int(np.count_nonzero(condition(Rows(self).read))) for condition in conditions]

    def filter(self, condition: Condition, draws: Hashable | None = None) -> Any:
        rows = Rows(self)
        mask = condition(rows.read)
        if draws is None:
            return self.where(mask)
        return self.take(np.flatnonzero(mask).repeat(rows.draws(draws)[mask]))

    def matching(self, rows: Rows, mask: Array) -> Any:
        return self.where(mask)

    def nothing(self) -> Any:
        return self.take(np.zeros(0, np.intp))

    def view(
        self, names: Sequence[Hashable], columns: Sequence[Column], positions: Array | None = None
    ) -> View:
        rows = Rows(self, positions=positions)
        data: dict[str, Any] = {
            part_alias(i): rows.read(column) for i, column in enumerate(columns)
        }
        for index, name in enumerate(names):
            data[value_alias(index)] = comparable(rows.series(name))
        if positions is None:
            return nw.from_native(pl.DataFrame(data).lazy().with_row_index("row"))
        return nw.from_native(pl.DataFrame({**data, "row": positions}).lazy())

    def restore(self, view: View) -> Any:
        return self.take(np.sort(self.fetch(view.select("row")).to_series().to_numpy()))

    def fetch(self, view: View) -> pl.DataFrame:
        engine = "streaming" if self.height > 100_000 else "in-memory"
        frame: pl.DataFrame = view.to_native().collect(engine=engine)
        return frame

    def as_stored(self, name: Hashable, values: pl.Series) -> pl.Series:
        dtype = self.series(name).dtype if values.dtype.is_integer() else values.dtype
        return values.cast(dtype)

    def keep(self, view: View) -> View:
        return nw.from_native(self.fetch(view).lazy())


def comparable(series: pl.Series) -> pl.Series:
    """A column as a view shows it."""
    if is_categorical(series.dtype) or series.dtype == pl.Null:
        return series.cast(pl.String)
    if series.dtype == pl.Object:
        return series.map_elements(repr, return_dtype=pl.String)
    return series.to_physical() if series.dtype.is_temporal() else without_nan(series)
