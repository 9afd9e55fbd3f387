"""`plot`: reduces splits of any size to a fixed grid of counts, for `display` to draw."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

import numpy as np

from foldframe import arguments
from foldframe.arrays import (
    Array,
    Coded,
    combine,
    count,
    crosstab,
    gather,
    lowest,
    rank,
    stable_order,
    varies,
)
from foldframe.assignments.catalog import Assignment, Catalog, Folds
from foldframe.assignments.columns import TEST, TRAIN, VALID, SplitColumn
from foldframe.assignments.halves import halves, known_parts
from foldframe.assignments.roles import Roles
from foldframe.assignments.sides import spread_of
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods, open_table
from foldframe.backends.key_reader import Groups
from foldframe.backends.rows import RowSummary
from foldframe.describe.distances import lay_distances
from foldframe.describe.map import coordinates_in, lay_map
from foldframe.display.chart import Band, Chart, Strip
from foldframe.errors import FoldframeError, counted, require_extra, shortened
from foldframe.keys.apart import Apart
from foldframe.keys.classes import Classes, read_classes
from foldframe.keys.distances import Distances, parse_matched
from foldframe.keys.groups import id_names, read_groups, read_ids, shown_key
from foldframe.keys.key import Key, Keys, columns_of, parse_keys
from foldframe.keys.nearness import Neighbourhood
from foldframe.planning.nearness import near_rows
from foldframe.time.times import read_times
lazy from foldframe.display.plots import draw_distances, draw_map, draw_splits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH = 900
_MOST_BANDS = 60
_MOST_CLASSES = 6
_MOST_STRIPES = 90
_COHORTS = 5


class PlotMethod[Frame](FrameMethods[Frame]):
    """The method of `.cv` that draws splits."""

    def plot(
        self,
        folds: Folds = None,
        *,
        group: Keys = None,
        stratify: Keys = None,
        apart: Keys = None,
        matched: Distances | None = None,
        time: ColumnLike = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Figure:
        """Draw each split as a band of colour, and return the Matplotlib figure.

        Where many rows fall on one spot, the band shows each side's share of them. Given `ff.tiles`
        or `ff.near`, and no `time`, it draws a map of each split instead.

        Args:
            folds: The assignments or columns to draw. By default, all that are found.
            group: Put the rows in order of this key, and add a strip of the groups. Another
                strip marks the rows whose key is on two sides.
            stratify: Add a strip of the classes. Without `group`, put the rows in their order.
            apart: Mark the rows that are near another side, or share this key with it.
            matched: `ff.distances(…)`. Draw how far validation rows are from training, beside the
                distances at which the model will predict.
            time: Lay the rows along a time axis.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            The Matplotlib figure.

        Raises:
            FoldframeError: An argument is unsound, or the frame has no such assignment.
            MissingExtraError: Matplotlib is not installed.

        Examples:
            >>> figure = pl.DataFrame({"x": range(20)}).cv.kfold(2).cv.plot()
            >>> [label.get_text() for label in figure.axes[0].get_yticklabels()]
            ['fold=0', 'fold=1']
        """
        require_extra("matplotlib", "plot", "plot")
        table = open_table(self._frame)
        groups, targets = parse_keys(table, "group", group), parse_keys(table, "stratify", stratify)
        times = [] if time is None else [table.resolve("time", time)]
        if rule := parse_matched(table, matched):
            others = {"group": group, "stratify": stratify, "apart": apart, "time": time}
            arguments.refuse("with matched=, which draws only distances", **others)
            catalog = Catalog.open(table, roles, ignore, folds)
            return draw_distances(lay_distances(catalog, catalog.every(folds), rule))
        parted = Apart.parse(table, apart)
        near, groups = parted.near, [*groups, *parted.keys]
        if not times and (coordinates := coordinates_in(near, groups)):
            arguments.refuse("on a map, whose colours are the sides", stratify=stratify)
            assignments = Catalog.open(table, roles, ignore, folds).every(folds)
            return draw_map(lay_map(table, coordinates, assignments, groups, near))
        if not (times or groups):
            table.require_positions("plot without group= or time=")
        assignments = Catalog.open(table, roles, ignore, folds).every(folds)
        most = _MOST_BANDS // len(assignments)
        shown = [(a, _spaced(a.columns, most)) for a in assignments]
        names = [name for _, columns in shown for column in columns for name in column.names]
        rows = table.summarise([*names, *columns_of(groups, targets), *times])
        classes = [read_classes(rows, key, spread_of(shown[0][1][0])) for key in targets]
        coded = [read_groups(rows, key) for key in groups]
        order = [*coded[:1], *classes[:1]]
        line = (
            _time_line(rows, times[0])
            if times
            else _row_line(rows, order, [*groups[:1], *targets[:1]])
        )

        bands = [
            [band for c in columns for band in _bands(rows, line, c, max(1, most // len(columns)))]
            for _, columns in shown
        ]
        strips = [_class_strip(rows, line, *pair) for pair in zip(targets, classes, strict=True)]
        for index, (key, each) in enumerate(zip(groups, coded, strict=True)):
            strips.append(_group_strip(rows, line, key, each, in_order=not times and index == 0))
            strips += _leak_strip(
                rows, line, key, each, [c for _, columns in shown for c in columns]
            )
        if near:
            strips += _near_strip(rows, line, near, [c for _, columns in shown for c in columns])
        return draw_splits(Chart(_title(shown, most, rows), bands, strips, line.ends, line.label))


@dataclass(frozen=True)
class _Line:
    """Each row's spot along the axis. One extra spot takes rows that have none."""

    spots: Coded
    # For each pixel, the spot that it shows: sparse data are widened to fill the space.
    shown: Array
    ends: Array
    label: str

    def count(self, rows: RowSummary, coded: Coded) -> Array:
        counts = crosstab(coded, self.spots, rows.weights)
        counts[:, -1] = 0
        return counts[:, self.shown]


