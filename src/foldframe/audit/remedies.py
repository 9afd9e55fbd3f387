"""The call that would make a sound split of the same shape."""

from __future__ import annotations

from foldframe.frames.assignments import Assignment
from foldframe.frames.columns import TEST, VALID


def remake(assignment: Assignment, arguments: str) -> str:
    """A scheme like the one that made this assignment, with these arguments."""
    column = assignment.columns[0]
    if assignment.is_inner:
        return f"df.cv.kfold(3, {arguments}, within='fold'{_replacing(assignment)})"
    if column.kind == "fold":
        repeats = f", repeats={len(assignment.columns)}" * (len(assignment.columns) > 1)
        k = max(2, len(column.validating))
        return f"df.cv.kfold({k}, {arguments}{repeats}{_replacing(assignment, 'fold')})"
    if column.kind == "role":
        call = "bootstrap" if column.draws else "monte_carlo"
        return f"df.cv.{call}({assignment.n_splits}, {arguments}{_replacing(assignment, 'split')})"
    shares = column.counts[[TEST, VALID]] / max(1, column.counts[:-1].sum())
    sizes = [f"{share:.2g}" for share in shares if 0 < share < 0.99] or ["0.2"]
    return f"df.cv.holdout({', valid='.join(sizes)}, {arguments}{_replacing(assignment, 'set')})"


def remake_in_time(assignment: Assignment, time: object, arguments: str, purged: bool) -> str:
    if assignment.is_holdout:
        return remake(assignment, f"time={time!r}{arguments}")
    k = assignment.n_splits if 2 <= assignment.n_splits <= 20 else 5
    if assignment.is_inner:
        k, arguments = 3, f"{arguments}, within='fold'"
    call = "purged" if purged else "expanding"
    return f"df.cv.{call}({time!r}, k={k}{arguments}{_replacing(assignment, 'split')})"


def _replacing(assignment: Assignment, stem: str = "inner") -> str:
    name = assignment.parsed
    if name and name.stem in (stem, "inner") and name.is_holdout == (stem == "set"):
        return f", prefix={name.prefix[:-1]!r}" * bool(name.prefix) + ", overwrite=True"
    return ""


def instead(assignment: Assignment, call: str) -> str:
    if call.endswith("overwrite=True)"):
        return f"Split again: {call}"
    return f"Drop {assignment.name!r} and split again: {call}"
