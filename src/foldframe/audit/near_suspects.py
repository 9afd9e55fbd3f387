"""What the checks for near copies and for places have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.audit.calls import Call
from foldframe.audit.contact import Contacts
from foldframe.audit.finding import Finding, Outcome
from foldframe.audit.request import Request
from foldframe.errors import FoldframeError, LimitError
from foldframe.keys.nearness import Nearness


@dataclass(frozen=True)
class NearSuspects:
    """Collects one check's findings, and the rows that they touch."""

    request: Request
    check: str
    findings: list[Finding] = field(default_factory=list)
    _touched: list[Array] = field(default_factory=list)

    def judge(self, rule: Nearness, judge: Callable[[], Iterable[Finding]]) -> None:
        apart = self.request.apart
        if apart and set(apart.rule.columns) == set(rule.columns):
            return
        try:
            self.findings.extend(judge())
        except LimitError as error:
            message, first = f"{rule!r} was not tried. {error}", self.request.first_name
            self.findings.append(Finding(self.check, "skipped", message, first, rule.label))

    def blind(self, found: Contacts, evidence: str) -> Finding:
        message = f"{evidence} It is missing throughout a side."
        return Finding(
            self.check, "skipped", message, found.assignment.name, found.worst.near.rule.label
        )

    def warning(self, found: Contacts, lead: str, more: str = "") -> Finding:
        request, closeness = self.request, self.request.closeness
        (where, counts), (examples, rows) = found.described(), found.worst.closest(closeness.table)
        first = found.assignment.columns[0]
        folds = [str(first.name)] if first.is_among_folds else request.folds_for(found.assignment)
        call = Call(
            "check", folds, {"apart": found.worst.near.key, "roles": request.given["roles"]}
        )
        self._touched.append(found.touched)
        return Finding(
            self.check,
            "warn",
            f"{lead}{where}{more}{closeness.note}",
            found.assignment.name,
            found.worst.near.rule.label,
            found.splits,
            counts | {"equal_rows": found.worst.equal_rows},
            examples=examples[:3],
            remedy=f"If the model must work on rows unlike its own, confirm the leak: df{call}",
            example_rows=rows[:3] if closeness.is_whole else (),
        )

    def outcome(self, nothing: str) -> Outcome:
        closeness = self.request.closeness

        def rows() -> Any:
            if not closeness.is_whole:
                raise FoldframeError(
                    f"{self.check} looked at a copy of some rows. For all that it touches, run the "
                    "check that its finding gives, on a frame in memory."
                )
            return closeness.table.where(np.logical_or.reduce(self._touched))

        skipped = Finding(self.check, "skipped", nothing)
        return Outcome(self.findings or [skipped], rows if self._touched else None)
