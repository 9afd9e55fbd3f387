"""Fetches the few rows of an engine's table that may equal another."""

from collections.abc import Hashable, Sequence

import narwhals as nw
import polars as pl

from foldframe.backends.dispatch import fetch_columns
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.table import CHANCE, Query, Table

_MOST_CELLS = 20_000_000


def repeated_rows(
    table: Table, query: Query, rough: Sequence[str], names: Sequence[Hashable], rows: int
) -> MemoryTable | None:
    """Those that hash like another in the `rough` columns; None if they are too many.

    The query has `names` too. A collision does no harm, since the rows are then compared exactly.
    """
    hashed, most = table.with_chance(query, rough), _MOST_CELLS // len(names)
    passes, found = table.passes_for(rows), list[pl.DataFrame]()
    for turn in range(passes):
        own = hashed.select(CHANCE).filter(nw.col(CHANCE) % passes == turn)
        repeated = table.aggregate(own, [CHANCE]).filter(nw.col("rows") > 1)
        found.append(table.fetch_at_most(repeated, most))
        if sum(each["rows"].sum() for each in found) > most:
            return None
    plan = pl.concat(found).select(CHANCE, repeats=True)
    if plan.is_empty():
        return fetch_columns(table, query.head(0), names)
    return fetch_columns(
        table, table.look_up(hashed, plan, [CHANCE]).filter(nw.col("repeats")), names
    )
