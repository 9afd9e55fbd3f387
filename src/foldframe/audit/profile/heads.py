"""The first rows of each side, from which a column is profiled."""

from collections.abc import Hashable, Sequence
from typing import Any

import polars as pl

from foldframe.assignments.columns import SplitColumn
from foldframe.backends.table import Table, value_alias

HEAD_ROWS = 2_048


class Heads:
    """Folds count as a single side, and so does a table with no split.

    They are read from `at_hand`, which may be rows that have been fetched from the table.
    """

    def __init__(self, table: Table, column: SplitColumn | None, at_hand: Table) -> None:
        self.table, self.column, self.at_hand = table, column, at_hand
        parts = [] if column is None else column.sides.tolist()
        self._sides = [[part] for part in parts] if column and column.kind != "fold" else [parts]
        self._values: dict[Hashable, Sequence[pl.Series]] = {}
        self._is_plain: dict[Hashable, bool] = {}

    def __getitem__(self, name: Hashable) -> Sequence[pl.Series]:
        self.fetch([name])
        return self._values[name]

    def fetch(self, names: Sequence[Hashable]) -> None:
        """Many columns take no more queries than one."""
        if new := [name for name in names if name not in self._values]:
            sides = [self._first_rows(new, parts, HEAD_ROWS) for parts in self._sides]
            self._values |= dict(zip(new, zip(*sides, strict=True), strict=True))

    def unclear(self, names: Sequence[Hashable]) -> list[Hashable]:
        """Those of these columns that a glance does not show to be plain measurements."""
        if new := [name for name in names if name not in self._is_plain]:
            glances = [
                self.column and self.at_hand.glance(new, self.column, p) for p in self._sides
            ]
            for place, name in enumerate(new):
                self._is_plain[name] = all(g and _are_measurements(g[place]) for g in glances)
        unclear = [name for name in names if not self._is_plain[name]]
        self.fetch(unclear)
        return unclear

    def longer(self, names: Sequence[Hashable], rows: int) -> list[pl.Series]:
        """Up to so many rows of the first side, which are not kept."""
        return self._first_rows(names, self._sides[0], rows)

    def _first_rows(
        self, names: Sequence[Hashable], parts: Sequence[int], rows: int
    ) -> list[pl.Series]:
        table = self.at_hand
        if self.column is None:
            query = table.query(names, []).select(*map(value_alias, range(len(names))))
            return table.fetch(query.head(rows)).get_columns()
        found = table.first_rows(names, self.column, parts, rows)
        is_missed = table is not self.table and found[0].is_empty()
        return self.table.first_rows(names, self.column, parts, rows) if is_missed else found


def _are_measurements(numbers: list[Any]) -> bool:
    """Whether these vary, and have fractions or repeats, as no ID, marker or empty column does."""
    known = [number for number in numbers if number is not None and number == number]
    distinct = len(set(known))
    return distinct > 1 and (distinct < len(known) - 1 or any(number % 1 for number in known))
