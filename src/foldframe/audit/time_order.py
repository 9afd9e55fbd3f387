"""Measures how one assignment column's sides lie in time."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from foldframe.arrays import Array, Coded, count, highest, limits, lowest, single
from foldframe.assignments.columns import TEST, TRAIN, VALID, SplitColumn
from foldframe.audit.finding import MOST_EXAMPLES
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table
from foldframe.errors import LimitError
from foldframe.keys.groups import read_groups, shown_key
from foldframe.keys.key import Key
from foldframe.planning import overlap
from foldframe.planning.timeline import Timeline
from foldframe.time.lengths import Length, Steps
from foldframe.time.times import read_times

MOST_COMPARISONS = 2_000_000_000


@dataclass(frozen=True)
class TimeRule:
    """What the caller asked of the times."""

    table: Table
    time: Hashable
    label_end: Hashable | None
    by: Key | None
    # The gap in forward order, the embargo in purged order.
    margin: Length | None
    purged: bool

    @property
    def times(self) -> list[Hashable]:
        return [self.time] if self.label_end is None else [self.time, self.label_end]

    def summarise(self, columns: Sequence[SplitColumn], extremes_only: bool = False) -> RowSummary:
        names = [column.name for column in columns] + (self.by.columns if self.by else [])
        if extremes_only:
            return self.table.summarise(names, extremes=self.times)
        return self.table.summarise([*names, *self.times])

    def series(self, rows: RowSummary) -> Coded:
        return read_groups(rows, self.by) if self.by else single(len(rows))

    @cached_property
    def line(self) -> Timeline:
        rows = self.summarise([])
        times, series = read_times(rows, self.time), self.series(rows)
        known = ~times.missing["time"] if times.missing else slice(None)
        return Timeline(times.start[known], Coded(series.codes[known], series.size), None)

    def as_code(self) -> list[str]:
        """The arguments beside `time=`, as a user would type them."""
        named = {"label_end": self.label_end, "by": None if self.purged else self.by}
        code = [f"{name}={value!r}" for name, value in named.items() if value is not None]
        return [*code, str(self.margin)] if self.margin else code


@dataclass
class Verdict:
    splits: list[str] = field(default_factory=list)
    # Rows to remove from the earlier and the later side of the worst split, where known.
    removed: tuple[int, int] | None = None
    examples: list[str] = field(default_factory=list)
    stretches: float = 1


class ColumnInTime:
    """One assignment column's rows in time. Rows without a time count as on no side."""

    def __init__(self, rule: TimeRule, column: SplitColumn, rows: RowSummary) -> None:
        self.rule, self.column, self.rows = rule, column, rows
        self.times = read_times(rows, rule.time, rule.label_end)
        self.times.clock.admit(rule.margin)
        self.start, self.reach = self.times.start, self.times.reach
        self.series, self.parts = rule.series(rows), rows.parts(column)
        self.missing = 0
        if self.times.missing:
            lacking = np.logical_or.reduce(list(self.times.missing.values()))
            self.missing = rows.total_of(lacking & column.is_placed(rows.read))
            # A row whose label's end is unknown still reaches at least its own time.
            self.reach = np.where(lacking, self.start, self.reach)
            if "time" in self.times.missing:
                self._set_aside(self.times.missing["time"])

    def _set_aside(self, rows: Array) -> None:
        self.parts = Coded(np.where(rows, self.column.nowhere, self.parts.codes), self.parts.size)

    def _with_margin(self, points: Array, series: Array) -> Array:
        margin = self.rule.margin
        if margin is None:
            return points
        if isinstance(margin.size, Steps):
            return self.rule.line.advance(points, margin.size.n, series)
        return self.times.clock.shift(points[None], margin.size).ravel()

    def _contrasts(self) -> Iterator[tuple[Array, Array]]:
        """Pairs of an earlier and a later set of parts."""
        parts = np.arange(self.parts.size)
        if self.column.kind == "fold":
            yield parts < self.column.nowhere, parts < len(self.column.validating)
            return
        for early, late in ((TRAIN, VALID), (VALID, TEST), (TRAIN, TEST)):
            if self.column.counts[early] and self.column.counts[late]:
                yield parts == early, parts == late

    def _names(self, parts: Array) -> list[str]:
        return self.column.split_names(np.unique(parts)) if len(parts) else []

    def order(self) -> Verdict:
        """Judge forward order from each side's first and last times alone."""
        cells = overlap.Cells.of(self.series, self.parts)
        first, last = lowest(self.start, cells.of_row), highest(self.reach, cells.of_row)
        never, always = limits(last)
        failing, cases = [np.zeros(0, np.intp)], []
        for early, late in self._contrasts():
            latest = overlap.highest_elsewhere(
                np.where(early[cells.part], last, never), cells.series
            )
            met = np.flatnonzero(late[cells.part] & (latest > never) & (first < always))
            reached = self._with_margin(latest[met], cells.series.codes[met])
            excess = reached.astype(float) - first[met]
            is_late = reached >= first[met]
            failing.append(cells.part[met[is_late]])
            worst = np.argsort(-excess[is_late], kind="stable")[:MOST_EXAMPLES]
            for index in np.flatnonzero(is_late)[worst]:
                cell = met[index]
                cases.append(
                    (-excess[index], int(early.argmax()), cells, cell, latest[cell], first[cell])
                )
        cases.sort(key=lambda case: case[0])
        examples = [self._example(*case[1:]) for case in cases[:MOST_EXAMPLES]]
        return Verdict(self._names(np.concatenate(failing)), examples=examples)

    def _example(
        self, early: int, cells: overlap.Cells, cell: int, last: object, first: object
    ) -> str:
        column, show, part = self.column, self.times.clock.show, int(cells.part[cell])
        earlier = "train" if column.kind == "fold" else column.part_name(early)
        later = column.part_name(part)
        where = "" if column.kind == "holdout" or column.name == "fold" else f"{column.name}: "
        if self.rule.by:
            series = shown_key(self.rows, self.rule.by, self.series, cells.series.codes[cell])
            where += f"{self.rule.by.label} {series}: "
        return f"{where}{earlier} reaches {show(last)}, and {later} starts at {show(first)}"

    def mend(self, mark: bool) -> tuple[tuple[int, int], Array]:
        """The fewest rows to remove from the worst split; and, if asked, those of every split."""
        start, reach = self.start, self._with_margin(self.reach, self.series.codes)
        if start.dtype != reach.dtype:
            start = start.astype(reach.dtype)
        removed, marked = np.zeros(2, np.int64), np.zeros(len(start), bool)
        contrasts = list(self._contrasts())
        for early, late in contrasts:
            cells = overlap.Cells.of(self.series, self.parts)
            sides = (cells, early[cells.part], late[cells.part], start, reach)
            mending = overlap.cheapest_cuts(*sides, self.rows.weights)
            by_part = [
                count(cells.part, self.parts.size, rows)
                for rows in (mending.early_rows, mending.late_rows)
            ]
            removed += np.array(by_part)[:, int((by_part[0] + by_part[1]).argmax())]
            if mark or len(contrasts) > 1:
                marked |= overlap.cut_rows(*sides, mending.cuts)
                self._set_aside(marked)
        return (int(removed[0]), int(removed[1])), marked

    def purge(self) -> tuple[Verdict, Array]:
        if len(self.column.validating) * len(self.start) > MOST_COMPARISONS:
            raise LimitError(
                f"order='purged' would compare {len(self.start):,} rows in "
                f"{len(self.column.validating):,} splits. The limit for the two multiplied is "
                f"{MOST_COMPARISONS:,}."
            )
        verdict, failing = Verdict(removed=(0, 0)), []
        marked, codes = np.zeros(len(self.start), bool), self.parts.codes
        for early, late in self._contrasts():
            for part in np.flatnonzero(late).tolist():
                later = np.flatnonzero(codes == part)
                earlier = np.flatnonzero(early[codes] & (codes != part))
                guarded = self._with_margin(self.reach[later], self.series.codes[later])
                touch, stretches = overlap.touching(
                    self.series, earlier, later, self.start, self.reach, guarded
                )
                verdict.stretches = max(verdict.stretches, stretches)
                if touch.any():
                    failing.append(part)
                    own = np.zeros_like(marked)
                    own[earlier[touch]] = True
                    marked |= own
                    rows = self.rows.total_of(own if self.column.kind == "fold" else marked)
                    verdict.removed = max(verdict.removed or (0, 0), (rows, 0))
        verdict.splits = self._names(np.array(failing, np.intp))
        show = self.times.clock.show
        spans = np.unique(np.column_stack((self.start[marked], self.reach[marked])), axis=0)
        verdict.examples = [
            f"{self.column.name}: a training row "
            + (f"from {show(a)} to {show(b)}" if a < b else f"at {show(a)}")
            for a, b in spans[:MOST_EXAMPLES]
        ]
        return verdict, marked
