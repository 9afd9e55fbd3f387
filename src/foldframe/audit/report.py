"""The result of a check."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Generic, cast

import polars as pl

from foldframe import arguments
from foldframe.assignments.catalog import Assignment
from foldframe.audit.finding import Finding
from foldframe.backends.dispatch import Frame
from foldframe.backends.table import Table
from foldframe.display import html, text
from foldframe.errors import FoldframeError, LeakageError

FORMAT_VERSION = 1
CHECKS = ("structure", "group", "balance", "time", "duplicates", "drift")
BEYOND_COLUMNS = (
    "preprocessing or feature selection fitted on all rows",
    "features that are not known at prediction time",
    "a test set that has been used to choose between models",
)


class Report(Generic[Frame]):
    """The findings of `check`. It is true when none of them is a failure.

    Attributes:
        findings: Every `Finding`, including those of checks that were skipped.
        assignments: The names of the assignments that were audited.
    """

    def __init__(
        self,
        table: Table,
        assignments: Sequence[Assignment],
        findings: Sequence[Finding],
        offenders: Mapping[str, Callable[[], Any] | None],
    ) -> None:
        self.findings = tuple(findings)
        self.assignments = tuple(assignment.name for assignment in assignments)
        self._audited = [
            {
                "name": assignment.name,
                "kind": assignment.columns[0].kind,
                "columns": [str(column.name) for column in assignment.columns],
                "splits": assignment.n_splits,
            }
            for assignment in assignments
        ]
        self._rows = int(assignments[0].columns[0].counts.sum())
        self._table: Table | None = table
        self._offenders = offenders

    @property
    def failed(self) -> set[str]:
        """The names of the checks that failed."""
        return {finding.check for finding in self.findings if finding.status == "fail"}

    @property
    def ok(self) -> bool:
        """Whether no check failed. Warnings do not count."""
        return not self.failed

    def __bool__(self) -> bool:
        return self.ok

    def raise_if_failed(self) -> None:
        """Raise `LeakageError`, with this report, if a check failed."""
        if not self.ok:
            raise LeakageError(str(self), self)

    def rows(self, check: str) -> Frame:
        """The rows that offend one check, in the type of the frame that was checked.

        For `group` and `duplicates`, the rows on every side of a key that crosses. For `time`, the
        fewest whose removal mends the order. For `balance`, the rows of a class on a side where it
        is off its share. For `structure`, rows used where they are held out. `drift` has none.
        """
        arguments.choice("check", check, CHECKS)
        if self._table is None:
            raise FoldframeError("A report that has been pickled keeps its findings, not its rows.")
        if check not in self._offenders:
            raise FoldframeError(
                f"The {check} check did not run, so it has no rows. Ask check() for it."
            )
        offenders = self._offenders[check]
        return cast(Frame, offenders() if offenders else self._table.nothing())

    def to_frame(self) -> Any:
        """The findings, one a row: a pandas frame for pandas, else a Polars one."""
        texts = ("check", "status", "assignment", "subject", "message", "remedy")
        frame = pl.DataFrame(
            [
                {
                    **{name: getattr(finding, name) for name in texts},
                    "splits": ", ".join(finding.splits) or None,
                    "keys": finding.counts.get("keys"),
                    "rows": finding.counts.get("rows"),
                    "effect": finding.effect,
                    "examples": "; ".join(finding.examples) or None,
                }
                for finding in self.findings
            ],
            schema={
                **dict.fromkeys((*texts[:4], "splits"), pl.String),
                "keys": pl.Int64,
                "rows": pl.Int64,
                "effect": pl.Float64,
                **dict.fromkeys(("message", "examples", "remedy"), pl.String),
            },
        )
        return frame if self._table is None else self._table.build(frame)

    def to_json(self) -> str:
        """The whole report as JSON, with a `format_version`."""
        return json.dumps(self._as_data(), indent=2, allow_nan=False)

    def to_html(self) -> str:
        """One self-contained page, to save or attach."""
        return html.report(self._as_data(), whole_page=True)

    def _repr_html_(self) -> str:
        return html.report(self._as_data(), whole_page=False)

    def __repr__(self) -> str:
        return text.report(self._as_data())

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_table": None, "_offenders": {}}

    def _as_data(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "ok": self.ok,
            "failed": [check for check in CHECKS if check in self.failed],
            "rows": self._rows,
            "assignments": self._audited,
            "findings": [asdict(finding) for finding in self.findings],
            "beyond_columns": BEYOND_COLUMNS,
        }
