"""Reads a group key for a backend, from rows in memory or inside a query."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from foldframe.backends.key_reader import Groups, Query
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table
from foldframe.keys.group_text import with_group_text
from foldframe.keys.groups import in_order, joined, read_groups, read_ids, stored_keys, text_of
from foldframe.keys.key import Key, KeyPart
from foldframe.keys.key_text import SEPARATOR, with_key_text


@dataclass(frozen=True)
class GroupReader:
    """The `KeyReader` for one of a table's keys."""

    table: Table
    key: Key

    @property
    def columns(self) -> Sequence[Hashable]:
        return self.key.columns

    def groups(self, rows: RowSummary) -> Groups:
        return read_groups(rows, self.key)

    def codes(self, rows: RowSummary) -> list[Groups]:
        if not self.key.is_either:
            return [self.groups(rows)]
        ids = read_ids(rows, self.key.parts)
        return [replace(ids, codes=codes) for codes in ids.codes.reshape(-1, len(rows))]

    def texts(self, rows: RowSummary, groups: Groups) -> pl.Series:
        parts = zip(stored_keys(rows, self.key, groups), self.key.parts, strict=True)
        return joined(self.key, (text_of(values, part) for values, part in parts))

    def settle(self, query: Query, aliases: Sequence[str]) -> Query:
        schema = query.collect_schema()
        for start, stop in [(0, len(aliases))] if self.key.is_either else self.key.unordered:
            # Columns that are compared with each other must be of one type.
            if len({str(schema[alias]) for alias in aliases[start:stop]}) > 1:
                query = query.with_columns(_as_text(a, schema[a]) for a in aliases[start:stop])
        for alias, part in zip(aliases, self.key.parts, strict=True):
            # Only text and bytes can be spelt in several ways.
            dtype = query.collect_schema()[alias]
            if dtype == nw.String or (dtype == nw.Binary and not part.exact):
                query = self._spelt(query, alias, part)
        return in_order(query, self.key, aliases)

    def with_text(self, query: Query, aliases: Sequence[str], target: str) -> Query:
        """For whole numbers, dates and text, which every engine writes alike."""
        for alias, part in zip(aliases, self.key.parts, strict=True):
            value, dtype = nw.col(alias), query.collect_schema()[alias]
            value = value.cast(nw.Int64) if dtype.is_float() else value
            query = query.with_columns(value.cast(nw.String).alias(alias))
            if not (dtype.is_float() or dtype.is_integer()):
                # A whole decimal is written with its zeros.
                query = self._spelt(
                    query, alias, KeyPart(None, frozen=True) if dtype == nw.Decimal else part
                )
        query = in_order(query, self.key, aliases)
        return query.with_columns(nw.concat_str(aliases, separator=SEPARATOR).alias(target))

    def _spelt(self, query: Query, alias: str, part: KeyPart) -> Query:
        if part.exact:
            return with_key_text(query, alias, exact=True)
        if part.frozen:
            return with_key_text(self.table.with_new_letters_lowered(query, alias), alias)
        return with_group_text(self.table, query, alias)


def _as_text(alias: str, dtype: nw.dtypes.DType) -> nw.Expr:
    value = nw.col(alias)
    if not dtype.is_float():
        return value if dtype == nw.Binary else value.cast(nw.String)
    whole = nw.when((value == value.floor()) & (value.abs() < 2.0**63)).then(value).cast(nw.Int64)
    return nw.coalesce(whole.cast(nw.String), value.cast(nw.String)).alias(alias)
