"""How all the columns of an assignment lie in time."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from foldframe.arrays import Array
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.sides import Sides
from foldframe.audit.checks.check import Chart
from foldframe.audit.checks.shared.time_order import ColumnInTime, TimeRule, Verdict
from foldframe.audit.checks.shared.wording import Touched
from foldframe.audit.request import Request
from foldframe.describe.summary import time_spans
from foldframe.errors import LimitError


@dataclass
class TimeVerdicts:
    """`sparse` is the first column with a side that mostly lacks times, and its rows that do."""

    by_column: dict[SplitColumn, Verdict] = field(default_factory=dict)
    missing_rows: int = 0
    sparse: tuple[SplitColumn, Array] | None = None

    @classmethod
    def of(cls, rule: TimeRule, assignment: Assignment) -> TimeVerdicts:
        found = cls()
        for column in assignment.columns:
            laid = ColumnInTime(rule, column, rule.summarise([column], not rule.purged))
            verdict = found.by_column[column] = laid.purge()[0] if rule.purged else laid.order()
            if cause := laid.why_unjudged(assignment):
                verdict.unjudged, verdict.unjudged_values = cause, ()
            if verdict.splits and not rule.purged:
                _count_rows(laid, verdict)
            found.missing_rows = max(found.missing_rows, laid.missing)
            if not (found.sparse or verdict.unjudged) and column.sides_mostly_without(
                laid.timeless
            ):
                found.sparse = column, laid.timeless
        return found

    @property
    def leaking(self) -> list[SplitColumn]:
        return [column for column, verdict in self.by_column.items() if verdict.splits]

    @property
    def splits(self) -> list[str]:
        return [name for verdict in self.by_column.values() for name in verdict.splits]

    @property
    def stretches(self) -> float:
        return max(verdict.stretches for verdict in self.by_column.values())

    @property
    def unjudged(self) -> Verdict | None:
        return next((verdict for verdict in self.by_column.values() if verdict.unjudged), None)

    @property
    def _worst_column(self) -> SplitColumn:
        return max(self.leaking, key=lambda column: sum(self.by_column[column].removed or ()))

    @property
    def worst(self) -> Verdict:
        return self.by_column[self._worst_column]

    @property
    def touched(self) -> Touched | None:
        """None where an engine has too many times to count the rows."""
        by_part = self.worst.touched
        return None if by_part is None else Touched.of(self._worst_column, by_part)

    @property
    def counts(self) -> dict[str, int]:
        counts = self.touched.counts if self.touched else {}
        if self.worst.removed:
            early, late = self.worst.removed
            counts |= {"rows": early + late, "earlier_side_rows": early, "later_side_rows": late}
        return counts

    def is_shuffled(self, assignment: Assignment) -> bool:
        """Whether a validation side lies in more stretches than blocks of time would give."""
        return self.stretches > max(2, assignment.n_splits)


def _count_rows(laid: ColumnInTime, verdict: Verdict) -> None:
    """The order was judged on each side's first and last times. Counting rows takes them all."""
    rule = laid.rule
    if rule.is_suspected and not rule.table.has_summary([laid.column.name, *rule.times]):
        verdict.touched = None if rule.by or rule.label_end else laid.touched_in_the_engine()
        return
    # The verdict stands, even where an engine has too many timestamps to fetch.
    with suppress(LimitError):
        if laid.rows.weights is not None:
            laid = ColumnInTime(laid.rule, laid.column, laid.rule.summarise([laid.column]))
        verdict.touched = laid.touched()
        verdict.removed = laid.mend(mark=False)[0]


def span_charts(request: Request, time: Hashable) -> Iterator[Chart]:
    """The first and last time of each side."""
    for sides in map(Sides.of, request.charted):
        clock, first, last = time_spans(request.table, sides, time)
        if not (known := [side for side in sides.shown if first[side] is not None]):
            continue
        low, high = min(first[side] for side in known), max(last[side] for side in known)
        ends = {
            s: [round((e[s] - low) / ((high - low) or 1), 4) for e in (first, last)] for s in known
        }
        bars = [{"side": sides.name(side), "spans": [span]} for side, span in ends.items()]
        title = f"Span of {time!r} {sides.caption}"
        yield Chart(title, bars, ends=[clock.show(low), clock.show(high)])
