"""Builds altered copies of a frame, in its own library and with every column's type as it was."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array, are_all_in_order, in_threads
from foldframe.backends import pandas_columns
from foldframe.backends.dispatch import fetch_columns, open_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.pandas_table import PandasTable
from foldframe.backends.polars_table import PolarsTable
from foldframe.errors import FoldframeError

# A row's position is marked from here up, where no reset index or row number reaches.
FIRST_MARK, MARK_COLUMN = 7 * 10**8, "foldframe_row"

_ROWS_WORTH_THREADS = 20_000

type Mark = Literal["index", "column"]


@dataclass(frozen=True)
class Picks:
    """A column as `indices` into the frame's own values, which `extra` ones follow."""

    indices: Array
    extra: pl.Series | None = None


class Rebuilder(ABC):
    """`table` has the frame's columns, and a pandas frame's named index levels among them."""

    table: MemoryTable
    # The ways in which its rows can carry their positions through a function.
    marks: tuple[Mark, ...] = ("column",)
    # A lazy query may keep its rows in order in most runs, and not in the next.
    is_lazy = False

    @staticmethod
    def of(frame: object) -> Rebuilder:
        if isinstance(frame, pd.DataFrame):
            return _PandasRebuilder(frame)
        if isinstance(frame, pl.DataFrame | pl.LazyFrame):
            return _PolarsRebuilder(frame)
        raise FoldframeError(
            f"trace needs a pandas or Polars frame, and this is a {open_table(frame).library}. "
            "Bring the table, or a part of it, into memory, and convert it inside the function."
        )

    @abstractmethod
    def build(
        self, rows: Array, picks: Mapping[Hashable, Picks], marks: tuple[Mark, Array] | None
    ) -> Any:
        """A frame of these rows that shares no memory which a function could write to."""

    @abstractmethod
    def takes_new_values(self, name: Hashable) -> bool:
        """Whether a column's type would stay the same with a value that it does not have."""

    def values(self, name: Hashable, picks: Picks) -> pl.Series:
        """What `build` would put in a column."""
        return self._pool(name, picks).gather(picks.indices)

    def read(self, result: object) -> tuple[dict[Hashable, pl.Series], pl.Series | None] | None:
        """A function's frame as Polars columns, and an index that may hold marks; or None."""
        if isinstance(result, pd.DataFrame):
            return _read_pandas(result, self._converted)
        try:
            table = open_table(result.collect() if isinstance(result, pl.LazyFrame) else result)
        except FoldframeError:
            return None
        if not isinstance(table, MemoryTable):
            table = fetch_columns(table, table.query(table.names, []), table.names)
        return {name: table.series(name) for name in table.unique_names()}, None

    def _converted(self, column: pd.Series[Any]) -> pl.Series:
        return pandas_columns.to_polars(column)

    def _pool(self, name: Hashable, picks: Picks) -> pl.Series:
        own = self.table.series(name)
        if picks.extra is None:
            return own
        return pl.concat([own, picks.extra.cast(own.dtype).alias(own.name)], rechunk=True)


class _PolarsRebuilder(Rebuilder):
    """A LazyFrame is collected once, and handed on as a LazyFrame."""

    def __init__(self, frame: pl.DataFrame | pl.LazyFrame) -> None:
        self.is_lazy = isinstance(frame, pl.LazyFrame)
        self.table = PolarsTable(frame.lazy().collect() if self.is_lazy else frame.clone())  # type: ignore[arg-type]

    def build(
        self, rows: Array, picks: Mapping[Hashable, Picks], marks: tuple[Mark, Array] | None
    ) -> Any:
        source: pl.DataFrame = self.table.native
        kept = PolarsTable(source).without(list(picks)).native
        is_same = are_all_in_order(rows, len(source))
        columns = (kept if is_same or not kept.width else PolarsTable(kept).take(rows)).to_dict()
        # As one query, the columns are gathered side by side.
        gathered = (
            pl.lit(self._pool(name, own)).gather(pl.Series(own.indices)).alias(str(name))
            for name, own in picks.items()
        )
        columns |= pl.select(gathered).to_dict()
        marked = {MARK_COLUMN: pl.Series(FIRST_MARK + marks[1])} if marks else {}
        frame = pl.DataFrame({name: columns[name] for name in source.columns} | marked)
        return frame.lazy() if self.is_lazy else frame

    def takes_new_values(self, name: Hashable) -> bool:
        dtype = self.table.series(name).dtype
        return dtype.is_numeric() or dtype in (pl.String, pl.Categorical, pl.Date, pl.Datetime)


