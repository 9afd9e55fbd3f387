"""A report as JSON."""

import json
from dataclasses import asdict, fields
from typing import Any

from foldframe.audit.checks.check import Chart
from foldframe.audit.citation import Citation
from foldframe.audit.finding import STATUSES, Finding, Fix, Impact
from foldframe.audit.fixes.planner import Recommendation
from foldframe.audit.report.contents import Contents
from foldframe.audit.report.migration import from_format_1
from foldframe.errors import FoldframeError, brief

FORMAT_VERSION = 2
# Those that format 1 had come first.
_FINDING = (
    *("check", "status", "message", "assignment", "subject", "splits", "counts", "effect"),
    *("examples", "remedy", "statement", "summary", "compared", "values", "also_in", "is_suspect"),
)


def to_json(contents: Contents) -> str:
    data: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "ok": not contents.failed,
        "failed": contents.failed,
        "rows": contents.rows,
        "assignments": contents.assignments,
        "findings": list(map(_finding_data, contents.findings)),
        "beyond_columns": contents.beyond_columns,
    }
    if advice := contents.recommendation:
        data |= {
            "recommended": advice.code,
            "rows_lost": advice.rows_lost,
            "given_up": advice.given_up,
            "left_in_test": advice.left_in_test,
            "tried_on": advice.tried_on,
        }
    if contents.runs is not None:
        data["runs"] = contents.runs
    if contents.command:
        data |= {"command": contents.command, "files": contents.files}
    if contents.provenance:
        data["provenance"] = contents.provenance
    data["charts"] = list(map(asdict, contents.charts))
    return json.dumps(data, indent=2, allow_nan=False)


def _finding_data(finding: Finding) -> dict[str, Any]:
    fixes = [{"advice": f.advice, "code": f.code, "rows_lost": f.rows_lost} for f in finding.fixes]
    return {name: getattr(finding, name) for name in _FINDING} | {
        "fixes": fixes,
        "impact": finding.impact and asdict(finding.impact),
        "citations": [list(map(asdict, own)) for own in finding.citations],
    }


def from_json(text: str | bytes) -> Contents:
    """It raises what Python does for text of another shape."""
    data = json.loads(text)
    if data["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise FoldframeError(
            f"This report has format_version {brief(data['format_version'])}, and this release "
            f"reads up to {FORMAT_VERSION}. Upgrade foldframe."
        )
    data = from_format_1(data) if data["format_version"] == 1 else data
    advice = None
    if "recommended" in data:
        advice = Recommendation(
            data["recommended"],
            data["rows_lost"],
            data["given_up"],
            data.get("left_in_test", ()),
            data.get("tried_on"),
        )
    return Contents(
        data["rows"],
        data["assignments"],
        list(map(_finding, data["findings"])),
        data["beyond_columns"],
        advice,
        data.get("provenance"),
        [Chart(**chart) for chart in data.get("charts", [])],
        data.get("runs"),
        data.get("command"),
        data.get("files", ()),
    )


def _finding(data: dict[str, Any]) -> Finding:
    if data["status"] not in STATUSES:
        raise ValueError("a finding has an unknown status")
    given: dict[str, Any] = {
        field.name: data[field.name]
        for field in fields(Finding)
        if field.init and field.name in data
    }
    given["fixes"] = [Fix(**fix) for fix in data["fixes"]]
    given["impact"] = Impact(**data["impact"]) if data.get("impact") else None
    given["citations"] = [[Citation(**c) for c in own] for own in data.get("citations", ())]
    return Finding(**given)
