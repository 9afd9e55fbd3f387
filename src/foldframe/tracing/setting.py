"""The rows that a trace works on, their sides, and what the call says of their columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array, Coded, count, each
from foldframe.assignments.catalog import Catalog, Folds, columns_in
from foldframe.assignments.columns import Split
from foldframe.backends.computed import Computed
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rebuilding import Rebuilder
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, LimitError, silenced
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key, as_argument, columns_of, parse_keys
from foldframe.planning.linking import link
from foldframe.planning.randomness import Stream
from foldframe.schemes.holdout import HoldoutScheme
from foldframe.time.lengths import Steps, parse_length
from foldframe.time.times import read_times

MOST_CELLS = 100_000_000
_LEAST_SAMPLE = 100
# Of a stretch of time, the most that may follow the first held-out row.
_LATER_SHARE = 0.3


@dataclass(frozen=True)
class Timing:
    """Each row's place among the distinct times, and the first place whose targets it may not read.

    A row without a time has -1 for both.
    """

    column: Hashable
    steps: Array
    unknown_from: Array
    has_gap: bool

    @cached_property
    def order(self) -> Array:
        return np.argsort(self.steps, kind="stable").astype(np.uint32)


@dataclass(frozen=True)
class Setting:
    """`rows` are positions in the caller's frame, and every other array is over those.

    The `fixed` columns are never altered. `split` is None for a hold-out of our own.
    """

    rebuilder: Rebuilder
    rows: Array
    trains: Array
    validates: Array
    is_held: Array
    split: Split | None
    assignment: str | None
    fixed: frozenset[Hashable]
    targets: Sequence[Hashable]
    timing: Timing | None
    series: Sequence[Hashable]
    groups: Sequence[Hashable]
    key: Sequence[Hashable]
    seed: int

    @property
    def table(self) -> MemoryTable:
        return self.rebuilder.table

    @property
    def is_sampled(self) -> bool:
        return len(self.rows) < self.table.height

    @property
    def trains_earlier(self) -> Array:
        """The training rows that come before every held-out row."""
        assert self.timing is not None
        steps = self.timing.steps
        first = steps[self.is_held & (steps >= 0)].min(initial=len(steps))
        earlier: Array = self.trains & (steps >= 0) & (steps < first)
        return earlier

    def stream(self, purpose: str) -> Stream:
        return Stream(self.seed, purpose)

    @classmethod
    def of(cls, frame: object, folds: Folds, given: dict[str, Any]) -> Setting:
        """`given` has the keyword arguments of `trace`."""
        seed = arguments.whole("seed", given["seed"], 0)
        most = arguments.whole("sample", given["sample"], _LEAST_SAMPLE)
        rebuilder = Rebuilder.of(frame)
        table = rebuilder.table
        rows = table.summarise()
        targets, key, by, group = (
            _keys(table, n, given[n]) for n in ("target", "key", "by", "group")
        )
        time = _keys(table, "time", given["time"])
        if len(columns_of(time)) > 1:
            raise FoldframeError(f"time={given['time']!r} must be one column.")
        if not time:
            arguments.refuse("without time=", gap=given["gap"])
        if not targets:
            arguments.refuse("without target=", gap=given["gap"])
        if min(table.height, most) * len(table.names) > MOST_CELLS:
            raise LimitError(
                f"trace would copy over {MOST_CELLS:,} cells for each run, which is the limit. "
                "Lower sample=, or select the columns that the function reads."
            )
        timing = _timing(rows, time[0].columns[0], given["gap"]) if time else None
        catalog = Catalog.open(table, given["roles"], given["ignore"], folds)
        if folds is not None or catalog.all():
            chosen = catalog.choose(folds)
            splits = [split for assignment in chosen for split in assignment.splits()]
            split, name = splits[-1 if timing else 0] if splits else None, chosen[0].name
            sides = _sides(rows, split, catalog, name)
            ours = catalog.own_names(columns_in(chosen))
        else:
            split, name, ours = None, None, set()
            sides = _own_holdout(table, timing, group, seed)
        kept = np.arange(table.height)
        if table.height > most:
            kept = _sample(rows, sides[2], timing, [*group] or [*by], most, seed)
        if timing:
            timing = replace(
                timing, steps=timing.steps[kept], unknown_from=timing.unknown_from[kept]
            )
        trains, validates, is_held = (side[kept] for side in sides)
        if not (trains.any() and validates.any()):
            raise FoldframeError(f"sample={most} leaves a side with no rows. Raise it.")
        fixed = frozenset({*ours, *columns_of(targets, time, by)})
        return cls(
            rebuilder,
            kept,
            trains,
            validates,
            is_held,
            split,
            name,
            fixed,
            columns_of(targets),
            timing,
            columns_of(by),
            columns_of(group),
            columns_of(key),
            seed,
        )


def _keys(table: MemoryTable, argument: str, given: Any) -> list[Key]:
    keys = parse_keys(table, argument, given)
    for name in columns_of(keys):
        if isinstance(name, Computed) or not table.is_column(name):
            raise FoldframeError(
                f"{argument}={name!r} cannot be used in trace, which must know the cells that it "
                "stands for. Put it in a column of its own, and name that."
            )
    table.refuse_nested(columns_of(keys))
    return keys


def _timing(rows: RowSummary, column: Hashable, gap: Any) -> Timing:
    times, length = read_times(rows, column), parse_length("gap", gap, may_be_zero=True)
    times.clock.admit(length)
    is_known = ~times.missing["time"] if times.missing else np.ones(len(rows), bool)
    distinct = np.unique(times.start[is_known])
    if len(distinct) < 3:
        raise FoldframeError(
            f"time={column!r} has under three values, so it has no future to alter."
        )
    firsts = np.arange(len(distinct))
    if length and isinstance(length.size, Steps):
        firsts = np.maximum(0, firsts - length.size.n)
    elif length:
        reach = times.clock.shift(distinct[None], length.size).ravel()
        firsts = np.searchsorted(np.maximum.accumulate(reach), distinct)
    steps = np.where(is_known, np.searchsorted(distinct, times.start), -1)
    return Timing(column, steps, np.append(firsts, [-1])[steps], length is not None)


def _sides(
    rows: RowSummary, split: Split | None, catalog: Catalog, name: str
) -> tuple[Array, Array, Array]:
    """The rows that train, those that validate, and all that are held out."""
    if split is None or not (split.trains(rows.read).any() and split.validates(rows.read).any()):
        raise FoldframeError(
            f"{name!r} has no split with both training and held-out rows. Split again, or pass "
            f"ignore={name!r} to trace on a hold-out of our own."
        )
    trains, validates = split.trains(rows.read), split.validates(rows.read)
    around = [*catalog.holdouts(), *([split.column] if split.column.kind == "holdout" else [])]
    is_held = np.logical_or.reduce([validates, *(c.is_held_out(rows.read) for c in around)])
    return trains, validates, is_held & ~trains


def _own_holdout(
    table: MemoryTable, timing: Timing | None, group: Sequence[Key], seed: int
) -> tuple[Array, Array, Array]:
    how: dict[str, Any] = {"seed": seed}
    if timing:
        how = {"time": timing.column, "missing": "skip"}
    elif group:
        how |= {"group": as_argument(group), "missing": "together"}
    with silenced():
        made = HoldoutScheme(table.native).holdout(
            prefix="traced", ignore=table.unique_names(), **how
        )
    own = open_memory_table(made)
    (column,) = Catalog(own).named("folds", "traced_set")[0].columns
    (split,), read = column.splits(), RowSummary(own).read
    return split.trains(read), split.validates(read), split.validates(read)


def _sample(
    rows: RowSummary,
    is_held: Array,
    timing: Timing | None,
    keys: Sequence[Key],
    most: int,
    seed: int,
) -> Array:
    """An unbroken stretch of time around the split's edge; or else whole groups of each side."""
    if timing:
        steps = timing.steps
        ends = np.cumsum(np.bincount(steps[steps >= 0]))
        edge = max(1, int(steps[is_held & (steps >= 0)].min(initial=len(ends) - 1)))
        later = max(_LATER_SHARE * most, most - int(ends[edge - 1]))
        last = max(edge, int(np.searchsorted(ends, ends[edge - 1] + later, "right")) - 1)
        first = min(edge - 1, int(np.searchsorted(ends, ends[last] - most)) + 1)
        return np.flatnonzero((steps >= first) & (steps <= last))
    groups: Coded = link([read_groups(rows, key) for key in keys]) if keys else each(len(rows))
    order = Stream(seed, "sample").permutation(groups.size)
    sizes = count(groups.codes, groups.size)[order]
    holds_out = count(groups.codes[is_held], groups.size)[order] > 0
    is_taken = np.zeros(groups.size, bool)
    for side in (holds_out, ~holds_out):
        room = max(sizes[side].sum() * most / len(rows), min(most / 10, sizes[side].sum()))
        is_taken[order[side]] = np.cumsum(sizes[side]) <= max(room, sizes[side][:1].sum())
    return np.flatnonzero(is_taken[groups.codes])
