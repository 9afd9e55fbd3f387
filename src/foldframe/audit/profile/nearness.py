"""The rows among which near ones are sought: all of them, or a sample of many."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.columns import SplitColumn
from foldframe.audit.profile.sample import MOST_ROWS
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.keys.key import Key
from foldframe.keys.nearness import Nearness, Neighbourhood
from foldframe.planning.randomness import Stream


@dataclass(frozen=True)
class NearnessSample:
    """Of a table of so many `rows`: the columns in `names`, and the parts of `columns`.

    The `source` is that table if it `is_callers`, and else rows that were fetched from it.
    """

    source: MemoryTable
    is_callers: bool
    rows: int
    names: Sequence[Hashable]
    columns: Sequence[SplitColumn]
    _bound: dict[Nearness, Neighbourhood] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Whether `table` is the caller's own frame."""
        return self.is_callers and self.rows <= MOST_ROWS

    @cached_property
    def _sample(self) -> tuple[MemoryTable, list[Array]]:
        table = self.source
        parts = [RowSummary(table).read(column) for column in self.columns]
        if self.is_whole or not self.is_callers:
            return table, parts
        chosen = np.sort(Stream(0, "closeness").permutation(self.rows)[:MOST_ROWS])
        return open_memory_table(table.select(self.names).take(chosen)), [p[chosen] for p in parts]

    @property
    def table(self) -> MemoryTable:
        return self._sample[0]

    @property
    def note(self) -> str:
        if self.table.height == self.rows:
            return ""
        return f" That is within a seeded sample of {self.table.height:,} rows; the whole has more."

    def parts(self, column: SplitColumn) -> Array:
        return self._sample[1][self.columns.index(column)]

    def near(self, rule: Nearness) -> Neighbourhood:
        if rule not in self._bound:
            self._bound[rule] = rule.bound(self.table)
        return self._bound[rule]

    def key(self, rule: Nearness) -> Key:
        """For a call on the caller's frame, with the search done already if it was on all rows."""
        return self.near(rule).key if self.is_whole else rule.key

    def linked_rows(self, rule: Nearness, left_out: Array | None) -> int:
        """The rows that are near any other."""
        labels = self.near(rule).values(self.table)
        labels = (labels if left_out is None else labels.filter(~left_out)).drop_nulls()
        return int(labels.is_duplicated().sum())
