"""The time check: nothing that trains is known as late as what it is judged on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, VALID, SplitColumn
from foldframe.audit.finding import (
    Finding,
    Outcome,
    contaminated,
    in_splits,
    mostly_missing,
    unjudged,
)
from foldframe.audit.request import Request
from foldframe.audit.time_order import ColumnInTime, TimeRule, Verdict
from foldframe.backends.table import Query
from foldframe.errors import LimitError, counted


def run(request: Request) -> Outcome:
    rule, findings, guilty = request.rule, list[Finding](), list[SplitColumn]()
    assert rule is not None
    for assignment in request.comparable:
        own, leaking = judge(rule, assignment)
        findings += own
        guilty += leaking

    def rows() -> object:
        whole = rule.summarise(guilty)
        each = (ColumnInTime(rule, column, whole) for column in guilty)
        masks = [laid.purge()[1] if rule.purged else laid.mend(mark=True)[1] for laid in each]
        return rule.table.matching(whole, np.logical_or.reduce(masks))

    return Outcome(findings, rows if guilty else None)


def judge(rule: TimeRule, assignment: Assignment) -> tuple[list[Finding], list[SplitColumn]]:
    """One assignment's findings, and its columns that are at fault."""
    verdicts, guilty, missing, sparse = [], [], 0, list[Finding]()
    for column in assignment.columns:
        laid = ColumnInTime(rule, column, rule.summarise([column], not rule.purged))
        verdict = laid.purge()[0] if rule.purged else laid.order()
        verdict.blind = laid.blindness(len(assignment.columns) > 1) or verdict.blind
        if verdict.splits:
            guilty.append(column)
            if not rule.purged:
                _count_rows(laid, verdict)
        verdicts.append(verdict)
        missing = max(missing, laid.missing)
        if not verdict.blind and column.sides_mostly_without(laid.timeless):
            about = repr(rule.time), str(rule.time), column, laid.timeless
            sparse.append(mostly_missing("time", assignment, *about))
    findings = list(_findings(rule, assignment, verdicts, missing))
    return [f for f in findings if f.status == "fail"] + sparse[:1] if sparse else findings, guilty


def flag(request: Request, columns: Sequence[SplitColumn], side: int) -> Query:
    rule = request.rule
    assert rule is not None
    rows = rule.summarise(columns)
    return rule.table.flagged(rows, [ColumnInTime(rule, c, rows).forced(side) for c in columns])


def _count_rows(laid: ColumnInTime, verdict: Verdict) -> None:
    """The order was judged on each side's first and last times. Counting rows takes them all."""
    # The verdict stands, even where an engine has too many timestamps to fetch.
    with suppress(LimitError):
        if laid.rows.weights is not None:
            laid = ColumnInTime(laid.rule, laid.column, laid.rule.summarise([laid.column]))
        verdict.touched = laid.touched()
        verdict.removed = laid.mend(mark=False)[0]


def _findings(
    rule: TimeRule, assignment: Assignment, verdicts: Sequence[Verdict], missing: int
) -> Iterator[Finding]:
    about = (assignment.name, str(rule.time))
    margin = f", allowing for {rule.margin}" if rule.margin else ""
    splits = [name for verdict in verdicts for name in verdict.splits]
    stretches = max(verdict.stretches for verdict in verdicts)
    blind = next((verdict.blind for verdict in verdicts if verdict.blind), None)
    if blind:
        remedy = "Give every side its times, under one name and in one unit."
        yield unjudged("time", assignment, str(rule.time), blind, remedy)
    if splits:
        pairs = zip(assignment.columns, verdicts, strict=True)
        column, worst = max(pairs, key=lambda p: (bool(p[1].splits), sum(p[1].removed or ())))
        fault = "overlap" if rule.purged else "are out of order"
        message = f"The sides {fault} on {rule.time!r}{margin}{in_splits(assignment, splits)}."
        counts: dict[str, int] = {}
        if worst.touched is not None:
            touched, counts = contaminated(column, worst.touched)
            message += f" {touched}"
        if worst.removed:
            early, late = worst.removed
            counts |= {"rows": early + late, "earlier_side_rows": early, "later_side_rows": late}
            mended = "the worst" if len(splits) > 1 else "it"
            message += f" {_removal(assignment, early, late)} would mend {mended}."
        yield Finding("time", "fail", message, *about, splits, counts, examples=worst.examples)
    elif stretches > max(2, assignment.n_splits):
        message = (
            f"No spans overlap on {rule.time!r}, but a validation side lies in {stretches:,.0f} "
            "separate stretches, as in a shuffled split."
        )
        remedy = (
            "Rows that are close in time are alike. Validate on contiguous blocks, with purged."
        )
        yield Finding("time", "warn", message, *about, remedy=remedy)
    elif not blind:
        sound = (
            "No training row overlaps a later side"
            if rule.purged
            else "Each side ends before the next begins"
        )
        each = f", in each series of {rule.by!r}" if rule.by else ""
        yield Finding("time", "pass", f"{sound} on {rule.time!r}{margin}{each}.", *about)
    if missing and not blind:
        message = f"A time is missing in {counted(missing, 'row')}, whose order cannot be judged."
        remedy = "Fill in the times, or split with missing='skip' to leave those rows out."
        yield Finding("time", "warn", message, *about, counts={"rows": missing}, remedy=remedy)


def _removal(assignment: Assignment, early: int, late: int) -> str:
    counts = assignment.columns[0].counts
    earlier, later = "training", "validation"
    if assignment.is_holdout and counts[TEST]:
        earlier, later = ("earlier-side", "later-side") if counts[VALID] else ("training", "test")
    sides = [
        counted(rows, f"{side} row") for rows, side in ((early, earlier), (late, later)) if rows
    ]
    return f"Removing {' and '.join(sides)}"
