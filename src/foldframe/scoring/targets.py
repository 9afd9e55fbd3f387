"""What `target=` names: columns, a key that is computed, or a structured array."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.computed import Computed, is_computed, is_selector
from foldframe.backends.encoding import without_nan
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError, counted

_COMPUTED = "target"


@dataclass(frozen=True)
class Targets:
    """By the name that code sees. If they `are_columns`, no other column gives them away."""

    values: dict[Hashable, pl.Series]
    are_columns: bool
    structure: Any = None

    @classmethod
    def of(cls, table: MemoryTable, given: Any) -> Targets:
        if isinstance(given, np.ndarray) and given.dtype.names:
            if given.shape != (table.height,):
                raise FoldframeError(
                    f"target= has {counted(given.size, 'record')}, and the frame has "
                    f"{counted(table.height, 'row')}."
                )
            fields = {
                name: without_nan(pl.Series(given[name].copy())) for name in given.dtype.names
            }
            return cls({**fields}, False, given.dtype)
        if is_computed(given) and not (is_selector(given) or table.is_readable(given)):
            names = [table.resolve("target", given)]
        else:
            names = table.require_all("target", given)
        table.refuse_nested(names)
        values = {
            _COMPUTED if isinstance(name, Computed) else name: without_nan(table.series(name))
            for name in names
        }
        return cls(values, all(map(table.is_column, names)))

    def read(self, is_needed: Array) -> tuple[Array, Array]:
        """With a stand-in where a row has none; and a mask of the rows that have."""
        is_labelled = np.ones(len(is_needed), bool)
        for name, values in self.values.items():
            is_labelled &= values.is_not_null().to_numpy()
            if missing := int((is_needed > is_labelled).sum()):
                raise FoldframeError(
                    f"target={name!r} is missing in {counted(missing, 'row')}, which cannot be "
                    "fitted or scored. Drop those rows before splitting."
                )
        filled = [values.fill_null(values.drop_nulls()[0]) for values in self.values.values()]
        return as_array(filled, self.structure), is_labelled


def as_array(columns: Sequence[pl.Series], dtype: Any) -> Array:
    """One target, a column for each of several, or records of a structured `dtype`."""
    arrays = [values.to_numpy().copy() for values in columns]
    if dtype is not None and dtype.names:
        records: Array = np.asarray(np.rec.fromarrays(arrays, dtype)).view(dtype)
        return records
    return arrays[0] if len(arrays) == 1 else np.column_stack(arrays)
