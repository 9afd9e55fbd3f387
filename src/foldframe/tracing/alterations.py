"""The ways in which rows are altered. None changes a column's type."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.rebuilding import Picks
from foldframe.tracing.features import HIGH_VALUES, Feature
from foldframe.tracing.setting import Setting
from foldframe.tracing.variant import Variant

type Direction = Literal["high", "low", "missing"]

# Only a flood moves a mode, or a median among ties. In a large frame, a clear majority will do.
_FLOOD, _LEAST_FLOOD, _FLOODED_ROWS, _MOST_COPIES = 3, 1.2, 60_000, 200
# It sorts before letters and digits, and so shifts every code that an encoder hands out.
_UNSEEN = "!unseen"
_FIRST = np.zeros(1, np.uint32)


class Boldness(IntEnum):
    """A function that rejects one kind of altered value is given the next."""

    ANY_VALUE = 0
    KNOWN_TEXT = 1
    IN_RANGE = 2
    REAL_ROWS = 3


@dataclass(frozen=True, eq=False)
class Alterations:
    """Makes variants of one setting's rows."""

    setting: Setting

    @cached_property
    def features(self) -> list[Feature]:
        every = (Feature(self.setting, name) for name in self.setting.table.unique_names())
        return [feature for feature in every if feature.freedom != "fixed"]

    @cached_property
    def targets(self) -> list[Feature]:
        every = (Feature(self.setting, name) for name in self.setting.targets)
        return [target for target in every if target.codes.size > 1]

    @cached_property
    def is_labelled(self) -> Array:
        known = [target.codes.codes < target.codes.size for target in self.targets]
        labelled: Array = np.logical_or.reduce([np.zeros(len(self.setting.rows), bool), *known])
        return labelled

    def floods(self, plain: Variant) -> Iterator[Variant]:
        """With copies of the held-out rows: first under keys of their own, then as they are."""
        setting = self.setting
        held = np.flatnonzero(setting.validates)
        trained = int(setting.trains.sum())
        wanted = max(_LEAST_FLOOD * trained, min(_FLOOD * trained, _FLOODED_ROWS))
        extra = int(np.clip(np.ceil(wanted / len(held)) - 1, 1, _MOST_COPIES))
        origins = np.concatenate((plain.origins, np.tile(held, extra)))
        copies = np.concatenate((plain.copies, np.arange(1, extra + 1).repeat(len(held))))
        flood = Variant(setting, origins, copies)
        if setting.timing:
            # The function may count on the order of the rows.
            flood = flood.taking(np.argsort(origins, kind="stable"))
        places = np.flatnonzero(flood.copies)
        keys = (f for f in self.features if f.freedom == "key" and f.takes_new_values)
        if new := {f.name: own for f in keys if (own := _renamed(f, flood, places, False))}:
            yield flood.edited(places, new)
        yield flood

    def with_features(
        self, variant: Variant, mask: Array, direction: Direction, boldness: Boldness
    ) -> Variant:
        places, new = np.flatnonzero(mask), dict[Hashable, Picks]()
        if boldness == Boldness.REAL_ROWS:
            donors = self._real_rows(variant, places, direction)
            free = (
                f for f in self.features if f.freedom == "free" and not f.stored.dtype.is_temporal()
            )
            return variant.edited(places, {feature.name: Picks(donors) for feature in free})
        origins = variant.origins[places]
        turns, shuffled = (origins % HIGH_VALUES).astype(np.uint32), self._shuffled
        for feature in self.features:
            is_bold = boldness <= (Boldness.KNOWN_TEXT if feature.is_number else Boldness.ANY_VALUE)
            is_bold = is_bold and feature.takes_new_values
            picks = None
            if feature.freedom == "free" and direction == "missing":
                # A null where there was none would change a type, or be rejected.
                picks = _gap(feature) or Picks(np.roll(shuffled, _place(feature)).take(origins))
            elif feature.freedom == "free":
                picks = _extreme(feature, direction, is_bold, turns)
            elif is_bold and direction == "high":
                picks = _renamed(feature, variant, places, True)
            elif feature.freedom == "rising" and not is_bold and direction == "high":
                picks = Picks(np.array([feature.holder("highest")]))
            if picks:
                new[feature.name] = picks
        return variant.edited(places, new)

    @cached_property
    def _shuffled(self) -> Array:
        """The rows' positions in the caller's frame."""
        rows = self.setting.rows
        shuffled: Array = rows[self.setting.stream("features").permutation(len(rows))]
        return shuffled.astype(np.uint32)

    def _real_rows(self, variant: Variant, places: Array, direction: Direction) -> Array:
        """Whole rows, so that columns which must agree still do."""
        own = self._shuffled[np.isin(self._shuffled, variant.rows[places])]
        few = {"high": own[:1], "low": own[-1:], "missing": own[: 1 + len(own) // 4]}[direction]
        donors: Array = few[variant.origins[places] % len(few)]
        return donors

    def with_gaps(self, variant: Variant, mask: Array) -> Variant:
        """With a missing value in each column that has any."""
        new = {f.name: gap for f in self.features if f.freedom != "key" and (gap := _gap(f))}
        return variant.edited(np.flatnonzero(mask), new)

    def with_targets(
        self,
        variant: Variant,
        mask: Array,
        how: Literal["opposite", "lowest", "mostly highest"] = "opposite",
    ) -> Variant:
        """A missing target stays missing. Opposite values keep equal rows equal, and no others."""
        for target in self.targets:
            codes, size = variant.of(target.codes.codes), target.codes.size
            places = np.flatnonzero(mask & (codes < size))
            new = (codes[places] + size // 2) % size if how == "opposite" else np.zeros_like(places)
            if how == "mostly highest":
                luck = self.setting.stream("targets").uniform(len(self.setting.rows))
                new = np.minimum(size - 1, (3 * size * variant.of(luck)[places]).astype(np.int64))
            variant = variant.edited(places, {target.name: Picks(target.holders[new])})
        return variant

    def with_targets_like(self, variant: Variant, mask: Array, feature: Feature) -> Variant:
        """Targets that rise with a feature, so that a selection would prefer it to any other."""
        places = np.flatnonzero(mask)
        order = np.argsort(variant.of(feature.codes.codes)[places], kind="stable")
        for target in self.targets:
            new = np.argsort(order) * target.codes.size // len(places)
            variant = variant.edited(places, {target.name: Picks(target.holders[new])})
        return variant

    def with_a_later_end(self, variant: Variant) -> Variant | None:
        """The last time moves on by one step."""
        timing = self.setting.timing
        assert timing is not None
        time = Feature(self.setting, timing.column)
        steps = variant.of(timing.steps)
        if not (time.is_number and time.takes_new_values):
            return None
        before, last = time.values.drop_nulls().unique().sort().tail(2)
        later = time.as_stored(pl.Series([2 * last - before]))
        places = np.flatnonzero((steps == steps.max()) & variant.of(self.setting.is_held))
        if later is None or not len(places):
            return None
        return variant.edited(places, {time.name: Picks(_FIRST, later)})


def _gap(feature: Feature) -> Picks | None:
    return Picks(np.array([feature.holder("missing")])) if feature.values.has_nulls() else None


def _extreme(feature: Feature, direction: Direction, is_bold: bool, turns: Array) -> Picks:
    if is_bold and feature.is_number and (beyond := feature.beyond[direction]) is not None:
        return Picks(turns if len(beyond) > 1 else _FIRST, beyond)
    if is_bold and not feature.is_number and direction == "high":
        return Picks(_FIRST, pl.Series([_UNSEEN]))
    return Picks(np.array([feature.holder("highest" if direction == "high" else "lowest")]))


def _place(feature: Feature) -> int:
    return feature.setting.table.names.index(feature.name)


def _renamed(feature: Feature, variant: Variant, places: Array, is_anew: bool) -> Picks | None:
    """One for one, to values that no row has. Numbers keep their order, and only rise."""
    origins, copies = variant.origins[places], variant.copies[places]
    turns = pl.Series(copies + (1 + _MOST_COPIES if is_anew and copies.any() else is_anew))
    values = feature.values.gather(origins)
    if feature.is_number:
        low, high = feature.range
        wide = pl.Float64 if values.dtype.is_float() else pl.Int128
        moved = values.cast(wide) + turns.cast(wide) * pl.Series([high - low + 1], dtype=wide)
        new = feature.as_stored(moved.fill_null(0))
    else:
        # Anew, the text itself changes too, since it may be a feature.
        codes = pl.Series(feature.codes.codes[origins]).cast(pl.String)
        stems = (
            values.drop_nulls().head(1).item() + "_" + codes
            if is_anew and values.count()
            else values
        )
        new = stems + "_" + turns.cast(pl.String)
    if new is None:
        return None
    return Picks(np.arange(len(places)), new.zip_with(values.is_not_null(), new.clear(1)))
