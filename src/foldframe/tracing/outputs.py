"""What one run gave, and where two runs differ."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array, sorted_set
from foldframe.backends.encoding import is_categorical, taken, without_nan
from foldframe.tracing.variant import Variant

ROWS, COLUMNS = "(rows)", "(columns)"
# Rounding, as a share of a column's size. Without it, `cumsum - y` would read its own target.
_DOUBLE, _SINGLE, _TINY = 1e-8, 1e-4, 1e-12


@dataclass(frozen=True, eq=False)
class Output:
    """A function's frame, or its two one below the other, for a variant.

    `sizes` are the frames' heights, and `names` each one's columns. `marks` are the places in the
    variant that its rows still carry, or -1.
    """

    variant: Variant
    columns: Mapping[Hashable, pl.Series]
    sizes: tuple[int, ...]
    names: tuple[frozenset[Hashable], ...]
    marks: Array | None = None
    _tolerances: dict[Hashable, float] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(self.sizes)

    def may_differ(self, other: Output, names: Sequence[Hashable], rows: Array) -> list[Hashable]:
        """Those of these columns that are not plainly equal in both, at these same rows."""
        if not len(rows):
            return []
        is_wanted = np.zeros(int(rows.max()) + 1, bool)
        is_wanted[rows] = True
        mask = pl.Series(is_wanted)

        def is_same(name: Hashable) -> bool:
            if self.columns[name] is other.columns[name]:
                return True
            one, two = (output.columns[name].head(len(mask)) for output in (self, other))
            if one.dtype != two.dtype or one.dtype.is_nested() or one.dtype == pl.Object:
                return False
            has_nulls = one.has_nulls() or two.has_nulls()
            return not ((one.ne_missing(two) if has_nulls else one != two) & mask).any()

        return [name for name in names if not is_same(name)]

    def tolerance(self, name: Hashable) -> float:
        if name not in self._tolerances:
            self._tolerances[name] = _tolerance(self.columns[name])
        return self._tolerances[name]

    def differs_in_any_order(self, other: Output) -> set[Hashable]:
        """The subjects that are not the same in the two, whatever the order of their rows."""
        subjects: set[Hashable] = {COLUMNS} if self.names != other.names else set()
        if self.sizes != other.sizes:
            return {*subjects, ROWS, *self.columns}
        for name in self.columns.keys() & other.columns.keys():
            if self.columns[name].dtype != pl.Object and self.columns[name].equals(
                other.columns[name]
            ):
                continue
            one, two = comparable(self.columns[name], other.columns[name])
            is_same = (
                one.equals(two) or not differ(one.sort(), two.sort(), self.tolerance(name)).any()
            )
            subjects |= set() if is_same else {name}
        return subjects


def comparable(*columns: pl.Series) -> list[pl.Series]:
    """In one type. A null among altered rows may have turned whole numbers into floats."""
    plain = [c.cast(pl.String) if is_categorical(c.dtype) else c for c in columns]
    plain = [c.map_elements(repr, pl.String) if c.dtype == pl.Object else c for c in plain]
    dtypes = {column.dtype for column in plain if column.dtype != pl.Null}
    if len(dtypes) > 1:
        are_numbers = all(dtype.is_numeric() or dtype == pl.Boolean for dtype in dtypes)
        if any(dtype.is_nested() for dtype in dtypes):
            return [column.hash() for column in plain]
        dtypes = {pl.Float64() if are_numbers else pl.String()}
    dtype = dtypes.pop() if dtypes else pl.Int8()
    return [without_nan(column.cast(dtype, strict=False)) for column in plain]


def _tolerance(column: pl.Series) -> float:
    if not column.dtype.is_float():
        return _TINY
    numbers = column.to_numpy()
    size = float(np.abs(numbers[np.isfinite(numbers)]).max(initial=0))
    some = numbers[:: 1 + len(numbers) // 1_000]
    some = some[np.isfinite(some)]
    # Fractions may have been worked out in single precision, and then widened.
    is_single = size < 1e38 and (some.astype(np.float32) == some).all() and (some * 64 % 1).any()
    return max(_TINY, size * (_SINGLE if column.dtype == pl.Float32 or is_single else _DOUBLE))


def differ(one: pl.Series, other: pl.Series, tolerance: float) -> Array:
    """For two comparable columns, where their values are not the same."""
    unequal = one.ne_missing(other)
    if one.dtype.is_float() and unequal.any():
        unequal &= ((one - other).abs() > tolerance).fill_null(True)
    return unequal.to_numpy()


@dataclass(frozen=True, eq=False)
class Matched:
    """An output, with the unit that each row of it stands for, and that of each input row.

    A unit is one row, unless rows are told apart only by their values. An output row whose unit
    no input has is one that the function made up.
    """

    output: Output
    of_inputs: Array
    of_outputs: Array
    # Whether units are keys, each of which is meant to gather several rows.
    are_keys: bool = False

    @property
    def variant(self) -> Variant:
        return self.output.variant

    def outputs_of_only(self, inputs: Array) -> Array:
        """For a mask of the input rows, the output rows that can stand for no other."""
        own, others = (_among(self.of_outputs, self.of_inputs[m]) for m in (inputs, ~inputs))
        only: Array = own & ~others
        return only

    @cached_property
    def made_up(self) -> Array:
        return np.flatnonzero(~_among(self.of_outputs, self.of_inputs))


def _among(units: Array, others: Array) -> Array:
    if len(units) and len(others) and min(units.min(), others.min()) >= -1:
        size = int(max(units.max(), others.max())) + 2
        if size < 50_000_000:
            is_there = np.zeros(size, bool)
            is_there[others] = True
            found: Array = is_there[units]
            return found
    return pl.Series(units).is_in(pl.Series(others).implode()).to_numpy()


@dataclass(frozen=True)
class Move:
    """Where a subject moved: places in the first variant, and its values at the first of them."""

    places: Array
    was: Any
    became: Any


def moves(
    before: Matched, after: Matched, watched: Array, only: Hashable = None
) -> dict[Hashable, Move]:
    """The subjects that differ for the `watched` rows, which is a mask over the setting's rows."""
    names = [n for n in before.output.columns if n in after.output.columns and only in (None, n)]
    units, first_places = _watched_units(before, after, watched)
    rows = [np.flatnonzero(_among(run.of_outputs, units)) for run in (before, after)]
    own = [run.of_outputs[places] for run, places in zip((before, after), rows, strict=True)]
    found = dict[Hashable, Move]()
    is_aligned = np.array_equal(own[0], own[1]) and _are_distinct(own[0])
    if is_aligned:
        owners = own[0]
    else:
        codes = [np.searchsorted(units, each) for each in own]
        had, has = (np.bincount(each, minlength=len(units)) for each in codes)
        if len(changed := np.flatnonzero(had != has)):
            changed = changed[np.argsort(first_places[changed])]
            found[ROWS] = Move(first_places[changed], int(had[changed[0]]), int(has[changed[0]]))
        kept = [np.flatnonzero((had == has)[each]) for each in codes]
        kept = [
            own[np.argsort(each[own], kind="stable")] for own, each in zip(kept, codes, strict=True)
        ]
        rows, owners = [r[k] for r, k in zip(rows, kept, strict=True)], own[0][kept[0]]
    has_repeats = not is_aligned and bool((np.diff(owners) == 0).any())
    is_in_order = np.array_equal(units, owners)
    owner_places = cache(
        lambda: first_places if is_in_order else first_places[np.searchsorted(units, owners)]
    )
    if np.array_equal(rows[0], rows[1]):
        names = before.output.may_differ(after.output, names, rows[0])
    for name in names:
        pair = [
            taken(before.output.columns[name], rows[0]),
            taken(after.output.columns[name], rows[1]),
        ]
        if pair[0].dtype != pl.Object and pair[0].equals(pair[1]):
            continue
        one, other = comparable(*pair)
        if has_repeats:
            one, other = (
                pl.DataFrame({"unit": owners, "x": x}).sort("unit", "x")["x"] for x in (one, other)
            )
        if len(unequal := np.flatnonzero(differ(one, other, before.output.tolerance(name)))):
            places = owner_places()[unequal]
            first = int(unequal[places.argmin()])
            found[name] = Move(sorted_set(places), one[first], other[first])
    return found


