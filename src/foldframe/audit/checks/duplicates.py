"""The duplicates check: no row has its equal on another side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, SplitColumn
from foldframe.assignments.crossing import Crossings
from foldframe.audit import leaks
from foldframe.audit.column_traits import Traits
from foldframe.audit.copies import Comparison, compare_rows, conflicting_rows, examples_of
from foldframe.audit.finding import (
    Finding,
    Outcome,
    contaminated,
    in_splits,
    side_names,
    unjudged,
)
from foldframe.audit.request import Request
from foldframe.audit.storage import stored_apart
from foldframe.backends.table import Query
from foldframe.errors import counted, listed


def run(request: Request) -> Outcome:
    findings, guilty = list[Finding](), list[Comparison]()
    for assignment in request.comparable:
        traits = Traits(request.table, request.duplicates.names, assignment.columns[0])
        blind = list(_blind_spots(assignment, traits, request.duplicates.chosen))
        comparison, doubt = compare_rows(assignment, traits, request.duplicates, request.is_audit)
        if comparison.crossings:
            findings.append(
                _with_conflicts(request, comparison, _leak(comparison, comparison.crossings))
            )
            guilty.append(comparison)
        elif not blind:
            findings.append(doubt or _clean(comparison))
        findings += blind
        for column in leaks.with_nulls_as_test(request.catalog, assignment):
            findings += _on_no_side(
                replace(comparison, assignment=replace(assignment, columns=(column,)))
            )

    def rows() -> Any:
        # Assignments may have been compared on different columns, but mostly are not.
        alike = [c for c in guilty if c.equality.names == guilty[0].equality.names]
        columns = tuple(column for each in alike for column in each.assignment.columns)
        merged = replace(guilty[0], assignment=Assignment("", columns))
        assert merged.query is not None
        return request.table.restore(leaks.crossing_rows(merged.query, merged.suspects, True))

    return Outcome(findings, rows if guilty else None)


def flag(request: Request, columns: Sequence[SplitColumn], side: int) -> Query | None:
    traits = Traits(request.table, request.duplicates.names, columns[0])
    comparison = compare_rows(
        Assignment("", tuple(columns)), traits, request.duplicates, request.is_audit
    )[0]
    if comparison.query is None:
        return None
    return leaks.flag_crossings(comparison.query, comparison.suspects, nulls_match=True, side=side)


def _blind_spots(assignment: Assignment, traits: Traits, chosen: bool) -> Iterator[Finding]:
    """Columns that would hide every copy, and that are not simply left out."""
    column = traits.column
    partly = [name for name, parts in traits.empty.items() if len(parts) < len(column.sides)]
    hiding = (
        list(traits.empty) if len(traits.empty) == len(traits.names) else [] if chosen else partly
    )
    if hiding:
        where = side_names(column, traits.empty[hiding[0]], len(assignment.columns) > 1)
        cause = f"{hiding[0]!r} is missing throughout {where}"
        cause += f", and {counted(len(hiding) - 1, 'more column')} on some side" * (len(hiding) > 1)
        remedy = "Give the columns the same names on every side, or compare on others."
        yield unjudged("duplicates", assignment, str(hiding[0]), cause, remedy)
    for name in traits.texts:
        if chosen and name in (*traits.side_markers, *traits.row_ids):
            continue
        if forms := stored_apart(traits.table, name, column, traits.samples(name)):
            remedy = f"Write it the same way on both sides, or leave it out with ignore=[{name!r}]."
            yield unjudged(
                "duplicates", assignment, str(name), f"{name!r} is stored {forms}", remedy
            )


def _clean(comparison: Comparison) -> Finding:
    message = f"No row has its equal on another side, {comparison.basis}."
    counts = {"rows": 0, "distinct_rows": 0, "columns": len(comparison.equality.names)}
    return Finding("duplicates", "pass", message, comparison.assignment.name, counts=counts)


def _leak(comparison: Comparison, found: Crossings) -> Finding:
    worst, assignment, equality = found.worst, comparison.assignment, comparison.equality
    touched, counts = contaminated(worst.column, worst.shared_rows_by_part)
    examples, numbers, respelt = examples_of(comparison, worst)
    message = (
        f"{found.up_to}{counted(worst.shared_rows, 'row')} ({worst.shared:,} distinct) have an "
        f"equal on another side, {comparison.basis}{in_splits(assignment, found.splits)}. {touched}"
    )
    if equality.respelt:
        message += (
            f" The labels of {listed(equality.respelt, 3)} are spelt differently on each side."
        )
    elif respelt is not None:
        message += (
            f" Some differ in the spelling of {respelt!r}; if that tells rows apart, list "
            f"ff.exact({respelt!r}) in duplicates=."
        )
    counts = {
        "rows": worst.shared_rows,
        "distinct_rows": worst.shared,
        "columns": len(equality.names),
        **counts,
    }
    return Finding(
        "duplicates",
        "fail",
        message,
        assignment.name,
        None,
        found.splits,
        counts,
        None,
        examples,
        None,
        numbers,
    )


def _with_conflicts(request: Request, comparison: Comparison, finding: Finding) -> Finding:
    target = request.target
    if (label := request.duplicates.label) is not None:
        traits = replace(comparison.equality.traits, names=[label])
        if label in traits.relabelled and label not in comparison.equality.names:
            spelling = f" The labels of {label!r} are spelt differently on each side."
            finding = replace(finding, message=finding.message + spelling)
    conflicts = conflicting_rows(comparison, target)
    if not conflicts:
        return finding
    message = (
        f"{finding.message} In {conflicts:,} of those rows, {target!r} conflicts with the equal's."
    )
    return replace(
        finding, message=message, counts={**finding.counts, "conflicting_rows": conflicts}
    )


def _on_no_side(comparison: Comparison) -> Iterator[Finding]:
    if comparison.crossings:
        rows = int(comparison.crossings.worst.shared_rows_by_part[TEST])
        verb = "has" if rows == 1 else "have"
        message = f"{counted(rows, 'row')} on no side (null) {verb} an equal in the folds."
        name, counts = comparison.assignment.name, {"rows": rows}
        yield Finding("duplicates", "warn", message, name, counts=counts, remedy=leaks.NULL_AS_TEST)
