"""Counts rows by key and part, where a key is a group key or a whole row's values."""

from collections import ChainMap
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import count
from operator import or_
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, gather, pair, run_starts, tally
from foldframe.backends.key_reader import Groups, KeyReader
from foldframe.backends.labels import Condition, PartedColumn
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Query, Table, part_alias, part_reader, value_alias

_MOST_SPELLINGS = 4
MOST_ROW_NUMBERS = 6


@dataclass(frozen=True)
class Spans:
    """A table with a line for each set of keys that lie alike.

    Their number is `keys`. They have `rows` in `part`, and their first and last parts are `low`
    and `high`. `is_known` is false for the missing key.
    """

    part: Array
    low: Array
    high: Array
    is_known: Array
    keys: Array
    rows: Array


class KeyCounts:
    """`query` has the `rows` of each key and `part` that occur together; `aliases` hold the key."""

    def __init__(
        self, table: Table, query: Query, aliases: Sequence[str], nulls_match: bool
    ) -> None:
        self.table, self.query = table, query
        self.aliases, self.nulls_match = aliases, nulls_match

    def spans(self) -> Spans:
        part = nw.col("part")
        spanned = self.query.with_columns(
            low=part.min().over(self.aliases),
            high=part.max().over(self.aliases),
            is_known=is_known(self.aliases, self.nulls_match),
        )
        totals = spanned.group_by("part", "low", "high", "is_known").agg(
            nw.len().alias("keys"), nw.col("rows").sum().cast(nw.Int64)
        )
        return Spans(**{series.name: series.to_numpy() for series in self.table.fetch(totals)})


class _CodeCounts(KeyCounts):
    """In memory, keys are codes, and sorted arrays give their spans without a query."""

    def __init__(self, summary: RowSummary, groups: Groups, parts: Coded) -> None:
        cell_of_row = pair(groups, parts)
        cells, rows = tally(cell_of_row)
        if summary.weights is not None:
            places = np.searchsorted(cells, cell_of_row.codes)
            rows = np.bincount(places, summary.weights).astype(np.int64)
        codes = cells // parts.size
        part = cells - codes * parts.size
        placed = part != parts.size - 1
        self._groups, self._cells = groups, (codes[placed], part[placed], rows[placed])
        assert isinstance(summary.source, MemoryTable)
        self.table, self.aliases, self.nulls_match = summary.source, [value_alias(0)], False
        self.summary = summary

    @cached_property
    def query(self) -> Query:  # type: ignore[override]
        codes, part, rows = self._cells
        counts = {self.aliases[0]: _with_missing(codes, self._groups), "part": part, "rows": rows}
        return nw.from_native(pl.LazyFrame(counts))

    def spans(self) -> Spans:
        codes, part, rows = self._cells
        firsts = np.flatnonzero(run_starts(codes))
        lengths = np.diff(firsts, append=len(codes))
        low, high = part[firsts].repeat(lengths), part[firsts + lengths - 1].repeat(lengths)
        known = codes < self._groups.size - self._groups.has_missing
        return Spans(part, low, high, known, np.ones_like(rows), rows)


def is_known(aliases: Sequence[str], nulls_match: bool) -> nw.Expr:
    """Where nulls match, one value is enough. A row with none has nothing that could leak."""
    each = (~nw.col(alias).is_null() for alias in aliases)
    return (nw.any_horizontal if nulls_match else nw.all_horizontal)(each, ignore_nulls=True)


def count_by_part(
    table: Table, query: Query, values: Sequence[str], index: int, column: PartedColumn
) -> Query:
    """For each value and `part` that occur together, the `rows` that have them."""
    placed = query.select(*values, part=part_alias(index))
    if column.counts[-1]:
        placed = placed.filter(nw.col("part") != column.nowhere)
    return table.aggregate(placed, [*values, "part"])


def at_hand(table: Table, names: Sequence[Hashable]) -> tuple[Table, Array | None]:
    """An engine's summary of these columns and its weights, if it has one; or else the table."""
    if table.to_memory is None or not table.has_summary(names):
        return table, None
    rows = table.summarise(names)
    assert isinstance(rows.source, MemoryTable)
    return rows.source, rows.weights


def count_keys(table: Table, key: KeyReader, column: PartedColumn) -> KeyCounts:
    """The counts for a group key. A missing key is null."""
    if table.has_summary(names := [*key.columns, column.name]):
        rows = table.summarise(names)
        return _CodeCounts(rows, key.groups(rows), rows.parts(column))
    # Counting first means that only distinct spellings are turned into group text.
    aliases = [value_alias(index) for index in range(len(key.columns))]
    stored = count_by_part(table, _query(table, key.columns, [column]), aliases, 0, column)
    settled = key.settle(stored, aliases)
    if settled is not stored:
        settled = settled.group_by(*aliases, "part").agg(nw.col("rows").sum().cast(nw.Int64))
    return KeyCounts(table, settled, aliases, nulls_match=False)


