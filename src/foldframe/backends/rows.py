"""Rows in memory: a frame's own, or the weighted summary that an engine made of it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, code_type, count, recode
from foldframe.backends.encoding import Encoded, as_whole_numbers, without_nan
from foldframe.backends.labels import PartedColumn
from foldframe.errors import FoldframeError


class ColumnSource(Protocol):
    """Columns in memory, as `MemoryTable` describes them."""

    height: int
    calendars: dict[Hashable, ZoneInfo]

    def series(self, name: Hashable, positions: Array | None = None) -> pl.Series: ...
    def encode(self, name: Hashable) -> Encoded: ...
    def remember[T](self, purpose: Hashable, compute: Callable[[], T], column: Hashable) -> T: ...
    def zone(self, name: Hashable) -> Any: ...
    def period(self, name: Hashable) -> Any: ...
    def holds_floats(self, name: Hashable) -> bool: ...
    def holds_categories(self, name: Hashable) -> bool: ...
    def code_to_parse(self, name: Hashable, layout: str | None) -> str: ...


@dataclass(frozen=True)
class RowSummary:
    """The rows of `source`, or those at `positions`.

    In memory they are the caller's own. From an engine each is a distinct combination of values,
    and `weights` says how many of the caller's rows have it.
    """

    source: ColumnSource
    weights: Array | None = None
    positions: Array | None = None
    # The values by which an engine finds a summary row again, and how times were rounded in them.
    join_keys: Mapping[Hashable, pl.Series] = field(default_factory=dict)
    grains: Mapping[Hashable, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.source.height if self.positions is None else len(self.positions)

    @property
    def total(self) -> int:
        """How many of the caller's rows these stand for."""
        return len(self) if self.weights is None else int(self.weights.sum())

    def total_of(self, mask: Array) -> int:
        return int(np.count_nonzero(mask) if self.weights is None else self.weights[mask].sum())

    def count(self, coded: Coded) -> Array:
        return count(coded.codes, coded.size, self.weights)

    def where(self, mask: Array) -> RowSummary:
        if mask.all():
            return self
        chosen = np.flatnonzero(mask)
        return replace(
            self,
            positions=chosen if self.positions is None else self.positions[chosen],
            weights=None if self.weights is None else self.weights[chosen],
        )

    def pick(self, of_source: Array) -> Array:
        return of_source if self.positions is None else of_source.take(self.positions)

    def spread(self, labels: Array) -> Array:
        """Labels for every row of the source: -1 for those that are not among these."""
        if self.positions is None:
            return labels
        spread = np.full(self.source.height, -1, labels.dtype)
        spread[self.positions] = labels
        return spread

    def remember[T](
        self, purpose: Hashable, compute: Callable[[], T], column: Hashable = None
    ) -> T:
        """Work done on the whole source is shared by all its subsets."""
        return self.source.remember(purpose, compute, column)

    def series(self, name: Hashable) -> pl.Series:
        return self.source.series(name, self.positions)

    def encode(self, name: Hashable) -> Encoded:
        whole = self.remember(("encoded", name), lambda: self.source.encode(name), name)
        return whole if self.positions is None else Encoded(self.pick(whole.codes), whole.values)

    def parts(self, column: PartedColumn) -> Coded:
        """The part of an assignment column that each row is in."""
        size = column.nowhere + 1

        def look_up() -> Array:
            encoded = replace(self, positions=None).encode(column.name)
            parts = _parts_of(without_nan(encoded.values), column)
            return recode(parts.astype(code_type(size)), encoded.codes)

        return Coded(self.pick(self.remember(("parts", column), look_up)), size)

    def read(self, column: PartedColumn) -> Array:
        return self.parts(column).codes

    def draws(self, name: Hashable) -> Array:
        """A draws column as counts, in which null is none."""
        counts = as_whole_numbers(self.series(name))
        if counts is None and self.series(name).null_count() == len(self):
            return np.zeros(len(self), np.int64)
        draws = (
            None
            if counts is None
            else (counts.fill_null(0) if counts.has_nulls() else counts).to_numpy().astype(np.int64)
        )
        if draws is None or draws.min(initial=0) < 0:
            raise FoldframeError(
                f"Column {name!r} is named as a draws column, but does not hold counts "
                "(whole numbers, 0 or more). Rename it."
            )
        return draws


def _parts_of(values: pl.Series, column: PartedColumn) -> Array:
    if column.stored is values or values.equals(column.stored):
        return column.parts_of_stored
    known = column.stored.is_not_null()
    if values.null_count() == len(values) or not known.any():
        return np.full(len(values), column.part_of_null)
    parts = pl.Series(column.parts_of_stored, dtype=pl.Int64).filter(known)
    found = values.replace_strict(column.stored.filter(known), parts, default=column.nowhere)
    return found.set(values.is_null(), column.part_of_null).to_numpy()
