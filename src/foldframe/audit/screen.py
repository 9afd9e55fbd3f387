"""The table's data in memory, or a sample of it, in the form in which suspects are sought."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, count, gather
from foldframe.assignments.columns import SplitColumn
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.encoding import as_whole_numbers, is_categorical
from foldframe.backends.rows import RowSummary
from foldframe.backends.saved_text import as_numbers, without_null_words
from foldframe.backends.table import Table, part_alias, value_alias
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key, KeyPart
from foldframe.planning.randomness import Stream
from foldframe.time.time_text import UnreadableTimes, parse_times

MOST_ROWS, _MOST_CELLS = 200_000, 10_000_000
_MOST_WITNESSES = 60
_MOST_CLASSES = 10

_AMOUNT = r"^\p{Sc}? ?-?(0|[1-9]\d*)\.\d*[1-9]\d*( ?[%\p{Sc}]| \D{1,4})?$"

Kind = Literal["whole", "fraction", "time", "text"]


@dataclass(frozen=True)
class Variable:
    """A column's `values`, and their `codes` in order. A missing value's code is `codes.size`."""

    name: Hashable
    values: pl.Series
    kind: Kind
    codes: Coded

    @classmethod
    def of(cls, name: Hashable, values: pl.Series) -> Variable:
        is_time = False
        try:
            values = _as_saved(values) if values.dtype == pl.String else values
        except UnreadableTimes as error:
            # Dates that have two readings are still dates, and the check says why it cannot tell.
            is_time = bool(error.layouts)
        kind: Kind = "time" if is_time or values.dtype in (pl.Date, pl.Datetime) else "text"
        if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Duration, pl.Time):
            values = (
                values.cast(pl.Int8)
                if values.dtype == pl.Boolean
                else values.to_physical()
                if values.dtype.is_temporal()
                else values
            )
            kind = "fraction" if as_whole_numbers(values) is None else "whole"
        if kind in ("fraction", "time"):
            ranks = values.rank("dense")
            size = int(ranks.drop_nulls().n_unique())
            return cls(
                name,
                values,
                kind,
                Coded(ranks.fill_null(size + 1).to_numpy().astype(np.int32) - 1, size),
            )
        source = open_memory_table(values.to_frame("x"))
        groups = read_groups(RowSummary(source), Key((KeyPart("x"),)))
        return cls(name, values, kind, Coded(groups.codes, groups.size - groups.has_missing))

    @cached_property
    def counts(self) -> Array:
        """The rows with each value."""
        return count(self.codes.codes, self.codes.size + 1)[:-1]

    @property
    def known(self) -> int:
        return int(self.counts.sum())

    @property
    def is_ordered(self) -> bool:
        return self.kind != "text"

    def features(self, by_class: bool = False) -> Array:
        """Rows × a few numbers, such that rows with like values have like numbers.

        Numbers count by rank, so that no outlier matters. Levels are scattered at random points,
        or with `by_class` the commonest have an axis each.
        """
        size = self.codes.size
        if self.is_ordered and not (by_class and size <= _MOST_CLASSES and self.kind == "whole"):
            points = (np.cumsum(self.counts) - self.counts / 2)[:, None]
        elif by_class or size <= 2:
            common = np.argsort(-self.counts, kind="stable")[: _MOST_CLASSES if size > 2 else 1]
            points = (np.arange(size)[:, None] == common).astype(float)
        else:
            points = Stream(0, "levels").uniform(3 * size).reshape(size, 3)
        points = points - self.counts @ points / max(1, self.known)
        spread = np.sqrt((self.counts @ points**2).mean() / max(1, self.known)) or 1
        filled = np.vstack((points / spread, np.zeros(points.shape[1])))
        return np.column_stack(
            [gather(np.ascontiguousarray(axis), self.codes.codes) for axis in filled.T]
        )


def _as_saved(texts: pl.Series) -> pl.Series:
    """Fractions and times that are stored as text, as what they are. Whole numbers may be codes."""
    glance = without_null_words(texts.drop_nulls().head(50)).drop_nulls()
    if glance.str.contains(_AMOUNT).sum() > 0.8 * len(glance):
        # A stray word or a unit must not turn a measurement into thousands of levels.
        return texts.str.extract(r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)").cast(
            pl.Float64, strict=False
        )
    if glance.is_empty() or not glance.str.contains(r"\d").all():
        return texts
    if as_numbers(glance) is not None:
        numbers = as_numbers(texts)
        return texts if numbers is None or as_whole_numbers(numbers) is not None else numbers
    if not glance.str.contains(r"\d[-/. ]\w+[-/. ]\d|[A-Za-z]{3}.*\b\d{4}\b").all():
        return texts
    distinct = texts.unique()
    return texts.replace_strict(distinct, parse_times(distinct))


@dataclass(frozen=True)
class Screen:
    """`variables` are the named columns, and `parts` the rows' parts in `column`, if there is one.

    `share` is how much of the table it holds, and `places` are its rows' places there, if any.
    """

    variables: dict[Hashable, Variable]
    column: SplitColumn | None
    parts: Array
    places: Array | None
    share: float

    @classmethod
    def of(
        cls,
        table: Table,
        names: Sequence[Hashable],
        column: SplitColumn | None,
        rows: int,
        by: Hashable = None,
    ) -> Screen:
        """A sample is drawn by the values of `by`, or else by whole rows."""
        share = min(1, min(MOST_ROWS, _MOST_CELLS / len(names)) / rows)
        aliases = [value_alias(index) for index in range(len(names))]
        query = table.query(names, [column] if column else [])
        if share < 1:
            query = table.thinned(
                query, aliases if by is None else [aliases[names.index(by)]], share
            )
        extra = [name for name in (part_alias(0), "row") if name in query.collect_schema()]
        fetched = table.fetch(query.select(*aliases, *extra))
        stored = (
            table.as_stored(name, fetched[alias])
            for name, alias in zip(names, aliases, strict=True)
        )
        variables = {n: Variable.of(n, _plain(s)) for n, s in zip(names, stored, strict=True)}
        parts = fetched[part_alias(0)].to_numpy() if column else np.zeros(len(fetched), np.int8)
        return cls(
            variables, column, parts, fetched["row"].to_numpy() if "row" in extra else None, share
        )

    def __len__(self) -> int:
        return len(self.parts)

    def witnesses(self, target: Hashable) -> list[Variable]:
        """The columns whose likeness within a key is evidence: the target first, and no row ID."""
        varied = [v for v in self.variables.values() if v.codes.size > 1 and not _is_row_id(v)]
        varied.sort(key=lambda variable: (variable.name != target, -variable.known))
        return varied[:_MOST_WITNESSES]

    @property
    def note(self) -> str:
        if self.share == 1:
            return ""
        return (
            f" It was screened on a seeded sample of {len(self):,} rows, drawn by whole keys where "
            "a key has few rows. Its counts are of the whole table."
        )


def _plain(values: pl.Series) -> pl.Series:
    return values.cast(pl.String) if is_categorical(values.dtype) else values


def _is_row_id(variable: Variable) -> bool:
    """Rows are often stored in order of some category, which a counter would then give away."""
    if variable.kind in ("fraction", "time") or variable.codes.size < 0.98 * variable.known:
        return False
    if variable.kind == "text":
        return True
    numbers = variable.values.drop_nulls().cast(pl.Float64).to_numpy()
    return bool(np.ptp(numbers) < 2 * len(numbers))
