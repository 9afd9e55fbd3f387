"""Arranges a report for reading, the same way in text and in HTML."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from foldframe.errors import counted

_MOST_DRIFTS = 8

Data = Mapping[str, Any]


def outline(report: Data) -> dict[str, Any]:
    findings = report["findings"]
    warned = list(dict.fromkeys(f["check"] for f in findings if f["status"] == "warn"))
    if report["failed"]:
        status, verdict = "fail", f"Failed: {', '.join(report['failed'])}"
    elif warned:
        status, verdict = "warn", f"Passed, with warnings: {', '.join(warned)}"
    else:
        status, verdict = "pass", "Passed"
    names = ", ".join(repr(assignment["name"]) for assignment in report["assignments"])
    return {
        "status": status,
        "verdict": verdict,
        "scope": f"{counted(report['rows'], 'row')}; audited {names}",
        "sections": [
            {
                "name": assignment["name"],
                "kind": "hold-out"
                if assignment["kind"] == "holdout"
                else counted(assignment["splits"], "split"),
                "findings": _folded([f for f in findings if f["assignment"] == assignment["name"]]),
            }
            for assignment in report["assignments"]
        ],
        "skipped": [_skipped(f) for f in findings if f["assignment"] is None],
        "beyond_columns": report["beyond_columns"],
    }


def _skipped(finding: Data) -> str:
    why = (finding["remedy"] or finding["message"]).rstrip(".")
    return f"{finding['check']} ({why[0].lower()}{why[1:]})"


def _folded(findings: list[Data]) -> list[Data]:
    """Drift has a finding for every column; a reader wants the worst few and a count."""
    drifts = [f for f in findings if f["effect"] is not None]
    warnings = [f for f in drifts if f["status"] == "warn"]
    shown = [f for f in findings if f["effect"] is None]
    if warnings:
        rest = [f"{f['subject']!r}: {f['effect']:.2f}" for f in warnings[1:_MOST_DRIFTS]]
        more = len(warnings) - _MOST_DRIFTS
        message = warnings[0]["message"]
        if len(warnings) > 1:
            message += f" In all, {len(warnings)} of {counted(len(drifts), 'column')} differ."
        examples = rest + [f"and {more} more"] * (more > 0)
        shown.append({**warnings[0], "message": message, "examples": examples})
    elif drifts:
        message = (
            f"None of {counted(len(drifts), 'column')} differs by more than chance or a trifle."
        )
        shown.append({**drifts[0], "message": message})
    return shown
