"""The table's data in memory, or a sample of it."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.assignments.columns import SplitColumn
from foldframe.audit.profile.column import ColumnProfile
from foldframe.audit.profile.variable import Variable
from foldframe.backends.table import Table, part_alias, value_alias

MOST_ROWS, _MOST_CELLS = 200_000, 10_000_000
_MOST_EVIDENCE = 60


def share_of(rows: int, columns: int) -> float:
    """How much of a table is looked at."""
    return min(1, min(MOST_ROWS, _MOST_CELLS / columns) / max(1, rows))


@dataclass(frozen=True)
class Sample:
    """`parts` are the rows' parts in `column`, if there is one.

    `share` is how much of the table it holds, and `positions` are its rows' there, if any.
    """

    variables: dict[Hashable, Variable]
    column: SplitColumn | None
    parts: Array
    positions: Array | None
    share: float

    @classmethod
    def of(
        cls,
        table: Table,
        columns: Sequence[ColumnProfile],
        column: SplitColumn | None,
        rows: int,
        by: Hashable = None,
    ) -> Sample:
        """A sample is drawn by the values of `by`, or else by whole rows."""
        if not columns:
            return cls({}, column, np.zeros(0, np.int8), None, 1)
        names = [each.name for each in columns]
        share = share_of(rows, len(names))
        aliases = [value_alias(index) for index in range(len(names))]
        query = table.query(names, [column] if column else [])
        if share < 1:
            drawn_by = aliases if by is None else [aliases[names.index(by)]]
            query = table.thinned(query, drawn_by, share)
        extra = [name for name in (part_alias(0), "row") if name in query.collect_schema()]
        fetched = table.fetch(query.select(*aliases, *extra))
        variables = {
            c.name: Variable.of(c.name, table.as_stored(c.name, fetched[a]), c.meaning, c.is_row_id)
            for c, a in zip(columns, aliases, strict=True)
        }
        parts = fetched[part_alias(0)].to_numpy() if column else np.zeros(len(fetched), np.int8)
        positions = fetched["row"].to_numpy() if "row" in extra else None
        return cls(variables, column, parts, positions, share)

    def __len__(self) -> int:
        return len(self.parts)

    @cached_property
    def is_copy(self) -> Array:
        """The rows that repeat an earlier one, where that is no coincidence.

        Copies are alike in everything, so they would make any column look like an ID or a leak.
        """
        content = [v for v in self.variables.values() if not v.names_each_row]
        variety = sum(np.log(max(1, v.codes.size)) for v in content)
        if len(content) < 3 or variety < 3 * np.log(max(2, len(self))):
            return np.zeros(len(self), bool)
        codes = pl.DataFrame({str(place): v.codes.codes for place, v in enumerate(content)})
        return ~codes.hash_rows().is_first_distinct().to_numpy()

    def most_values(self, names: Sequence[Hashable]) -> float:
        """Roughly how many combinations of values these columns can have in the whole table."""
        known = (self.variables[name] for name in names if name in self.variables)
        each = (v.codes.size + np.count_nonzero(v.counts == 1) / self.share for v in known)
        return float(math.prod(each))

    def evidence(self, target: Hashable) -> list[Variable]:
        """The columns in which rows that belong together could be alike, the target first.

        Rows are often stored in order of some category, which a row ID would give away.
        """
        varied = [v for v in self.variables.values() if v.codes.size > 1 and not v.names_each_row]
        varied.sort(key=lambda variable: (variable.name != target, -variable.known))
        return varied[:_MOST_EVIDENCE]

    @property
    def note(self) -> str:
        if self.share == 1:
            return ""
        return f" It was sought in a seeded sample of {len(self):,} rows, and counted in all."
