"""The time check: nothing that trains is known as late as what it is judged on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, VALID, SplitColumn
from foldframe.audit.finding import Finding, Outcome, in_splits
from foldframe.audit.time_order import ColumnInTime, TimeRule, Verdict
from foldframe.errors import LimitError, counted


def check_time(rule: TimeRule, assignments: Sequence[Assignment]) -> Outcome:
    findings, guilty = list[Finding](), list[SplitColumn]()
    for assignment in assignments:
        verdicts, missing = [], 0
        for column in assignment.columns:
            query = ColumnInTime(
                rule, column, rule.summarise([column], extremes_only=not rule.purged)
            )
            verdict = query.purge()[0] if rule.purged else query.order()
            if verdict.splits:
                guilty.append(column)
                if not rule.purged:
                    verdict.removed = _fewest(rule, column)
            verdicts.append(verdict)
            missing = max(missing, query.missing)
        findings += _judge(rule, assignment, verdicts, missing)

    def rows() -> object:
        whole = rule.summarise(guilty)
        views = (ColumnInTime(rule, column, whole) for column in guilty)
        masks = [query.purge()[1] if rule.purged else query.mend(mark=True)[1] for query in views]
        return rule.table.matching(whole, np.logical_or.reduce(masks))

    return Outcome(findings, rows if guilty else None)


def _fewest(rule: TimeRule, column: SplitColumn) -> tuple[int, int] | None:
    try:
        return ColumnInTime(rule, column, rule.summarise([column])).mend(mark=False)[0]
    except LimitError:
        # The verdict stands, even where an engine has too many timestamps to count the rows.
        return None


def _judge(
    rule: TimeRule, assignment: Assignment, verdicts: Sequence[Verdict], missing: int
) -> Iterator[Finding]:
    about = (assignment.name, str(rule.time))
    margin = f", allowing for {rule.margin}" if rule.margin else ""
    splits = [name for verdict in verdicts for name in verdict.splits]
    stretches = max(verdict.stretches for verdict in verdicts)
    if splits:
        worst = max(verdicts, key=lambda v: (bool(v.splits), sum(v.removed or ())))
        fault = "overlap" if rule.purged else "are out of order"
        message = f"The sides {fault} on {rule.time!r}{margin}{in_splits(assignment, splits)}."
        counts = {}
        if worst.removed:
            early, late = worst.removed
            counts = {"rows": early + late, "earlier_side_rows": early, "later_side_rows": late}
            mended = "the worst" if len(splits) > 1 else "it"
            message += f" {_removal(assignment, early, late)} would mend {mended}."
        yield Finding("time", "fail", message, *about, splits, counts, examples=worst.examples)
    elif stretches > max(2, assignment.n_splits):
        message = (
            f"No spans overlap on {rule.time!r}, but a validation side lies in {stretches:,.0f} "
            "separate stretches, as in a shuffled split."
        )
        yield Finding("time", "warn", message, *about)
    else:
        sound = (
            "No training row overlaps a later side"
            if rule.purged
            else "Each side ends before the next begins"
        )
        each = f", in each series of {rule.by!r}" if rule.by else ""
        yield Finding("time", "pass", f"{sound} on {rule.time!r}{margin}{each}.", *about)
    if missing:
        message = f"A time is missing in {counted(missing, 'row')}, whose order cannot be judged."
        remedy = "Fill in the times, or split with missing='skip' to leave those rows out."
        yield Finding("time", "warn", message, *about, counts={"rows": missing}, remedy=remedy)


def _removal(assignment: Assignment, early: int, late: int) -> str:
    counts = assignment.columns[0].counts
    earlier, later = "training", "validation"
    if assignment.is_holdout and counts[TEST]:
        earlier, later = ("earlier-side", "later-side") if counts[VALID] else ("training", "test")
    sides = [
        counted(rows, f"{side} row") for rows, side in ((early, earlier), (late, later)) if rows
    ]
    return f"Removing {' and '.join(sides)}"
