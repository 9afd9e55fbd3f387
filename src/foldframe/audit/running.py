"""Runs each check that was asked for, once, and lists what they found."""

from __future__ import annotations

from collections.abc import Mapping

from foldframe.audit.checks import CHECKS
from foldframe.audit.checks.check import Outcome
from foldframe.audit.finding import Finding, Fix
from foldframe.audit.request import Request
from foldframe.audit.words import Words
from foldframe.errors import FoldframeError
from foldframe.spelling import keyword


def run_checks(request: Request) -> dict[str, Outcome]:
    asked = [check for check in CHECKS if check.is_asked(request)]
    is_named = any(check.asked_by for check in asked) or request.arguments.train_only is not None
    if not (is_named or request.is_audit):
        ways = (check.asked_by for check in CHECKS if check.asked_by and check.options)
        names = ", ".join(keyword(way.name, "" if way.value is None else "True") for way in ways)
        raise FoldframeError(f"There is nothing to check for. Name at least one of {names}.")
    return {check.name: check.run(request) for check in asked}


def findings_of(request: Request, outcomes: Mapping[str, Outcome]) -> list[Finding]:
    findings = [finding for outcome in outcomes.values() for finding in outcome.findings]
    for check in CHECKS:
        if not check.asked_by or not (check.options or request.is_audit):
            continue
        if check.name not in outcomes:
            fixes = [Fix(Words("Pass ", check.asked_by))]
            findings.append(Finding(check.name, "skipped", "Not asked for.", fixes=fixes))
        elif not outcomes[check.name].findings:
            findings.append(Finding(check.name, "skipped", "No split has two sides to compare."))
    return findings
