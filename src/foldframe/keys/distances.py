"""`ff.distances`: how far the rows where a model will predict lie from its data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array
from foldframe.backends.computed import VALUES, ColumnLike
from foldframe.backends.dispatch import open_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, brief
from foldframe.keys.contents import as_matrix
from foldframe.keys.coordinates import Coordinates, arcs, in_space, settled
from foldframe.spelling import keyword

# One or two columns are a line or a map, with one unit. More are features, each with its own.
_MOST_UNSCALED = 2


def distances(
    *columns: ColumnLike,
    to: Any = None,
    lon: ColumnLike = None,
    lat: ColumnLike = None,
    scale: bool | None = None,
) -> Distances:
    """The distances at which a model will predict, for the `matched=` of `check` and `plot`.

    Args:
        *columns: The axes of a plane, numeric features, or one column of vectors.
        to: A frame of the rows where the model will predict. By default, the test rows.
        lon: In place of `columns`, the longitude in degrees.
        lat: The latitude in degrees.
        scale: Whether to divide each column by its standard deviation. By default, this is done
            for three columns or more.

    Examples:
        >>> wells = pl.DataFrame({"x": [town * 100 + n for town in range(8) for n in range(5)]})
        >>> between = ff.distances("x", to=pl.DataFrame({"x": range(0, 800, 7)}))
        >>> wells.cv.kfold().cv.check(matched=between).failed
        {'matched'}
    """
    return Distances.parse("ff.distances", columns, to, lon, lat, scale)


@dataclass(frozen=True, eq=False)
class Places:
    """The points of `to=`. They print as what stands for them in a call that is shown."""

    points: Array

    def __repr__(self) -> str:
        return "places"


@dataclass(frozen=True, eq=False, repr=False)
class Distances:
    """What `ff.distances` gives."""

    coordinates: Coordinates
    to: Places | None
    scale: bool | None

    @classmethod
    def parse(cls, call: str, axes: Any, to: Any, lon: Any, lat: Any, scale: Any) -> Distances:
        axes = axes[0] if len(axes) == 1 and isinstance(axes[0], list) else axes
        coordinates = Coordinates.parse(call, axes, lon, lat)
        if coordinates.on_globe:
            arguments.refuse("with lon= and lat=, which are measured on the globe", scale=scale)
        scale = None if scale is None else arguments.flag("scale", scale)
        is_read = to is None or isinstance(to, Places)
        return cls(coordinates, to if is_read else _places(coordinates, to), scale)

    def __repr__(self) -> str:
        options = {"to": self.to, "scale": self.scale}
        given = "".join(f", {n}={value!r}" for n, value in options.items() if value is not None)
        return f"ff.distances({self.coordinates!r}{given})"

    @property
    def label(self) -> str:
        return "+".join(map(str, self.coordinates.columns))

    @property
    def is_scaled(self) -> bool:
        is_features = len(self.coordinates.columns) > _MOST_UNSCALED
        return is_features if self.scale is None else self.scale

    def resolved(self, table: Table) -> Distances:
        return replace(self, coordinates=_resolved(self.coordinates, table))

    def read(self, table: Table) -> tuple[Array, Array | None]:
        """Once it is resolved: the table's points, with NaN if missing, and those of `to`."""
        points, to = _points(self.coordinates, table), self.to.points if self.to else None
        is_known = ~np.isnan(points).any(axis=1)
        if not is_known.any():
            raise FoldframeError(f"No row has a value in all of {self.coordinates!r}.")
        if to is not None and to.shape[1] != points.shape[1]:
            raise FoldframeError(
                f"{keyword('to')} has vectors of {to.shape[1]} numbers, and the frame of "
                f"{points.shape[1]}. They must be of one length."
            )
        if not self.is_scaled:
            return points, to
        # Sorted, so that rounding does not depend on the order of the rows.
        spreads = np.sort(points[is_known], axis=0).std(axis=0)
        spreads[spreads == 0] = np.inf
        return points / spreads, None if to is None else to / spreads

    def measured(self, lengths: Array) -> Array:
        return arcs(lengths) if self.coordinates.on_globe else lengths

    def shown_median(self, lengths: Array) -> str:
        shown = self.coordinates.shown(float(self.measured(np.array(np.median(lengths)))), 2)
        return f"{shown} standard deviations" if self.is_scaled else shown


def parse_matched(table: Table, given: Any) -> Distances | None:
    if given is not None and not isinstance(given, Distances):
        raise FoldframeError(
            f"{keyword('matched', brief(given))} must be ff.distances(…), with the columns and "
            "the to= that matched takes."
        )
    return given and given.resolved(table)


def _resolved(coordinates: Coordinates, table: Table) -> Coordinates:
    if not isinstance(table, MemoryTable):
        raise table.needs_memory_error("Matching distances")
    if not table.height:
        raise table.empty_error()
    if len(coordinates.columns) == 1:
        return replace(coordinates, columns=[table.resolve("A coordinate", *coordinates.columns)])
    return coordinates.resolved(table)


def _points(coordinates: Coordinates, table: Table) -> Array:
    assert isinstance(table, MemoryTable)
    if table.is_nested(name := coordinates.columns[0]):
        lists = table.lists(name)
        if not lists.lengths.any():
            return np.full((table.height, 1), np.nan)
        vectors = as_matrix(lists, repr(name))
        if np.isinf(vectors).any():
            raise FoldframeError(f"{name!r} has infinite values. Null marks a missing vector.")
        points = np.full((table.height, vectors.shape[1]), np.nan)
        points[lists.lengths > 0] = vectors
        return points
    axes = coordinates.read(table)
    return np.column_stack(in_space(settled(*axes)) if coordinates.on_globe else axes)


def _places(coordinates: Coordinates, to: Any) -> Places:
    if any(isinstance(column, VALUES) for column in coordinates.columns):
        raise FoldframeError(
            f"{keyword('to')} needs the coordinates by name, to read them in both frames. Store "
            "them as columns."
        )
    table = open_table(to, "to=")
    try:
        points = _points(_resolved(coordinates, table), table)
    except FoldframeError as error:
        raise FoldframeError(
            f"{keyword('to')} must be a frame of the rows where the model will predict, with "
            f"{coordinates!r}. {error}"
        ) from None
    points = points[~np.isnan(points).any(axis=1)]
    if not len(points):
        raise FoldframeError(f"No row of {keyword('to')} has a value in all of {coordinates!r}.")
    return Places(points)
