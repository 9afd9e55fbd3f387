"""Time columns on which the sides interleave."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

from foldframe.assignments.catalog import Assignment
from foldframe.audit.checks.check import Chart, Check, Outcome
from foldframe.audit.checks.shared.time_order import TimeRule
from foldframe.audit.checks.shared.time_verdicts import TimeVerdicts, span_chart
from foldframe.audit.checks.shared.wording import other
from foldframe.audit.finding import Finding, Fix, Need
from foldframe.audit.request import Request
from foldframe.errors import FoldframeError

NAME = "suspect_time"
# Sides that meet at one timestamp, with fewer of the later rows than this, do not interleave.
_LEAST_TOUCHED = 0.1


def run(request: Request) -> Outcome:
    given, findings = request.arguments, list[Finding]()
    names = [t.name for t in request.detected.times if t.name not in (given.time, given.label_end)]
    for name in names:
        if not request.assignments:
            statement = f"{name!r} is a time. If the model will predict the future, split by it."
            need = Need(time=name)
            findings.append(
                Finding(NAME, "warn", statement, None, str(name), is_suspect=True, need=need)
            )
        findings += [_judge(request, assignment, name) for assignment in request.comparable]

    def charts() -> Iterator[Chart]:
        if names and given.time is None:
            yield from span_chart(request, names[0])

    statement = f"No {other(given.time is not None)}column holds times."
    return Outcome(
        findings or [Finding(NAME, "skipped", statement, request.first_name)], None, charts
    )


def _judge(request: Request, assignment: Assignment, name: Hashable) -> Finding:
    rule, about = (
        TimeRule(request.table, name, None, None, None, False),
        (assignment.name, str(name)),
    )
    try:
        found = TimeVerdicts.of(rule, assignment)
        is_in_blocks = bool(found.splits) and _is_in_blocks(rule, assignment)
    except FoldframeError as error:
        return Finding(
            NAME,
            "warn",
            f"{name!r} looks like a time, but cannot be read.",
            *about,
            values=[str(error)],
            fixes=[Fix("Write it as year-month-day, and audit again.")],
            is_suspect=True,
        )
    if found.unjudged or (found.sparse and not found.splits):
        cause = found.unjudged.unjudged if found.unjudged else "most of a side lacks it"
        return Finding(NAME, "skipped", f"{name!r} is a time, but {cause}.", *about)
    if not found.splits:
        statement = f"{name!r} is a time, and is already kept in order."
        return Finding(NAME, "pass", statement, *about, need=Need(time=name))
    if is_in_blocks or (found.touched and found.touched.share < _LEAST_TOUCHED):
        how = (
            "validation lies in contiguous blocks"
            if is_in_blocks
            else "the sides only just overlap"
        )
        return Finding(NAME, "pass", f"{name!r} is a time, and {how}.", *about)
    future = f"the model trains on the future of {found.touched or 'later rows'}"
    confirming = request.check_of(assignment, time=name)
    return Finding(
        NAME,
        "warn",
        f"{name!r} is a time, and the sides interleave on it: {future}.",
        *about,
        summary=f"By {name!r}, {future}.",
        splits=found.splits,
        counts=found.counts,
        compared=[str(name)],
        examples=found.worst.examples[:2],
        fixes=[Fix.of("If it will predict the future, confirm the leak:", confirming)],
        is_suspect=True,
        need=Need(time=name),
    )


def _is_in_blocks(rule: TimeRule, assignment: Assignment) -> bool:
    if assignment.is_holdout:
        return False
    found = TimeVerdicts.of(replace(rule, purged=True), assignment)
    return not (found.splits or found.unjudged or found.is_shuffled(assignment))


CHECK = Check(NAME, run)
