"""Columns that behave like an entity's ID, and that cross the split."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Coded, count, varies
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
from foldframe.backends.encoding import encode
from foldframe.backends.key_counts import keyed_rows
from foldframe.errors import counted, listed
from foldframe.keys.group_text import group_text
from foldframe.keys.key import Key, KeyPart, columns_of
from foldframe.keys.reader import GroupReader
from foldframe.planning.likeness import explained_by_lookup

CHECK = "suspect_group"
_MOST_PARTS = 20


def key_of(request: Request, entity: Entity) -> Key:
    return Key((KeyPart(request.table.resolve("group", entity.key.name)),))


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
            findings.append(_judge(request, assignment, entity, key, found))
            guilty += [(key, column) for column in found.leaking]
    for names in request.suspects.twin_columns:
        findings += _judge_twins(request, *names)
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
        keys, columns = (list(dict.fromkeys(each)) for each in zip(*guilty, strict=True))
        query, aliases = keyed_rows(
            request.table, [GroupReader(request.table, k) for k in keys], columns
        )
        suspects = [(aliases[keys.index(key)], columns.index(c), c) for key, c in guilty]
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
    request: Request, assignment: Assignment, entity: Entity, key: Key, found: Crossings
) -> Finding:
    worst, about, evidence = (
        found.worst,
        (assignment.name, _subject(entity)),
        _evidence(request, entity, key),
    )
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
        f"{touched}{_lookup(request, assignment, entity, key)}{request.suspects.note}"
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


def _lookup(request: Request, assignment: Assignment, entity: Entity, key: Key) -> str:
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


def _judge_twins(request: Request, one: Hashable, other: Hashable) -> Iterator[Finding]:
    evidence = f"{one!r} and {other!r} hold IDs of one kind."
    remedy = "Split so that an ID in either column stays on one side."
    if not request.assignments:
        yield Finding(CHECK, "warn", evidence, None, str(one), remedy=remedy)
    for assignment in request.comparable:
        column = assignment.columns[0]
        rows = request.table.summarise([column.name, one, other])
        rows = rows.where(column.is_placed(rows.read))
        ids = encode(pl.concat([group_text(rows.series(name)) for name in (one, other)]))
        parts, coded = np.tile(rows.read(column), 2), ids.coded
        crosses = varies(parts, coded) & ids.values.is_not_null().to_numpy()
        if crosses.any():
            is_touched = crosses[coded.codes].reshape(2, -1).any(axis=0)
            weights = is_touched * (1 if rows.weights is None else rows.weights)
            touched, counts = contaminated(
                column, count(rows.read(column), len(column.counts), weights)
            )
            crossing = counted(int(crosses.sum()), "of them is", "of them are")
            message = f"{evidence} {crossing} on two sides. {touched}"
            counts["keys"] = int(crosses.sum())
            yield Finding(
                CHECK, "warn", message, assignment.name, str(one), counts=counts, remedy=remedy
            )
