"""The structure check: no side is empty, and nothing held out is used."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any

from foldframe.assignments.catalog import Assignment, Catalog
from foldframe.assignments.columns import TEST, TRAIN, VALID, SplitColumn
from foldframe.assignments.nesting import (
    dealt_though_held_out,
    enclosing,
    outer_of,
    outer_splits,
    trespass,
)
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.wording import in_splits, share_of
from foldframe.audit.finding import Finding, Fix, Need
from foldframe.audit.request import Request
from foldframe.audit.words import Argument, Words
from foldframe.backends.labels import Condition, PartedColumn
from foldframe.errors import counted

NAME = "structure"


def is_training_only(assignment: Assignment) -> bool:
    counts = assignment.columns[0].counts
    return assignment.is_holdout and bool(counts[TRAIN]) and not counts[[VALID, TEST]].any()


def run(request: Request) -> Outcome:
    catalog, assignments, within = request.catalog, request.assignments, request.arguments.within
    holdouts, outer = enclosing(catalog, within)
    findings, faults = [], list[Condition]()
    flags = None if request.counting.train_only is None else request.counting.flags(request.table)
    for assignment in assignments:
        if is_training_only(assignment) and not all(map(is_training_only, assignments)):
            statement = "Only training rows are here, so this hold-out is not checked."
            findings.append(Finding(NAME, "skipped", statement, assignment.name))
            continue
        own = [*_empty_sides(assignment)]
        if not any(assignment.columns[0] is holdout for holdout in holdouts):
            for holdout in holdouts:
                own += _held_out(catalog, assignment, holdout, faults)
        if within is not None:
            own += _nesting(catalog, assignment, outer, faults)
        if flags:
            tests = {column: _validating(column, flags) for column in assignment.columns}
            which = Words("of ", Argument("train_only", flags.name), " to validate")
            own += _trespasses(catalog, assignment, tests, faults, which, int(flags.counts[1]))
        if not any(finding.status == "fail" for finding in own):
            own.insert(0, _sound(assignment))
        findings += own

    def rows() -> Any:
        return catalog.table.filter(lambda read: reduce(or_, (fault(read) for fault in faults)))

    return Outcome(findings, rows if faults else None)


def _validating(column: SplitColumn, flags: PartedColumn) -> Condition:
    return lambda read: (read(flags) == 1) & column.validates_anywhere(read)


def _sound(assignment: Assignment) -> Finding:
    column = assignment.columns[0]
    nowhere = max(int(column.counts[-1]) for column in assignment.columns)
    if assignment.is_holdout:
        sides = (part for part in (TRAIN, VALID, TEST) if column.counts[part])
        statement = ", ".join(f"{column.counts[part]:,} {column.part_name(part)}" for part in sides)
        statement += " rows"
    else:
        statement = f"{counted(assignment.n_splits, 'split')}, with no side empty"
    if nowhere:
        up_to = "up to " if len(assignment.columns) > 1 else ""
        statement += f"; {up_to}{counted(nowhere, 'row')} on no side (null)"
    counts = {"splits": assignment.n_splits, "rows_on_no_side": nowhere}
    return Finding(NAME, "pass", statement + ".", assignment.name, counts=counts)


def _empty_sides(assignment: Assignment) -> Iterator[Finding]:
    lacking: dict[str, list[str]] = {"training": [], "validation or test": []}
    for column in assignment.columns:
        if column.kind == "holdout" and len(column.sides) > 1:
            # Without training rows, valid and test can still be compared.
            continue
        for side, totals in zip(lacking, column.side_sizes(), strict=True):
            if not totals.all():
                lacking[side] += column.split_names(column.validating[totals == 0])
        if not len(column.validating):
            lacking["validation or test"].append(str(column.name))
    nowhere = max(int(column.counts[-1]) for column in assignment.columns)
    for side, splits in lacking.items():
        if splits:
            nulls = f" {counted(nowhere, 'row')} are on no side (null)." if nowhere > 1 else ""
            yield Finding(
                NAME,
                "fail",
                f"There are no {side} rows{in_splits(assignment, splits)}.{nulls}",
                assignment.name,
                splits=splits,
                counts={"rows_on_no_side": nowhere},
                fixes=[Fix("Check the steps that label and filter the rows, or split again.")],
            )


def _held_out(
    catalog: Catalog, assignment: Assignment, holdout: SplitColumn, faults: list[Condition]
) -> Iterator[Finding]:
    tests = {column: dealt_though_held_out(column, holdout) for column in assignment.columns}
    yield from _trespasses(
        catalog,
        assignment,
        tests,
        faults,
        f"held out in {holdout.name!r}",
        int(holdout.counts[[VALID, TEST]].sum()),
    )


def _nesting(
    catalog: Catalog, assignment: Assignment, outer: Sequence[Assignment], faults: list[Condition]
) -> Iterator[Finding]:
    if outer and assignment.parsed is not None and not assignment.is_inner:
        return
    if not outer:
        if not assignment.is_inner:
            return
        found = outer_of(catalog, assignment)
        if found is None:
            statement = "Its outer splits are not known, so the nesting is not checked."
            fix = Fix(Words("Name the outer assignment with ", Argument("within"), "."))
            yield Finding(NAME, "skipped", statement, assignment.name, fixes=[fix])
            return
        outer = [found]
    if assignment.columns[0].name in [a.columns[0].name for a in outer]:
        return
    splits = outer_splits(catalog, assignment, outer)
    pairs = zip(assignment.columns, splits, strict=True)
    yield from _trespasses(
        catalog,
        assignment,
        {column: trespass(column, split) for column, split in pairs if split},
        faults,
        f"outside the training side of its outer split in {outer[0].name!r}",
    )


def _trespasses(
    catalog: Catalog,
    assignment: Assignment,
    tests: dict[SplitColumn, Condition],
    faults: list[Condition],
    which: str,
    of_all: int = 0,
) -> Iterator[Finding]:
    counts = catalog.table.count(list(tests.values()))
    guilty = [column for column, count in zip(tests, counts, strict=True) if count]
    if guilty:
        faults += [tests[column] for column in guilty]
        splits = [name for column in guilty for name in column.split_names()]
        used = share_of(max(counts), of_all, "row") if of_all else counted(max(counts), "row")
        yield Finding(
            NAME,
            "fail",
            Words(f"{assignment.name!r} uses {used} ", which, f"{in_splits(assignment, splits)}."),
            assignment.name,
            splits=splits,
            counts={"rows": max(counts)},
            need=Need(),
        )


CHECK = Check(NAME, run, is_asked=lambda request: True, judges_splits=True)
