"""`ff.near` and `ff.similar`: rules for when two rows are near, and what they find in a table."""

import math
from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np
import polars as pl

from foldframe import arguments
from foldframe.arrays import Array, gather
from foldframe.backends.computed import ColumnLike, Computed, Derived
from foldframe.backends.key_reader import Groups
from foldframe.backends.lists import Lists
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, brief, counted
from foldframe.keys import contents
from foldframe.keys.coordinates import Coordinates, arcs, as_typed, chord, in_space, settled
from foldframe.keys.key import Key, KeyPart
from foldframe.planning.nearness import Contained, Sets, Space, point_space
from foldframe.spelling import keyword

USUAL_THRESHOLD, USUAL_NGRAM = 0.7, 5
_FOR_TEXT = ("jaccard", "containment")
METRICS = (*_FOR_TEXT, "cosine", "tanimoto")


def near(
    *axes: ColumnLike, lon: ColumnLike = None, lat: ColumnLike = None, distance: str | float
) -> Key:
    """Rows that lie within a distance of each other, inclusive. For `apart=` and `group=`.

    Args:
        *axes: Any number of numeric columns, for a Euclidean distance.
        lon: In place of those, the longitude in degrees, for a great-circle distance.
        lat: The latitude in degrees.
        distance: Such as `"10km"` for degrees, or a number in the columns' own unit.

    Examples:
        >>> wells = pl.DataFrame({"x": [0, 3, 50], "y": [0, 4, 50]})
        >>> wells.cv.leave_one_out(ff.near("x", "y", distance=5))["fold"].to_list()
        [0, 0, 1]
    """
    coordinates = Coordinates.parse("ff.near", axes, lon, lat)
    coordinates.length("distance", distance)
    return Near(coordinates, distance).key


def similar(
    column: ColumnLike,
    threshold: float | None = None,
    *,
    metric: Literal["jaccard", "containment", "cosine", "tanimoto"] = "jaccard",
    ngram: int | None = None,
) -> Key:
    """Rows that are at least so similar. For `apart=` and `group=`.

    Args:
        column: Text; or a column of lists or arrays, or a 2-D array with a row for each row.
        threshold: Above 0, and at most 1. For text it is 0.7 by default.
        metric: `"jaccard"` compares the character n-grams of text, whatever its letter case and
            punctuation. `"containment"` is the share of the shorter text's n-grams that the longer
            has. `"cosine"` is for embeddings, and `"tanimoto"` for bit vectors and sets.
        ngram: The characters in an n-gram; 5 by default.

    Examples:
        >>> asked = pl.DataFrame({"text": ["Where is my card?", "where is my card", "Top up"]})
        >>> asked.cv.leave_one_out(ff.similar("text"))["fold"].to_list()
        [1, 1, 0]
    """
    if arguments.choice("metric", metric, METRICS) not in _FOR_TEXT:
        arguments.refuse(f"with {keyword('metric', repr(metric))}, as it is for text", ngram=ngram)
        if threshold is None:
            raise FoldframeError(
                f"metric={metric!r} needs a threshold, as in ff.similar({as_typed(column)}, 0.9, "
                f"metric={metric!r}): no one value suits every model or fingerprint."
            )
    if threshold is not None and not (arguments.is_number(threshold) and 1e-6 <= threshold <= 1):
        raise FoldframeError(
            f"{keyword('threshold', brief(threshold))} must be above 0, and at most 1."
        )
    n = None if ngram is None else arguments.whole("ngram", ngram, 1, 100)
    return Similar(column, threshold, metric, n).key


class Nearness(Derived):
    """A rule for when two rows are near. As a key, it is the groups that near pairs link."""

    is_relative = True
    # What `measured` gives.
    measure: Literal["distance", "similarity"] | None = "distance"

    @property
    @abstractmethod
    def columns(self) -> list[Hashable]:
        """The columns that it reads, once it is bound."""

    @abstractmethod
    def _read(self, table: MemoryTable) -> tuple[Nearness, contents.Read]:
        """The rule with its columns resolved, and what they hold."""

    @abstractmethod
    def measured(self, distances: Array) -> Array:
        """Distances in its space, as a user would measure them."""

    @abstractmethod
    def shown(self, distance: float, digits: int) -> str:
        """One of them, for a message."""

    @property
    def is_similarity(self) -> bool:
        return self.measure == "similarity"

    @property
    def key(self) -> Key:
        return Key((KeyPart(self),))

    @property
    def label(self) -> str:
        return "+".join(map(str, self.columns)) or "<array>"

    def bound(self, table: Table) -> Neighbourhood:
        if not isinstance(table, MemoryTable):
            raise table.needs_memory_error(repr(self))
        if not table.height:
            raise table.empty_error()
        rule, read = self._read(table)
        if read is None:
            raise FoldframeError(f"{self!r} has nothing to compare: every value is missing.")
        is_known, items, space = read
        if is_known.all():
            return Neighbourhood(rule, Groups(items.codes, items.size), space)
        codes = np.full(len(is_known), items.size)
        codes[is_known] = items.codes
        return Neighbourhood(rule, Groups(codes, items.size + 1, True), space)

    def values(self, table: Table) -> pl.Series:
        return self.bound(table).values(table)


