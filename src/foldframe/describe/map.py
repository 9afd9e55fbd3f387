"""The map that `plot` draws: each split's rows at their places, thinned to what can be seen."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, compact, representatives
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, Split
from foldframe.backends.computed import Computed
from foldframe.backends.rows import RowSummary
from foldframe.backends.saved_text import without_null_words
from foldframe.backends.table import Table
from foldframe.display.chart import SIDES, TOO_NEAR, Map, Panel
from foldframe.errors import FoldframeError, counted
from foldframe.keys.coordinates import Coordinates
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key, columns_of
from foldframe.keys.nearness import Neighbourhood
from foldframe.planning.nearness import near_rows
from foldframe.planning.windows import unseen

_MOST_PANELS = 12
_SPOTS_ACROSS = 400


def coordinates_in(apart: Neighbourhood | None, groups: Sequence[Key]) -> Coordinates | None:
    """The first two axes that these keys are worked out from, if any is."""
    sources = [apart, *(c.source for c in columns_of(groups) if isinstance(c, Computed))]
    found = (getattr(getattr(source, "rule", source), "coordinates", None) for source in sources)
    return next((each for each in found if each and len(each.columns) == 2), None)


def lay_map(
    table: Table,
    coordinates: Coordinates,
    assignments: Sequence[Assignment],
    groups: Sequence[Key],
    apart: Neighbourhood | None,
) -> Map:
    each = (
        split
        for assignment in assignments
        for column in assignment.columns[:_MOST_PANELS]
        for split in (Split(column, int(part)) for part in column.validating[:_MOST_PANELS])
    )
    splits = list(islice(each, _MOST_PANELS))
    names = [split.column.name for split in splits]
    rows = table.summarise([*names, *coordinates.columns, *columns_of(groups)])
    x, y = (_numbers(rows.series(name)) for name in coordinates.columns)
    known = ~(np.isnan(x) | np.isnan(y))
    if not known.any():
        raise FoldframeError(f"{coordinates!r} have no values to draw.")
    rows, x, y, aspect = rows.where(known), x[known], y[known], 1.0
    if coordinates.on_globe:
        # Rows on both sides of the date line are drawn together.
        x = min((x + 180) % 360 - 180, x % 360, key=np.ptp)
        aspect = 1 / max(0.1, float(np.cos(np.radians((y.min() + y.max()) / 2))))
    across, up = (
        ((axis - axis.min()) * (_SPOTS_ACROSS / (np.ptp(axis) or 1))).astype(int) for axis in (x, y)
    )
    spots, panels = across * (_SPOTS_ACROSS + 1) + up, []
    for split in splits:
        sides = _sides(rows, split, groups, apart)
        size = (_SPOTS_ACROSS + 1) ** 2 * (TOO_NEAR + 1)
        shown = representatives(compact(Coded(spots * (TOO_NEAR + 1) + sides, size)))
        panels.append(Panel(split.name, x[shown], y[shown], sides[shown]))
    total = sum(assignment.n_splits for assignment in assignments)
    title = f"{counted(rows.total, 'row')}: {', '.join(a.name for a in assignments)}"
    if total > len(splits):
        title += f" (the first {len(splits)} of {total:,} splits)"
    return Map(title, panels, (str(coordinates.columns[0]), str(coordinates.columns[1])), aspect)


def _numbers(values: pl.Series) -> Array:
    values = values if values.dtype.is_numeric() else without_null_words(values)
    return values.cast(pl.Float64).to_numpy()


def _sides(
    rows: RowSummary, split: Split, groups: Sequence[Key], apart: Neighbourhood | None
) -> Array:
    trains, placed = split.trains(rows.read), split.column.is_placed(rows.read)
    sides: Array = np.where(trains, SIDES.index("train"), SIDES.index("valid"))
    if split.column.kind != "fold":
        sides[rows.read(split.column) == TEST] = SIDES.index("test")
    sides[~placed] = SIDES.index("on no side")
    validates = placed & ~trains
    for key in groups:
        coded = read_groups(rows, key)
        sides[validates & ~unseen(validates, trains & ~coded.missing, [[coded]])] = TOO_NEAR
    if apart:
        (is_near,) = near_rows(apart.space, apart.items_of(rows), [(validates, trains)])
        sides[is_near] = TOO_NEAR
    return sides
