"""Time columns on which the sides interleave."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from foldframe.assignments.catalog import Assignment
from foldframe.audit.checks.check import Chart, Check, Outcome
from foldframe.audit.checks.shared.design import LEAST_INTERLEAVED, series_in_order, time_verdicts
from foldframe.audit.checks.shared.time_order import TimeRule
from foldframe.audit.checks.shared.time_verdicts import TimeVerdicts, span_charts
from foldframe.audit.checks.shared.wording import other
from foldframe.audit.detect.times import EventTime, is_coarser_form
from foldframe.audit.finding import Finding, Fix, Need
from foldframe.audit.request import Request
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError

NAME = "suspect_time"
_SAME_CLOCK = 0.85


def run(request: Request) -> Outcome:
    given, findings = request.arguments, list[Finding]()
    clocks = request.detected.times
    times = [
        time
        for time in clocks
        if time.start.name not in (given.time, given.label_end)
        # The sides of a split by date share a year, which is no leak.
        and not any(is_coarser_form(time.start, finer.start) for finer in clocks if not time.end)
    ]
    names = [time.start.name for time in times]
    for time in times:
        if not request.assignments:
            name = time.start.name
            statement = f"{name!r} is a time. If the model will predict the future, split by it."
            findings.append(_suspect(statement, None, time))
        findings += [_judge(request, assignment, time) for assignment in request.comparable]
    if len(times) > 1 and _run_together(*times):
        # Two times that run together, such as a start and an end, are one leak.
        finer = {f.assignment for f in findings if f.is_suspect and str(names[0]) in f.compared}
        findings = [f for f in findings if f.assignment not in finer or str(names[0]) in f.compared]

    def charts() -> Iterator[Chart]:
        if names and given.time is None:
            yield from span_charts(request, names[0])

    statement = f"No {other(given.time is not None)}column holds times."
    return Outcome(
        findings or [Finding(NAME, "skipped", statement, request.first_name)], None, charts
    )


def _run_together(one: EventTime, other: EventTime) -> bool:
    ranks = (time.start.features()[:, 0] for time in (one, other))
    return bool(np.multiply(*ranks).mean() > _SAME_CLOCK)


def _need(time: EventTime) -> Need:
    return Need(time=time.start.name, label_end=time.end.name if time.end else None)


def _suspect(statement: str, assignment: str | None, time: EventTime, **fields: Any) -> Finding:
    compared = list(map(str, time.names))
    return Finding(
        NAME,
        "warn",
        statement,
        assignment,
        "+".join(compared),
        compared=compared,
        is_suspect=True,
        need=_need(time),
        **fields,
    )


def _judge(request: Request, assignment: Assignment, time: EventTime) -> Finding:
    name, end = time.start.name, time.end.name if time.end else None
    rule = TimeRule(request.table, name, end, None, None, False, is_suspected=True)
    about = assignment.name, "+".join(map(str, time.names))
    try:
        found = (
            TimeVerdicts.of(rule, assignment) if end else time_verdicts(request, assignment, name)
        )
        is_in_blocks = bool(found.splits) and _is_in_blocks(
            rule, assignment, request.profile.at_hand
        )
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
        return Finding(NAME, "pass", statement, *about, need=_need(time))
    if is_in_blocks or (found.touched and found.touched.share < LEAST_INTERLEAVED):
        how = (
            "validation lies in contiguous blocks"
            if is_in_blocks
            else "the sides only just overlap"
        )
        return Finding(NAME, "pass", f"{name!r} is a time, and {how}.", *about)
    if series := series_in_order(request, assignment, time.start):
        return Finding(NAME, "pass", f"{name!r} is a time, and is in order by {series!r}.", *about)
    future = f"the model trains on the present or future of {found.touched or 'later rows'}"
    statement = f"{name!r} is a time, and the sides interleave on it: {future}."
    summary, advice = f"By {name!r}, {future}.", "If it will predict the future, confirm the leak:"
    options = {"time": name}
    if end:
        statement = summary = (
            f"The rows are overlapping windows from {name!r} to {end!r}, and the sides interleave, "
            f"which touches {found.touched or 'the later rows'}."
        )
        advice, options = "Confirm the leak:", options | {"label_end": end, "order": "purged"}
    return _suspect(
        statement,
        assignment.name,
        time,
        summary=summary,
        splits=found.splits,
        counts=found.counts,
        examples=found.worst.examples[:2],
        fixes=[Fix.of(advice, request.check_of(assignment, **options))],
    )


def _is_in_blocks(rule: TimeRule, assignment: Assignment, at_hand: Table) -> bool:
    if assignment.is_holdout:
        return False
    # The sample shows this as well as the whole table would.
    found = TimeVerdicts.of(replace(rule, table=at_hand, purged=True), assignment)
    return not (found.splits or found.unjudged or found.is_shuffled(assignment))


CHECK = Check(NAME, run, tallies=lambda request: (time.names for time in request.detected.times))
