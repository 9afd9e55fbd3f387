"""What `group=` and `stratify=` accept."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldframe import arguments
from foldframe.backends.computed import ColumnLike, Computed, Derived, Extraction
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, brief


@dataclass(frozen=True)
class KeyPart:
    """One column of a key. With `frozen`, it is compared by key text alone, as `hashed` needs."""

    column: Any
    exact: bool = False
    bins: int | None = None
    frozen: bool = False

    def __repr__(self) -> str:
        if self.bins:
            return f"ff.bins({self.column!r}, {self.bins})"
        return f"ff.exact({self.column!r})" if self.exact else repr(self.column)


@dataclass(frozen=True)
class Key:
    """One key, made of one column or several. It prints as the code that makes it."""

    parts: tuple[KeyPart, ...]

    @property
    def columns(self) -> list[Hashable]:
        return [part.column for part in self.parts]

    @property
    def label(self) -> str:
        return "+".join(map(str, self.columns))

    @property
    def is_by_nearness(self) -> bool:
        sources = (c.source if isinstance(c, Computed) else c for c in self.columns)
        return any(isinstance(source, Derived) and source.is_relative for source in sources)

    def __repr__(self) -> str:
        inner = ", ".join(map(repr, self.parts))
        return inner if len(self.parts) == 1 else f"ff.combined({inner})"


Keys = ColumnLike | Key | Sequence[ColumnLike | Key]


def combined(*columns: ColumnLike | Key) -> Key:
    """One key made of several columns, such as an ID that restarts at each site.

    A plain list means something else: that each column is a key of its own.

    Examples:
        >>> visits = pl.DataFrame({"site": [1, 1, 2, 2], "id": [7, 8, 7, 8]})
        >>> visits.cv.leave_one_out(ff.combined("site", "id"))["fold"].to_list()
        [0, 1, 2, 3]
    """
    if not columns:
        raise FoldframeError("ff.combined() needs columns, as in ff.combined('site', 'id').")
    return Key(tuple(part for column in columns for part in _as_key(column).parts))


def bins(column: ColumnLike, n: int = 10) -> Key:
    """A numeric column cut into `n` quantile bins, to stratify by. Equal values share a bin.

    Examples:
        >>> homes = pl.DataFrame({"price": [1.5, 2.5, 80.5, 90.5]})
        >>> folds = homes.cv.stratified(ff.bins("price", 2), k=2)
        >>> folds.filter(pl.col("price") > 50)["fold"].sort().to_list()
        [0, 1]
    """
    return Key((KeyPart(column, bins=arguments.whole("n", n, 2, 1_000_000)),))


def exact(column: ColumnLike | Key) -> Key:
    """A key compared exactly as stored, so that `"a"` and `"A"` are two groups.

    In `stratify=`, it makes every number a class of its own rather than a value to bin.

    Examples:
        >>> tags = pl.DataFrame({"tag": ["a", "A", "b"]})
        >>> tags.cv.leave_one_out("tag")["fold"].to_list()
        [0, 0, 1]
        >>> tags.cv.leave_one_out(ff.exact("tag"))["fold"].to_list()
        [1, 0, 2]
    """
    return Key(tuple(replace(part, exact=True) for part in _as_key(column).parts))


def extract(column: Hashable, pattern: str) -> Key:
    """The part of a text column that a regular expression's first group matches, on any library.

    Examples:
        >>> scans = pl.DataFrame({"path": ["p1/a.png", "p2/a.png", "p1/b.png"]})
        >>> scans.cv.leave_one_out(ff.extract("path", "^([^/]*)"))["fold"].to_list()
        [0, 1, 0]
    """
    if not (isinstance(pattern, str) and "(" in pattern):
        raise FoldframeError(
            f"pattern={brief(pattern)} must be text with a group, as in '^([^/]*)'."
        )
    return Key((KeyPart(Extraction(column, pattern)),))


def _as_key(given: Any) -> Key:
    return given if isinstance(given, Key) else Key((KeyPart(given),))


def parse_keys(table: Table, argument: str, given: Any) -> list[Key]:
    """Each key that an argument names, with its columns readable in the table."""
    if given is None:
        return []
    return resolve_keys(table, argument, table.each(argument, given))


def resolve_keys(table: Table, argument: str, items: Sequence[Any]) -> list[Key]:
    for key in map(_as_key, items):
        if argument != "group" and key.is_by_nearness:
            raise FoldframeError(f"{argument}={key!r} cannot be used: it is for group= and apart=.")
    keys = [
        Key(tuple(replace(part, column=table.resolve(argument, part.column)) for part in key.parts))
        for key in map(_as_key, items)
    ]
    for key in keys:
        if argument != "stratify" and any(part.bins for part in key.parts):
            raise FoldframeError(
                f"{argument}={key!r} cannot be used: bins shift with the rows, so they are "
                "only for stratify=. Store the bins in a column and name that."
            )
    return list(dict.fromkeys(keys))


def parse_series(table: Table, by: Any) -> Key | None:
    """`by=`, in which a list makes one key, as in a group-by."""
    keys = parse_keys(table, "by", by)
    return Key(tuple(part for key in keys for part in key.parts)) if keys else None


def columns_of(*key_lists: Sequence[Key]) -> list[Hashable]:
    return [column for keys in key_lists for key in keys for column in key.columns]


def as_code(keys: Sequence[Key]) -> str:
    """Keys as a user would type them."""
    return repr(as_argument(keys))


def as_argument(keys: Sequence[Key]) -> Key | list[Key] | None:
    """Keys as a user would pass them."""
    return keys[0] if len(keys) == 1 else list(keys) or None
