"""What a check finds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from foldframe.assignments.catalog import Assignment
from foldframe.errors import counted

Status = Literal["pass", "warn", "fail", "skipped"]
MOST_EXAMPLES = 5
MOST_SPLITS = 100


@dataclass(frozen=True)
class Finding:
    """One check's verdict on one assignment.

    Attributes:
        check: `structure`, `group`, `balance`, `time`, `duplicates` or `drift`.
        status: `pass`, `warn`, `fail`, or `skipped` for a check that did not run.
        message: What was found, in a sentence.
        assignment: The assignment that it concerns.
        subject: The column or key that it concerns.
        splits: The splits at fault, up to the first hundred; `counts["splits"]` counts them all.
        counts: The numbers in the message, by name.
        effect: For drift, the largest difference between the sides' shares, from 0 to 1.
        examples: The worst cases, with values as they are stored.
        remedy: What to do about it.
    """

    check: str
    status: Status
    message: str
    assignment: str | None = None
    subject: str | None = None
    splits: Sequence[str] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    effect: float | None = None
    examples: Sequence[str] = ()
    remedy: str | None = None

    def __post_init__(self) -> None:
        counts = {name: int(count) for name, count in self.counts.items()}
        if self.splits:
            counts.setdefault("splits", len(self.splits))
        object.__setattr__(self, "counts", counts)
        object.__setattr__(self, "splits", tuple(self.splits[:MOST_SPLITS]))
        object.__setattr__(self, "examples", tuple(self.examples[:MOST_EXAMPLES]))


@dataclass(frozen=True)
class Outcome:
    """A check's findings, and how to get its offending rows, if it has any."""

    findings: list[Finding]
    rows: Callable[[], Any] | None = None


def in_splits(assignment: Assignment, faulty: Sequence[str]) -> str:
    """Where a fault lies, as the end of a sentence; nothing if there is only the one split."""
    if assignment.n_splits == 1:
        return ""
    if len(faulty) == 1:
        return f", in {faulty[0]}"
    if len(faulty) == assignment.n_splits:
        return ", in both splits" if len(faulty) == 2 else f", in all {len(faulty):,} splits"
    return f", in {len(faulty):,} of {counted(assignment.n_splits, 'split')}"
