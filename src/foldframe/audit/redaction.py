"""Takes every value from the table out of a report's data."""

from __future__ import annotations

from typing import Any

from foldframe.audit.finding import NAMELY


def redacted(report: dict[str, Any]) -> dict[str, Any]:
    """Column names, counts and the labels of the split stay."""
    findings = [
        {**finding, "message": finding["message"].partition(NAMELY)[0], "examples": []}
        for finding in report["findings"]
    ]
    charts = [
        {**chart, "legend": [f"class {n}" for n in range(1, len(chart["legend"]) + 1)], "ends": []}
        for chart in report.get("charts", [])
    ]
    return report | {"findings": findings} | ({"charts": charts} if charts else {})
