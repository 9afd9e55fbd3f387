"""A table's profile, which every check of one call shares."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

import polars as pl

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.profile.column import ColumnProfile
from foldframe.audit.profile.excerpt import Excerpt
from foldframe.audit.profile.heads import Heads
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.sides import SideProfile
from foldframe.backends.table import Table


class TableProfile:
    """Columns are profiled by the sides of `column`. Those that are `searched` are sampled too."""

    def __init__(
        self,
        table: Table,
        column: SplitColumn | None,
        rows: int,
        searched: Sequence[Hashable],
        excerpt: Excerpt | None = None,
    ) -> None:
        self.table, self.column, self.rows, self._searched = table, column, rows, searched
        self._excerpt, self.at_hand = excerpt, excerpt.table if excerpt else table
        self._first = Heads(table, column, self.at_hand)
        self._heads = {column: self._first}
        self._known: dict[Hashable, object] = {}
        self._columns: dict[Hashable, ColumnProfile] = {}
        self._sides: dict[tuple[Hashable, ...], SideProfile] = {}

    def __getitem__(self, name: Hashable) -> ColumnProfile:
        return self._columns.setdefault(name, ColumnProfile(name, self._first))

    def once[T](self, question: Hashable, answer: Callable[[], T]) -> T:
        """For what is asked of the table again and again."""
        if question not in self._known:
            self._known[question] = answer()
        return cast(T, self._known[question])

    def columns(self, names: Sequence[Hashable]) -> list[ColumnProfile]:
        """Fetched together, which takes an engine one query for each side."""
        self._first.unclear(names)
        return [self[name] for name in names]

    def fetch(self, names: Sequence[Hashable]) -> None:
        """The first rows of plain measurements too, which `columns` only glances at."""
        self._first.fetch(names)

    def first_rows(self, names: Sequence[Hashable], rows: int) -> list[pl.Series]:
        return self._first.longer(names, rows)

    def sides(self, table: Table, column: SplitColumn, names: Sequence[Hashable]) -> SideProfile:
        """`table` has our rows, and this split of them."""
        at_hand = self.at_hand if table is self.table else table
        heads = self._heads.setdefault(column, Heads(table, column, at_hand))
        return self._sides.setdefault((column, *names), SideProfile(heads, column, names))

    @cached_property
    def flat(self) -> list[Hashable]:
        return [name for name in self._searched if not self.table.is_nested(name)]

    @cached_property
    def nested(self) -> list[Hashable]:
        return [name for name in self._searched if self.table.is_nested(name)]

    @cached_property
    def sample(self) -> Sample:
        """Its positions are in `at_hand`."""
        columns = self.columns(self.flat)
        if self._excerpt is None:
            return Sample.of(self.table, columns, self.column, self.rows)
        return replace(Sample.of(self.at_hand, columns, self.column, 1), share=self._excerpt.share)
