"""Builds altered copies of a frame, in its own library and with every column's type as it was."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.backends import pandas_columns
from foldframe.backends.dispatch import fetch_columns, open_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.pandas_table import PandasTable
from foldframe.backends.polars_table import PolarsTable
from foldframe.errors import FoldframeError

# A row's position is marked from here up, where no reset index or row number reaches.
FIRST_MARK, MARK_COLUMN = 7 * 10**8, "foldframe_row"

_THREADS = 4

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
        is_same = len(rows) == len(source) and (np.diff(rows) == 1).all()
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

    def build(
        self, rows: Array, picks: Mapping[Hashable, Picks], marks: tuple[Mark, Array] | None
    ) -> Any:
        source: pd.DataFrame = self.table.native
        index = self._index(rows, marks)
        columns = [column for _, column in source.items()]
        own = [picks.get(name) or Picks(rows) for name in self.table.names]
        # NumPy and Arrow copy without the GIL.
        with ThreadPoolExecutor(_THREADS if len(rows) > 20_000 else 1) as pool:
            arrays = pool.map(self._picked, columns, own)
        built = {
            place: pd.Series(array, index, dtype=column.dtype, copy=False)
            for place, (array, column) in enumerate(zip(arrays, columns, strict=True))
        }
        frame = pd.DataFrame(built, copy=False).set_axis(source.columns, axis=1)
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

    def _picked(self, column: pd.Series[Any], picks: Picks) -> Any:
        if picks.extra is not None:
            new = pandas_columns.from_polars(picks.extra, getattr(column.dtype, "tz", None))
            column = pd.concat([column, pd.Series(new).astype(column.dtype)])
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb"
        return (column.to_numpy() if is_plain else column.array).take(picks.indices)

    def takes_new_values(self, name: Hashable) -> bool:
        column = self.table.native.iloc[:, self.table.names.index(name)]
        if isinstance(column.dtype, pd.CategoricalDtype | pd.PeriodDtype | pd.SparseDtype):
            return False
        return column.dtype.kind in "iufM" or pd.api.types.infer_dtype(column) == "string"


def _named_levels(frame: pd.DataFrame) -> list[Any]:
    names = list(frame.index.names)
    return names if None not in names and set(names).isdisjoint(frame.columns) else []


def read_result(result: object) -> tuple[dict[Hashable, pl.Series], pl.Series | None] | None:
    """A function's frame as Polars columns, and an index that may hold marks; None if no frame."""
    index = None
    if isinstance(result, pd.DataFrame):
        if _named_levels(result):
            result = result.reset_index()
        elif result.index.dtype.kind in "iuf":
            index = pl.Series(result.index.to_numpy())
        # A repeated name is told apart as `read_csv` would.
        again = pd.Series(0, result.columns.to_flat_index()).groupby(level=0, sort=False).cumcount()
        names = [name if not n else f"{name}.{n}" for name, n in again.items()]
        columns = (pandas_columns.to_polars(column) for _, column in result.items())
        return dict(zip(names, columns, strict=True)), index
    if isinstance(result, pl.LazyFrame):
        result = result.collect()
    try:
        table = open_table(result)
    except FoldframeError:
        return None
    if not isinstance(table, MemoryTable):
        table = fetch_columns(table, table.query(table.names, []), table.names)
    return {name: table.series(name) for name in table.unique_names()}, None