def _spaced(columns: Sequence[SplitColumn], most: int) -> list[SplitColumn]:
    picks = np.linspace(0, len(columns) - 1, min(len(columns), max(1, most))).round()
    return [columns[int(index)] for index in picks]


def _row_line(rows: RowSummary, order: Sequence[Coded], keys: Sequence[Key]) -> _Line:
    before = np.arange(len(rows))
    if order:
        sequence = stable_order(combine(order))
        weights = np.ones(len(rows), np.int64) if rows.weights is None else rows.weights[sequence]
        before[sequence] = np.cumsum(weights) - weights
    spots = Coded((before * _WIDTH // rows.total).astype(np.int16), _WIDTH + 1)
    label = "rows" + (f", in order of {' and '.join(key.label for key in keys)}" if keys else "")
    return _Line(spots, _latest_filled(spots, _WIDTH), np.array([0, rows.total]), label)


def _time_line(rows: RowSummary, time: Hashable) -> _Line:
    times = read_times(rows, time)
    known = ~times.missing["time"] if times.missing else np.ones(len(rows), bool)
    if not known.any():
        raise FoldframeError(f"time={time!r} has no values to draw along.")
    first, last = times.start[known].min(), times.start[known].max()
    per_spot = (float(last) - float(first) or 1) / (_WIDTH - 1)
    codes = np.where(known, np.rint((times.start - first) / per_spot), _WIDTH).astype(np.int16)
    spots = Coded(codes, _WIDTH + 1)
    # A timestamp is drawn as wide as the usual step, so that only real holes show as holes.
    steps = np.diff(np.flatnonzero(count(codes, spots.size)[:-1]))
    step = int(np.median(steps)) if len(steps) else _WIDTH
    pixels = np.arange(_WIDTH + step - 1)
    shown = _latest_filled(spots, len(pixels))
    shown[pixels - shown > 1.2 * step + 1] = _WIDTH
    ends = times.clock.for_axis(np.array([first, first + per_spot * len(pixels)]))
    label = f"{time} (days)" if times.clock.kind == "durations" else str(time)
    return _Line(spots, shown, ends, label)


def _latest_filled(spots: Coded, pixels: int) -> Array:
    filled = np.flatnonzero(count(spots.codes, spots.size)[:-1])
    return filled[np.searchsorted(filled, np.arange(pixels), "right") - 1]


def _bands(rows: RowSummary, line: _Line, column: SplitColumn, most: int) -> Iterator[Band]:
    parts = rows.parts(column)
    bands = min(len(column.validating), most)
    if column.kind == "fold":
        # Past `most` folds, a band stands for a run of them, and shows where any of them validates.
        k = len(column.validating)
        band_of = np.append(np.arange(k) * bands // max(1, k), [bands, bands + 1])
        parts = Coded(gather(band_of, parts.codes), bands + 2)
    counts = line.count(rows, parts)
    again = np.zeros_like(counts)
    if column.draws is not None:
        repeated = np.where(rows.draws(column.draws) > 1, parts.codes, parts.size - 1)
        again = line.count(rows, Coded(repeated, parts.size))
    if column.kind != "fold":
        once = counts[TRAIN] - again[TRAIN]
        sides = [once, again[TRAIN], counts[VALID], 0 * once, counts[TEST], counts[-1]]
        yield Band(str(column.name), np.array(sides))
        return
    both = np.array([counts - again, again])
    placed = both[:, :-1].sum(axis=1)
    for band, name in enumerate(column.split_names(np.searchsorted(band_of, np.arange(bands)))):
        sides = [*(placed - both[:, band]), *both[:, band], 0 * counts[-1], counts[-1]]
        yield Band(name, np.array(sides))


def _class_strip(rows: RowSummary, line: _Line, key: Key, classes: Classes) -> Strip:
    is_scale = classes.numbers is not None or key.parts[0].bins is not None
    common = np.sort(
        np.argsort(-classes.totals, kind="stable")[: 12 if is_scale else _MOST_CLASSES]
    )
    code_of = np.full(classes.size, len(common))
    code_of[common] = np.arange(len(common))
    names = [classes.name(code) for code in common]
    if len(common) < classes.size:
        names.append("other")
    counts = line.count(rows, Coded(gather(code_of, classes.codes), len(names)))
    return Strip(key.label, counts, names, "scale" if is_scale else "classes")


def _group_strip(rows: RowSummary, line: _Line, key: Key, groups: Coded, in_order: bool) -> Strip:
    if in_order:
        each = -(-groups.size // _MOST_STRIPES)
        shades, size = np.arange(groups.size) // each % 2, 2
        note = f"a stripe for every {each:,}" if each > 1 else "a stripe each"
    else:
        size = min(_COHORTS, groups.size)
        arrival = rank(
            lowest(line.spots.codes, groups).astype(np.int64) * groups.size + np.arange(groups.size)
        )
        shades, note = (
            arrival.codes.astype(np.int64) * size // groups.size,
            "darker if first seen later",
        )
    counts = line.count(rows, Coded(gather(shades, groups.codes), size))
    return Strip(key.label, counts, [f"{counted(groups.size, 'group')}, {note}"], "groups")


def _leak_strip(
    rows: RowSummary, line: _Line, key: Key, groups: Groups, columns: Sequence[SplitColumn]
) -> list[Strip]:
    """Marks the rows whose key is on two sides of a split, if any is."""
    ids = read_ids(rows, key.parts) if key.is_either else groups
    each = len(ids.codes) // len(rows)
    leaks, is_leaking = np.zeros(ids.size, bool), np.zeros(len(rows), bool)
    for column in columns:
        parts = np.tile(rows.read(column), each)
        placed = parts != column.nowhere
        crosses = varies(parts[placed], Coded(ids.codes[placed], ids.size))
        crosses[-1] &= not ids.has_missing
        leaks |= crosses
        is_leaking |= (gather(crosses, ids.codes) & placed).reshape(each, -1).any(axis=0)
    if not leaks.any():
        return []
    if key.is_either:
        worst = shortened(repr(id_names(rows, key.parts)[int(leaks.argmax())]))
    else:
        worst = shortened(shown_key(rows, key, groups, (rows.count(groups) * leaks).argmax()))
    leaking = counted(int(leaks.sum()), "key")
    legend = f"{leaking} of {shortened(key.label)} on two sides, such as {worst}"
    return [Strip("leaks", line.count(rows, Coded(is_leaking.view(np.int8), 2)), [legend], "leaks")]


def _near_strip(
    rows: RowSummary, line: _Line, near: Neighbourhood, columns: Sequence[SplitColumn]
) -> list[Strip]:
    """Marks the rows that are near another side of a split, if any is."""
    questions = (masks for c in columns for masks in halves(c, known_parts(near, c, rows.read(c))))
    is_near = reduce(or_, near_rows(near.space, near.items, questions), np.zeros(len(rows), bool))
    if not is_near.any():
        return []
    legend = f"{counted(int(is_near.sum()), 'row')} near another side"
    return [Strip("near", line.count(rows, Coded(is_near.view(np.int8), 2)), [legend], "leaks")]


def _title(
    shown: Sequence[tuple[Assignment, Sequence[SplitColumn]]], most: int, rows: RowSummary
) -> str:
    parts = []
    for assignment, columns in shown:
        notes = [counted(assignment.n_splits, "split")]
        if len(columns) < len(assignment.columns):
            notes.append(f"{len(columns)} of its {len(assignment.columns):,} columns shown")
        if len(columns[0].validating) > max(1, most // len(columns)):
            notes.append("several folds to a band")
        parts.append(assignment.name + ("" if assignment.is_holdout else f" ({'; '.join(notes)})"))
    return f"{counted(rows.total, 'row')}: {', '.join(parts)}"
