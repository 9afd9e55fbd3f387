"""How rows count when a split is judged: by their `weight=`, and not at all if `train_only=`."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldframe.assignments.columns import SplitColumn
from foldframe.backends.encoding import without_nan
from foldframe.backends.labels import PartedColumn
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table
from foldframe.keys.amounts import read_flags, read_weights
from foldframe.keys.key import Key, columns_of


@dataclass(frozen=True)
class Counting:
    """The two columns, where they were named."""

    weight: Hashable | None = None
    train_only: Hashable | None = None

    @classmethod
    def parse(cls, table: Table, weight: Any, train_only: Any) -> Counting:
        return cls(table.resolve_any("weight", weight), table.resolve_any("train_only", train_only))

    @property
    def columns(self) -> list[Hashable]:
        return [name for name in (self.weight, self.train_only) if name is not None]

    def rows(self, table: Table, column: SplitColumn, keys: Sequence[Key]) -> RowSummary:
        """The rows that count, with these keys readable."""
        return self.among(
            table.summarise([*column.names, *columns_of(keys), *self.columns]), column
        )

    def among(self, rows: RowSummary, column: SplitColumn) -> RowSummary:
        rows = rows.where(column.is_placed(rows.read)) if column.counts[-1] else rows
        return rows if self.train_only is None else rows.where(~read_flags(rows, self.train_only))

    def weighed(self, rows: RowSummary) -> RowSummary:
        """The same rows, each standing for the ticks of its weight."""
        if self.weight is None:
            return rows
        return replace(rows, weights=read_weights(rows, self.weight).ticks)

    def flags(self, table: Table) -> PartedColumn:
        """`train_only=` as a column whose part is 1 where it is true."""
        rows = table.summarise([self.train_only])
        encoded = rows.encode(self.train_only)
        parts = np.full(len(encoded.values), 2)
        parts[encoded.codes] = read_flags(rows, self.train_only)
        counts = np.bincount(parts, rows.count(encoded.coded), 3).astype(np.int64)
        return PartedColumn(self.train_only, without_nan(encoded.values), parts, counts)
