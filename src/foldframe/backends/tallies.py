"""Counts that an engine has already made during a call, from which coarser ones follow."""

from collections.abc import Hashable, Sequence

import polars as pl

from foldframe.backends.table import value_alias

# A summary that may not be needed is given up past this size.
MOST_TALLIED_ROWS = 3_000_000


class Tallies:
    """Each is a frame with its columns' values under `value_alias`, and their `rows`."""

    def __init__(self) -> None:
        self._frames: dict[tuple[Hashable, ...], pl.DataFrame] = {}

    def add(self, names: Sequence[Hashable], counts: pl.DataFrame) -> None:
        self._frames[tuple(names)] = counts.cast({"rows": pl.Int64})

    def _holding(self, names: Sequence[Hashable]) -> tuple[Hashable, ...] | None:
        wider = (own for own in self._frames if set(own).issuperset(names))
        return min(wider, key=lambda own: len(self._frames[own]), default=None)

    def cover(self, names: Sequence[Hashable]) -> bool:
        return bool(names) and self._holding(names) is not None

    def of(self, names: Sequence[Hashable]) -> pl.DataFrame:
        """The counts for columns that are covered."""
        own = self._holding(names)
        assert own is not None
        keys = {value_alias(i): value_alias(own.index(name)) for i, name in enumerate(names)}
        counts = self._frames[own].select("rows", **keys)
        return counts if len(own) == len(names) else counts.group_by(*keys).sum()
