"""Rows that were interpolated between others before the split."""

from collections.abc import Iterator

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.catalog import Assignment
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.detect.interpolated_rows import Interpolation
from foldframe.audit.finding import MOST_EXAMPLES, Finding, Fix
from foldframe.audit.request import Request
from foldframe.audit.words import Row, Words
from foldframe.errors import listed

NAME = "synthetic_rows"
_ADVICE = Fix("Split the original rows first, and then oversample the training side alone.")


def run(request: Request) -> Outcome:
    found = request.detected.interpolation
    if found is None:
        return Outcome([Finding(NAME, "skipped", "No two columns have unrounded numbers.")])
    if not request.assignments and len(found.triples):
        return Outcome([_suspect(request, found, None, found.triples)])
    return Outcome([*_judge(request, found)] or [_clean(found, None)])


def _judge(request: Request, found: Interpolation) -> Iterator[Finding]:
    for assignment in request.comparable:
        crossing = found.triples[_crosses(request, assignment, found.triples)]
        name = assignment.name
        yield _suspect(request, found, name, crossing) if len(crossing) else _clean(found, name)


def _crosses(request: Request, assignment: Assignment, triples: Array) -> Array:
    profile, crosses = request.profile, np.zeros(len(triples), bool)
    assert profile.sample.positions is not None
    for column in assignment.columns if len(triples) else ():
        parts = profile.at_hand.summarise([column.name]).read(column)[
            profile.sample.positions[triples]
        ]
        is_placed = parts != column.nowhere
        crosses |= ((parts != parts[:, :1]) & is_placed & is_placed[:, :1]).any(axis=1)
    return crosses


def _clean(found: Interpolation, assignment: str | None) -> Finding:
    statement = (
        f"None of {found.examined:,} rows examined lies between two others across the split."
    )
    return Finding(NAME, "pass", statement, assignment, compared=list(map(str, found.columns)))


def _suspect(
    request: Request, found: Interpolation, assignment: str | None, triples: Array
) -> Finding:
    positions, across = request.profile.sample.positions, " across the split" if assignment else ""
    assert positions is not None
    summary = (
        f"{len(triples):,} of {found.examined:,} rows examined lie exactly between two "
        f"others{across}, as SMOTE leaves them."
    )
    rows = positions[triples[np.argsort(triples[:, 0])[:MOST_EXAMPLES]]].tolist()
    shown = [Words(Row(a), " is between ", Row(b), " and ", Row(c)) for a, b, c in rows[:3]]
    return Finding(
        NAME,
        "warn",
        f"{summary} They were compared on {listed(found.columns, 3)}.",
        assignment,
        "(rows)",
        summary=summary,
        counts={"rows": len(triples), "examined_rows": found.examined},
        compared=list(map(str, found.columns)),
        examples=[] if request.is_on_engine else shown,
        fixes=[_ADVICE],
        is_suspect=True,
    )


CHECK = Check(NAME, run)
