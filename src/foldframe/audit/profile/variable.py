"""A column of the sample, as the codes and numbers in which suspects are sought."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, count, gather
from foldframe.audit.profile.names import hint_of
from foldframe.audit.profile.text import QUANTITIES, Meaning, read_quantities
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.encoding import as_whole_numbers, is_categorical
from foldframe.backends.rows import RowSummary
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key, KeyPart
from foldframe.planning.randomness import Stream

_ALWAYS_CLASSES, _MOST_CLASSES, _FEW_NUMBERS = 5, 10, 20

type Kind = Literal["whole", "fraction", "time", "text"]


@dataclass(frozen=True)
class Variable:
    """A column's `values`, and their `codes` in order. A missing value's code is `codes.size`."""

    name: Hashable
    values: pl.Series
    kind: Kind
    codes: Coded
    is_row_id: bool = False

    @classmethod
    def of(
        cls, name: Hashable, values: pl.Series, meaning: Meaning | None, is_row_id: bool = False
    ) -> Variable:
        values = values.cast(pl.String) if is_categorical(values.dtype) else values
        # An account such as 4417B ends in a letter, as a weight in grams does.
        meaning = "labels" if meaning == "amounts" and hint_of(name) == "unit" else meaning
        quantities = read_quantities(values, meaning)
        # Whole numbers that are stored as text may be codes, unless some have decimal places.
        if quantities is not None and not (
            meaning == "numbers"
            and _are_whole(quantities)
            and not values.str.contains(r"\.\d\d").any()
        ):
            values = quantities
        kind: Kind = (
            "time" if meaning == "times" or values.dtype in (pl.Date, pl.Datetime) else "text"
        )
        if values.dtype in (pl.Boolean, pl.Duration, pl.Time):
            values = values.cast(pl.Int8) if values.dtype == pl.Boolean else values.to_physical()
        if values.dtype.is_numeric():
            kind = "whole" if _are_whole(values) and meaning not in QUANTITIES else "fraction"
        if kind in ("fraction", "time"):
            ranks = values.rank("dense")
            size = int(ranks.drop_nulls().n_unique())
            codes = Coded(ranks.fill_null(size + 1).to_numpy().astype(np.int32) - 1, size)
        else:
            source = open_memory_table(values.to_frame("x"))
            groups = read_groups(RowSummary(source), Key((KeyPart("x"),)))
            codes = Coded(groups.codes, groups.size - groups.has_missing)
        return cls(name, values, kind, codes, is_row_id)

    @cached_property
    def counts(self) -> Array:
        """The rows with each value."""
        return count(self.codes.codes, self.codes.size + 1)[:-1]

    @cached_property
    def numbers(self) -> Array:
        """As floats, with NaN for a missing value. For text, its codes."""
        if self.values.dtype == pl.String or self.kind == "text":
            return np.where(self.codes.codes < self.codes.size, self.codes.codes, np.nan)
        return self.values.to_physical().cast(pl.Float64).to_numpy()

    @property
    def with_missing(self) -> Coded:
        """The codes, where a missing value is one more value."""
        return Coded(self.codes.codes, self.codes.size + 1)

    @property
    def known(self) -> int:
        return int(self.counts.sum())

    @property
    def is_ordered(self) -> bool:
        return self.kind != "text"

    @property
    def is_quantity(self) -> bool:
        """Many numbers name classes only where they count up from 0 or 1, as an encoder's do."""
        if self.kind != "whole" or self.codes.size <= _ALWAYS_CLASSES:
            return self.kind in ("fraction", "time") and self.codes.size > 2
        if self.thins_out or hint_of(self.name) == "measurement":
            return True
        least, most = self.values.min(), self.values.max()
        is_encoded = least in (0, 1) and most in (self.codes.size - 1, self.codes.size)
        is_sparse = self.codes.size > max(_MOST_CLASSES, self.known / 10)
        return (self.codes.size > _FEW_NUMBERS or is_sparse) and not is_encoded

    @property
    def counts_by_fifth(self) -> list[float]:
        """The mean rows to a value, in each fifth of its values from the lowest up."""
        return [float(part.mean()) for part in np.array_split(self.counts, min(5, self.codes.size))]

    @property
    def thins_out(self) -> bool:
        """Whether its highest values are far rarer than its commonest, as a count's are."""
        fifths = self.counts_by_fifth
        return fifths[-1] < max(fifths) / 10

    @property
    def names_each_row(self) -> bool:
        is_distinct = self.codes.size >= 0.98 * self.known
        return is_distinct and (self.is_row_id or self.kind == "text")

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


def _are_whole(numbers: pl.Series) -> bool:
    return as_whole_numbers(numbers) is not None
