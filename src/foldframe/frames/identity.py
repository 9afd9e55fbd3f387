"""Counts rows by key and part, where a key is a group key or a whole row's values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, gather, pair, run_starts, tally
from foldframe.frames.columns import Column
from foldframe.frames.engine import EngineTable
from foldframe.frames.groups import Groups, read_groups
from foldframe.frames.keys import Key, KeyPart, columns_of
from foldframe.frames.memory import MemoryTable
from foldframe.frames.rows import Rows
from foldframe.frames.table import Table, View, part_alias, value_alias

_MOST_SPELLINGS = 4


@dataclass(frozen=True)
class Spans:
    """So many `keys` have so many `rows` in `part`, and lie in the parts from `low` to `high`."""

    part: Array
    low: Array
    high: Array
    is_known: Array
    keys: Array
    rows: Array


class KeyCounts:
    """`view` has the `rows` of each key and `part` that occur together; `aliases` hold the key."""

    def __init__(self, table: Table, view: View, aliases: Sequence[str], nulls_match: bool) -> None:
        self.table, self.view = table, view
        self.aliases, self.nulls_match = aliases, nulls_match

    def spans(self) -> Spans:
        part = nw.col("part")
        spanned = self.view.with_columns(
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

    def __init__(self, table: Table, groups: Groups, parts: Coded) -> None:
        cells, rows = tally(pair(groups, parts))
        codes = cells // parts.size
        part = cells - codes * parts.size
        placed = part != parts.size - 1
        self._groups, self._cells = groups, (codes[placed], part[placed], rows[placed])
        self.table, self.aliases, self.nulls_match = table, [value_alias(0)], False

    @cached_property
    def view(self) -> View:  # type: ignore[override]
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
    if nulls_match:
        return nw.lit(True)
    return ~nw.any_horizontal((nw.col(alias).is_null() for alias in aliases), ignore_nulls=True)


def count_by_part(
    table: Table, view: View, values: Sequence[str], index: int, column: Column
) -> View:
    """For each value and `part` that occur together, the `rows` that have them."""
    placed = view.select(*values, part=part_alias(index))
    if column.counts[-1]:
        placed = placed.filter(nw.col("part") != column.nowhere)
    return table.aggregate(placed, [*values, "part"])


def count_keys(table: Table, key: Key, column: Column) -> KeyCounts:
    """The counts for a group key. A missing key is null."""
    if isinstance(table, MemoryTable):
        return _CodeCounts(table, read_groups(Rows(table), key), Rows(table).parts(column))
    # Counting first means that only distinct spellings are turned into key text.
    aliases = [value_alias(index) for index in range(len(key.parts))]
    stored = count_by_part(table, _view(table, [key], [column]), aliases, 0, column)
    settled = _settle(table, stored, key.parts)
    if settled is not stored:
        settled = settled.group_by(*aliases, "part").agg(nw.col("rows").sum().cast(nw.Int64))
    return KeyCounts(table, settled, aliases, nulls_match=False)


def keyed_rows(
    table: Table, keys: Sequence[Key], columns: Sequence[Column]
) -> tuple[View, list[list[str]]]:
    """A view of every row, and for each key the columns that hold it."""
    if isinstance(table, MemoryTable):
        read = [read_groups(Rows(table), key) for key in keys]
        codes = {
            value_alias(i): _with_missing(groups.codes, groups) for i, groups in enumerate(read)
        }
        frame = table.view([], columns).to_native().with_columns(**codes)
        return nw.from_native(frame), [[alias] for alias in codes]
    aliases = map(value_alias, range(len(columns_of(keys))))
    view = _settle(table, _view(table, keys, columns), [p for key in keys for p in key.parts])
    return view, [[next(aliases) for _ in key.parts] for key in keys]


def spellings(table: Table, key: Key, wanted: pl.DataFrame) -> list[list[Any]]:
    """How each wanted key, a row of `count_keys`' key columns, is stored in the table."""
    if isinstance(table, MemoryTable):
        groups = read_groups(Rows(table), key)
        is_wanted = np.zeros(groups.size, bool)
        is_wanted[wanted[value_alias(0)].to_numpy()] = True
        rows = Rows(table).where(gather(is_wanted, groups.codes))
        stored = {f"s{i}": rows.series(name) for i, name in enumerate(key.columns)}
        found = pl.DataFrame({value_alias(0): rows.pick(groups.codes), **stored}).unique()
    else:
        view = table.aggregate(_view(table, [key], []), wanted.columns)
        view = view.with_columns(**{f"s{i}": nw.col(a) for i, a in enumerate(wanted.columns)})
        view = _settle(table, view, key.parts)
        found = table.fetch(view.filter(nw.col(s.name).is_in(s.to_list()) for s in wanted))
        stored = {f"s{i}": table.as_stored(n, found[f"s{i}"]) for i, n in enumerate(key.columns)}
        found = found.with_columns(**stored)
    by_key: dict[tuple[Any, ...], list[Any]] = {}
    found = found.select(*wanted.columns, *stored).cast(
        {pl.Categorical: pl.String, pl.Enum: pl.String}
    )
    for row in found.sort(list(stored)).iter_rows():
        values = row[wanted.width :]
        by_key.setdefault(row[: wanted.width], []).append(values if len(values) > 1 else values[0])
    return [by_key[row][:_MOST_SPELLINGS] for row in wanted.iter_rows()]


def _with_missing(codes: Array, groups: Groups) -> pl.Series:
    series = pl.Series(codes)
    return series.set(series == groups.size - 1, None) if groups.has_missing else series


def _view(table: Table, keys: Sequence[Key], columns: Sequence[Column]) -> View:
    table.refuse_nested(columns_of(keys))
    return table.view(columns_of(keys), columns)


def _settle(table: Table, view: View, parts: Sequence[KeyPart]) -> View:
    """Only text can be spelt in several ways."""
    for index, part in enumerate(parts):
        if table.dtype(part.column) in (nw.String, nw.Categorical, nw.Enum):
            assert isinstance(table, EngineTable)
            view = table.with_key_text(view, value_alias(index), part.exact)
    return view
