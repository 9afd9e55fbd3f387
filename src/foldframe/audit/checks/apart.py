"""The apart check: no row is near a row on another side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.contact import Contacts, known_parts
from foldframe.audit.finding import Finding, Outcome, mostly_missing, side_names, unjudged
from foldframe.audit.request import Request
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Query
from foldframe.errors import counted
from foldframe.keys.nearness import Neighbourhood
from foldframe.planning.nearness import near_rows

CHECK = "apart"


def _opened(request: Request) -> tuple[MemoryTable, RowSummary, Neighbourhood]:
    assert isinstance(request.table, MemoryTable)
    assert request.apart is not None
    return request.table, RowSummary(request.table), request.apart


def run(request: Request) -> Outcome:
    table, rows, near = _opened(request)
    findings, touched = list[Finding](), np.zeros(table.height, bool)
    for assignment in request.comparable:
        found = Contacts.of(near, assignment, [rows.read(c) for c in assignment.columns])
        findings += _judge(table, near, found)
        touched |= found.touched
    return Outcome(findings, (lambda: table.where(touched)) if touched.any() else None)


def flag(request: Request, columns: Sequence[SplitColumn], side: int) -> Query:
    table, rows, near = _opened(request)
    each = ((column, known_parts(near, column, rows.read(column))) for column in columns)
    questions = ((p == side, (p != side) & (p != column.nowhere)) for column, p in each)
    return table.flagged(rows, list(near_rows(near.space, near.items, questions)))


def _judge(table: MemoryTable, near: Neighbourhood, found: Contacts) -> Iterator[Finding]:
    assignment = found.assignment
    about = assignment.name, near.rule.label
    if found.splits:
        (where, counts), (examples, rows) = found.described(), found.worst.closest(table)
        up_to = "Up to " * (len(assignment.columns) > 1 and len(found.splits) > 1)
        message = f"{up_to}{counts['rows']:,} rows are near another side by {near!r}{where}"
        yield Finding(
            CHECK, "fail", message, *about, found.splits, counts, None, examples, None, rows
        )
    if blind := found.blind:
        where = side_names(*blind, len(assignment.columns) > 1)
        remedy = "If the column has another name there, rename it before joining the frames."
        yield unjudged(
            CHECK, assignment, near.rule.label, f"{near!r} has no values in {where}", remedy
        )
        return
    for contact in found.each:
        column, missing_by_part = contact.column, contact.column.counts - contact.known_by_part
        if column.sides_mostly_without(missing_by_part):
            yield mostly_missing(
                CHECK, assignment, repr(near), near.rule.label, column, missing_by_part
            )
            return
    if not found.splits:
        message = f"No row is near another side by {near!r}.{found.worst.spread()}"
        yield Finding(CHECK, "pass", message, *about, counts={"rows": 0})
    if missing := max(int(c.known_by_part[-1] - c.column.counts[-1]) for c in found.each):
        yield Finding(
            CHECK,
            "warn",
            f"{near!r} has no value in {counted(missing, 'row')}, which could be near anything.",
            *about,
            counts={"rows": missing},
            remedy="Fill in the values, or split with missing='skip' to leave those rows out.",
        )
