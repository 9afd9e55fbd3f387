"""Columns that behave like a unit's ID, and that cross the split."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldframe.arrays import Coded
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.assignments.crossing import Crossings
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.crossing_rows import CrossingRows
from foldframe.audit.checks.shared.key_examples import key_examples
from foldframe.audit.checks.shared.wording import Touched, in_splits, other
from foldframe.audit.detect.ids import UnitId
from foldframe.audit.finding import Finding, Fix, Need
from foldframe.audit.request import Request
from foldframe.backends.computed import Extraction
from foldframe.errors import counted, listed
from foldframe.keys.key import Key, KeyPart, columns_of, either
from foldframe.planning.intraclass_correlation import explained_by_lookup

NAME = "suspect_group"
_MOST_PARTS, _LEAST_ROWS = 20, 20


@dataclass(frozen=True)
class _Candidate:
    """A key that may be a unit, and why."""

    key: Key
    subject: str
    evidence: str
    unit: UnitId | None = None


def _candidates(request: Request) -> Iterator[_Candidate]:
    named = columns_of(request.groups)
    for unit in request.detected.ids:
        name = unit.key.name
        key = Key((KeyPart(request.table.resolve("group", name)),))
        if key.columns[0] not in named or not request.assignments:
            subject = str(name.column if isinstance(name, Extraction) else name)
            yield _Candidate(key, subject, _evidence(unit, key), unit)
    named_pairs = [set(key.columns) for key in request.groups if key.is_either]
    for pair in request.detected.paired_ids:
        if set(pair) not in named_pairs:
            evidence = "{!r} and {!r} hold IDs of one kind.".format(*pair)
            yield _Candidate(either(*pair), str(pair[0]), evidence)


def run(request: Request) -> Outcome:
    findings, guilty = list[Finding](), list[tuple[Key, SplitColumn]]()
    for each in _candidates(request):
        if not request.assignments:
            statement = f"{each.evidence} Keep each key of {each.key!r} on one side."
            need = Need(group=each.key)
            findings.append(
                Finding(NAME, "warn", statement, None, each.subject, is_suspect=True, need=need)
            )
        for assignment in request.comparable:
            found = Crossings.of_key(request.table, each.key, assignment.columns)
            findings.append(_judge(request, assignment, each, found))
            guilty += [(each.key, column) for column in found.leaking]

    def rows() -> Any:
        return request.table.restore(CrossingRows.of_keys(request.table, guilty).filtered())

    return Outcome(findings or [_nothing(request)], rows if guilty else None)


def _nothing(request: Request) -> Finding:
    if request.n_rows < _LEAST_ROWS or len(request.profile.flat) < 2:
        statement = "There are too few rows or columns to tell an ID."
        return Finding(NAME, "skipped", statement, request.first_name)
    statement = f"No {other(request.groups)}column behaves like an ID.{request.profile.sample.note}"
    return Finding(NAME, "pass", statement, request.first_name)


def _evidence(unit: UnitId, key: Key) -> str:
    others = [name for name in unit.other_names if not isinstance(name, Extraction)]
    also = f" (the same key as {listed(others, 3)})" if others else ""
    clues = []
    if constant := [name for name, share in unit.alike if share > 0.995]:
        clues.append(f"have the same {listed(constant, 3)}")
    if close := [name for name, share in unit.alike if share <= 0.995]:
        clues.append(f"are alike in {listed(close, 3)} beyond chance")
    return f"{key!r}{also} behaves like an ID: rows that share it {', and '.join(clues)}."


def _judge(request: Request, assignment: Assignment, each: _Candidate, found: Crossings) -> Finding:
    worst, about, need = found.worst, (assignment.name, each.subject), Need(group=each.key)
    if not worst.shared:
        if found.keyless:
            return Finding(
                NAME, "skipped", f"{each.evidence} It is missing throughout a side.", *about
            )
        statement = f"{each.evidence} It is already kept apart."
        return Finding(NAME, "pass", statement, *about, counts=worst.totals, need=need)
    touched = Touched.of(worst.column, worst.shared_rows_by_part)
    examples = key_examples(request.table, each.key, worst, 3)
    lookup = _lookup(request, assignment, each.unit) if each.unit else ""
    return Finding(
        NAME,
        "warn",
        f"{each.evidence} {found.up_to}{worst.shared:,} of its {counted(worst.keys, 'key')} "
        f"{'is' if worst.shared == 1 else 'are'} on two "
        f"sides{in_splits(assignment, found.splits)}. "
        f"{touched.sentence}{lookup}{request.profile.sample.note}",
        *about,
        summary=f"{each.subject!r} looks like an ID and is on two sides, which touches {touched}.",
        splits=found.splits,
        counts=worst.totals | touched.counts,
        compared=each.key.labels,
        examples=examples.texts,
        example_rows=examples.rows,
        fixes=[
            Fix.of("If it is one, confirm the leak:", request.check_of(assignment, group=each.key))
        ],
        is_suspect=True,
        need=need,
    )


def _lookup(request: Request, assignment: Assignment, unit: UnitId) -> str:
    """What a model could gain from the key alone."""
    sample = request.profile.sample
    column = sample.column
    if (
        request.target is None
        or column is not assignment.columns[0]
        or len(column.counts) > _MOST_PARTS
    ):
        return ""
    target, parts = sample.variables[request.target], np.arange(len(column.counts))
    if target.codes.size < 2:
        return ""
    known = target.codes.codes < target.codes.size
    if column.kind == "fold":
        trains = (
            (parts[:, None] != parts)
            & (parts < column.nowhere)
            & np.isin(parts, column.validating)[:, None]
        )
    else:
        trains = (parts == TRAIN) & ((parts != TRAIN) & (parts < column.nowhere))[:, None]
    keys = Coded(unit.key.codes.codes[known], unit.key.codes.size)
    share = explained_by_lookup(
        keys, Coded(sample.parts[known], len(parts)), trains, target.features(by_class=True)[known]
    )
    return (
        f" Looking it up alone explains {share:.0%} of the target across this split."
        if share >= 0.02
        else ""
    )


CHECK = Check(NAME, run)
