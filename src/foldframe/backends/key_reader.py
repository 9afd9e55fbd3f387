"""What a backend needs to know of a key, to count by it or to label by its digest."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import narwhals as nw
import polars as pl

from foldframe.arrays import Array, Coded
from foldframe.backends.labels import Condition
from foldframe.backends.rows import RowSummary

type Query = nw.LazyFrame[Any]


@dataclass(frozen=True)
class Groups(Coded):
    """A code for each row's key. If any key is missing, its code is the last."""

    has_missing: bool = False

    @property
    def missing(self) -> Array:
        mask: Array = self.codes == (self.size - 1 if self.has_missing else -1)
        return mask


class KeyReader(Protocol):
    """A key can be read in two ways, which agree. Each backend takes the one that suits it."""

    @property
    def columns(self) -> Sequence[Hashable]: ...

    def groups(self, rows: RowSummary) -> Groups:
        """The key of rows in memory."""

    def codes(self, rows: RowSummary) -> list[Groups]:
        """The same as one column; or as several, where each holds a key of one kind."""

    def texts(self, rows: RowSummary, groups: Groups) -> pl.Series:
        """The text of each of those groups."""

    def settle(self, query: Query, aliases: Sequence[str]) -> Query:
        """A query in which the key's columns, under these aliases, are equal for equal keys."""

    def with_text(self, query: Query, aliases: Sequence[str], target: str) -> Query:
        """A query with the key's text as one more column."""


@dataclass(frozen=True)
class Hashing:
    """A column to write: `label` of the 32-bit digest of `salt` and the key's text.

    It is null for rows that are not `in_play`, and for those without a key, unless those count as
    having the empty text.
    """

    salt: str
    label: Callable[[Any], Any]
    roles: tuple[str, ...] | None
    in_play: Condition | None
    hashes_missing: bool