def _are_distinct(units: Array) -> bool:
    return bool((units[1:] > units[:-1]).all()) or len(sorted_set(units)) == len(units)


def _watched_units(before: Matched, after: Matched, watched: Array) -> tuple[Array, Array]:
    """In order, those that can be followed from one run to the other; and a place of each."""
    is_watched = [run.variant.of(watched) & (run.variant.copies == 0) for run in (before, after)]
    places = np.flatnonzero(is_watched[0])
    units = before.of_inputs[places]
    is_clear = _among(units, after.of_inputs[is_watched[1]])
    for run, own in zip((before, after), is_watched, strict=True):
        if not run.are_keys:
            is_clear &= ~_among(units, run.of_inputs[~own])
    units, places = units[is_clear], places[is_clear]
    if (np.diff(units) > 0).all():
        return units, places
    units, firsts = np.unique(units, return_index=True)
    return units, places[firsts]


def column_moves(before: Output, after: Output, frames: int) -> dict[Hashable, Move]:
    """Whether the first so many frames have other columns."""
    for had, has in zip(before.names[:frames], after.names[:frames], strict=False):
        if had != has:
            lost, gained = (sorted(map(str, names)) for names in (had - has, has - had))
            return {COLUMNS: Move(np.zeros(0, np.intp), lost, gained)}
    return {}


def made_up_moves(before: Matched, after: Matched) -> dict[Hashable, Move]:
    """Whether the rows that the function makes up, as SMOTE does, are others."""
    had, has = (np.sort(run.of_outputs[run.made_up]) for run in (before, after))
    if not len(had) or np.array_equal(had, has):
        return {}
    return {ROWS: Move(np.zeros(0, np.intp), len(had), len(has))}
