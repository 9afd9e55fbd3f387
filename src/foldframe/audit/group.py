"""The group check: no key is on two sides of a split."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from foldframe.audit.crossing import Crossing, crossing_rows
from foldframe.audit.finding import Finding, Outcome, in_splits
from foldframe.audit.remedies import instead, remake
from foldframe.errors import brief, counted
from foldframe.frames.assignments import Assignment
from foldframe.frames.columns import Column
from foldframe.frames.identity import key_counts, keyed_rows, spellings
from foldframe.frames.keys import Key, as_code
from foldframe.frames.table import Table


def measure_key(table: Table, key: Key, column: Column) -> Crossing:
    return Crossing.measure(table, column, *key_counts(table, key, column), nulls_match=False)


def check_group(table: Table, assignments: Sequence[Assignment], keys: Sequence[Key]) -> Outcome:
    findings, guilty = list[Finding](), list[tuple[int, Column]]()
    for assignment in assignments:
        for index, key in enumerate(keys):
            crossings = (measure_key(table, key, column) for column in assignment.columns)
            leaking = list[Column]()
            findings += _judge(table, assignment, key, keys, crossings, leaking)
            guilty += [(index, column) for column in leaking]

    def rows() -> object:
        columns = list(dict.fromkeys(column for _, column in guilty))
        view, aliases = keyed_rows(table, keys, columns)
        suspects = [(aliases[index], columns.index(column), column) for index, column in guilty]
        return crossing_rows(table, view, suspects, nulls_match=False)

    return Outcome(findings, rows if guilty else None)


def _judge(
    table: Table,
    assignment: Assignment,
    key: Key,
    keys: Sequence[Key],
    crossings: Iterator[Crossing],
    leaking: list[Column],
) -> Iterator[Finding]:
    worst, splits, missing = None, list[str](), 0
    for crossing in crossings:
        missing = max(missing, crossing.missing_rows)
        splits += crossing.faulty_splits()
        leaking += [crossing.column] * bool(crossing.shared)
        if worst is None or (crossing.shared, crossing.keys) > (worst.shared, worst.keys):
            worst = crossing
    assert worst is not None
    counts = {"keys": worst.shared, "rows": worst.shared_rows, "distinct_keys": worst.keys}
    about = {"assignment": assignment.name, "subject": key.label}

    if worst.shared:
        wanted, places = worst.worst(table, nulls_match=False)
        examples = [
            f"{' = '.join(map(brief, stored))} ({place})"
            for stored, place in zip(spellings(table, key, wanted), places, strict=True)
        ]
        up_to = "Up to " * (len(leaking) > 1)
        yield Finding(
            "group",
            "fail",
            f"{up_to}{worst.shared:,} of the {counted(worst.keys, 'key')} of {key!r} "
            f"{'is' if worst.shared == 1 else 'are'} on two sides, with "
            f"{counted(worst.shared_rows, 'row')}{in_splits(assignment, splits)}.",
            splits=splits,
            counts=counts,
            examples=examples,
            remedy=instead(assignment, remake(assignment, f"group={as_code(keys)}")),
            **about,  # type: ignore[arg-type]
        )
    elif worst.keys:
        message = f"None of the {counted(worst.keys, 'key')} of {key!r} is on two sides."
        yield Finding("group", "pass", message, counts=counts, **about)  # type: ignore[arg-type]
    if missing:
        yield Finding(
            "group",
            "warn",
            f"{key!r} is missing in {counted(missing, 'row')}, which could belong to any group.",
            counts={"rows": missing},
            remedy="Fill in the keys, or split with missing='skip' to leave those rows out.",
            **about,  # type: ignore[arg-type]
        )
