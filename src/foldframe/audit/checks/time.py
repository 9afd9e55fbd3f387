"""The time check: nothing that trains is known as late as what it is judged on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from foldframe import arguments
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, VALID, SplitColumn
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.time_order import ColumnInTime, TimeRule
from foldframe.audit.checks.shared.time_verdicts import TimeVerdicts, span_charts
from foldframe.audit.checks.shared.wording import (
    in_splits,
    inconclusive,
    mostly_missing,
    partly_missing,
)
from foldframe.audit.finding import Finding, Fix, Need
from foldframe.audit.request import Request
from foldframe.audit.words import Argument, Words
from foldframe.backends.table import Query
from foldframe.errors import FoldframeError, counted
from foldframe.keys.key import parse_series
from foldframe.spelling import keyword
from foldframe.time.lengths import parse_length

NAME = "time"


def is_asked(request: Request) -> bool:
    given = request.arguments
    purged = arguments.choice("order", given.order, ("forward", "purged")) == "purged"
    if given.time is None:
        others = {"gap": given.gap, "label_end": given.label_end, "embargo": given.embargo}
        reason = f"without {keyword('time')}"
        by = None if request.linking else given.by
        arguments.refuse(
            reason, **others, by=by, zone=given.zone, order="purged" if purged else None
        )
        return False
    order = keyword("order", "'purged'")
    if purged:
        reason = f"with {order}. Use {keyword('label_end')} and {keyword('embargo')}"
        arguments.refuse(reason, gap=given.gap)
    else:
        reason = f"without {order}. In forward order, use {keyword('gap')}"
        arguments.refuse(reason, embargo=given.embargo)
    return True


def _rule(request: Request) -> TimeRule:
    given, purged = request.arguments, request.arguments.order == "purged"
    name, length = ("embargo", given.embargo) if purged else ("gap", given.gap)
    margin, by = parse_length(name, length, may_be_zero=True), parse_series(request.table, given.by)
    return TimeRule(request.table, given.time, given.label_end, by, margin, purged)


def run(request: Request) -> Outcome:
    rule, findings, guilty = _rule(request), list[Finding](), list[SplitColumn]()
    for assignment in request.comparable:
        found = TimeVerdicts.of(rule, assignment)
        findings += _judge(request, rule, assignment, found)
        guilty += found.leaking

    def rows() -> object:
        whole = rule.summarise(guilty)
        each = (ColumnInTime(rule, column, whole) for column in guilty)
        masks = [laid.purge()[1] if rule.purged else laid.mend(mark=True)[1] for laid in each]
        return rule.table.matching(whole, np.logical_or.reduce(masks))

    read = [*rule.times, *(rule.by.columns if rule.by else [])]
    return Outcome(
        findings, rows if guilty else None, lambda: span_charts(request, rule.time), read
    )


def flag(request: Request, columns: Sequence[SplitColumn], side: int) -> Query:
    rule = _rule(request)
    rows = rule.summarise(columns)
    return rule.table.flagged(rows, [ColumnInTime(rule, c, rows).forced(side) for c in columns])


def advise(request: Request, findings: Sequence[Finding]) -> Iterator[Fix]:
    """The split may be a purged one, and have been asked the wrong thing."""
    given = request.arguments
    if given.order == "purged" or {f.check for f in findings if f.status == "fail"} != {NAME}:
        return
    purged = replace(given, order="purged", gap=None, embargo=given.gap)
    with suppress(FoldframeError):
        found = run(replace(request, arguments=purged)).findings
        if all(finding.status == "pass" for finding in found):
            plain = replace(purged, method="check", target=None)
            yield Fix.of("If later rows are meant to train:", plain.call("verify"))


def _judge(
    request: Request, rule: TimeRule, assignment: Assignment, found: TimeVerdicts
) -> Iterator[Finding]:
    subject, compared = str(rule.time), list(map(str, rule.times))
    margin = f", allowing for {rule.margin}" if rule.margin else ""
    if unjudged := found.unjudged:
        advice = "Give every side its times, under one name and in one unit."
        cause, values = unjudged.unjudged or "", unjudged.unjudged_values
        yield inconclusive(NAME, assignment, subject, cause, advice, values)
    if found.splits:
        fault = f"The sides {'overlap' if rule.purged else 'are out of order'} on {rule.time!r}"
        statement = f"{fault}{margin}{in_splits(assignment, found.splits)}."
        if found.touched:
            statement += f" {found.touched.sentence}"
        if removed := found.worst.removed:
            mended = "the worst" if len(found.splits) > 1 else "it"
            statement += f" {_removal(assignment, *removed)} would mend {mended}."
        lead = "Its groups span too much time. To predict their future, leave "
        yield Finding(
            NAME,
            "fail",
            statement,
            assignment.name,
            subject,
            summary=f"{fault}, which touches {found.touched}." if found.touched else f"{fault}.",
            splits=found.splits,
            counts=found.counts,
            compared=compared,
            examples=found.worst.examples,
            need=Need(otherwise=Words(lead, Argument("group"), " out."))
            if request.groups
            else Need(),
        )
    if found.sparse:
        yield mostly_missing(NAME, assignment, repr(rule.time), subject, *found.sparse)
        return
    if not found.splits and found.is_shuffled(assignment):
        statement = (
            f"No spans overlap on {rule.time!r}, but a validation side lies in "
            f"{found.stretches:,.0f} separate stretches, as in a shuffled split."
        )
        advice = (
            "Rows that are close in time are alike. Validate on contiguous blocks, with purged."
        )
        yield Finding(NAME, "warn", statement, assignment.name, subject, fixes=[Fix(advice)])
    elif not (found.splits or unjudged):
        sound = (
            "No training row overlaps a later side"
            if rule.purged
            else "Each side ends before the next begins"
        )
        each = f", in each series of {rule.by!r}" if rule.by else ""
        statement = f"{sound} on {rule.time!r}{margin}{each}."
        yield Finding(NAME, "pass", statement, assignment.name, subject, compared=compared)
    if (missing := found.missing_rows) and not unjudged:
        statement = f"A time is missing in {counted(missing, 'row')}, whose order cannot be judged."
        yield partly_missing(NAME, assignment, subject, statement, missing, "times")


def _removal(assignment: Assignment, early: int, late: int) -> str:
    counts = assignment.columns[0].counts
    earlier, later = "training", "validation"
    if assignment.is_holdout and counts[TEST]:
        earlier, later = ("earlier-side", "later-side") if counts[VALID] else ("training", "test")
    sides = [
        counted(rows, f"{side} row") for rows, side in ((early, earlier), (late, later)) if rows
    ]
    return f"Removing {' and '.join(sides)}"


CHECK = Check(
    NAME,
    run,
    is_asked=is_asked,
    asked_by=Argument("time"),
    options=["time", "label_end", "by", "gap", "embargo", "order", "zone"],
    judges_splits=True,
    flag=flag,
    advise=advise,
)
