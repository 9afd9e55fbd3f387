"""The group check: no key is on two sides of a split."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.crossing import Crossing, Crossings, crossing_rows
from foldframe.audit.finding import Finding, Outcome, in_splits
from foldframe.backends.key_counts import keyed_rows, spellings
from foldframe.backends.table import Table
from foldframe.errors import brief, counted
from foldframe.keys.key import Key
from foldframe.keys.reader import GroupReader


def check_group(table: Table, assignments: Sequence[Assignment], keys: Sequence[Key]) -> Outcome:
    findings, guilty = list[Finding](), list[tuple[int, SplitColumn]]()
    for assignment in assignments:
        for index, key in enumerate(keys):
            survey = Crossings.of(
                Crossing.of_key(table, key, column) for column in assignment.columns
            )
            findings += _judge(table, assignment, key, survey)
            guilty += [(index, column) for column in survey.leaking]

    def rows() -> object:
        columns = list(dict.fromkeys(column for _, column in guilty))
        query, aliases = keyed_rows(table, [GroupReader(table, key) for key in keys], columns)
        suspects = [(aliases[index], columns.index(column), column) for index, column in guilty]
        return crossing_rows(table, query, suspects, nulls_match=False)

    return Outcome(findings, rows if guilty else None)


def _judge(table: Table, assignment: Assignment, key: Key, survey: Crossings) -> Iterator[Finding]:
    worst, about = survey.worst, (assignment.name, key.label)
    counts = {"keys": worst.shared, "rows": worst.shared_rows, "distinct_keys": worst.keys}
    if worst.shared:
        wanted, places = worst.worst(5)
        examples = [
            f"{' = '.join(map(brief, stored))} ({place})"
            for stored, place in zip(
                spellings(table, GroupReader(table, key), wanted), places, strict=True
            )
        ]
        message = (
            f"{survey.up_to}{worst.shared:,} of the {counted(worst.keys, 'key')} of {key!r} "
            f"{'is' if worst.shared == 1 else 'are'} on two sides, with "
            f"{counted(worst.shared_rows, 'row')}{in_splits(assignment, survey.splits)}."
        )
        yield Finding("group", "fail", message, *about, survey.splits, counts, examples=examples)
    elif worst.keys:
        message = f"None of the {counted(worst.keys, 'key')} of {key!r} is on two sides."
        yield Finding("group", "pass", message, *about, counts=counts)
    if survey.missing_rows:
        missing = counted(survey.missing_rows, "row")
        yield Finding(
            "group",
            "warn",
            f"{key!r} is missing in {missing}, which could belong to any group.",
            *about,
            counts={"rows": survey.missing_rows},
            remedy="Fill in the keys, or split with missing='skip' to leave those rows out.",
        )
