"""What `audit` finds that rows could be close in: free text, embeddings and places."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array, count
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import SplitColumn
from foldframe.audit.column_traits import is_free_text
from foldframe.audit.contact import Contacts
from foldframe.audit.places import Place, find_places
from foldframe.audit.screen import MOST_ROWS
from foldframe.audit.suspects import Suspects
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import part_alias, value_alias
from foldframe.errors import FoldframeError
from foldframe.keys.nearness import Nearness, Neighbourhood, Similar
from foldframe.planning.randomness import Stream

_MOST_COLUMNS = 3
_GLANCE = 500
_LEAST_WIDTH = 8
# Embeddings are near copies if they are this share of the usual distance apart, or less.
_COPY_GAP = 0.05


@dataclass(frozen=True)
class Closeness:
    """Rules for nearness, and the rows that they are tried on: all, or a sample of many."""

    suspects: Suspects
    nested: Sequence[Hashable]
    columns: Sequence[SplitColumn]
    _found: dict[Nearness, Neighbourhood] = field(default_factory=dict)

    @cached_property
    def places(self) -> list[Place]:
        suspects = self.suspects
        return find_places(suspects.screen, suspects.target) if len(suspects.names) > 1 else []

    @cached_property
    def _texts(self) -> list[Hashable]:
        """The columns of free text, the longest first."""
        lengths = {}
        for variable in self.suspects.others:
            if variable.values.dtype == pl.String and variable.codes.size > variable.known / 4:
                texts = variable.values.drop_nulls().unique()
                texts = texts.gather(texts.hash().arg_sort().head(_GLANCE))
                if len(texts) > 1 and variable.kind == "text" and is_free_text(texts):
                    lengths[variable.name] = texts.str.len_chars().sum() / len(texts)
        return sorted(lengths, key=lambda name: (-lengths[name], str(name)))[:_MOST_COLUMNS]

    @cached_property
    def contents(self) -> list[Similar]:
        """A rule for the near copies in each column of free text or of embeddings."""
        return [*map(Similar, self._texts), *self._embeddings()][:_MOST_COLUMNS]

    @cached_property
    def _lists(self) -> list[Hashable]:
        table = self.suspects.table
        if isinstance(table, MemoryTable):
            return list(self.nested)
        inner = {name: getattr(table.dtype(name), "inner", None) for name in self.nested}
        return [name for name, dtype in inner.items() if dtype in (nw.Float32, nw.Float64)]

    def _embeddings(self) -> Iterator[Similar]:
        for name in self._lists:
            with suppress(FoldframeError):
                column = self.table.select([name])
                lists = open_memory_table(column.take(column.spaced_rows(_GLANCE))).lists(name)
                widths = np.unique(lists.lengths[lists.lengths > 0])
                if lists.values.dtype.is_float() and len(widths) == 1 and widths[0] >= _LEAST_WIDTH:
                    vectors = lists.values.cast(pl.Float64).to_numpy().reshape(-1, widths[0])
                    yield Similar(name, _copy_cosine(vectors, self.table.height), metric="cosine")

    @property
    def is_whole(self) -> bool:
        """Whether `table` is the caller's own frame."""
        return isinstance(self.suspects.table, MemoryTable) and self.suspects.rows <= MOST_ROWS

    @cached_property
    def _sample(self) -> tuple[MemoryTable, list[Array]]:
        table, rows = self.suspects.table, self.suspects.rows
        axes = (name for place in self.places for name in place.rule.columns)
        names = list(dict.fromkeys([*self._texts, *self._lists, *axes]))
        if isinstance(table, MemoryTable):
            parts = [RowSummary(table).read(column) for column in self.columns]
            if self.is_whole:
                return table, parts
            chosen = np.sort(Stream(0, "closeness").permutation(rows)[:MOST_ROWS])
            return open_memory_table(table.select(names).take(chosen)), [p[chosen] for p in parts]
        aliases, query = list(map(value_alias, range(len(names)))), table.query(names, self.columns)
        query = query if rows <= MOST_ROWS else table.thinned(query, aliases, MOST_ROWS / rows)
        fetched = table.fetch(query.select(*aliases, *map(part_alias, range(len(self.columns)))))
        data = pl.DataFrame({str(name): fetched[a] for name, a in zip(names, aliases, strict=True)})
        return open_memory_table(data), [s.to_numpy() for s in fetched.drop(aliases)]

    @property
    def table(self) -> MemoryTable:
        return self._sample[0]

    @property
    def note(self) -> str:
        if self.suspects.rows <= MOST_ROWS:
            return ""
        return f" That is within a seeded sample of {self.table.height:,} rows; the whole has more."

    def near(self, rule: Nearness) -> Neighbourhood:
        if rule not in self._found:
            self._found[rule] = rule.bound(self.table)
        return self._found[rule]

    def contacts(self, rule: Nearness, assignment: Assignment) -> Contacts:
        parts = [self._sample[1][self.columns.index(column)] for column in assignment.columns]
        columns = tuple(
            replace(column, counts=count(own, len(column.counts)))
            for column, own in zip(assignment.columns, parts, strict=True)
        )
        return Contacts.of(self.near(rule), replace(assignment, columns=columns), parts)

    def linked_rows(self, rule: Nearness) -> int:
        """The rows that are near any other."""
        labels = self.near(rule).values(self.table).drop_nulls()
        return int(labels.is_duplicated().sum())


def _copy_cosine(vectors: Array, rows: int) -> float:
    """A cosine far above the usual one, and above what so many rows would reach by chance."""
    norms = np.sqrt(np.square(vectors).sum(axis=1))
    is_sound = np.isfinite(norms) & (norms > 0)
    centre = (vectors[is_sound] / norms[is_sound, None]).sum(axis=0) / max(1, is_sound.sum())
    by_chance = (0.01 / rows**2) ** (2 / (vectors.shape[1] - 1)) / 2
    gap = min(_COPY_GAP, by_chance) * (1 - float(centre @ centre))
    return round(1 - float(f"{gap:.0e}"), 10)
