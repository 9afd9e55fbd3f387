"""The assignment columns that backends read and write, without what their labels mean."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array

_MANY, _SHORT = 8, 10_000

# A rule on assignment columns. It is given a function that reads a column's parts, as an array
# or as an engine's expression, and it uses only the operators that both have.
type Condition = Callable[[Callable[["PartedColumn"], Any]], Any]


@dataclass(frozen=True, eq=False)
class PartedColumn:
    """A column that puts each row in a numbered part. The last part is for rows on no side.

    `stored` has its distinct values, `parts_of_stored` their parts, and `counts` each part's rows.
    """

    name: Hashable
    stored: pl.Series
    parts_of_stored: Array
    counts: Array

    @property
    def nowhere(self) -> int:
        return len(self.counts) - 1

    @property
    def part_of_null(self) -> int:
        nulls = self.parts_of_stored[self.stored.is_null().to_numpy()]
        return int(nulls[0]) if len(nulls) else self.nowhere


@dataclass(frozen=True)
class Labels:
    """A column to write: whole numbers, or indices into `categories`. -1 is null."""

    codes: Array
    categories: tuple[str, ...] | None = None

    def to_polars(self) -> pl.Series:
        if self.categories is None:
            numbers = pl.Series(self.codes.astype(np.int32, copy=False))
            return (
                numbers
                if self.codes.min(initial=0) >= 0
                else numbers.set(pl.Series(self.codes) < 0, None)
            )
        # Choosing among constants is many times faster than a gather or a cast.
        *choices, null = _constants(self.categories)
        codes = pl.Series(self.codes)
        if codes.is_empty():
            return null.clear()
        result = null if self.codes.min(initial=0) < 0 or len(choices) == 1 else choices.pop()
        for code, choice in enumerate(choices):
            result = choice.zip_with(codes == code, result)
        return result


@cache
def _constants(categories: tuple[str, ...]) -> list[pl.Series]:
    return [pl.Series([value], dtype=pl.Enum(categories)) for value in (*categories, None)]


def each_to_polars(columns: Sequence[Labels]) -> list[pl.Series]:
    """Many short columns of a kind are converted as one long one, as calls cost more than rows."""
    if len(columns) < _MANY or len(columns[0].codes) > _SHORT:
        return [column.to_polars() for column in columns]
    places: dict[tuple[str, ...] | None, list[int]] = {}
    for place, column in enumerate(columns):
        places.setdefault(column.categories, []).append(place)
    height, made = len(columns[0].codes), dict[int, pl.Series]()
    for categories, own in places.items():
        long = Labels(
            np.concatenate([columns[place].codes for place in own]), categories
        ).to_polars()
        made |= {place: long.slice(n * height, height) for n, place in enumerate(own)}
    return [made[place] for place in range(len(columns))]
