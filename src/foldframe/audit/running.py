"""Runs each check that was asked for, once, and lists what they found."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from foldframe.audit.checks import CHECKS
from foldframe.audit.checks.check import Outcome
from foldframe.audit.finding import STATUSES, Finding, Fix
from foldframe.audit.fixes.on_engines import for_its_engine
from foldframe.audit.request import MOST_SEARCHED_COLUMNS, Request
from foldframe.audit.words import Argument, Words
from foldframe.errors import FoldframeError, listed
from foldframe.progress import steps_of
from foldframe.spelling import keyword

# A time or a place whose impact is not known ranks as if it were this.
_UNMEASURED = 0.02


def run_checks(request: Request) -> dict[str, Outcome]:
    asked = [check for check in CHECKS if check.is_asked(request)]
    is_named = any(check.asked_by for check in asked) or request.arguments.train_only is not None
    if not (is_named or request.is_audit):
        ways = (check.asked_by for check in CHECKS if check.asked_by and check.options)
        names = ", ".join(keyword(way.name, "" if way.value is None else "True") for way in ways)
        raise FoldframeError(f"There is nothing to check for. Name at least one of {names}.")
    outcomes = {}
    if request.is_audit and request.comparable:
        request.tally(key for check in asked for key in check.tallies(request))
    with steps_of(asked, "check", "Auditing", is_wanted=request.is_audit) as steps:
        for check in steps:
            outcomes[check.name] = check.run(request)
    return outcomes


def findings_of(request: Request, outcomes: Mapping[str, Outcome]) -> list[Finding]:
    findings = [finding for outcome in outcomes.values() for finding in outcome.findings]
    findings = [_as_accepted(request, finding) for finding in _one_for_each_suspect(findings)]
    if request.is_audit and (more := request.data_columns[MOST_SEARCHED_COLUMNS:]):
        statement = (
            f"Only the first {MOST_SEARCHED_COLUMNS:,} columns were searched for suspects and "
            f"drift. The other {len(more):,}, from {more[0]!r} on, were compared for copies alone."
        )
        findings.append(Finding("columns", "note", statement))
    findings += _not_searched(request)
    for check in CHECKS:
        if not (check.asked_by and check.is_offered and (check.options or request.is_audit)):
            continue
        if check.name not in outcomes:
            fixes = [Fix(Words("Pass ", check.asked_by))]
            findings.append(Finding(check.name, "skipped", "Not asked for.", fixes=fixes))
        elif not outcomes[check.name].findings:
            findings.append(Finding(check.name, "skipped", "No split has two sides to compare."))
    findings = [for_its_engine(request, finding) for finding in findings]
    return _by_urgency(findings) if request.is_audit else findings


def _not_searched(request: Request) -> Iterator[Finding]:
    """A pass says nothing of lists and maps, unless they are embeddings."""
    if not request.is_audit:
        return
    embeddings = {rule.column for rule in request.detected.near_copy_rules}
    if names := [name for name in request.profile.nested if name not in embeddings]:
        statement = f"Lists and maps were not searched for suspects: {listed(names)}."
        subject = "+".join(map(str, names))
        yield Finding(
            "columns", "skipped", statement, None, subject, compared=list(map(str, names))
        )


def _by_urgency(findings: Sequence[Finding]) -> list[Finding]:
    """By status, then by impact. A column that gives the target away outweighs any."""
    firsts = {finding.check: finding for finding in reversed(findings) if finding.is_suspect}

    def urgency(finding: Finding) -> tuple[int, bool, float]:
        gap = 1.0 if finding.need is None else _UNMEASURED
        if finding.impact:
            gap = max(0, finding.impact.gap)
        elif finding.is_suspect and finding is not firsts[finding.check]:
            # Four columns that give the target away must not bury a leak of another kind.
            gap = -1
        is_warning = finding.status == "warn" and not finding.is_suspect
        return STATUSES.index(finding.status), is_warning, -gap if finding.is_fault else 0

    return sorted(findings, key=urgency)


def _one_for_each_suspect(findings: Sequence[Finding]) -> list[Finding]:
    """A suspect in several assignments is told of the first."""
    kept: dict[Hashable, Finding] = {}
    for place, finding in enumerate(findings):
        same = (finding.check, finding.subject, finding.compared) if finding.is_suspect else place
        if (first := kept.setdefault(same, finding)) is not finding:
            kept[same] = replace(first, also_in=[*first.also_in, *finding.assignments])
    return list(kept.values())


def _as_accepted(request: Request, finding: Finding) -> Finding:
    if not (finding.is_suspect and finding.compared):
        return finding
    accepted: Any = request.arguments.accept or []
    if set(finding.compared).isdisjoint(map(str, accepted)):
        names = {str(name): name for name in request.data_columns}
        way = Argument("accept", names.get(finding.compared[0], finding.compared[0]))
        lead = Words("If it is harmless, pass ", way, ".")
        first = next(iter(finding.fixes), None)
        fix = replace(first, advice=Words(lead, " ", first.advice)) if first else Fix(lead)
        return replace(finding, fixes=[fix, *finding.fixes[1:]])
    statement, summary = (
        Words(text or finding.statement, " You accepted it.")
        for text in (finding.statement, finding.summary)
    )
    return replace(
        finding,
        status="note",
        statement=statement,
        summary=summary,
        is_suspect=False,
        fixes=(),
        need=None,
    )
