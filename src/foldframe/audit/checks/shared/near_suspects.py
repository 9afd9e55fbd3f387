"""What the checks for near copies and for places have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from foldframe.arrays import Array, count
from foldframe.assignments.catalog import Assignment
from foldframe.audit.checks.check import Outcome
from foldframe.audit.checks.shared.leak_impact import of_nearness
from foldframe.audit.checks.shared.near_rows import NearRows, NearRowsByColumn
from foldframe.audit.checks.shared.partners import with_partners
from foldframe.audit.checks.shared.wording import in_splits
from foldframe.audit.finding import Finding, Fix, Need
from foldframe.audit.profile.nearness import NearnessSample
from foldframe.audit.request import Request
from foldframe.audit.words import with_rows_as
from foldframe.errors import FoldframeError, LimitError
from foldframe.keys.nearness import Near, Nearness


def offer_of_matched(rule: Near) -> str:
    """In words, as only the user has the frame that it needs."""
    return (
        "It is a leak only if the model will predict far from its data. Given a frame of those "
        f"places, matched({rule.coordinates!r}, to=places) validates at their distances."
    )


@dataclass(frozen=True)
class NearSuspects:
    """Collects one check's findings, and the rows that they touch."""

    request: Request
    check: str
    findings: list[Finding] = field(default_factory=list)
    _leaking: list[NearRows] = field(default_factory=list)

    @property
    def sample(self) -> NearnessSample:
        return self.request.detected.nearness

    def judge(self, rule: Nearness, judge: Callable[[], Iterable[Finding]]) -> None:
        apart, matched = self.request.apart.near, self.request.arguments.matched
        named = [apart and apart.rule.columns, matched and matched.coordinates.columns]
        if any(columns and set(columns) == set(rule.columns) for columns in named):
            return
        try:
            self.findings.extend(judge())
        except LimitError as error:
            statement, first = f"{rule!r} was not tried. {error}", self.request.first_name
            self.findings.append(Finding(self.check, "skipped", statement, first, rule.label))

    def near_rows(
        self, rule: Nearness, assignment: Assignment, left_out: Array | None = None
    ) -> NearRowsByColumn:
        parts = [self.sample.parts(column) for column in assignment.columns]
        columns = tuple(
            replace(column, counts=count(own, len(column.counts)))
            for column, own in zip(assignment.columns, parts, strict=True)
        )
        sampled = replace(assignment, columns=columns)
        if left_out is not None:
            parts = [np.where(left_out, c.nowhere, p) for c, p in zip(columns, parts, strict=True)]
        return NearRowsByColumn.of(self.sample.near(rule), sampled, parts)

    def without_values(self, found: NearRowsByColumn, evidence: str) -> Finding:
        statement, subject = (
            f"{evidence} It is missing throughout a side.",
            found.worst.near.rule.label,
        )
        return Finding(self.check, "skipped", statement, found.assignment.name, subject)

    def suspect(
        self, found: NearRowsByColumn, lead: str, summary: str, need: Need, more: str = ""
    ) -> Finding:
        sample, assignment, near = self.sample, found.assignment, found.worst.near
        examples, rows = found.worst.closest(sample.table, 3)
        confirming = self.request.check_of(assignment, apart=near.key)
        advice = "If the model must work on rows unlike its own, confirm the leak:"
        if isinstance(near.rule, Near):
            advice = f"{offer_of_matched(near.rule)} To confirm the leak:"
        self._leaking.extend(found.leaking)
        return Finding(
            self.check,
            "warn",
            f"{lead}{in_splits(assignment, found.splits)}. {found.extent}{more}{sample.note}",
            assignment.name,
            near.rule.label,
            summary=f"{summary}, which touches {found.touched_rows}.",
            splits=found.splits,
            counts=found.counts | {"equal_rows": found.worst.equal_rows},
            compared=list(map(str, near.rule.columns)),
            examples=examples if sample.is_whole else list(map(with_rows_as, examples)),
            example_rows=rows if sample.is_whole else (),
            fixes=[Fix.of(advice, confirming)],
            is_suspect=True,
            need=need,
        ).with_impact(of_nearness(self.request, near, found.touched_rows.share))

    def outcome(self, nothing: str) -> Outcome:
        def rows() -> Any:
            if not self.sample.is_whole:
                raise FoldframeError(
                    f"{self.check} looked at a copy of some rows. For all that it touches, run the "
                    "check that its finding gives, on a frame in memory."
                )
            return with_partners(self.sample.table, self._leaking, self._leaking[0].near.rule)

        skipped = Finding(self.check, "skipped", nothing)
        return Outcome(self.findings or [skipped], rows if self._leaking else None)
