"""The duplicates check: no row has its equal on another side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, SplitColumn
from foldframe.assignments.crossing import Crossings
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.duplicates.comparison import Comparer, Comparison
from foldframe.audit.checks.duplicates.examples import examples_of
from foldframe.audit.checks.shared.crossing_rows import NULL_AS_TEST, with_nulls_as_test
from foldframe.audit.checks.shared.leak_impact import of_copies
from foldframe.audit.checks.shared.wording import Touched, in_splits, inconclusive, side_names
from foldframe.audit.finding import Finding, Fix, Need
from foldframe.audit.profile.forms import stored_apart
from foldframe.audit.request import Request
from foldframe.audit.words import Argument, Words
from foldframe.backends.table import Query
from foldframe.errors import counted, listed
from foldframe.keys.key import Key, KeyPart, exact

NAME = "duplicates"
_MOST_KEY_COLUMNS = 6


def run(request: Request) -> Outcome:
    findings, guilty = list[Finding](), list[Comparison]()
    for assignment in request.comparable:
        comparer = Comparer(request, assignment)
        hidden, copies = list(_hiding_columns(comparer)), comparer.copies()
        comparison = copies.decisive
        if comparison and comparison.crossings:
            findings.append(_leak(comparer, comparison, comparison.crossings))
            guilty.append(comparison)
        elif copies.blank and not hidden:
            findings.append(_blank(copies.blank))
        elif copies.coarse and not hidden:
            findings.append(_coarse(*copies.coarse))
        elif comparison and not hidden:
            findings.append(_clean(comparison))
            if request.is_audit and not request.origin and assignment is request.comparable[0]:
                findings += _within_a_side(request, comparison)
        findings += hidden
        for column in with_nulls_as_test(request.catalog, assignment):
            unplaced = replace(assignment, columns=(column,))
            findings += _on_no_side(replace(comparison, assignment=unplaced)) if comparison else ()

    def rows() -> Any:
        # Assignments may have been compared on different columns, but mostly are not.
        alike = [c for c in guilty if c.equality.names == guilty[0].equality.names]
        columns = tuple(column for each in alike for column in each.assignment.columns)
        crossing = replace(guilty[0], assignment=Assignment("", columns)).crossing_rows()
        assert crossing is not None
        return request.table.restore(crossing.filtered())

    return Outcome(findings, rows if guilty else None, columns=request.duplicates.names)


def flag(request: Request, columns: Sequence[SplitColumn], side: int) -> Query | None:
    comparison = Comparer(request, Assignment("", tuple(columns))).copies().decisive
    crossing = comparison.crossing_rows() if comparison else None
    return crossing.flagged(side) if crossing else None


def _hiding_columns(comparer: Comparer) -> Iterator[Finding]:
    """Columns that would hide every copy, and that are not simply left out."""
    request, assignment = comparer.request, comparer.assignment
    names, chosen = (
        [n for n in request.duplicates.names if n != comparer.label],
        request.duplicates.chosen,
    )
    sides = comparer.on(names, {}).equality.sides
    hiding = [name for name in names if name in sides.empty]
    if len(hiding) < len(names):
        hiding = (
            [] if chosen else [n for n in hiding if len(sides.empty[n]) < len(sides.column.sides)]
        )
    if hiding:
        where = side_names(assignment, sides.column, sides.empty[hiding[0]])
        cause = f"{hiding[0]!r} is missing throughout {where}"
        if len(hiding) > 1:
            cause += f", and {counted(len(hiding) - 1, 'more column')} on some side"
        advice = "Give the columns the same names on every side, or compare on others."
        yield inconclusive(NAME, assignment, str(hiding[0]), cause, advice)
    for name in sides.texts:
        if name == comparer.label or (
            chosen and (name in sides.markers or request.profile[name].is_row_id)
        ):
            continue
        if forms := stored_apart(sides.heads, name):
            lead = "Write it the same way on both sides, or leave it out with "
            cause, advice = (
                f"{name!r} is stored {forms.ways}",
                Words(lead, Argument("ignore", [name]), "."),
            )
            yield inconclusive(NAME, assignment, str(name), cause, advice, forms.examples)


def _clean(comparison: Comparison) -> Finding:
    names = comparison.equality.names
    return Finding(
        NAME,
        "pass",
        f"No row has its equal on another side, {comparison.basis}.",
        comparison.assignment.name,
        counts={"rows": 0, "distinct_rows": 0, "columns": len(names)},
        compared=list(map(str, names)),
    )


def _within_a_side(request: Request, comparison: Comparison) -> Iterator[Finding]:
    sample, assignment = request.profile.sample, comparison.assignment
    if sample.share < 1 or not sample.is_copy.any():
        return
    compared = (sample.variables.get(name) for name in comparison.equality.names)
    # Rows that only their IDs tell apart may well be on two sides.
    if any(v and v.names_each_row for v in compared):
        return
    is_filled = np.any([v.codes.codes < v.codes.size for v in request.detected.features], axis=0)
    if rows := int((sample.is_copy & is_filled).sum()):
        verb = "repeats" if rows == 1 else "repeat"
        statement = f"{counted(rows, 'row')} {verb} an earlier one, but none across the split."
        yield Finding(NAME, "note", statement, assignment.name, counts={"repeats": rows})


def _coarse(comparison: Comparison, share: float) -> Finding:
    assert comparison.crossings is not None
    rows = counted(comparison.crossings.worst.shared_rows, "row")
    lead = "Name the columns that identify a row, in "
    return Finding(
        NAME,
        "note",
        f"Rows cannot be told apart {comparison.basis}. {rows} have an equal on another side, but "
        f"so few values repeat that often by chance ({share:.0%} do within one side), and a copy "
        "would not show.",
        comparison.assignment.name,
        summary=f"{rows} have an equal on another side, as chance gives on such columns.",
        compared=list(map(str, comparison.equality.names)),
        fixes=[Fix(Words(lead, Argument("duplicates"), " or ", Argument("group"), "."))],
    )


def _blank(comparison: Comparison) -> Finding:
    assert comparison.crossings is not None
    rows = counted(comparison.crossings.worst.shared_rows, "nearly blank row")
    return Finding(
        NAME,
        "note",
        f"{rows} have an equal on another side, {comparison.basis}. They hold too little to be "
        "told apart, and no fuller row has one.",
        comparison.assignment.name,
        summary=f"{rows} have an equal on another side, but no fuller row has.",
        compared=list(map(str, comparison.equality.names)),
    )


def _leak(comparer: Comparer, comparison: Comparison, found: Crossings) -> Finding:
    worst, assignment, equality = found.worst, comparison.assignment, comparison.equality
    touched, label = Touched.of(worst.column, worst.shared_rows_by_part), comparer.label
    examples, numbers, respelt = examples_of(comparison, worst)
    sentences: list[str | Argument] = [
        f"{found.up_to}{counted(worst.shared_rows, 'row')} ({worst.shared:,} distinct) have an "
        f"equal on another side, {comparison.basis}{in_splits(assignment, found.splits)}. "
        f"{touched.sentence}"
    ]
    counts = {
        "rows": worst.shared_rows,
        "distinct_rows": worst.shared,
        "columns": len(equality.names),
    }
    if labels := [n for n in equality.sides.relabelled if n in equality.respelt or n == label]:
        sentences.append(f" The labels of {listed(labels, 3)} are spelt differently on each side.")
    elif respelt is not None:
        lead = f" Some differ in the spelling of {respelt!r}; if that tells rows apart, use "
        sentences += [lead, Argument("duplicates", exact(respelt)), " among the columns."]
    counts |= touched.counts
    if conflicts := comparer.conflicting_rows(comparison):
        sentences.append(f" In {conflicts:,} of those rows, {label!r} conflicts with the equal's.")
        counts["conflicting_rows"] = conflicts
    advice = "Drop the repeats first. If they are separate events, name what tells them apart."
    return Finding(
        NAME,
        "fail",
        Words(*sentences),
        assignment.name,
        summary=f"Equal rows are on two sides, which touches {touched}.",
        splits=found.splits,
        counts=counts,
        compared=list(map(str, equality.names)),
        examples=examples,
        example_rows=numbers,
        need=Need(
            copies=_key_of_copies(comparison), training_rows=worst.training_rows, otherwise=advice
        ),
    ).with_impact(of_copies(comparer.request, equality.names, touched.share))


def _key_of_copies(comparison: Comparison) -> Key | None:
    """Copies agree on every column, so a few of the most varied keep them together."""
    profile, equality = comparison.equality.profile, comparison.equality
    names = [name for name in equality.names if not equality.table.is_nested(name)]
    names = [name for name in names if name not in equality.respelt]
    if len(names) > _MOST_KEY_COLUMNS:
        profile.fetch(names)
        heads = {name: profile[name].head for name in names}
        ranked = sorted(names, key=lambda n: (heads[n].has_nulls(), -heads[n].n_unique()))
        names = [name for name in names if name in ranked[:_MOST_KEY_COLUMNS]]
    return Key(tuple(KeyPart(name, name in equality.exact) for name in names)) if names else None


def _on_no_side(comparison: Comparison) -> Iterator[Finding]:
    if comparison.crossings:
        rows = int(comparison.crossings.worst.shared_rows_by_part[TEST])
        verb = "has" if rows == 1 else "have"
        statement = f"{counted(rows, 'row')} on no side (null) {verb} an equal in the folds."
        name = comparison.assignment.name
        yield Finding(NAME, "warn", statement, name, counts={"rows": rows}, fixes=[NULL_AS_TEST])


CHECK = Check(
    NAME,
    run,
    is_asked=lambda request: bool(request.duplicates),
    asked_by=Argument("duplicates", True),
    options=["duplicates"],
    judges_splits=True,
    flag=flag,
)
