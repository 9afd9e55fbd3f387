"""Finds what is on two sides of a split. Group keys and duplicate rows are judged alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array, count
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.backends.key_counts import KeyCounts, at_hand, count_keys, is_known, keyed_rows
from foldframe.backends.table import WEIGHT, Query, Table, own_name, part_alias
from foldframe.keys.key import Key
from foldframe.keys.reader import GroupReader


@dataclass(frozen=True)
class Crossing:
    """One column's keys, counted by part. A shared key is in another part too."""

    column: SplitColumn
    counts: KeyCounts
    keys_by_part: Array
    shared_by_part: Array
    shared_rows_by_part: Array
    keys: int
    shared: int
    shared_rows: int
    missing_by_part: Array

    @classmethod
    def measure(cls, column: SplitColumn, counts: KeyCounts) -> Crossing:
        spans, parts = counts.spans(), column.nowhere + 1
        keys = spans.keys.astype(np.int64) * spans.is_known
        is_shared, is_first = spans.is_known & (spans.low < spans.high), spans.part == spans.low
        shared, shared_rows = keys * is_shared, spans.rows * is_shared
        return cls(
            column,
            counts,
            count(spans.part, parts, keys),
            count(spans.part, parts, shared),
            count(spans.part, parts, shared_rows),
            int((keys * is_first).sum()),
            int((shared * is_first).sum()),
            int(shared_rows.sum()),
            count(spans.part, parts, spans.rows * ~spans.is_known),
        )

    @classmethod
    def of_key(cls, table: Table, key: Key, column: SplitColumn) -> Crossing:
        if not key.is_either:
            return cls.measure(column, count_keys(table, GroupReader(table, key), column))
        table.refuse_nested(key.columns)
        table, weights = at_hand(table, [*key.columns, column.name])
        query, (aliases,) = keyed_rows(table, [GroupReader(table, key)], [column])
        query = table.weighted(query, weights)
        counts = _count_ids(table, query, aliases, 0, column)
        # A row has several keys, and must count once.
        flagged = _with_shared(query, counts, aliases, "shared").select(
            shared=nw.col("shared").cast(nw.Int64) * nw.col(WEIGHT),
            part=part_alias(0),
            missing=(~is_known(aliases, nulls_match=False)).cast(nw.Int64) * nw.col(WEIGHT),
        )
        totals = flagged.group_by("part").agg(nw.col("shared", "missing").sum().cast(nw.Int64))
        found = table.fetch(totals.filter(nw.col("part") != column.nowhere))
        by_part, missing = (
            count(found["part"].to_numpy(), column.nowhere + 1, found[name].to_numpy())
            for name in ("shared", "missing")
        )
        return replace(
            cls.measure(column, counts),
            shared_rows_by_part=by_part,
            shared_rows=int(by_part.sum()),
            missing_by_part=missing,
        )

    @property
    def totals(self) -> dict[str, int]:
        """As a finding's counts."""
        return {"keys": self.shared, "rows": self.shared_rows, "distinct_keys": self.keys}

    @property
    def training_rows(self) -> int:
        """Those that are shared, where one side trains."""
        return 0 if self.column.kind == "fold" else int(self.shared_rows_by_part[TRAIN])

    def faulty_splits(self) -> list[str]:
        if not self.shared:
            return []
        parts = self.column.validating
        return self.column.split_names(parts[self.shared_by_part[parts] > 0])

    def worst(self, most: int) -> tuple[pl.DataFrame, list[str]]:
        """The shared keys with the most rows, and where each one is."""
        part, aliases = nw.col("part"), self.counts.aliases
        known = self.counts.query.filter(is_known(aliases, self.counts.nulls_match))
        spans = known.group_by(*aliases).agg(
            nw.col("rows").sum(),
            part.min().alias("low"),
            part.max().alias("high"),
            nw.len().alias("parts"),
        )
        by, rising = ["rows", *aliases], [False] + [True] * len(aliases)
        shared = spans.filter(nw.col("parts") > 1)
        top = self.counts.table.fetch(shared.top_k(most, by=by, reverse=rising))
        top = top.sort(by, descending=[not up for up in rising])
        places = []
        for rows, low, high, parts in top.select("rows", "low", "high", "parts").iter_rows():
            where = f"{self.column.part_name(low)} and {self.column.part_name(high)}"
            if parts > 2:
                where = f"{parts} {'folds' if self.column.kind == 'fold' else 'sides'}"
            places.append(f"{int(rows):,} rows, in {where}")
        return top.select(aliases), places


