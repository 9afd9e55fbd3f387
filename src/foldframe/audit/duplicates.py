"""The duplicates check: no row has its equal on another side."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from foldframe.audit.crossing import Crossing, crossing_rows
from foldframe.audit.finding import Finding, Outcome, in_splits
from foldframe.errors import brief, counted
from foldframe.frames.assignments import Assignment
from foldframe.frames.identity import count_by_part, whole_rows
from foldframe.frames.table import Table, value_alias

_SHOWN_COLUMNS = 4


def check_duplicates(
    table: Table, assignments: Sequence[Assignment], names: Sequence[Hashable]
) -> Outcome:
    columns = [column for assignment in assignments for column in assignment.columns]
    view = whole_rows(table, names, columns)
    aliases = [value_alias(index) for index in range(len(names))]
    crossings = {
        column: Crossing.measure(
            table, column, count_by_part(view, aliases, index, column), aliases, nulls_match=True
        )
        for index, column in enumerate(columns)
    }
    findings = [
        _judge(table, assignment, names, [crossings[column] for column in assignment.columns])
        for assignment in assignments
    ]
    suspects = [
        (aliases, i, column) for i, column in enumerate(columns) if crossings[column].shared
    ]
    if not suspects:
        return Outcome(findings)
    return Outcome(findings, lambda: crossing_rows(table, view, suspects, nulls_match=True))


def _judge(
    table: Table, assignment: Assignment, names: Sequence[Hashable], crossings: Sequence[Crossing]
) -> Finding:
    worst = max(crossings, key=lambda crossing: crossing.shared_rows)
    compared = f"on {counted(len(names), 'column')}"
    counts = {"rows": worst.shared_rows, "distinct_rows": worst.shared, "columns": len(names)}
    if not worst.shared:
        message = f"No row has its equal on another side, {compared}."
        return Finding("duplicates", "pass", message, assignment.name, counts=counts)

    splits = [name for crossing in crossings for name in crossing.faulty_splits()]
    values, places = worst.worst(table, nulls_match=True)
    shown = [
        [f"{name}={brief(value, 30)}" for value in table.as_stored(name, series.alias(""))]
        for name, series in zip(names[:_SHOWN_COLUMNS], values, strict=False)
    ]
    more = ", …" * (len(names) > _SHOWN_COLUMNS)
    up_to = "Up to " * (sum(crossing.shared > 0 for crossing in crossings) > 1)
    return Finding(
        "duplicates",
        "fail",
        f"{up_to}{counted(worst.shared_rows, 'row')} ({worst.shared:,} distinct) have an equal on "
        f"another side, {compared}{in_splits(assignment, splits)}.",
        assignment.name,
        splits=splits,
        counts=counts,
        examples=[
            f"{', '.join(row)}{more} ({place})" for *row, place in zip(*shown, places, strict=True)
        ],
        remedy="Drop the repeats before splitting. If they are separate events, name the columns "
        "that tell them apart in duplicates=[...].",
    )
