"""Time columns on which the sides interleave."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from foldframe.assignments.catalog import Assignment
from foldframe.audit.calls import Call
from foldframe.audit.checks.time import judge
from foldframe.audit.finding import NAMELY, Finding, Outcome
from foldframe.audit.request import Request
from foldframe.audit.time_order import TimeRule
from foldframe.errors import FoldframeError

CHECK = "suspect_time"
# Sides that meet at one timestamp, with fewer of the later rows than this, do not interleave.
_LEAST_TOUCHED = 0.1


def run(request: Request) -> Outcome:
    findings, named = [], request.rule.times if request.rule else []
    for name in (time.name for time in request.suspects.times if time.name not in named):
        if not request.assignments:
            message = f"{name!r} is a time. If the model will predict the future, split by it."
            findings.append(Finding(CHECK, "warn", message, None, str(name), remedy=""))
        findings += [_judge(request, assignment, name) for assignment in request.comparable]
    if not findings:
        first = request.first_name
        findings.append(
            Finding(CHECK, "skipped", f"No {'other ' * bool(named)}column holds times.", first)
        )
    return Outcome(findings)


def _judge(request: Request, assignment: Assignment, name: Hashable) -> Finding:
    rule, about = (
        TimeRule(request.table, name, None, None, None, False),
        (assignment.name, str(name)),
    )
    try:
        order = judge(rule, assignment)[0][0]
        counts = order.counts
        touched = [
            n / counts[key.removeprefix("contaminated_")]
            for key, n in counts.items()
            if key.startswith("contaminated_")
        ]
        if order.status == "pass":
            return Finding(
                CHECK, "pass", f"{name!r} is a time, and is already kept in order.", *about
            )
        if not order.splits:
            return Finding(CHECK, "skipped", f"{name!r} is a time. {order.message}", *about)
        is_in_blocks = (
            not assignment.is_holdout
            and judge(replace(rule, purged=True), assignment)[0][0].status == "pass"
        )
    except FoldframeError as error:
        return Finding(
            CHECK,
            "warn",
            f"{name!r} looks like a time, but cannot be read.{NAMELY}{error}",
            *about,
            remedy="Write it as year-month-day, and audit again.",
        )
    if is_in_blocks or max(touched, default=1) < _LEAST_TOUCHED:
        how = (
            "validation lies in contiguous blocks"
            if is_in_blocks
            else "the sides only just overlap"
        )
        return Finding(CHECK, "pass", f"{name!r} is a time, and {how}.", *about)
    folds = request.folds_for(assignment)
    call = Call("check", folds, {"time": name, "roles": request.given["roles"]})
    touches = order.message.partition("That touches")[2].partition(" Removing")[0]
    return replace(
        order,
        check=CHECK,
        status="warn",
        message=f"{name!r} is a time, and the sides interleave on it: "
        f"the model trains on the future of{touches}",
        examples=order.examples[:2],
        remedy=f"If it will predict the future, confirm the leak: df{call}",
    )
