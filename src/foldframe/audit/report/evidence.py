"""What a report on files adds, so that a reviewer who has the files can follow it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldframe.audit.citation import Citation, cited
from foldframe.audit.finding import Finding
from foldframe.audit.report.contents import Contents
from foldframe.audit.words import with_rows_as


@dataclass(frozen=True)
class Evidence:
    """Each of `files` has its `name`, `size` and `sha256`. `cite` takes a row's position."""

    command: str
    files: Sequence[Mapping[str, Any]]
    cite: Callable[[int], Citation]

    def added_to(self, contents: Contents) -> Contents:
        findings = list(map(self._cited, contents.findings))
        return replace(contents, findings=findings, command=self.command, files=self.files)

    def _cited(self, finding: Finding) -> Finding:
        return replace(
            finding,
            examples=[with_rows_as(example, self._named) for example in finding.examples],
            example_rows=(),
            citations=[list(map(self.cite, rows)) for rows in finding.example_rows],
        )

    def _named(self, row: int) -> str:
        return cited([self.cite(row)])