def keyed_rows(
    table: Table, keys: Sequence[KeyReader], columns: Sequence[PartedColumn]
) -> tuple[Query, list[list[str]]]:
    """A query of every row, and for each key the columns that hold it."""
    if isinstance(table, MemoryTable):
        read, free = [key.codes(RowSummary(table)) for key in keys], map(value_alias, count())
        each = [{next(free): _with_missing(ids.codes, ids) for ids in own} for own in read]
        frame = table.query([], columns).to_native().with_columns(**dict(ChainMap(*each)))
        return nw.from_native(frame), [list(own) for own in each]
    names = [name for key in keys for name in key.columns]
    query, free = _query(table, names, columns), map(value_alias, range(len(names)))
    aliases = [[next(free) for _ in key.columns] for key in keys]
    for key, own in zip(keys, aliases, strict=True):
        query = key.settle(query, own)
    return query, aliases


def count_known(
    table: Table,
    key: KeyReader,
    scopes: Sequence[Condition | None],
    columns: Sequence[PartedColumn],
) -> tuple[int, int, list[int]]:
    """All the rows; those in any scope that lack the key; and those in each scope that have it.

    A scope is a condition on `columns`, or None for every row.
    """
    if isinstance(table, MemoryTable):
        if not table.height:
            return 0, 0, []
        rows = RowSummary(table)
        groups = key.groups(rows)
        if not (groups.has_missing or any(scopes)):
            return table.height, 0, [table.height] * len(scopes)
        known = ~groups.missing
        masks = [scope(rows.read) if scope else True for scope in scopes]
        lacking = int(np.count_nonzero(reduce(or_, masks) > known))
        return table.height, lacking, [int(np.count_nonzero(known & mask)) for mask in masks]
    query, (aliases,) = keyed_rows(table, [key], columns)
    has_key, read = is_known(aliases, nulls_match=False), part_reader(columns)
    tests = [scope(read) if scope else has_key | nw.lit(True) for scope in scopes]
    flags = [reduce(or_, tests) & ~has_key, *(test & has_key for test in tests)]
    flagged = query.select(flag.cast(nw.Int64).alias(f"n{i}") for i, flag in enumerate(flags))
    total, *counts = (
        int(n or 0) for n in table.fetch(flagged.select(nw.len(), nw.all().sum())).row(0)
    )
    return total, counts[0], counts[1:]


def first_rows_of_each_side(rows: pl.DataFrame) -> dict[Any, list[int]]:
    """For each `key`, a few values of `row`, taken from each `part` in turn."""
    turn = pl.col("row").rank("ordinal").over("key", "part")
    chosen = pl.col("row").head(MOST_ROW_NUMBERS).sort()
    return dict(rows.sort(turn, "row").group_by("key").agg(chosen).iter_rows())


def spellings(
    counts: KeyCounts, key: KeyReader, wanted: pl.DataFrame, column: PartedColumn
) -> tuple[list[list[Any]], list[list[int]]]:
    """How each wanted key, a row of `count_keys`' key columns, is stored; and its first rows."""
    table, first_rows = counts.table, []
    if isinstance(counts, _CodeCounts):
        groups = key.groups(counts.summary)
        is_wanted = np.zeros(groups.size, bool)
        is_wanted[wanted[value_alias(0)].to_numpy()] = True
        rows = counts.summary.where(gather(is_wanted, groups.codes))
        codes, places = (
            rows.pick(groups.codes),
            np.arange(len(rows)) if rows.positions is None else rows.positions,
        )
        by_key_code = first_rows_of_each_side(
            pl.DataFrame({"key": codes, "part": rows.read(column), "row": places})
        )
        first_rows = [by_key_code[code] for code in wanted.to_series()]
        stored = {f"s{i}": rows.series(name) for i, name in enumerate(key.columns)}
        found = pl.DataFrame({value_alias(0): codes, **stored}).unique()
    else:
        query = table.aggregate(_query(table, key.columns, []), wanted.columns)
        query = query.with_columns(**{f"s{i}": nw.col(a) for i, a in enumerate(wanted.columns)})
        plan = wanted.with_columns(wanted=True)
        found = table.fetch(
            table.look_up(key.settle(query, wanted.columns), plan, wanted.columns).filter(
                nw.col("wanted")
            )
        )
        stored = {f"s{i}": table.as_stored(n, found[f"s{i}"]) for i, n in enumerate(key.columns)}
        found = found.with_columns(**stored)
    by_key: dict[tuple[Any, ...], list[Any]] = {}
    found = found.select(*wanted.columns, *stored).cast(
        {pl.Categorical: pl.String, pl.Enum: pl.String}
    )
    for row in found.sort(list(stored)).iter_rows():
        values = row[wanted.width :]
        by_key.setdefault(row[: wanted.width], []).append(values if len(values) > 1 else values[0])
    return [by_key[row][:_MOST_SPELLINGS] for row in wanted.iter_rows()], first_rows


def _with_missing(codes: Array, groups: Groups) -> pl.Series:
    series = pl.Series(codes)
    return series.set(series == groups.size - 1, None) if groups.has_missing else series


def _query(table: Table, names: Sequence[Hashable], columns: Sequence[PartedColumn]) -> Query:
    table.refuse_nested(names)
    return table.query(names, columns)
