"""`ff.tiles`: the tile that a point lies in. `hashed` labels rest on it, so it never changes."""

import math
from dataclasses import dataclass
from typing import Any

import narwhals as nw

from foldframe.backends.computed import ColumnLike, Derived
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, brief
from foldframe.keys.coordinates import EARTH_RADIUS, Coordinates, as_typed
from foldframe.keys.key import Key, KeyPart

_ROW = 10**9
# A point on an edge must fall on the same side of it whatever its last digit is.
_NUDGE = 1e-7


def tiles(
    *axes: ColumnLike, lon: ColumnLike = None, lat: ColumnLike = None, size: str | float
) -> Key:
    """The tile of a map that a point lies in, as a key. The tiles are of about equal area.

    Args:
        *axes: The two columns of a plane.
        lon: In place of those, the longitude in degrees.
        lat: The latitude in degrees.
        size: A tile's side: such as `"100km"` for degrees, or a number in the plane's own unit.

    Examples:
        >>> wells = pl.DataFrame({"x": [10, 20, 1010], "y": [5, 5, 5]})
        >>> wells.cv.leave_one_out(ff.tiles("x", "y", size=1000))["fold"].to_list()
        [0, 0, 1]
    """
    coordinates = Coordinates.parse("ff.tiles", axes, lon, lat)
    if len(coordinates.columns) != 2:
        raise FoldframeError(f"ff.tiles takes two columns, but got {len(axes)}.")
    side = coordinates.length("size", size)
    if side < (1 if coordinates.on_globe else 1e-100):
        least = "at least '1m'" if coordinates.on_globe else "more than 0"
        raise FoldframeError(f"size={brief(size)} must be {least}.")
    return Key((KeyPart(Tiles(coordinates, size, side)),))


@dataclass(frozen=True, eq=False)
class Tiles(Derived):
    """A tile's number is its row × 10⁹, plus its place in the row."""

    coordinates: Coordinates
    size: str | float
    side: float

    def __repr__(self) -> str:
        return f"ff.tiles({self.coordinates!r}, size={as_typed(self.size)})"

    def bound(self, table: Table) -> Tiles:
        return Tiles(self.coordinates.resolved(table), self.size, self.side)

    def values(self, table: Table) -> Any:
        extent = max(self.coordinates.extents(table))
        if not self.coordinates.on_globe and extent / self.side >= _ROW / 2:
            raise FoldframeError(
                f"{self!r} would make over {_ROW:,} tiles in a row, as its columns reach "
                f"{extent:g}. Use a larger size."
            )

        def formula(*values: nw.Expr) -> nw.Expr:
            x, y = self.coordinates.numbers(table, values)
            place, row = self._on_globe(x, y) if self.coordinates.on_globe else self._flat(x, y)
            return row.cast(nw.Int64) * _ROW + place.cast(nw.Int64)

        return table.derive(self.coordinates.columns, formula)

    def _flat(self, x: nw.Expr, y: nw.Expr) -> tuple[nw.Expr, nw.Expr]:
        return _floor(x * (1 / self.side)), _floor(y * (1 / self.side))

    def _on_globe(self, lon: nw.Expr, lat: nw.Expr) -> tuple[nw.Expr, nw.Expr]:
        """Bands of latitude, each cut into as many tiles as its length allows."""
        bands = max(1, round(math.pi * EARTH_RADIUS / self.side))
        band = _floor((lat + 90.0) * (bands / 180)).clip(upper_bound=bands - 1.0)
        around = _floor(((band + 0.5) * (math.pi / bands)).sin() * (2.0 * bands) + 0.5)
        turns = lon * (1 / 360) + 0.5
        east = (turns - (turns + 1e-14).floor()) * (lat.abs() < 90).cast(nw.Float64)
        return _floor(east.abs() * around), band


def _floor(value: nw.Expr) -> nw.Expr:
    return (value + _NUDGE).floor()
