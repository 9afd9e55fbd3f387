"""An altered copy of the rows, as a recipe from which the frame can be built."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.rebuilding import Picks
from foldframe.tracing.setting import Setting


@dataclass(frozen=True, eq=False)
class Variant:
    """`origins` are places among the setting's rows. `copies` is 0 for such a row itself.

    `picks` has the columns in which some cell is altered.
    """

    setting: Setting
    origins: Array
    copies: Array
    picks: Mapping[Hashable, Picks] = field(default_factory=dict)

    @classmethod
    def plain(cls, setting: Setting) -> Self:
        return cls(setting, np.arange(len(setting.rows)), np.zeros(len(setting.rows), np.int64))

    def __len__(self) -> int:
        return len(self.origins)

    @cached_property
    def rows(self) -> Array:
        """Positions in the caller's frame."""
        rows: Array = self.setting.rows[self.origins].astype(np.uint32)
        return rows

    @cached_property
    def ids(self) -> Array:
        """What tells a row from all others, in every variant."""
        ids: Array = self.origins + self.copies * len(self.setting.rows)
        return ids

    def of(self, by_row: Array) -> Array:
        """An array over the setting's rows, for these."""
        own: Array = by_row[self.origins]
        return own

    def picks_of(self, name: Hashable) -> Picks:
        return self.picks.get(name) or Picks(self.rows)

    def values(self, name: Hashable) -> pl.Series:
        return self.setting.rebuilder.values(name, self.picks_of(name))

    def taking(self, places: Array) -> Self:
        picks = {name: Picks(own.indices[places], own.extra) for name, own in self.picks.items()}
        return replace(self, origins=self.origins[places], copies=self.copies[places], picks=picks)

    def edited(self, places: Array, new: Mapping[Hashable, Picks]) -> Self:
        """With other values at these places. Where `new` has extras, its indices are into those."""
        picks, height = dict(self.picks), self.setting.table.height
        # Rows that follow each other, as appended copies do, are written far faster.
        runs = np.flatnonzero(np.diff(places) != 1)
        tail = int(runs[-1]) + 1 if len(runs) else 0
        scattered, block = (
            places[:tail],
            slice(*(places[[tail, -1]] + [0, 1]) if len(places) else [0]),
        )
        # Most columns are altered alike, and can share their indices.
        made: dict[tuple[int, int, int], Array] = {}
        for name, own in new.items():
            old, offset = self.picks_of(name), 0
            extra = old.extra
            if own.extra is not None:
                offset = height + (0 if extra is None else len(extra))
                extra = own.extra if extra is None else pl.concat([extra, own.extra])
            if (alike := (id(old.indices), id(own.indices), offset)) not in made:
                indices = made[alike] = old.indices.copy()
                picked = np.broadcast_to(own.indices + offset, len(places))
                indices[scattered], indices[block] = picked[:tail], picked[tail:]
            picks[name] = Picks(made[alike], extra)
        return replace(self, picks=picks)
