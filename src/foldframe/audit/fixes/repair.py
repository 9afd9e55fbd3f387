"""Mends leaks by putting rows of one side on no side."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from foldframe.assignments.catalog import AUTO, Assignment, Catalog, columns_in
from foldframe.assignments.columns import ROLES, TRAIN, VALID, SplitColumn
from foldframe.assignments.nesting import outer_of, outer_splits, trespass
from foldframe.assignments.replacing import MOST_COLUMNS
from foldframe.assignments.roles import NOWHERE
from foldframe.audit.checks import CHECKS
from foldframe.audit.finding import Finding
from foldframe.audit.fixes.cost import Cost, cost_of_repair
from foldframe.audit.fixes.trying import failures
from foldframe.audit.request import Request
from foldframe.backends.dispatch import open_table
from foldframe.backends.labels import Condition
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.table import Table, flag_alias, part_reader
from foldframe.errors import FoldframeError, LimitError

# Mending takes about 9 bytes a cell.
_MOST_CELLS = 500_000_000


@dataclass(frozen=True)
class Repaired:
    """The mended frame as a request to check it, the checks that it still fails, and the cost."""

    request: Request
    failures: Sequence[Finding]
    cost: Cost


def _flags() -> dict[str, Any]:
    return {check.name: check.flag for check in CHECKS if check.flag}


def is_repairable(finding: Finding) -> bool:
    return finding.check in _flags()


def repair(request: Request, findings: Sequence[Finding], sides: Sequence[int]) -> Repaired:
    leaks = [f for f in findings if f.status == "fail" and is_repairable(f)]
    for finding in (finding for finding in leaks if not finding.splits):
        raise FoldframeError(f"repair cannot mend the {finding.check} check. {finding.message}")
    guilty = [a for a in request.comparable if any(f.assignment == a.name for f in leaks)]
    # A column that mixes folds with a test set is two assignments, and is rewritten as both.
    columns = {column.name for column in columns_in(guilty)}
    request.table.refuse_fields(columns)
    touched = [a for a in request.assignments if a.columns[0].name in columns]
    frame, renamed = _with_sides_as_words(request.table, touched)
    given = request.arguments
    names = {
        a.name: renamed.get(a.name) or [c.name for c in a.columns] for a in request.assignments
    }
    if renamed and given.folds is not None:
        given = replace(given, folds=list(dict.fromkeys(n for own in names.values() for n in own)))
    if given.within is not AUTO and any(given.within == a.name in renamed for a in guilty):
        given = replace(given, within=AUTO)

    def as_now(now: Request, name: str) -> Assignment:
        return Assignment(name, tuple(columns_in(now.catalog.named("folds", names[name]))))

    for side in sides:
        for name, check in dict.fromkeys((str(f.assignment), f.check) for f in leaks):
            now = request.on(frame, given)
            own = as_now(now, name).columns
            if (query := _flags()[check](now, own, side)) is not None:
                frame = now.table.blanked(query, [column.name for column in own])
    changed = {name for a in guilty for name in names[a.name]}
    mended = request.on(
        _without_rows_left_outside(request.on(frame, given).catalog, changed), given
    )
    remaining = _refuse_if_unmended(request, mended, sides)
    pairs = [(a, as_now(mended, a.name)) for a in touched]
    return Repaired(mended, remaining, cost_of_repair(request, mended, pairs))


def _with_sides_as_words(
    table: Table, guilty: Sequence[Assignment]
) -> tuple[Any, dict[str, list[Hashable]]]:
    """Write folds, and a hold-out whose nulls have a role, so that a null can mean no side."""
    words: dict[tuple[str, ...], dict[str, SplitColumn]] = {ROLES: {}, ROLES[:2]: {}}
    renamed, dropped = dict[str, list[Hashable]](), list[Hashable]()
    for assignment in guilty:
        first = assignment.columns[0]
        if (
            first.kind != "fold"
            and first.part_of_null == first.nowhere
            and not first.is_among_folds
        ):
            continue
        if first.draws is not None:
            raise FoldframeError(
                f"{first.name!r} has draws. Drop {first.draws!r}, and repair it first."
            )
        if assignment.n_splits > MOST_COLUMNS:
            raise LimitError(
                f"repair would add {assignment.n_splits:,} columns for {assignment.name!r}, and "
                f"the limit is {MOST_COLUMNS:,}. Split again instead."
            )
        cells = assignment.n_splits * int(first.counts.sum())
        if isinstance(table, MemoryTable) and first.kind == "fold" and cells > _MOST_CELLS:
            raise LimitError(
                f"repair would add {cells:,} cells for the {assignment.n_splits:,} folds of "
                f"{assignment.name!r}, and the limit is {_MOST_CELLS:,}. Split again instead."
            )
        if assignment.is_holdout:
            name = _free_name(table, assignment, "set", words[ROLES])
            words[ROLES][name], renamed[assignment.name] = first, [name]
        if first.kind == "fold":
            stem = _free_name(table, assignment, "split", words[ROLES[:2]], "_0")
            for index, split in enumerate(assignment.splits()):
                parts = np.append(np.full(split.column.nowhere, TRAIN), NOWHERE)
                parts[split.part] = VALID
                name = f"{stem}_{index}"
                if assignment.is_inner:
                    name = f"{split.column.name}_{index}"
                words[ROLES[:2]][name] = split.column.regrouped(parts, "role")
                renamed.setdefault(assignment.name, []).append(name)
        dropped += [column.name for column in assignment.columns]
    frame = table.native
    for roles, columns in words.items():
        frame = open_table(frame).attach_parts(columns, roles) if columns else frame
    return open_table(frame).without(list(dict.fromkeys(dropped))).native, renamed


def _free_name(
    table: Table, assignment: Assignment, stem: str, new: Mapping[str, Any], suffix: str = ""
) -> str:
    name = (assignment.parsed.prefix if assignment.parsed else "") + stem
    taken = {str(each).lower() for each in [*table.names, *new]}
    while name + suffix in taken:
        name = f"{assignment.columns[0].name}_{name}"
    return name


def _without_rows_left_outside(catalog: Catalog, changed: set[Hashable]) -> Any:
    """A row that has left a training side must also leave the splits that were made inside it."""
    tests: dict[SplitColumn, list[Condition]] = {}
    around = [holdout for holdout in catalog.holdouts() if holdout.name in changed]
    for assignment in (a for a in catalog.all() if not a.is_holdout):
        for column in assignment.columns:
            tests[column] = [_left(holdout) for holdout in around]
        outer = outer_of(catalog, assignment) if assignment.is_inner else None
        if outer and outer.columns[0].name in changed:
            splits = outer_splits(catalog, assignment, [outer])
            for column, split in zip(assignment.columns, splits, strict=True):
                tests[column] += [trespass(column, split)] if split else []
    tests = {column: own for column, own in tests.items() if own}
    table = catalog.table
    if not tests:
        return table.native
    columns = list(dict.fromkeys([*around, *columns_in(catalog.all())]))
    read = part_reader(columns)
    flags = {
        flag_alias(i): reduce(or_, (test(read) for test in own))
        for i, own in enumerate(tests.values())
    }
    return table.blanked(table.query([], columns).with_columns(**flags), [c.name for c in tests])


def _left(holdout: SplitColumn) -> Condition:
    return lambda read: ~holdout.is_placed(read)


def _refuse_if_unmended(before: Request, mended: Request, sides: Sequence[int]) -> list[Finding]:
    """Every side must keep a row, and no leak may remain. Gives the other failures."""
    asked = " and ".join(ROLES[side] for side in sides)
    had, has = (
        sum(
            len(c.sides) if c.kind != "fold" else 2 * len(c.validating)
            for c in columns_in(r.assignments)
        )
        for r in (before, mended)
    )
    if has < had:
        raise FoldframeError(
            f"repair would leave no rows in {asked}: every one of them leaks. Split again instead."
        )
    for finding in (remaining := failures(mended)):
        if is_repairable(finding) and finding.is_inconclusive:
            raise FoldframeError(
                f"Taking rows out of {asked} leaves too little for the {finding.check} check to "
                f"compare. {finding.message}"
            )
        if is_repairable(finding):
            raise FoldframeError(
                f"Taking rows out of {asked} does not mend the {finding.check} check, since other "
                f"sides leak into each other. Name them too, as in repair(['train', 'valid']). "
                f"{finding.message}"
            )
    return remaining
