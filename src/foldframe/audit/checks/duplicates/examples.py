"""The rows with the most copies, as they are stored."""

import datetime as dt
from collections.abc import Hashable

import narwhals as nw
import polars as pl

from foldframe.assignments.crossing import Crossing
from foldframe.audit.checks.duplicates.comparison import Comparison
from foldframe.audit.checks.duplicates.row_equality import stored_alias
from foldframe.audit.finding import MOST_EXAMPLES
from foldframe.backends.key_counts import first_rows_of_each_side
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.table import part_alias
from foldframe.errors import brief

_SHOWN_COLUMNS = 4


def examples_of(
    comparison: Comparison, worst: Crossing
) -> tuple[list[str], list[list[int]], Hashable | None]:
    """The rows with the most copies; their places; and a text column that they spell apart."""
    table, names, aliases = (
        comparison.equality.source,
        comparison.equality.names,
        comparison.equality.aliases,
    )
    assert comparison.query is not None
    wanted, places = worst.worst(MOST_EXAMPLES)
    schema = comparison.query.collect_schema()
    # Nested values cannot be looked up, so the others alone find a row again.
    flat = {a: name for a, name in zip(aliases, names, strict=True) if not schema[a].is_nested()}
    if not flat:
        return places, [], None
    plan = wanted.select(*flat).with_row_index("place").cast({"place": pl.Int32})
    texts = [alias for alias in flat if schema[stored_alias(alias)] == nw.String]
    shown = list(flat)[:_SHOWN_COLUMNS]
    rows = table.look_up(comparison.query, plan, list(flat)).filter(~nw.col("place").is_null())
    ends = table.fetch(
        rows.group_by("place").agg(
            *(
                nw.col(stored_alias(alias)).min().alias(alias)
                for alias in dict.fromkeys(shown + texts)
            ),
            *(nw.col(stored_alias(alias)).max() for alias in texts),
        )
    ).sort("place")
    values = [
        [f"{flat[a]}={_shown(v)}" for v in table.as_stored(flat[a], ends[a].alias(""))]
        for a in shown
    ]
    more = ", …" if len(names) > len(shown) else ""
    examples = [
        f"{', '.join(row)}{more} ({places[i]})"
        for i, *row in zip(ends["place"], *values, strict=True)
    ]
    numbers = {}
    if isinstance(table, MemoryTable):
        part = part_alias(list(comparison.assignment.columns).index(worst.column))
        placed = rows.filter(nw.col(part) != worst.column.nowhere)
        numbers = first_rows_of_each_side(table.fetch(placed.select("row", key="place", part=part)))
    return (
        examples,
        [numbers[place] for place in sorted(numbers)],
        next((flat[a] for a in texts if (ends[a] != ends[stored_alias(a)]).any()), None),
    )


def _shown(value: object) -> str:
    if isinstance(value, dt.date):
        value = str(value).removesuffix(" 00:00:00")
    return "null" if value is None else brief(value, 40)