@dataclass(frozen=True, eq=False, repr=False)
class Near(Nearness):
    """The arguments of `ff.near`."""

    coordinates: Coordinates
    distance: str | float

    def __repr__(self) -> str:
        return f"ff.near({self.coordinates!r}, distance={as_typed(self.distance)})"

    @property
    def columns(self) -> list[Hashable]:
        return list(self.coordinates.columns)

    def _read(self, table: MemoryTable) -> tuple[Near, contents.Read]:
        rule = replace(self, coordinates=self.coordinates.resolved(table))
        axes = rule.coordinates.read(table)
        is_known = ~np.logical_or.reduce([np.isnan(axis) for axis in axes])
        if not is_known.any():
            return rule, None
        axes = axes if is_known.all() else [axis[is_known] for axis in axes]
        length = self.coordinates.length("distance", self.distance)
        if self.coordinates.on_globe:
            return rule, (is_known, *point_space(settled(*axes), chord(length), in_space))
        return rule, (is_known, *point_space(axes, length))

    def measured(self, distances: Array) -> Array:
        return arcs(distances) if self.coordinates.on_globe else distances

    def shown(self, distance: float, digits: int) -> str:
        return self.coordinates.shown(float(self.measured(np.array(distance))), digits)


@dataclass(frozen=True, eq=False, repr=False)
class Similar(Nearness):
    """The arguments of `ff.similar`."""

    column: Any
    threshold: float | None = None
    metric: str = "jaccard"
    ngram: int | None = None
    measure = "similarity"

    def __repr__(self) -> str:
        given = [as_typed(self.column)]
        if self.threshold is not None:
            given.append(as_typed(self.threshold))
        if self.metric != "jaccard":
            given.append(f"metric={self.metric!r}")
        if self.ngram:
            given.append(f"ngram={self.ngram}")
        return f"ff.similar({', '.join(given)})"

    @property
    def _is_matrix(self) -> bool:
        return isinstance(self.column, np.ndarray) and self.column.ndim == 2

    @property
    def columns(self) -> list[Hashable]:
        return [] if self._is_matrix else [self.column]

    def _read(self, table: MemoryTable) -> tuple[Similar, contents.Read]:
        name = repr(self)
        # The share that was meant: 55/100, not the float nearest to it.
        threshold = Fraction(str(self.threshold or USUAL_THRESHOLD)).limit_denominator(10**9)
        rule, kind = self, Contained if self.metric == "containment" else Sets
        if self._is_matrix:
            if len(self.column) != table.height:
                raise FoldframeError(
                    f"{name} has {counted(len(self.column), 'vector')} for "
                    f"{counted(table.height, 'row')}. It needs one for each row, in their order."
                )
            lists = Lists.of_matrix(self.column)
        else:
            column = table.resolve("ff.similar's column", self.column)
            rule = replace(self, column=column)
            if table.is_nested(column):
                lists = table.lists(column)
            elif not (
                table.holds_text(column) or table.series(column).dtype in (pl.Binary, pl.Null)
            ):
                raise FoldframeError(
                    f"{name} needs text, lists or arrays. For plain numbers, use ff.near."
                )
            elif self.metric in _FOR_TEXT:
                encoded = RowSummary(table).encode(column)
                return rule, contents.read_texts(
                    encoded, name, self.ngram or USUAL_NGRAM, threshold, kind
                )
            else:
                lists = contents.parse_lists(table.series(column), name)
        if self.metric in _FOR_TEXT and (self.threshold is None or self.ngram):
            raise FoldframeError(
                f"{name} holds lists, not text. Give a threshold, and "
                f"{keyword('metric', repr('cosine'))} for embeddings or "
                f"{keyword('metric', repr('tanimoto'))} for bit vectors and sets."
            )
        if self.metric == "cosine":
            return rule, contents.read_vectors(lists, name, threshold)
        return rule, contents.read_sets(lists, name, threshold, kind)

    def measured(self, distances: Array) -> Array:
        return 1 - distances

    def shown(self, distance: float, digits: int) -> str:
        return f"{1 - distance:.{digits - 1}g}"


@dataclass(frozen=True, eq=False, repr=False)
class Neighbourhood(Derived):
    """A rule on one table: each row's item in a space. The item after its last is for missing."""

    rule: Nearness
    items: Groups
    space: Space
    is_relative = True

    def __repr__(self) -> str:
        return repr(self.rule)

    @property
    def key(self) -> Key:
        return Key((KeyPart(self),))

    def row_text(self, table: MemoryTable, row: int) -> str | None:
        """A row's values, for a message; None where they are too long to show."""
        names = self.rule.columns
        if not names or table.is_nested(names[0]):
            return None
        values = tuple(table.series(name, np.array([row]))[0] for name in names)
        return brief(values if len(values) > 1 else values[0], 80)

    def values(self, table: Table) -> pl.Series:
        components: Array = np.append(self.space.components().codes, [-1])
        labels = pl.Series(gather(components, self.items.codes))
        return labels.set(labels < 0, None) if self.items.has_missing else labels

    def is_crowded(self, share: float, of_items: float) -> bool:
        """Whether this part of the distinct values are each near over `share` of the others."""
        crowding = self.space.crowding()
        return crowding is not None and bool((crowding.shares > share).mean() >= of_items)

    def way_out_of_crowding(self) -> str:
        crowding = self.space.crowding()
        assert crowding is not None
        threshold = min(1, math.floor(100 * (1 - crowding.least) + 1) / 100)
        return (
            f"Ask for nearer pairs, as with a threshold of {threshold:g}, or strip what they share."
        )

    def items_of(self, rows: RowSummary) -> Groups:
        codes = rows.pick(self.items.codes)
        has_missing = self.items.has_missing and bool((codes == self.space.size).any())
        return Groups(codes, self.space.size + has_missing, has_missing)


def derivation(key: Key) -> Any:
    """What a resolved key of one part is worked out from, if it is no plain column."""
    return (
        key.columns[0].source
        if len(key.parts) == 1 and isinstance(key.columns[0], Computed)
        else None
    )
