"""Takes every value from the table out of a report."""

import re
from dataclasses import replace

from foldframe.audit.report.contents import Contents


def redacted(contents: Contents) -> Contents:
    """Column names, counts and the labels of the split stay."""
    findings = [
        replace(f, values=(), examples=(), example_rows=(), citations=(), witness=None)
        for f in contents.findings
    ]
    charts = [
        replace(chart, legend=[f"class {n + 1}" for n in range(len(chart.legend))], ends=())
        for chart in contents.charts
    ]
    # The name of a partition's folder is a value too.
    files = [{**f, "name": re.sub(r"=[^/\\]*(?=[/\\])", "=…", f["name"])} for f in contents.files]
    return replace(contents, findings=findings, charts=charts, files=files)
