"""Views in which rows with the same group key, or the same values, can be told to be the same."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array, gather, pair, tally
from foldframe.frames.columns import Column
from foldframe.frames.groups import Groups, read_groups
from foldframe.frames.key_text import with_key_text
from foldframe.frames.keys import Key, KeyPart, columns_of
from foldframe.frames.memory import MemoryTable, comparable
from foldframe.frames.rows import Rows
from foldframe.frames.table import Table, View, nested_error, part_alias, value_alias

_MOST_SPELLINGS = 4


def count_by_part(view: View, values: Sequence[str], index: int, column: Column) -> View:
    """For each value and `part` that occur together, the `rows` that have them."""
    placed = view.select(*values, part=part_alias(index)).filter(nw.col("part") != column.nowhere)
    return placed.group_by(*values, "part").agg(nw.len().alias("rows"))


def key_counts(table: Table, key: Key, column: Column) -> tuple[View, list[str]]:
    """`count_by_part` for a group key, and the columns that hold it. A missing key is null."""
    if isinstance(table, MemoryTable):
        groups = read_groups(Rows(table), key)
        parts = Rows(table).parts(column)
        cells, rows = tally(pair(groups, parts))
        codes, part = np.divmod(cells, parts.size)
        counts = pl.DataFrame({"k0": _with_missing(codes, groups), "part": part, "rows": rows})
        return nw.from_native(counts.filter(part != column.nowhere).lazy()), ["k0"]
    # Counting first means that only distinct spellings are turned into key text.
    aliases = [value_alias(index) for index in range(len(key.parts))]
    stored = count_by_part(_view(table, [key], [column]), aliases, 0, column)
    settled = _settle(table, stored, key.parts)
    if settled is not stored:
        settled = settled.group_by(*aliases, "part").agg(nw.col("rows").sum().cast(nw.Int64))
    return settled, aliases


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
    """How each wanted key, a row of `key_counts`' key columns, is stored in the table."""
    if isinstance(table, MemoryTable):
        groups = read_groups(Rows(table), key)
        is_wanted = np.zeros(groups.size, bool)
        is_wanted[wanted["k0"].to_numpy()] = True
        rows = Rows(table).where(gather(is_wanted, groups.codes))
        stored = {f"s{i}": rows.series(name) for i, name in enumerate(key.columns)}
        found = pl.DataFrame({"k0": rows.pick(groups.codes), **stored}).unique()
    else:
        view = _view(table, [key], []).select(wanted.columns)
        view = view.with_columns(**{f"s{i}": nw.col(a) for i, a in enumerate(wanted.columns)})
        view = _settle(table, view.unique(), key.parts)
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


def whole_rows(table: Table, names: Sequence[Hashable], columns: Sequence[Column]) -> View:
    """A view that holds at least every row that equals another on these columns."""
    if isinstance(table, MemoryTable):
        return table.view(names, columns, _hashed_alike(table, names))
    return table.view(names, columns)


def _hashed_alike(table: MemoryTable, names: Sequence[Hashable]) -> Array:
    """Rule rows out a column at a time, so that most columns are read for only a few rows.

    Equal rows hash alike. Those that remain are compared exactly, so a collision does no harm.
    """
    positions: Array | None = None
    hashes = np.zeros(table.height, np.uint64)
    ordered = sorted(names, key=lambda name: not table.holds_floats(name))
    for index, name in enumerate(ordered, 1):
        if len(hashes) < 2_000:
            break
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes += comparable(table.series(name, positions)).hash().to_numpy()
        sample = hashes[:: len(hashes) // 50_000 + 1]
        if index == len(ordered) or len(np.unique(sample)) > 0.99 * len(sample):
            in_order = np.sort(hashes)
            repeated = pl.Series(in_order[1:][in_order[1:] == in_order[:-1]]).unique()
            kept = pl.Series(hashes).is_in(repeated.implode()).arg_true().to_numpy()
            hashes, positions = hashes[kept], kept if positions is None else positions[kept]
    return np.arange(table.height) if positions is None else positions


def _with_missing(codes: Array, groups: Groups) -> pl.Series:
    series = pl.Series(codes)
    return series.set(series == groups.size - 1, None) if groups.has_missing else series


def _view(table: Table, keys: Sequence[Key], columns: Sequence[Column]) -> View:
    for name in columns_of(keys):
        if table.is_nested(name):
            raise nested_error(name)
    return table.view(columns_of(keys), columns)


def _settle(table: Table, view: View, parts: Sequence[KeyPart]) -> View:
    """Only text can be spelt in several ways."""
    for index, part in enumerate(parts):
        if table.dtype(part.column) in (nw.String, nw.Categorical, nw.Enum):
            view = with_key_text(view, value_alias(index), part.exact)
    return view