def _count_ids(
    table: Table, query: Query, aliases: Sequence[str], index: int, column: SplitColumn
) -> KeyCounts:
    """The counts for columns that hold IDs of one kind, as if they were one below the other."""
    name = own_name("id")
    each = (query.select(nw.col(a).alias(name), WEIGHT, part=part_alias(index)) for a in aliases)
    placed = nw.concat(each).filter(nw.col("part") != column.nowhere)
    counts = table.keep(placed.group_by(name, "part").agg(rows=nw.col(WEIGHT).sum().cast(nw.Int64)))
    return KeyCounts(table, counts, [name], nulls_match=False)


def _with_shared(query: Query, counts: KeyCounts, aliases: Sequence[str], flag: str) -> Query:
    table, (name,) = counts.table, counts.aliases
    parts = counts.query.drop_nulls(name).group_by(name).agg(nw.len().alias("parts"))
    shared = table.fetch_summary(parts.filter(nw.col("parts") > 1).select(name), "IDs")[name]
    marks = {alias: f"{alias}_shared" for alias in aliases}
    for alias, mark in marks.items():
        plan = pl.DataFrame({alias: shared, mark: np.ones(len(shared), bool)})
        query = table.look_up(query, plan, [alias])
    is_shared = nw.any_horizontal((~nw.col(m).is_null() for m in marks.values()), ignore_nulls=True)
    return query.with_columns(is_shared.alias(flag)).drop(*marks.values())


def with_shared_ids(
    table: Table, query: Query, aliases: Sequence[str], index: int, column: SplitColumn
) -> tuple[Query, str]:
    """The query, and its new column: whether any of a row's IDs is on two sides."""
    flag = f"{aliases[0]}_crosses{index}"
    counts = _count_ids(table, table.weighted(query, None), aliases, index, column)
    return _with_shared(query, counts, aliases, flag), flag


@dataclass(frozen=True)
class Crossings:
    """The crossings of an assignment's columns. Only the worst is kept whole, to save memory."""

    worst: Crossing
    leaking: list[SplitColumn]
    splits: list[str]
    missing_rows: int
    # The first crossing, if any, in which a side has no key at all.
    keyless: Crossing | None
    # The same, for a side that mostly has none.
    sparse: Crossing | None

    @classmethod
    def of(cls, crossings: Iterable[Crossing]) -> Crossings:
        worst, keyless, leaking, splits, missing = None, None, list[SplitColumn](), list[str](), 0
        sparse = None
        for crossing in crossings:
            missing = max(missing, int(crossing.missing_by_part.sum()))
            if sparse is None and crossing.column.sides_mostly_without(crossing.missing_by_part):
                sparse = crossing
            splits += crossing.faulty_splits()
            if crossing.shared:
                leaking.append(crossing.column)
            if keyless is None and crossing.column.sides_without(crossing.keys_by_part):
                keyless = crossing
            if worst is None or (crossing.shared, crossing.keys) > (worst.shared, worst.keys):
                worst = crossing
        assert worst is not None
        return cls(worst, leaking, splits, missing, keyless, sparse)

    @classmethod
    def of_key(cls, table: Table, key: Key, columns: Sequence[SplitColumn]) -> Crossings:
        return cls.of(Crossing.of_key(table, key, column) for column in columns)

    @property
    def up_to(self) -> str:
        """How a message starts, if its numbers are those of the worst of several columns."""
        return "Up to " if len(self.leaking) > 1 else ""
