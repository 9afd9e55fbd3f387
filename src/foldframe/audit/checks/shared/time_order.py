"""Measures how one assignment column's sides lie in time."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, count, highest, limits, lowest, single, varies
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, TRAIN, VALID, SplitColumn
from foldframe.audit.checks.shared.wording import side_names
from foldframe.audit.finding import MOST_EXAMPLES
from foldframe.audit.words import Argument, Words
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table, part_alias, value_alias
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
    # Nobody named it, so an engine is not asked for its every timestamp.
    is_suspected: bool = False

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


@dataclass
class Verdict:
    """How one column lies in time. `splits` are those at fault."""

    splits: list[str] = field(default_factory=list)
    # Rows to remove from the earlier and the later side of the worst split, where known.
    removed: tuple[int, int] | None = None
    examples: list[str] = field(default_factory=list)
    stretches: float = 1
    # By part, the later rows that an earlier side reaches.
    touched: Array | None = None
    # Why nothing could be compared, if so.
    unjudged: str | None = None
    unjudged_values: Sequence[str] = ()


class ColumnInTime:
    """One assignment column's rows in time. Rows without a time count as on no side."""

    def __init__(self, rule: TimeRule, column: SplitColumn, rows: RowSummary) -> None:
        self.rule, self.column, self.rows = rule, column, rows
        self.times = read_times(rows, rule.time, rule.label_end)
        self.times.clock.admit(rule.margin)
        self.start, self.reach = self.times.start, self.times.reach
        self.series, self.parts = rule.series(rows), rows.parts(column)
        self.missing = 0
        self.lacking: dict[str, list[int]] = {}
        self.timeless = np.zeros_like(column.counts)
        if self.times.missing:
            lacking = np.logical_or.reduce(list(self.times.missing.values()))
            self.missing = rows.total_of(lacking & column.is_placed(rows.read))
            for argument, mask in self.times.missing.items():
                known = column.counts - rows.where(mask).count(rows.where(mask).parts(column))
                parts = column.sides_without(known)
                if argument == "time":
                    self.timeless = column.counts - known
                # In forward order nothing follows the last side, so its labels may end any time.
                is_last = argument == "label_end" and not rule.purged and column.kind != "fold"
                self.lacking[argument] = [
                    p for p in parts if not (is_last and p == column.sides[-1])
                ]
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

    @cached_property
    def _cells(self) -> overlap.Cells:
        return overlap.Cells.of(self.series, self.parts)

    @cached_property
    def _last(self) -> Array:
        return highest(self.reach, self._cells.of_row)

    def order(self) -> Verdict:
        """Judge forward order from each side's first and last times alone."""
        cells, last = self._cells, self._last
        first = lowest(self.start, cells.of_row)
        never, always = limits(last)
        failing, cases, unjudged = [np.zeros(0, np.intp)], [], list[str]()
        for early, late in self._contrasts():
            latest = overlap.highest_elsewhere(
                np.where(early[cells.part], last, never), cells.series
            )
            met = np.flatnonzero(late[cells.part] & (latest > never) & (first < always))
            if len(met) and self.column.kind == "holdout":
                unjudged = unjudged or self._other_units(
                    cells, early, first, latest[met], first[met]
                )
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
        verdict = Verdict(self._names(np.concatenate(failing)), examples=examples)
        if unjudged:
            verdict.unjudged = f"{self.rule.time!r} jumps as if to other units"
            verdict.unjudged_values = unjudged
        return verdict

    def _other_units(
        self, cells: overlap.Cells, early: Array, firsts: Array, latest: Array, next_first: Array
    ) -> list[str]:
        """Seconds on one side and milliseconds on the next would always seem in order."""
        begin, end, then = firsts[early[cells.part]].min(), latest.max(), next_first.min()
        if not (self.times.clock.is_numeric and 1e4 < end < 10 * begin and then / 100 > end):
            return []
        show = self.times.clock.show
        return [f"{show(end)} to {show(then)}"]

    def _reached(self) -> tuple[overlap.Cells, Array]:
        """For each cell, the latest time that an earlier side of its series reaches."""
        cells, last = self._cells, self._last
        never = limits(last)[0]
        reached = np.full(len(last), never)
        for early, late in self._contrasts():
            latest = overlap.highest_elsewhere(
                np.where(early[cells.part], last, never), cells.series
            )
            met = np.flatnonzero(late[cells.part] & (latest > never))
            moved = self._with_margin(latest[met], cells.series.codes[met])
            reached = reached.astype(np.result_type(reached, moved))
            reached[met] = np.maximum(reached[met], moved)
        return cells, reached

    def touched(self) -> Array:
        """By part, the rows that start no later than an earlier side reaches."""
        cells, reached = self._reached()
        is_met = reached > limits(self.reach)[0]
        # In a shuffled split nearly every row is touched, so the few that are not are sought.
        late = np.flatnonzero(self.start > reached[is_met].min())
        late = late[self.start[late] > reached[cells.of_row.codes[late]]]
        weights = None if self.rows.weights is None else self.rows.weights[late]
        clear = count(cells.of_row.codes[late], cells.of_row.size, weights)
        is_plain = self.series.size == 1 and not self.times.missing
        rows = self.column.counts if is_plain else self.rows.count(cells.of_row)
        return count(cells.part, self.parts.size, (rows - clear) * is_met)

    def touched_in_the_engine(self) -> Array:
        """The same, from a summary of each side's first and last times, for a plain rule."""
        (cells, reached), ticks = self._reached(), self.rows.join_keys[self.rule.time]
        is_met = reached > limits(self.reach)[0]
        ends = ticks.gather([int(np.argmax(self.reach == end)) for end in reached[is_met]])
        plan = pl.DataFrame({part_alias(0): cells.part[is_met].astype(np.int32), "end": ends})
        table = self.rule.table
        rows = table.look_up(table.query([self.rule.time], [self.column]), plan, [part_alias(0)])
        early = rows.filter(nw.col(value_alias(0)) <= nw.col("end"))
        found = table.fetch(table.aggregate(early, [part_alias(0)]))
        return count(found[part_alias(0)].to_numpy(), self.parts.size, found["rows"].to_numpy())

    def forced(self, side: int) -> Array:
        """The rows of one side that must go, if no other side loses any."""
        marked, codes = np.zeros(len(self.start), bool), self.parts.codes
        own = np.flatnonzero(codes == side)
        guarded = self._with_margin(self.reach, self.series.codes)
        for other in (part for part in self.column.sides if part != side):
            rest, is_later = np.flatnonzero(codes == other), side > other
            units = Coded(self.series.codes[rest], self.series.size)
            if self.rule.purged:
                ends = (guarded, self.reach[rest]) if is_later else (self.reach, guarded[rest])
                marked[own] |= overlap.touching(self.series, own, rest, self.start, *ends)[0]
            elif is_later:
                marked[own] |= (
                    self.start[own] <= highest(guarded[rest], units)[self.series.codes[own]]
                )
            else:
                marked[own] |= (
                    guarded[own] >= lowest(self.start[rest], units)[self.series.codes[own]]
                )
        return marked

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

    def _shares_a_series(self) -> bool:
        placed = self.parts.codes != self.column.nowhere
        parts, series = self.parts.codes[placed], Coded(self.series.codes[placed], self.series.size)
        return bool(varies(parts, series).any())

    def why_unjudged(self, assignment: Assignment) -> str | None:
        """Why the order of some side cannot be judged, if it cannot."""
        for argument, parts in self.lacking.items():
            if parts:
                name = getattr(self.rule, argument)
                return (
                    f"{name!r} is missing throughout {side_names(assignment, self.column, parts)}"
                )
        if self.rule.by and not self._shares_a_series():
            return Words("no series of ", Argument("by", self.rule.by), " has rows on two sides")
        return None

    def purge(self) -> tuple[Verdict, Array]:
        if len(self.column.validating) * len(self.start) > MOST_COMPARISONS:
            raise LimitError(
                f"order='purged' would compare {len(self.start):,} rows in "
                f"{len(self.column.validating):,} splits. The limit for the two multiplied is "
                f"{MOST_COMPARISONS:,}."
            )
        verdict, failing = Verdict(removed=(0, 0)), []
        marked, codes = np.zeros(len(self.start), bool), self.parts.codes
        is_touched = np.zeros_like(marked)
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
                    ends = self.reach.astype(guarded.dtype)
                    ends[later] = guarded
                    is_touched[later] |= overlap.touching(
                        self.series, later, earlier, self.start, ends, self.reach[earlier]
                    )[0]
                    own = np.zeros_like(marked)
                    own[earlier[touch]] = True
                    marked |= own
                    rows = self.rows.total_of(own if self.column.kind == "fold" else marked)
                    verdict.removed = max(verdict.removed or (0, 0), (rows, 0))
        verdict.splits = self._names(np.array(failing, np.intp))
        weights = None if self.rows.weights is None else self.rows.weights[is_touched]
        verdict.touched = count(codes[is_touched], self.parts.size, weights)
        show = self.times.clock.show
        spans = np.unique(np.column_stack((self.start[marked], self.reach[marked])), axis=0)
        verdict.examples = [
            f"{self.column.name}: a training row "
            + (f"from {show(a)} to {show(b)}" if a < b else f"at {show(a)}")
            for a, b in spans[:MOST_EXAMPLES]
        ]
        return verdict, marked
