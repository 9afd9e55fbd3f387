"""Phrases and findings that several checks have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from foldframe.arrays import Array
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.audit.finding import Finding, Fix
from foldframe.audit.words import Words
from foldframe.errors import counted


def in_splits(assignment: Assignment, faulty: Sequence[str]) -> str:
    """Where a fault lies, as the end of a sentence; nothing if there is only the one split."""
    if assignment.n_splits == 1:
        return ""
    if len(faulty) == 1:
        return f", in {faulty[0]}"
    if len(faulty) == assignment.n_splits:
        return ", in both splits" if len(faulty) == 2 else f", in all {len(faulty):,} splits"
    return f", in {len(faulty):,} of {counted(assignment.n_splits, 'split')}"


@dataclass(frozen=True)
class Touched:
    """For each validating side, the rows that a leak touches and all its rows.

    `worst_fold` has a fold's name and the same two counts, where the folds may differ.
    """

    sides: Mapping[str, tuple[int, int]]
    worst_fold: tuple[str, int, int] | None = None

    @classmethod
    def of(cls, column: SplitColumn, by_part: Array) -> Touched:
        if column.kind != "fold":
            parts = column.sides[column.sides != TRAIN].tolist()
            return cls({column.part_name(p): (by_part[p], column.counts[p]) for p in parts})
        parts = column.validating
        rows, total = by_part[parts].sum(), column.counts[parts].sum()
        worst = int((by_part[parts] / column.counts[parts]).argmax())
        fold = column.part_name(worst), by_part[worst], column.counts[worst]
        return cls({"validation": (rows, total)}, fold if max(rows, len(parts)) < total else None)

    @property
    def counts(self) -> dict[str, int]:
        counts = {f"contaminated_{side}_rows": rows for side, (rows, _) in self.sides.items()}
        return counts | {f"{side}_rows": total for side, (_, total) in self.sides.items()}

    @property
    def share(self) -> float:
        """On the side that it touches most."""
        return float(max((rows / total for rows, total in self.sides.values()), default=1))

    def __str__(self) -> str:
        return " and ".join(share_of(*rows, f"{side} row") for side, rows in self.sides.items())

    @property
    def sentence(self) -> str:
        if self.worst_fold is None:
            return f"That touches {self}."
        name, rows, total = self.worst_fold
        return f"That touches {self}; in {name}, {share_of(rows, total, 'row')}."


def share_of(rows: int, total: int, noun: str) -> str:
    percent = f"{rows / total:.0%}"
    if 0 < rows < total:
        percent = {"0%": "under 1%", "100%": "over 99%"}.get(percent, percent)
    return f"{rows:,} of {counted(total, noun)} ({percent})"


def side_names(assignment: Assignment, column: SplitColumn, parts: Sequence[int]) -> str:
    """Some sides of one of an assignment's columns."""
    names = [column.part_name(part) for part in parts[:3]]
    if len(parts) > 3:
        names.append(f"{len(parts) - 3:,} more")
    joined = " and ".join(names)
    return f"{joined} of {column.name!r}" if len(assignment.columns) > 1 else joined


def other(is_other: object) -> str:
    """For "No other column…", where the call has named some."""
    return "other " if is_other else ""


def inconclusive(
    check: str,
    assignment: Assignment,
    subject: str,
    cause: str,
    advice: str,
    values: Sequence[str] = (),
) -> Finding:
    """A check that was asked for, and could not have found a leak."""
    return Finding(
        check,
        "fail",
        Words("Nothing was compared: ", cause, "."),
        assignment.name,
        subject,
        values=values,
        fixes=[Fix(advice)],
        is_inconclusive=True,
    )


def mostly_missing(
    check: str, assignment: Assignment, what: str, subject: str, column: SplitColumn, missing: Array
) -> Finding:
    """`missing` has the rows of each part that lack the value which the check compares."""
    part = max(column.sides_mostly_without(missing), key=lambda p: missing[p] / column.counts[p])
    advice = "Fill in the values, which may have been lost when the frames were joined or read."
    return Finding(
        check,
        "fail",
        f"Most of {side_names(assignment, column, [part])} was not compared: {what} is missing in "
        f"{share_of(missing[part], column.counts[part], 'row')} there, far more than in training.",
        assignment.name,
        subject,
        counts={"rows": missing[part]},
        fixes=[Fix(advice)],
        is_inconclusive=True,
    )


def partly_missing(
    check: str, assignment: Assignment, subject: str, statement: str, rows: int, nouns: str
) -> Finding:
    advice = f"Fill in the {nouns}, or split with missing='skip' to leave those rows out."
    return Finding(
        check,
        "warn",
        statement,
        assignment.name,
        subject,
        counts={"rows": rows},
        fixes=[Fix(advice)],
    )
