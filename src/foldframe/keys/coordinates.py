"""Coordinates, on the globe or on a plane, and the distances that go with them."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe import arguments
from foldframe.arrays import Array
from foldframe.backends.computed import Computed, describe, is_computed
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.saved_text import NULL_WORDS, PADDING
from foldframe.backends.table import Query, Table, value_alias
from foldframe.errors import FoldframeError, brief
from foldframe.spelling import keyword

EARTH_RADIUS = 6_371_008.8
_METRES = {"m": 1, "km": 1_000, "mi": 1_609.344, "ft": 0.3048, "nmi": 1_852}
_DISTANCE = re.compile(rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(_METRES)})\s*", re.IGNORECASE)
_LARGEST = 1e100


def as_typed(column: Any) -> str:
    """A column, or what stands for one, as it reads in a call."""
    column = column.item() if isinstance(column, np.generic) else column
    return describe(column) if is_computed(column) else repr(column)


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Longitude and latitude in degrees, or any number of axes in one unit."""

    columns: Sequence[Any]
    on_globe: bool

    @classmethod
    def parse(cls, call: str, axes: Sequence[Any], lon: Any, lat: Any) -> Coordinates:
        on_globe = lon is not None and lat is not None
        if bool(axes) == (lon is not None or lat is not None) or not (axes or on_globe):
            raise FoldframeError(
                f"{call} takes either {keyword('lon')} and {keyword('lat')}, in degrees, or the "
                f"columns of a plane, as in {call}('x', 'y', …)."
            )
        return cls((lon, lat) if on_globe else axes, on_globe)

    def __repr__(self) -> str:
        shown = list(map(as_typed, self.columns))
        return "lon={}, lat={}".format(*shown) if self.on_globe else ", ".join(shown)

    def length(self, argument: str, given: Any) -> float:
        """In metres on the globe, else in the columns' own unit."""
        if not self.on_globe:
            if isinstance(given, str):
                raise FoldframeError(
                    f"{keyword(argument, brief(given))} must be a number, in the unit of "
                    f"{self!r}. If those are degrees, pass them as {keyword('lon')} and "
                    f"{keyword('lat')}."
                )
            return min(arguments.non_negative(argument, given), _LARGEST)
        found = _DISTANCE.fullmatch(given) if isinstance(given, str) else None
        if not found:
            raise FoldframeError(
                f"{keyword(argument, brief(given))} needs a unit, since degrees differ in length. "
                f"Write it as in '10km'; the units are {', '.join(_METRES)}."
            )
        return min(float(found[1]) * _METRES[found[2].lower()], _LARGEST)

    def shown(self, length: float, digits: int) -> str:
        unit = "" if not self.on_globe else " m" if length < 1_000 else " km"
        length /= 1_000 if unit == " km" else 1
        return f"{float(f'{length:.{digits}g}'):,g}{unit}"

    def resolved(self, table: Table) -> Coordinates:
        labels = ("lon", "lat") if self.on_globe else ["A coordinate"] * len(self.columns)
        names = [table.resolve(*each) for each in zip(labels, self.columns, strict=True)]
        table.refuse_nested(names)
        return replace(self, columns=names)

    def numbers(self, table: Table, values: Sequence[nw.Expr]) -> list[nw.Expr]:
        """The resolved columns as floats, given how a query reads them."""
        schema, numbers = table.query(self.columns, []).collect_schema(), []
        for index, (name, value) in enumerate(zip(self.columns, values, strict=True)):
            if schema[value_alias(index)] == nw.String:
                text = value.cast(nw.String).str.strip_chars(PADDING)
                value = nw.when(~text.str.to_lowercase().is_in(NULL_WORDS)).then(text)
            elif not schema[value_alias(index)].is_numeric() or table.holds_times(name):
                raise _not_numbers_error(name, "does not hold numbers")
            numbers.append(value.cast(nw.Float64).fill_nan(None))
        return numbers

    def query(self, table: Table) -> Query:
        """The resolved columns as floats under `value_alias`, once they are known to be sound."""
        aliases = list(map(value_alias, range(len(self.columns))))
        numbers = self.numbers(table, list(map(nw.col, aliases)))
        return table.query(self.columns, []).select(**dict(zip(aliases, numbers, strict=True)))

    def extents(self, table: Table) -> list[float]:
        """Each resolved column's largest size. It refuses what cannot be a coordinate."""
        query, extents = self.query(table), []
        for index, name in enumerate(self.columns):
            try:
                largest = table.fetch(query.select(nw.col(value_alias(index)).abs().max())).item()
            except Exception as error:
                if not table.holds_text(name):
                    raise
                problem = "holds text that is no plain number, such as a decimal comma or a unit"
                raise _not_numbers_error(name, problem) from error
            extents.append(largest or 0.0)
            if extents[-1] > _LARGEST:
                raise _not_numbers_error(name, "has infinite values. Null marks a missing one")
        if self.on_globe and (extents[0] > 360 or extents[1] > 90):
            place = int(extents[0] <= 360)
            cause = (
                "The columns may be swapped."
                if extents[0] <= 90 and extents[1] <= 360
                else f"If they are in metres, pass them without {keyword('lon')} and "
                f"{keyword('lat')}. If that number stands for a missing value, make it null."
            )
            raise FoldframeError(
                f"{('lon', 'lat')[place]}={self.columns[place]!r} reaches {extents[place]:g}, "
                f"which is past {(360, 90)[place]} degrees. {cause}"
            )
        return extents

    def read(self, table: MemoryTable) -> list[Array]:
        """The resolved columns in memory, with NaN where a value is missing."""
        self.extents(table)
        axes = [series.to_numpy() for series in table.fetch(self.query(table))]
        for place, name in enumerate(self.columns):
            if (stored := table.series(name)).dtype == pl.Float32:
                # The number that was written, 6.7, rather than its nearest in 32 bits.
                axes[place] = stored.cast(pl.String).cast(pl.Float64).to_numpy()
            elif stored.dtype.is_integer() and np.nanmax(np.abs(axes[place]), initial=0) > 2**53:
                wide = pl.first().cast(pl.Int128)
                offsets = stored.to_frame().select((wide - wide.min()).cast(pl.Float64))
                axes[place] = offsets.to_series().to_numpy()
        return axes


def _not_numbers_error(name: Hashable | Computed, problem: str) -> FoldframeError:
    return FoldframeError(f"The coordinate {name!r} {problem}. Make it a column of numbers.")


def settled(lon: Array, lat: Array) -> list[Array]:
    """One longitude and latitude for each place, however it was written."""
    lon, lat = (np.round(degrees, 10) + 0.0 for degrees in (lon, lat))
    lon = np.round(lon - 360 * np.floor((lon + 180) / 360), 10) + 0.0
    return [np.where(np.abs(lat) == 90, 0, lon), lat]


def in_space(degrees: list[Array]) -> list[Array]:
    """Places as metres from the centre of the Earth, where a chord stands for an arc."""
    lon, lat = map(np.radians, degrees)
    across = EARTH_RADIUS * np.cos(lat)
    return [across * np.cos(lon), across * np.sin(lon), EARTH_RADIUS * np.sin(lat)]


def chord(arc: float) -> float:
    return 2 * EARTH_RADIUS * float(np.sin(min(arc / EARTH_RADIUS, np.pi) / 2))


def arcs(chords: Array) -> Array:
    lengths: Array = 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1))
    return lengths
