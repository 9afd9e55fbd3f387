"""The duplicates check: no row has its equal on another side."""

from __future__ import annotations

import datetime as dt
from collections.abc import Hashable, Sequence

from foldframe.assignments.catalog import Assignment, columns_in
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.crossing import Crossing, Crossings, crossing_rows
from foldframe.audit.finding import Finding, Outcome, in_splits
from foldframe.backends.key_counts import KeyCounts, count_by_part
from foldframe.backends.repeated_rows import possible_repeats
from foldframe.backends.table import Query, Table, value_alias
from foldframe.errors import brief, counted

_SHOWN_COLUMNS = 4


def check_duplicates(
    table: Table, assignments: Sequence[Assignment], names: Sequence[Hashable]
) -> Outcome:
    columns = columns_in(assignments)
    indices = {column: index for index, column in enumerate(columns)}
    aliases = [value_alias(index) for index in range(len(names))]
    query = possible_repeats(table, names, columns)
    if query is None:
        return Outcome([_judge(table, assignment, names, None) for assignment in assignments])

    def measure(rows: Query, column: SplitColumn) -> Crossing:
        counts = count_by_part(table, rows, aliases, indices[column], column)
        return Crossing.measure(column, KeyCounts(table, counts, aliases, nulls_match=True))

    surveys = [Crossings.of(measure(query, column) for column in a.columns) for a in assignments]
    suspects = [(aliases, indices[column], column) for s in surveys for column in s.leaking]
    return Outcome(
        [_judge(table, a, names, survey) for a, survey in zip(assignments, surveys, strict=True)],
        (lambda: crossing_rows(table, query, suspects, nulls_match=True)) if suspects else None,
    )


def _judge(
    table: Table, assignment: Assignment, names: Sequence[Hashable], survey: Crossings | None
) -> Finding:
    compared = f"on {counted(len(names), 'column')}"
    counts = {"rows": 0, "distinct_rows": 0, "columns": len(names)}
    if survey is None or not survey.leaking:
        message = f"No row has its equal on another side, {compared}."
        return Finding("duplicates", "pass", message, assignment.name, counts=counts)

    worst = survey.worst
    values, places = worst.worst(5)
    shown = [
        [f"{name}={_shown(value)}" for value in table.as_stored(name, series.alias(""))]
        for name, series in zip(names[:_SHOWN_COLUMNS], values, strict=False)
    ]
    more = ", …" * (len(names) > _SHOWN_COLUMNS)
    return Finding(
        "duplicates",
        "fail",
        f"{survey.up_to}{counted(worst.shared_rows, 'row')} ({worst.shared:,} distinct) have an "
        f"equal on another side, {compared}{in_splits(assignment, survey.splits)}.",
        assignment.name,
        splits=survey.splits,
        counts=counts | {"rows": worst.shared_rows, "distinct_rows": worst.shared},
        examples=[
            f"{', '.join(row)}{more} ({place})" for *row, place in zip(*shown, places, strict=True)
        ],
        remedy="Drop the repeats before splitting. If they are separate events, name the columns "
        "that tell them apart in duplicates=[...].",
    )


def _shown(value: object) -> str:
    if isinstance(value, dt.date):
        value = str(value).removesuffix(" 00:00:00")
    return "null" if value is None else brief(value, 30)
