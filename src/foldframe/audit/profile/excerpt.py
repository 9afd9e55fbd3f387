"""The rows of an engine's table that are fetched, once, to be worked on in memory."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.profile import sample
from foldframe.audit.profile.heads import HEAD_ROWS
from foldframe.backends.computed import Computed, Derived, Extraction
from foldframe.backends.dispatch import fetch_columns
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.table import CHANCE, CHANCES, Table, part_alias, value_alias
from foldframe.keys.key import Key

# Of a table that is too large to be fetched whole.
_SAMPLED_ROWS = 100_000


@dataclass(frozen=True)
class Excerpt:
    """`table` has a `share` of the rows, and more of a side that would otherwise have few.

    An engine's own expressions cannot be run in memory, so `twins` have their values instead.
    """

    table: MemoryTable
    share: float
    twins: Mapping[Hashable, Computed]

    @classmethod
    def of(
        cls,
        table: Table,
        data: Sequence[Hashable],
        others: Sequence[Hashable],
        column: SplitColumn | None,
        rows: int,
    ) -> Excerpt:
        """Rows that are equal in the `data` columns are drawn together, whatever their `others`."""
        foreign = [name for name in table.computed if _is_foreign(name)]
        names = list(dict.fromkeys([*data, *others, *foreign]))
        share = sample.share_of(rows, len(names))
        share = min(share, _SAMPLED_ROWS / rows) if share < 1 else 1
        query = whole = table.query(names, [column] if column else [])
        if share < 1:
            flat = [i for i, name in enumerate(data) if not table.is_nested(name)]
            query = table.with_chance(query, [*map(value_alias, flat or range(len(names)))])
            query = query.filter(nw.col(CHANCE) % CHANCES < _shares(column, share) * CHANCES)
        drawn = fetch_columns(table, query, names)
        if share < 1 and not drawn.height / (share * rows) > 0.1:
            # So few rows are distinct that the draw has missed most of them.
            drawn = fetch_columns(table, whole.head(round(share * rows)), names)
        twins: dict[Hashable, Computed] = {n: Computed(str(n), drawn.series(n)) for n in foreign}
        in_memory = drawn.without(foreign)
        assert isinstance(in_memory, MemoryTable)
        for twin in twins.values():
            in_memory.resolve("A key", twin)
        return cls(in_memory, share, twins)

    @property
    def is_whole(self) -> bool:
        return self.share == 1

    def frame(self, absent: Sequence[Hashable]) -> pl.DataFrame:
        """With an empty column for each name that a call mentions only to leave it out."""
        empty = (pl.lit(None).alias(str(n)) for n in absent if not self.table.is_column(n))
        frame: pl.DataFrame = self.table.native.with_columns(empty)
        return frame

    def readable(self, argument: Any) -> Any:
        """A resolved argument, as the frame in memory takes it."""
        if isinstance(argument, list):
            return list(map(self.readable, argument))
        if isinstance(argument, Key):
            parts = (replace(part, column=self.readable(part.column)) for part in argument.parts)
            return replace(argument, parts=tuple(parts))
        return self.twins.get(argument, argument) if isinstance(argument, Computed) else argument


def _is_foreign(name: Hashable) -> bool:
    return isinstance(name, Computed) and not isinstance(name.source, Derived | Extraction)


def _shares(column: SplitColumn | None, share: float) -> nw.Expr:
    chosen = nw.lit(share)
    if column is None or column.kind == "fold":
        return chosen
    for part in np.flatnonzero(column.counts[:-1]).tolist():
        if (own := HEAD_ROWS / int(column.counts[part])) > share:
            chosen = nw.when(nw.col(part_alias(0)) == part).then(own).otherwise(chosen)
    return chosen
