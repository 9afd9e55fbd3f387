"""A column of lists, as one run of values and each row's length."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.pandas_columns import to_polars
from foldframe.errors import FoldframeError

_CONTAINERS = {list, tuple, set, frozenset, np.ndarray}


@dataclass(frozen=True)
class Lists:
    """A null row has no values."""

    values: pl.Series
    lengths: Array
    is_null: Array

    @classmethod
    def of_series(cls, name: Hashable, series: pl.Series) -> Lists:
        if series.dtype == pl.Object:
            return cls.of_objects(name, pd.Series(series.to_list(), dtype=object))
        if not isinstance(series.dtype, pl.List | pl.Array) or series.dtype.inner.is_nested():
            raise _unfit_error(name)
        each = series.list if series.dtype == pl.List else series.arr
        lengths = each.len().fill_null(0).to_numpy().astype(np.int64)
        filled = series if lengths.all() else series.filter(lengths > 0)
        return cls(
            filled.explode() if len(filled) else pl.Series(dtype=series.dtype.inner),
            lengths,
            series.is_null().to_numpy(),
        )

    @classmethod
    def of_objects(cls, name: Hashable, column: pd.Series[Any]) -> Lists:
        is_known = column.notna().to_numpy()
        rows, lengths = column[is_known].tolist(), np.zeros(len(column), np.int64)
        kinds = set(map(type, rows))
        if not kinds <= _CONTAINERS:
            raise _unfit_error(name)
        try:
            lengths[is_known] = list(map(len, rows))
            if kinds == {np.ndarray}:
                flat = pd.Series(np.concatenate(list(filter(len, rows)) or [[]]), copy=False)
            else:
                flat = pd.Series(list(chain.from_iterable(rows)))
        except TypeError, ValueError:
            raise _unfit_error(name) from None
        if len(flat) and type(flat.iloc[0]) in _CONTAINERS:
            raise _unfit_error(name)
        return cls(to_polars(flat), lengths, ~is_known)

    @classmethod
    def of_matrix(cls, matrix: Array) -> Lists:
        flat = pd.Series(matrix.ravel(), copy=False)
        return cls(
            to_polars(flat), np.full(len(matrix), matrix.shape[1]), np.zeros(len(matrix), bool)
        )

    def as_texts(self) -> pl.Series:
        """The column again, as lists of text."""
        items = pl.DataFrame({"row": self.owners(), "text": self.values.cast(pl.String)})
        lists = items.set_sorted("row").group_by("row", maintain_order=True).agg("text")["text"]
        lists = pl.concat([lists, pl.Series([[], None], dtype=lists.dtype)])
        places = np.cumsum(self.lengths > 0) - 1
        return lists.gather(np.where(self.lengths > 0, places, len(lists) - 2 + self.is_null))

    def owners(self) -> Array:
        """The row of each value."""
        return np.arange(len(self.lengths), dtype=np.int32).repeat(self.lengths)


def _unfit_error(name: Hashable) -> FoldframeError:
    return FoldframeError(f"Column {name!r} must hold one flat list or array in each row.")
