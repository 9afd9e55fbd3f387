"""`summary`: a table of every split's sides."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Coded, count, highest, limits, lowest, single
from foldframe.assignments.catalog import Catalog, Folds, columns_in
from foldframe.assignments.columns import ROLES
from foldframe.assignments.crossing import Crossing
from foldframe.assignments.roles import Roles
from foldframe.assignments.sides import Sides, spread_of
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import Frame, FrameMethods, open_table
from foldframe.backends.table import Table
from foldframe.errors import LimitError
from foldframe.keys.classes import Spread, read_classes
from foldframe.keys.key import Key, Keys, parse_keys
from foldframe.planning.overlap import highest_elsewhere, lowest_elsewhere
from foldframe.time.clock import Clock
from foldframe.time.times import read_times

MOST_CLASSES = 1_000


class SummaryMethod(FrameMethods[Frame]):
    """The method of `.cv` that tabulates splits."""

    def summary(
        self,
        folds: Folds = None,
        *,
        group: Keys = None,
        stratify: Keys = None,
        time: ColumnLike = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Any:
        """A frame with one row for each split and side: a pandas one for pandas, else a Polars one.

        It gives the side's `rows` (with their draws), their `share` of the split's rows, and the
        rows `left_out` of the split.

        Args:
            folds: The assignment, or a list of columns.
            group: Add the number of `groups`; with a list, a column for each key.
            stratify: Add each class's share of the side, in columns such as `died=1`.
            time: Add the side's `first` and `last` time.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            The table, with a row for each split and side.

        Raises:
            FoldframeError: An argument is unsound, or the frame has no such assignment.

        Examples:
            >>> sets = pl.DataFrame({"day": range(10)}).cv.holdout(0.2, time="day", gap=1)
            >>> sets.cv.summary(time="day")
            shape: (2, 7)
            ┌───────┬───────┬──────┬──────────┬──────────┬───────┬──────┐
            │ split ┆ side  ┆ rows ┆ share    ┆ left_out ┆ first ┆ last │
            │ ---   ┆ ---   ┆ ---  ┆ ---      ┆ ---      ┆ ---   ┆ ---  │
            │ str   ┆ str   ┆ i64  ┆ f64      ┆ i64      ┆ i64   ┆ i64  │
            ╞═══════╪═══════╪══════╪══════════╪══════════╪═══════╪══════╡
            │ set   ┆ train ┆ 7    ┆ 0.777778 ┆ 1        ┆ 0     ┆ 6    │
            │ set   ┆ test  ┆ 2    ┆ 0.222222 ┆ 1        ┆ 8     ┆ 9    │
            └───────┴───────┴──────┴──────────┴──────────┴───────┴──────┘
        """
        table = open_table(self._frame)
        groups, classes = parse_keys(table, "group", group), parse_keys(table, "stratify", stratify)
        time = None if time is None else table.resolve("time", time)
        columns = columns_in(Catalog.open(table, roles, ignore, folds).choose(folds))
        frames, zone = [], None
        for sides in map(Sides.of, columns):
            data = _sizes(table, sides) | _groups(table, sides, groups)
            for key in classes:
                data |= _classes(table, sides, key, spread_of(columns[0]))
            if time is not None:
                clock, *ends = time_spans(table, sides, time)
                data["first"], data["last"] = map(clock.restore, ends)
                zone = clock.zone
            frames.append(pl.DataFrame(data))
        return table.build(pl.concat(frames), zone)


def _sizes(table: Table, sides: Sides) -> dict[str, Any]:
    column, by_part = sides.column, sides.column.counts
    if column.draws is not None:
        rows = table.summarise(column.names)
        by_part = count(rows.read(column), column.nowhere + 1, sides.weights(rows))
    sizes = sides.totals(by_part)
    return {
        "split": pl.Series(column.split_names(), dtype=pl.String).gather(sides.splits),
        "side": pl.Series(ROLES).gather(sides.roles),
        "rows": sizes,
        "share": sizes / max(1, by_part[:-1].sum()),
        "left_out": np.full(len(sizes), column.counts[-1]),
    }


def _groups(table: Table, sides: Sides, keys: Sequence[Key]) -> dict[str, Any]:
    data = {}
    for key in keys:
        found = Crossing.of_key(table, key, sides.column)
        elsewhere = found.keys - (found.keys_by_part - found.shared_by_part)
        name = "groups" if len(keys) == 1 else f"{key.label} groups"
        data[name] = sides.choose(found.keys_by_part, elsewhere)
    return data


def _classes(table: Table, sides: Sides, key: Key, spread: Spread) -> dict[str, Any]:
    rows = table.summarise([*sides.column.names, *key.columns])
    classes = read_classes(rows, key, spread)
    if classes.size > MOST_CLASSES:
        raise LimitError(
            f"stratify={key!r} has {classes.size:,} classes, and summary shows at most "
            f"{MOST_CLASSES:,}. Merge them, or use check(stratify=...)."
        )
    found = sides.class_counts(rows, classes)
    shares = found / np.maximum(1, found.sum(axis=1, keepdims=True))
    data: dict[str, Any] = {}
    for code in range(classes.size):
        name = f"{key.label}={classes.name(code)}"
        data[f"{name} ({code})" if name in data else name] = shares[:, code]
    return data


def time_spans(table: Table, sides: Sides, time: Hashable) -> tuple[Clock, pl.Series, pl.Series]:
    """Each side's first and last time, as ticks of the clock."""
    column = sides.column
    rows = table.summarise([column.name], extremes=[time])
    times, parts = read_times(rows, time), rows.parts(column)
    if times.missing:
        parts = Coded(np.where(times.missing["time"], column.nowhere, parts.codes), parts.size)
    ends = []
    for extreme, elsewhere in ((lowest, lowest_elsewhere), (highest, highest_elsewhere)):
        by_part = extreme(times.start, parts)[:-1]
        ticks = sides.choose(by_part, elsewhere(by_part, single(len(by_part))))
        unknown = pl.Series(np.isin(ticks, limits(ticks)))
        ends.append(pl.Series(ticks).set(unknown, None))
    return times.clock, ends[0], ends[1]
