"""The apart check: no row is near a row on another side, or shares a key with one."""

from collections.abc import Iterator, Sequence
from functools import partial

from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.halves import known_parts
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.leak_impact import of_nearness
from foldframe.audit.checks.shared.near_rows import NearRows, NearRowsByColumn
from foldframe.audit.checks.shared.partners import with_partners
from foldframe.audit.checks.shared.shared_keys import SharedKeys
from foldframe.audit.checks.shared.wording import (
    in_splits,
    inconclusive,
    mostly_missing,
    partly_missing,
    side_names,
)
from foldframe.audit.finding import Finding, Need
from foldframe.audit.request import Request
from foldframe.audit.words import Argument
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Query
from foldframe.errors import counted
from foldframe.keys.nearness import Neighbourhood
from foldframe.planning.nearness import near_rows

NAME = "apart"


def _opened(request: Request) -> tuple[MemoryTable, RowSummary, Neighbourhood]:
    assert isinstance(request.table, MemoryTable)
    assert request.apart.near is not None
    return request.table, RowSummary(request.table), request.apart.near


def run(request: Request) -> Outcome:
    if request.apart.keys:
        return SharedKeys(request, NAME, request.apart.keys).run()
    table, rows, near = _opened(request)
    findings, leaking = list[Finding](), list[NearRows]()
    for assignment in request.comparable:
        found = NearRowsByColumn.of(near, assignment, [rows.read(c) for c in assignment.columns])
        findings += _judge(request, found)
        leaking += found.leaking
    offending = partial(with_partners, table, leaking, near.rule)
    return Outcome(findings, offending, columns=near.rule.columns)


def flag(request: Request, columns: Sequence[SplitColumn], side: int) -> Query:
    if request.apart.keys:
        return SharedKeys(request, NAME, request.apart.keys).flag(columns, side)
    table, rows, near = _opened(request)
    each = ((column, known_parts(near, column, rows.read(column))) for column in columns)
    questions = ((p == side, (p != side) & (p != column.nowhere)) for column, p in each)
    return table.flagged(rows, list(near_rows(near.space, near.items, questions)))


def _judge(request: Request, found: NearRowsByColumn) -> Iterator[Finding]:
    (table, _, near), assignment = _opened(request), found.assignment
    subject, compared = near.rule.label, list(map(str, near.rule.columns))
    if found.splits:
        examples, rows = found.worst.closest(table)
        up_to = "Up to " if len(assignment.columns) > 1 and len(found.splits) > 1 else ""
        yield Finding(
            NAME,
            "fail",
            f"{up_to}{found.counts['rows']:,} rows are near another side by {near!r}"
            f"{in_splits(assignment, found.splits)}. {found.extent}",
            assignment.name,
            subject,
            summary=f"Rows lie near another side in {subject!r}, touching {found.touched_rows}.",
            splits=found.splits,
            counts=found.counts,
            compared=compared,
            examples=examples,
            example_rows=rows,
            need=Need(otherwise="Nearly all its rows are near each other. Ask for nearer pairs."),
        ).with_impact(of_nearness(request, near, found.worst.share))
    if lacking := found.without_values:
        cause = f"{near!r} has no values in {side_names(assignment, *lacking)}"
        advice = "If the column has another name there, rename it before joining the frames."
        yield inconclusive(NAME, assignment, subject, cause, advice)
        return
    for own in found.each:
        missing_by_part = own.column.counts - own.known_by_part
        if own.column.sides_mostly_without(missing_by_part):
            yield mostly_missing(NAME, assignment, repr(near), subject, own.column, missing_by_part)
            return
    if not found.splits:
        statement = f"No row is near another side by {near!r}.{found.worst.spread()}"
        about = assignment.name, subject
        yield Finding(NAME, "pass", statement, *about, counts={"rows": 0}, compared=compared)
    if missing := max(int(own.known_by_part[-1] - own.column.counts[-1]) for own in found.each):
        statement = (
            f"{near!r} has no value in {counted(missing, 'row')}, which could be near anything."
        )
        yield partly_missing(NAME, assignment, subject, statement, missing, "values")


CHECK = Check(
    NAME,
    run,
    is_asked=lambda request: bool(request.apart),
    asked_by=Argument("apart"),
    options=["apart"],
    judges_splits=True,
    flag=flag,
)
