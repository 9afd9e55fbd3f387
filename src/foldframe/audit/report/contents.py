"""All that a report holds, as plain values that need no table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from foldframe.audit.checks.check import Chart
from foldframe.audit.finding import Finding
from foldframe.audit.fixes.planner import Recommendation

BEYOND_COLUMNS = (
    "preprocessing or feature selection fitted on all rows, which trace finds",
    "features that are not known at prediction time",
    "a test set that has been used to choose between models",
)


@dataclass(frozen=True)
class Contents:
    """Each of `assignments` has its `name`, `kind`, `columns` and `splits`."""

    rows: int
    assignments: Sequence[Mapping[str, Any]]
    findings: Sequence[Finding]
    beyond_columns: Sequence[str] = BEYOND_COLUMNS
    recommendation: Recommendation | None = None
    provenance: Mapping[str, Any] | None = None
    charts: Sequence[Chart] = ()
    # For `trace`, how often the function was run.
    runs: int | None = None
    # For the command: how it was typed, and each file's `name`, `size` and `sha256`.
    command: str | None = None
    files: Sequence[Mapping[str, Any]] = ()

    @property
    def failed(self) -> list[str]:
        return list(dict.fromkeys(f.check for f in self.findings if f.status == "fail"))
