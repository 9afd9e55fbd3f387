"""Columns that behave like an entity's ID, and that cross the split."""

from __future__ import annotations

from typing import Any

import numpy as np

from foldframe.arrays import Coded
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.assignments.crossing import Crossing, Crossings
from foldframe.audit import leaks
from foldframe.audit.calls import Call
from foldframe.audit.checks.group import examples_of
from foldframe.audit.entities import Entity
from foldframe.audit.finding import Finding, Outcome, contaminated, in_splits
from foldframe.audit.request import Request
from foldframe.backends.computed import Extraction
from foldframe.errors import counted, listed
from foldframe.keys.key import Key, KeyPart, columns_of, either
from foldframe.planning.likeness import explained_by_lookup

CHECK = "suspect_group"
_MOST_PARTS = 20


def key_of(request: Request, entity: Entity) -> Key:
    return Key((KeyPart(request.table.resolve("group", entity.key.name)),))


def twin_keys(request: Request) -> list[Key]:
    """The pairs of columns that seem to hold IDs of one kind, and that were not named as such."""
    named = [set(key.columns) for key in request.groups if key.is_either]
    return [either(*pair) for pair in request.suspects.twin_columns if set(pair) not in named]


def run(request: Request) -> Outcome:
    findings, guilty = list[Finding](), list[tuple[Key, SplitColumn]]()
    named = columns_of(request.groups)
    for entity in request.suspects.entities:
        key = key_of(request, entity)
        if not request.assignments:
            message = f"{_evidence(request, entity, key)} Keep each of its keys on one side."
            findings.append(Finding(CHECK, "warn", message, None, _subject(entity), remedy=""))
        for assignment in request.comparable if key.columns[0] not in named else ():
            found = Crossings.of(Crossing.of_key(request.table, key, c) for c in assignment.columns)
            clues = _evidence(request, entity, key), entity
            findings.append(_judge(request, assignment, key, found, _subject(entity), *clues))
            guilty += [(key, column) for column in found.leaking]
    for key in twin_keys(request):
        evidence = "{!r} and {!r} hold IDs of one kind.".format(*key.columns)
        if not request.assignments:
            message = f"{evidence} Keep each on one side, with {key!r}."
            findings.append(Finding(CHECK, "warn", message, None, str(key.columns[0]), remedy=""))
        for assignment in request.comparable:
            found = Crossings.of(Crossing.of_key(request.table, key, c) for c in assignment.columns)
            findings.append(_judge(request, assignment, key, found, str(key.columns[0]), evidence))
            guilty += [(key, column) for column in found.leaking]
    if not findings:
        message = f"No {'other ' * bool(named)}column behaves like an entity's ID."
        first = request.first_name
        status: Any = (
            "pass" if request.n_rows >= 20 and len(request.suspects.names) > 1 else "skipped"
        )
        message = (
            message if status == "pass" else "There are too few rows or columns to tell an ID."
        )
        findings.append(Finding(CHECK, status, message + request.suspects.note, first))

    def rows() -> Any:
        query, suspects = leaks.key_suspects(request.table, guilty)
        return request.table.restore(leaks.crossing_rows(query, suspects, nulls_match=False))

    return Outcome(findings, rows if guilty else None)


def _subject(entity: Entity) -> str:
    name = entity.key.name
    return str(name.column if isinstance(name, Extraction) else name)


def _evidence(request: Request, entity: Entity, key: Key) -> str:
    others = [name for name in entity.other_names if not isinstance(name, Extraction)]
    also = f" (the same key as {listed(others, 3)})" * bool(others)
    constant = [name for name, share in entity.alike if share > 0.995]
    close = [name for name, share in entity.alike if share <= 0.995]
    clues = [f"have the same {listed(constant, 3)}"] * bool(constant)
    clues += [f"are alike in {listed(close, 3)} beyond chance"] * bool(close)
    return f"{key!r}{also} behaves like an ID: rows that share it {', and '.join(clues)}."


def _judge(
    request: Request,
    assignment: Assignment,
    key: Key,
    found: Crossings,
    subject: str,
    evidence: str,
    entity: Entity | None = None,
) -> Finding:
    worst, about = found.worst, (assignment.name, subject)
    counts = {"keys": worst.shared, "rows": worst.shared_rows, "distinct_keys": worst.keys}
    if not worst.shared:
        if found.blind:
            return Finding(CHECK, "skipped", f"{evidence} It is missing throughout a side.", *about)
        return Finding(
            CHECK, "pass", f"{evidence} It is already kept apart.", *about, counts=counts
        )
    touched, rows = contaminated(worst.column, worst.shared_rows_by_part)
    message = (
        f"{evidence} {found.up_to}{worst.shared:,} of its {counted(worst.keys, 'key')} "
        f"{'is' if worst.shared == 1 else 'are'} on two sides"
        f"{in_splits(assignment, found.splits)}. "
        f"{touched}{_lookup(request, assignment, entity) if entity else ''}{request.suspects.note}"
    )
    folds = request.folds_for(assignment)
    folds = folds if not assignment.columns[0].is_among_folds else [str(assignment.columns[0].name)]
    call = Call("check", folds, {"group": key, "roles": request.given["roles"]})
    examples, numbers, _ = examples_of(request.table, key, worst)
    remedy = f"If it is one, confirm the leak: df{call}"
    return Finding(
        CHECK,
        "warn",
        message,
        *about,
        found.splits,
        counts | rows,
        None,
        examples[:3],
        remedy,
        numbers[:3],
    )


def _lookup(request: Request, assignment: Assignment, entity: Entity) -> str:
    """What a model could gain from the key alone."""
    screen = request.suspects.screen
    column = screen.column
    if (
        request.target is None
        or column is not assignment.columns[0]
        or len(column.counts) > _MOST_PARTS
    ):
        return ""
    target, parts = screen.variables[request.target], np.arange(len(column.counts))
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
    keys = Coded(entity.key.codes.codes[known], entity.key.codes.size)
    share = explained_by_lookup(
        keys, Coded(screen.parts[known], len(parts)), trains, target.features(by_class=True)[known]
    )
    return f" Looking it up alone explains {share:.0%} of the target across this split." * (
        share >= 0.02
    )