class _PandasRebuilder(Rebuilder):
    """An unnamed index of whole numbers is only a row label, so it may carry the marks."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame, self._levels = frame, _named_levels(frame)
        self.table = PandasTable(frame.reset_index() if self._levels else frame.copy(deep=False))
        if frame.index.name is None and frame.index.dtype.kind in "iu":
            self.marks = ("index", "column")
        self._columns = [column for _, column in self.table.native.items()]
        # Arrow data cannot be changed, so a copy shares it. Its text is slow to convert.
        shared = map(_arrow_of, self._columns)
        self._shared = {id(arrow): arrow for arrow in shared if arrow is not None}

    def _converted(self, column: pd.Series[Any]) -> pl.Series:
        if (key := id(_arrow_of(column))) not in self._shared:
            return super()._converted(column)
        return self.table.remember(("arrow", key), lambda: pandas_columns.to_polars(column))

    def build(
        self, rows: Array, picks: Mapping[Hashable, Picks], marks: tuple[Mark, Array] | None
    ) -> Any:
        source: pd.DataFrame = self.table.native
        index = self._index(rows, marks)
        columns = self._columns
        unaltered = None if are_all_in_order(rows, len(source)) else Picks(rows.astype(np.intp))
        own = zip(columns, (picks.get(name, unaltered) for name in self.table.names), strict=True)
        run: Any = in_threads if len(rows) > _ROWS_WORTH_THREADS else map
        arrays = run(lambda both: self._picked(*both), own)
        # A bare array of objects would have its type guessed.
        built = {
            place: pd.Series(array, index, object, copy=False) if array.dtype == object else array
            for place, array in enumerate(arrays)
        }
        frame = pd.DataFrame(built, index, copy=False).set_axis(source.columns, axis=1)
        if marks and marks[0] == "column":
            frame = PandasTable(frame).with_columns({MARK_COLUMN: pl.Series(FIRST_MARK + marks[1])})
        if self._levels:
            is_same = picks.keys().isdisjoint(self._levels) and (np.diff(rows) == 1).all()
            frame = frame.set_index(self._levels)
            # A slice of a DatetimeIndex keeps its frequency.
            frame = frame.set_axis(self._frame.index[rows[0] : rows[-1] + 1]) if is_same else frame
        frame.attrs = self._frame.attrs
        return frame

    def _index(self, rows: Array, marks: tuple[Mark, Array] | None) -> pd.Index[Any]:
        index = self._frame.index
        if marks and marks[0] == "index":
            marked: pd.Index[int] = pd.Index(FIRST_MARK + marks[1])
            return marked
        is_default = index.equals(pd.RangeIndex(len(index)))
        has_copies = index.dtype.kind in "iu" and np.bincount(rows).max() > 1
        if self._levels or has_copies or (is_default and len(rows) >= len(index)):
            return pd.RangeIndex(len(rows))
        return index.take(rows)

    def _picked(self, column: pd.Series[Any], picks: Picks | None) -> Any:
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufbO"
        values: Any = column.to_numpy() if is_plain else column.array
        if picks is None:
            return values.copy()
        if picks.extra is not None:
            new = pandas_columns.from_polars(picks.extra, getattr(column.dtype, "tz", None))
            values = (
                np.concatenate((values, np.asarray(new, values.dtype)))
                if is_plain
                else pd.concat([column, pd.Series(new).astype(column.dtype)]).array
            )
        return values.take(picks.indices)

    def takes_new_values(self, name: Hashable) -> bool:
        column = self._columns[self.table.names.index(name)]
        if isinstance(column.dtype, pd.CategoricalDtype | pd.PeriodDtype | pd.SparseDtype):
            return False
        return column.dtype.kind in "iufM" or pd.api.types.infer_dtype(column) == "string"


def _named_levels(frame: pd.DataFrame) -> list[Any]:
    names = list(frame.index.names)
    return names if None not in names and set(names).isdisjoint(frame.columns) else []


def _arrow_of(column: pd.Series[Any]) -> Any:
    array = column.array
    return array.__arrow_array__() if isinstance(array, pd.arrays.ArrowExtensionArray) else None


def _read_pandas(
    frame: pd.DataFrame, convert: Callable[[pd.Series[Any]], pl.Series]
) -> tuple[dict[Hashable, pl.Series], pl.Series | None]:
    index = None
    if _named_levels(frame):
        frame = frame.reset_index()
    elif frame.index.dtype.kind in "iuf":
        index = pl.Series(frame.index.to_numpy())
    seen, columns = Counter[Hashable](), dict[Hashable, pl.Series]()
    for name, column in frame.items():
        # A repeated name is told apart as `read_csv` would.
        columns[f"{name}.{seen[name]}" if seen[name] else name] = convert(column)
        seen[name] += 1
    return columns, index
