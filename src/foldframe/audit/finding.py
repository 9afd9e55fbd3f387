"""What a check finds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from foldframe.arrays import Array
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.errors import counted

Status = Literal["pass", "warn", "fail", "skipped"]
MOST_EXAMPLES = 5
MOST_SPLITS = 100
# A message gives values from the table only after this, so that they can be left out.
NAMELY = " Namely: "


@dataclass(frozen=True)
class Finding:
    """One check's verdict on one assignment.

    Attributes:
        check: The check's name, such as `group` or `suspect_group`.
        status: `pass`, `warn`, `fail`, or `skipped` for a check that did not run.
        message: What was found, in a sentence.
        assignment: The assignment that it concerns.
        subject: The column or key that it concerns.
        splits: The splits at fault, up to the first hundred; `counts["splits"]` counts them all.
        counts: The numbers in the message, by name.
        effect: For drift, the largest difference between the sides' shares, from 0 to 1.
        examples: The worst cases, with values as they are stored.
        remedy: What to do about it. A call in it has been tried on the frame.
        example_rows: In memory, the positions of each example's first rows. Not in the JSON.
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
    example_rows: Sequence[Sequence[int]] = field(default=(), compare=False, repr=False)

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


def contaminated(column: SplitColumn, by_part: Array) -> tuple[str, dict[str, int]]:
    """How many rows of each validating side a leak touches, as a sentence and as counts."""
    if column.kind == "fold":
        parts = column.validating
        sides = {"validation": (by_part[parts].sum(), column.counts[parts].sum())}
    else:
        parts = column.sides[column.sides != TRAIN]
        sides = {column.part_name(p): (by_part[p], column.counts[p]) for p in parts.tolist()}
    shares = " and ".join(share_of(*rows, f"{side} row") for side, rows in sides.items())
    counts = {f"contaminated_{side}_rows": rows for side, (rows, _) in sides.items()}
    counts |= {f"{side}_rows": rows for side, (_, rows) in sides.items()}
    if (
        column.kind == "fold"
        and by_part[parts].sum() < column.counts[parts].sum()
        and len(parts) < column.counts[parts].sum()
    ):
        worst = int((by_part[parts] / column.counts[parts]).argmax())
        own = share_of(by_part[worst], column.counts[worst], "row")
        shares += f"; in {column.part_name(worst)}, {own}"
    return f"That touches {shares}.", counts


def share_of(rows: int, total: int, noun: str) -> str:
    percent = f"{rows / total:.0%}"
    percent = (
        {"0%": "under 1%", "100%": "over 99%"}.get(percent, percent)
        if 0 < rows < total
        else percent
    )
    return f"{rows:,} of {counted(total, noun)} ({percent})"


def side_names(column: SplitColumn, parts: Sequence[int], is_family: bool = False) -> str:
    """Some of a column's sides, for a message."""
    names = [column.part_name(part) for part in parts[:3]]
    names += [f"{len(parts) - 3:,} more"] * (len(parts) > 3)
    return " and ".join(names) + f" of {column.name!r}" * is_family


def unjudged(
    check: str, assignment: Assignment, subject: str | None, cause: str, remedy: str
) -> Finding:
    """A check that was asked for, and could not have found a leak."""
    message = f"Nothing was compared: {cause}."
    return Finding(check, "fail", message, assignment.name, subject, remedy=remedy)


def mostly_missing(
    check: str, assignment: Assignment, what: str, subject: str, column: SplitColumn, missing: Array
) -> Finding:
    """`missing` has the rows of each part that lack the value which the check compares."""
    part = max(column.sides_mostly_without(missing), key=lambda p: missing[p] / column.counts[p])
    where = side_names(column, [part], len(assignment.columns) > 1)
    return Finding(
        check,
        "fail",
        f"Most of {where} was not compared: {what} is missing in "
        f"{share_of(missing[part], column.counts[part], 'row')} there, far more than in training.",
        assignment.name,
        subject,
        counts={"rows": missing[part]},
        remedy="Fill in the values, which may have been lost when the frames were joined or read.",
    )
