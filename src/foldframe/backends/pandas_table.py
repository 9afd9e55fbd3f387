"""The primitives of a pandas DataFrame."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.backends import pandas_columns
from foldframe.backends.computed import Computed
from foldframe.backends.encoding import Encoded, taken
from foldframe.backends.labels import Labels
from foldframe.backends.lists import Lists
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.table import SAMPLED_ROWS, nested_error
from foldframe.errors import FoldframeError, counted

# Inserting a column takes time for each that is already there.
_MOST_INSERTED = 3
# In a frame of more columns, an insertion may make pandas warn that it is fragmented.
_MOST_UNFRAGMENTED = 100
_FEW_ROWS = 20_000


def _beside(frame: pd.DataFrame, arrays: Mapping[Any, Any]) -> pd.DataFrame:
    added = pd.DataFrame(arrays, frame.index, copy=False)
    added.columns.names = frame.columns.names
    joined = pd.concat([frame, added], axis=1)
    joined.attrs = frame.attrs
    return joined


class PandasTable(MemoryTable):
    """A pandas DataFrame. Only the columns that a call reads are converted."""

    library = "pandas"
    native: pd.DataFrame
    _categories: tuple[Any, Any] = (None, None)

    def __init__(self, native: pd.DataFrame) -> None:
        names = native.columns.tolist()
        if native.columns.nlevels > 1:
            # Under several header rows, pandas stores a new column `fold` as ("fold", "").
            names = [name[0] if set(name[1:]) == {""} else name for name in names]
        super().__init__(native, names)
        # Unnamed levels go by the names that `reset_index` would give them.
        unnamed = "index" if native.index.nlevels == 1 else "level_{}"
        self._levels = {
            unnamed.format(place) if name is None else name: place
            for place, name in enumerate(native.index.names)
        }
        self.levels = [name for name in self._levels if name not in self.names]
        self._opened: dict[Hashable, pd.Series[Any]] = {}

    def is_readable(self, name: object) -> bool:
        return (isinstance(name, str | int) and name in self._levels) or super().is_readable(name)

    def _struct(self, column: str) -> pd.Series[Any]:
        return self._column(column)

    def _children(self, struct: pd.Series[Any]) -> Mapping[str, pd.Series[Any]]:
        return pandas_columns.fields_of(struct)

    def _label(self, name: Hashable) -> Any:
        levels = self.native.columns.nlevels
        return name if levels == 1 or isinstance(name, tuple) else (name, *[""] * (levels - 1))

    def _column(self, name: Hashable) -> pd.Series[Any]:
        if name in self.computed:
            column: pd.Series[Any] = self.computed[name]
            return column
        if name not in self._opened:
            self._opened[name] = (
                self.native[self._label(name)]
                if self.is_column(name)
                else pd.Series(self.native.index.get_level_values(self._levels[name]), copy=False)
            )
        return self._opened[name]

    def series(self, name: Hashable, positions: Array | None = None) -> pl.Series:
        column = self._column(name)
        if self.is_reused(name) or (self.height <= _FEW_ROWS and self.is_column(name)):
            # A conversion costs more than its rows, and the same column will be asked for again.
            whole = self.remember(("series", name), lambda: pandas_columns.to_polars(column), name)
            return taken(whole, positions)
        if positions is not None:
            column = pd.Series(
                column.array.take(positions), dtype=column.dtype, name=name, copy=False
            )
        return pandas_columns.to_polars(column)

    def encode(self, name: Hashable) -> Encoded:
        column = self._column(name)
        if isinstance(array := column.array, pd.Categorical):
            # The columns of a family share their categories, which need be converted only once.
            if array.categories is not self._categories[0]:
                self._categories = array.categories, pandas_columns.categories_of(array)
            return pandas_columns.with_missing(array.codes, self._categories[1])
        if not pandas_columns.holds_objects(column):
            return super().encode(name)
        try:
            return pandas_columns.to_encoded(column)
        except TypeError:
            raise nested_error(name) from None

    def is_nested(self, name: Hashable) -> bool:
        column = self._column(name)
        if isinstance(column.dtype, pd.ArrowDtype):
            # Only lists, maps and structs have fields.
            return bool(column.dtype.pyarrow_dtype.num_fields)
        return column.dtype == object and self.remember(
            ("nested", name), lambda: pandas_columns.holds_containers(column), name
        )

    def lists(self, name: Hashable) -> Lists:
        column = self._column(name)
        return Lists.of_objects(name, column) if column.dtype == object else super().lists(name)

    def _evaluate(self, expression: Any) -> Any:
        # The public way is `assign`, which would hide a wrong length by aligning the result.
        return expression._eval_expression(self.native)

    def _has_other_index(self, values: Any) -> bool:
        is_indexed = isinstance(values, pd.Series | pd.DataFrame)
        return is_indexed and not values.index.equals(self.native.index)

    def require_aligned(self, argument: str, values: Any) -> None:
        if self._has_other_index(values):
            raise FoldframeError(
                f"{argument} has another index than the frame, so its values may belong to other "
                "rows. Reindex it; or, if it is in the frame's order, use .to_numpy()."
            )

    def positions_of(self, what: str, labels: pd.Index[Any]) -> Array:
        index, problem = self.native.index, "some of the frame's labels repeat"
        if index.is_unique:
            positions = index.get_indexer(labels)
            if (positions >= 0).all():
                return positions
            problem = (
                f"the frame's index lacks {counted(int((positions < 0).sum()), 'label')} of it"
            )
        raise FoldframeError(
            f"{what} is a pandas Index, which holds labels, but {problem}. Adopt the split on the "
            "frame that it was made from; or, if they are row positions, pass .to_numpy()."
        )

    def has_rows_reordered(self, values: Any) -> bool:
        if not self._has_other_index(values) or len(values) != self.height:
            return False
        # A fresh index says nothing of the rows.
        is_fresh = values.index.equals(pd.RangeIndex(self.height))
        return not is_fresh and bool(values.index.isin(self.native.index).all())

    def _adopt(self, argument: str, name: Computed, values: Any) -> pd.Series[Any]:
        self.require_aligned(f"{argument}={name!r}", values)
        values = pandas_columns.from_polars(values) if isinstance(values, pl.Series) else values
        return pd.Series(getattr(values, "array", values), self.native.index, copy=True)

    def sample_texts(self, names: Sequence[Hashable]) -> Mapping[Hashable, Sequence[object]]:
        index, step = self.native.index, self.height // SAMPLED_ROWS + 1
        kinds = dict(zip(self.names, self.native.dtypes.tolist(), strict=True))
        for name in self.levels:
            level = index.levels[self._levels[name]] if isinstance(index, pd.MultiIndex) else index
            kinds[name] = level.dtype
        texts = (n for n in names if kinds[n].kind in "OU" and self._occurrences[n] < 2)
        return {name: self._column(name).array[::step].tolist() for name in texts}

    def detach(self) -> None:
        self.native, self._opened = self.native.copy(deep=False), {}

    def zone(self, name: Hashable) -> Any:
        return getattr(self._column(name).dtype, "tz", None) or super().zone(name)

    def holds_floats(self, name: Hashable) -> bool:
        return self._column(name).dtype.kind == "f"

    def holds_text(self, name: Hashable) -> bool:
        return self._column(name).dtype.kind in "OU"

    def holds_categories(self, name: Hashable) -> bool:
        return isinstance(self._column(name).dtype, pd.CategoricalDtype)

    def code_to_parse(self, name: Hashable, layout: str | None) -> str:
        call, how = ("datetime", f"format={layout!r}") if layout else ("numeric", "errors='coerce'")
        return f"df[{name!r}] = pd.to_{call}(df[{name!r}], {how})"

    def code_to_rank(self, name: Hashable) -> str:
        return f"df[{name!r}].rank(method='first')"

    def period(self, name: Hashable) -> Any:
        dtype = self._column(name).dtype
        return dtype.freq if isinstance(dtype, pd.PeriodDtype) else None

    def take(self, positions: Array) -> pd.DataFrame:
        rows = self.native.take(positions)
        # Every row in order would share the frame's memory, and NumPy can write into that.
        return rows.copy() if len(positions) == self.height else rows

    def _as_lists(self, positions: Array) -> list[list[Any]]:
        rows = self.take(positions)
        lists = zip(rows.dtypes.tolist(), rows.to_numpy(object).T.tolist(), strict=True)
        return [
            values if isinstance(dtype, np.dtype) and dtype.kind in "iuf" else []
            for dtype, values in lists
        ]

    def select(self, names: Sequence[Hashable]) -> PandasTable:
        if all(map(self.is_column, names)):
            places = {name: place for place, name in enumerate(self.names)}
            return PandasTable(self.native.iloc[:, [places[name] for name in names]])
        columns = {name: self._column(name).array for name in names}
        return PandasTable(pd.DataFrame(columns, index=self.native.index, copy=False))

    def without(self, names: Sequence[Hashable]) -> PandasTable:
        frame = self.native.copy(deep=False)
        for name in filter(self.is_column, names):
            del frame[self._label(name)]
        levels: Any = [self._levels[name] for name in names if name in self.levels]
        if levels:
            is_all = len(levels) == frame.index.nlevels
            frame.index = pd.RangeIndex(len(frame)) if is_all else frame.index.droplevel(levels)
        table = PandasTable(frame)
        table.computed = self.computed
        return table

    def with_columns(self, columns: Mapping[Any, Labels | pl.Series]) -> pd.DataFrame:
        frame = self.native.copy(deep=False)
        arrays = {
            self._label(name): pandas_columns.from_labels(column)
            if isinstance(column, Labels)
            else pandas_columns.from_polars(column)
            for name, column in columns.items()
        }
        new = [self._label(name) for name in columns if not self.is_column(name)]
        is_joined = len(new) > _MOST_INSERTED or len(self.names) + len(new) > _MOST_UNFRAGMENTED
        joined = {label: arrays.pop(label) for label in new} if is_joined else {}
        for label, array in arrays.items():
            # A bare array would be copied. With the frame's own index, nothing is realigned.
            frame[label] = pd.Series(array, frame.index, copy=False)
        return _beside(frame, joined) if joined else frame

    def with_nulls(self, masks: Mapping[Hashable, Array]) -> pd.DataFrame:
        frame = self.native.copy(deep=False)
        for name, mask in masks.items():
            column = self._column(name)
            column = column.convert_dtypes() if column.dtype.kind in "iub" else column
            values = column.mask(mask).array
            if self.is_column(name):
                frame[self._label(name)] = values
            else:
                levels = [frame.index.get_level_values(n) for n in range(frame.index.nlevels)]
                levels[self._levels[name]] = pd.Index(
                    values, name=frame.index.names[self._levels[name]]
                )
                frame = frame.set_index(list(levels))
        return frame

    def concat(self, frames: Sequence[pd.DataFrame], names: Sequence[Hashable]) -> pd.DataFrame:
        indexes = (frame.index for frame in frames)
        are_default = all(i.name is None and i.equals(pd.RangeIndex(len(i))) for i in indexes)
        joined: pd.DataFrame = pd.concat(frames, ignore_index=are_default)[list(names)]
        return joined

    def build(self, frame: pl.DataFrame, zone: Any = None) -> pd.DataFrame:
        return pd.DataFrame({s.name: pandas_columns.from_polars(s.alias(""), zone) for s in frame})
