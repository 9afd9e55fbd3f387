"""Arranges a report for reading, the same way in text and in HTML."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from foldframe.errors import counted, listed

_MOST_DRIFTS = 8
_MOST_SECTIONS = 6
_MOST_ALIKE = 3
_ORDER = ["fail", "warn", "skipped", "pass"]

Data = Mapping[str, Any]


def is_suspicion(check: str) -> bool:
    return check.startswith("suspect_") or check in ("near_duplicates", "target_leak")


def outline(report: Data) -> dict[str, Any]:
    findings = report["findings"]
    warned = list(dict.fromkeys(f["check"] for f in findings if f["status"] == "warn"))
    if report["failed"]:
        status, verdict = "fail", f"Failed: {', '.join(report['failed'])}"
    elif suspects := [
        f["subject"] for f in findings if f["status"] == "warn" and is_suspicion(f["check"])
    ]:
        status, verdict = "warn", f"Suspect: {listed(dict.fromkeys(suspects), 5)}"
    elif warned:
        status, verdict = "warn", f"Passed, with warnings: {', '.join(warned)}"
    else:
        status, verdict = "pass", "Passed"
    assignments = report["assignments"]
    by_name: dict[str | None, list[Data]] = {assignment["name"]: [] for assignment in assignments}
    for finding in findings:
        by_name.setdefault(finding["assignment"], []).append(finding)
    shown = sorted(
        assignments,
        key=lambda a: min((_ORDER.index(f["status"]) for f in by_name[a["name"]]), default=0),
    )
    shown = [assignment for assignment in assignments if assignment in shown[:_MOST_SECTIONS]]
    sections = [
        {
            "name": assignment["name"],
            "kind": "hold-out"
            if assignment["kind"] == "holdout"
            else counted(assignment["splits"], "split"),
            "findings": _folded(by_name[assignment["name"]]),
        }
        for assignment in shown
    ]
    of_table = [f for f in by_name.get(None, []) if not assignments and f["status"] != "skipped"]
    sections += [{"name": "The table", "kind": "no split yet", "findings": of_table}] * bool(
        of_table
    )
    hidden = len(assignments) - len(shown)
    notes = [
        f"{counted(hidden, 'more assignment')}, no worse than these, are in to_frame()."
    ] * bool(hidden)
    if not report.get("has_accessor", True) and any(
        " df.cv." in (f["remedy"] or "") for f in findings
    ):
        notes.append("On this engine, write ff.cv(df) for df.cv, at each step.")
    _show_remedies_once(sections)
    names = listed((assignment["name"] for assignment in assignments), _MOST_SECTIONS)
    return {
        "status": status,
        "verdict": verdict,
        "scope": f"{counted(report['rows'], 'row')}; {f'audited {names}' if names else 'no split'}",
        "sections": sections,
        "notes": notes,
        "skipped": [_skipped(f) for f in by_name.get(None, []) if f["status"] == "skipped"],
        # Where nothing is wrong with the split, there is no reason to make another.
        "recommended": report.get("recommended")
        if verdict.startswith(("Failed", "Suspect")) or not assignments
        else None,
        "given_up": _given_up(findings, report.get("recommended") or ""),
        "provenance": report.get("provenance"),
        "charts": [*report.get("charts", []), *_drift_chart(findings)],
        "beyond_columns": report["beyond_columns"],
    }


def _given_up(findings: list[Data], chain: str) -> str:
    """A sentence on the suspects that the recommended chain does not keep apart."""
    suspects = (f for f in findings if f["status"] == "warn" and is_suspicion(f["check"]))
    subjects = dict.fromkeys(f["subject"] for f in suspects if f["check"] != "target_leak")
    left = [
        subject
        for subject in subjects
        if not any(
            re.search(rf"[(\[=' ]{re.escape(name)}[,')\]]", chain)
            for name in (repr(subject)[1:-1], subject.partition("+")[0])
        )
    ]
    return f"We found no split that also keeps {listed(left, 5)} apart." * bool(left)


def _drift_chart(findings: list[Data]) -> list[Data]:
    drifts = [f for f in findings if f["effect"] is not None and f["status"] == "warn"]
    drifts = [f for f in drifts if f["assignment"] == drifts[0]["assignment"]][:_MOST_DRIFTS]
    bars = [{"side": f["subject"], "spans": [[0, f["effect"]]]} for f in drifts]
    chart = {
        "title": "Drift from the training side",
        "legend": [],
        "ends": ["0", "1"],
        "bars": bars,
    }
    return [chart] * bool(bars)


def _show_remedies_once(sections: list[dict[str, Any]]) -> None:
    """One remedy often serves several faults. Each of its lines stays with the last of them."""
    seen: set[str] = set()
    for section in reversed(sections):
        for place, finding in reversed(list(enumerate(section["findings"]))):
            lines = [line for line in (finding["remedy"] or "").splitlines() if line not in seen]
            section["findings"][place] = {**finding, "remedy": "\n".join(lines)}
            seen.update(lines)


def _skipped(finding: Data) -> str:
    why = (finding["remedy"] or finding["message"]).rstrip(".")
    return f"{finding['check']} ({why[0].lower()}{why[1:]})"


def _folded(findings: list[Data]) -> list[Data]:
    """Drift has a finding for every column; a reader wants the worst few and a count."""
    drifts = [f for f in findings if f["effect"] is not None]
    warnings = [f for f in drifts if f["status"] == "warn"]
    shown = _first_of_each_kind([f for f in findings if f["effect"] is None])
    if warnings:
        rest = [f"{f['subject']!r}: {f['effect']:.2f}" for f in warnings[1:_MOST_DRIFTS]]
        more = len(warnings) - _MOST_DRIFTS
        message = warnings[0]["message"]
        if len(warnings) > 1:
            message = f"{len(warnings)} of {counted(len(drifts), 'column')} differ. {message}"
        examples = rest + [f"and {more} more"] * (more > 0)
        shown.append({**warnings[0], "message": message, "examples": examples})
    elif drifts:
        message = (
            f"None of {counted(len(drifts), 'column')} differs by more than chance or a trifle."
        )
        shown.append({**drifts[0], "message": message})
    return shown


def _first_of_each_kind(findings: list[Data]) -> list[Data]:
    """Many keys or labels give a finding each. A check lists its worst first."""
    kinds: dict[tuple[str, str], list[Data]] = {}
    for finding in findings:
        kinds.setdefault((finding["check"], finding["status"]), []).append(finding)
    shown = []
    for alike in kinds.values():
        rest = alike[_MOST_ALIKE:] if len(alike) > _MOST_ALIKE + 1 else []
        shown += alike[: len(alike) - len(rest)]
        if rest:
            message = f"And {len(rest):,} more: {listed((f['subject'] for f in rest), 5)}."
            shown.append({**rest[0], "message": message, "examples": [], "remedy": None})
    return shown
