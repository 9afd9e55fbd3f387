"""The seen check: every ID of a held-out row also trains, as `holdout(by=ff.either(…))` ensures."""

from typing import Any

import numpy as np

from foldframe.arrays import Array, Coded, count, varies
from foldframe.assignments.catalog import Assignment, columns_in
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.wording import in_splits, inconclusive
from foldframe.audit.finding import MOST_EXAMPLES, Finding, Need
from foldframe.audit.request import Request
from foldframe.audit.words import Argument
from foldframe.backends.rows import RowSummary
from foldframe.errors import brief, counted
from foldframe.keys.groups import read_ids, stored_ids
from foldframe.keys.key import Key

NAME = "seen"


class _Ids:
    """The IDs of a summary's rows, one column below the other."""

    def __init__(self, rows: RowSummary, key: Key) -> None:
        self.rows, self.key, self.ids = rows, key, read_ids(rows, key.parts)

    def of(self, column: SplitColumn) -> tuple[Array, Array]:
        """Which IDs are held out, and which of those do not train in that split."""
        parts = np.tile(self.rows.read(column), len(self.key.parts))
        placed = (parts != column.nowhere) & ~self.ids.missing
        parts, ids = parts[placed], Coded(self.ids.codes[placed], self.ids.size)
        held = count(ids.codes[column.validates_anywhere(lambda _: parts)], ids.size) > 0
        if column.kind == "fold":
            return held, held & ~varies(parts, ids)
        return held, held & (count(ids.codes[parts == TRAIN], ids.size) == 0)

    def rows_with(self, column: SplitColumn, some: Array) -> Array:
        has_one = some[self.ids.codes].reshape(-1, len(self.rows)).any(axis=0)
        mask: Array = has_one & column.validates_anywhere(self.rows.read)
        return mask


def run(request: Request) -> Outcome:
    key, table = request.linking, request.table
    assert key is not None
    names = [column.name for column in columns_in(request.comparable)]
    ids = _Ids(table.summarise([*key.columns, *names]), key)
    offending = np.zeros(len(ids.rows), bool)
    findings = [_judge(ids, assignment, offending) for assignment in request.comparable]

    def rows() -> Any:
        return table.matching(ids.rows, offending)

    return Outcome(findings, rows if offending.any() else None, columns=key.columns)


def _judge(ids: _Ids, assignment: Assignment, offending: Array) -> Finding:
    """It marks the rows at fault in `offending`."""
    key, splits, rows = ids.key, list[str](), np.zeros_like(offending)
    held, new = np.zeros((2, ids.ids.size), bool)
    for column in assignment.columns:
        own_held, own_new = ids.of(column)
        held, new = held | own_held, new | own_new
        if (mask := ids.rows_with(column, own_new)).any():
            splits += column.split_names(np.unique(ids.rows.read(column)[mask]))
            rows |= mask
    offending |= rows
    about, n_held = (assignment.name, key.label), int(held.sum())
    if not n_held:
        cause = f"{key!r} is missing in every held-out row"
        return inconclusive(NAME, assignment, key.label, cause, "Give every side its IDs.")
    if not splits:
        statement = f"All {counted(n_held, 'held-out ID')} of {key!r} also train."
        return Finding(NAME, "pass", statement, *about, compared=key.labels)
    counts = {"keys": int(new.sum()), "rows": ids.rows.total_of(rows)}
    lacking = f"{counts['keys']:,} of the {counted(n_held, 'held-out ID')} of {key!r}"
    statement = f"No training row has {lacking}{in_splits(assignment, splits)}."
    return Finding(
        NAME,
        "fail",
        f"{statement} That touches {counted(counts['rows'], 'held-out row')}.",
        *about,
        summary=f"No training row has {lacking}.",
        splits=list(dict.fromkeys(splits)),
        counts=counts,
        compared=key.labels,
        examples=list(
            map(brief, stored_ids(ids.rows, key.parts, np.flatnonzero(new)[:MOST_EXAMPLES]))
        ),
        need=Need(otherwise="Too many IDs have only a row or two. Hold out fewer rows."),
    )


CHECK = Check(
    NAME,
    run,
    is_asked=lambda request: request.linking is not None,
    asked_by=Argument("by"),
    is_offered=False,
    judges_splits=True,
)
