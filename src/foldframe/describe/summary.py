"""`summary`: a table of every split's sides."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Coded, count, highest, limits, lowest, single
from foldframe.assignments.catalog import Catalog, Folds, columns_in
from foldframe.assignments.columns import ROLES
from foldframe.assignments.counting import Counting
from foldframe.assignments.crossing import Crossing
from foldframe.assignments.roles import Roles
from foldframe.assignments.sides import Sides, spread_of
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods, open_table
from foldframe.backends.table import Table
from foldframe.errors import LimitError
from foldframe.keys.amounts import read_flags, read_weights
from foldframe.keys.classes import Spread, read_classes
from foldframe.keys.key import Key, Keys, parse_keys
from foldframe.planning.overlap import highest_elsewhere, lowest_elsewhere
from foldframe.time.clock import Clock
from foldframe.time.times import read_times

MOST_CLASSES = 1_000


class SummaryMethod[Frame](FrameMethods[Frame]):
    """The method of `.cv` that tabulates splits."""

    def summary(
        self,
        folds: Folds = None,
        *,
        group: Keys = None,
        stratify: Keys = None,
        weight: ColumnLike = None,
        train_only: ColumnLike = None,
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
            weight: Add the side's `weight`, the sum of this column, and give every share by it.
            train_only: Add the side's `train_only` rows, and leave them out of every share.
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
        time = table.resolve_any("time", time)
        columns = columns_in(Catalog.open(table, roles, ignore, folds).choose(folds))
        frames, zone, counting = [], None, Counting.parse(table, weight, train_only)
        for sides in map(Sides.of, columns):
            data = (
                _sizes(table, sides)
                | _amounts(table, sides, counting)
                | _groups(table, sides, groups)
            )
            for key in classes:
                data |= _classes(table, sides, key, spread_of(columns[0]), counting)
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


def _amounts(table: Table, sides: Sides, counting: Counting) -> dict[str, Any]:
    if not counting.columns:
        return {}
    column, data = sides.column, dict[str, Any]()
    rows = Counting().among(table.summarise([*column.names, *counting.columns]), column)
    parts, copies = rows.read(column), sides.weights(rows)
    amounts = np.ones(len(rows), np.int64) if copies is None else copies
    is_extra = np.zeros(len(rows), bool)
    if counting.train_only is not None:
        is_extra = read_flags(rows, counting.train_only)
        data["train_only"] = sides.totals(count(parts, column.nowhere + 1, amounts * is_extra))
    if counting.weight is not None:
        amounts = amounts * read_weights(rows, counting.weight).amounts
        data["weight"] = sides.totals(np.bincount(parts, amounts, column.nowhere + 1))
    by_part = np.bincount(parts, amounts * ~is_extra, column.nowhere + 1)
    return data | {"share": sides.totals(by_part) / (by_part.sum() or 1)}


def _groups(table: Table, sides: Sides, keys: Sequence[Key]) -> dict[str, Any]:
    data = {}
    for key in keys:
        found = Crossing.of_key(table, key, sides.column)
        elsewhere = found.keys - (found.keys_by_part - found.shared_by_part)
        name = "groups" if len(keys) == 1 else f"{key.label} groups"
        data[name] = sides.choose(found.keys_by_part, elsewhere)
    return data


def _classes(
    table: Table, sides: Sides, key: Key, spread: Spread, counting: Counting
) -> dict[str, Any]:
    rows = table.summarise([*sides.column.names, *key.columns, *counting.columns])
    classes = read_classes(rows, key, spread)
    if classes.size > MOST_CLASSES:
        raise LimitError(
            f"stratify={key!r} has {classes.size:,} classes, and summary shows at most "
            f"{MOST_CLASSES:,}. Merge them, or use check(stratify=...)."
        )
    if counting.columns:
        # Every split must name the same classes, so rows that do not count only lose their weight.
        counted = counting.weighed(counting.among(rows, sides.column))
        weights = np.ones(len(counted), np.int64) if counted.weights is None else counted.weights
        rows = replace(rows, weights=counted.spread(weights).clip(0))
    found, sizes = sides.class_counts(rows, classes)
    shares = found / np.maximum(1, sizes[:, None])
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
