"""What `group=` and `stratify=` accept."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldframe import arguments
from foldframe.backends.computed import ColumnLike, Computed, Derived, Extraction, Items
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, brief
from foldframe.spelling import keyword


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
    # The runs of parts, as (start, stop), whose values may come in any order.
    unordered: tuple[tuple[int, int], ...] = ()
    # Whether the parts are not one key, but columns that each hold a key of one kind.
    is_either: bool = False

    @property
    def columns(self) -> list[Hashable]:
        return [part.column for part in self.parts]

    @property
    def labels(self) -> list[str]:
        """The name of each column, or the code that computes it."""
        sources = ((getattr(column, "source", None), column) for column in self.columns)
        return [str(source.column if isinstance(source, Items) else c) for source, c in sources]

    @property
    def label(self) -> str:
        return "+".join(self.labels)

    @property
    def is_by_nearness(self) -> bool:
        sources = (c.source if isinstance(c, Computed) else c for c in self.columns)
        return any(isinstance(source, Derived) and source.is_relative for source in sources)

    def __repr__(self) -> str:
        shown = list(map(repr, self.parts))
        if self.is_either:
            return f"ff.either({', '.join(shown)})"
        for start, stop in reversed(self.unordered):
            shown[start:stop] = [f"ff.combined({', '.join(shown[start:stop])}, ordered=False)"]
        return shown[0] if len(shown) == 1 else f"ff.combined({', '.join(shown)})"

    def with_parts(self, **changes: Any) -> Key:
        return replace(self, parts=tuple(replace(part, **changes) for part in self.parts))


type Keys = ColumnLike | Key | Sequence[ColumnLike | Key]


def combined(*columns: ColumnLike | Key, ordered: bool = True) -> Key:
    """One key made of several columns, such as an ID that restarts at each site.

    A plain list means something else: that each column is a key of its own.

    Args:
        *columns: The parts of the key.
        ordered: False makes a pair the same key whichever way round it is.

    Examples:
        >>> visits = pl.DataFrame({"site": [1, 1, 2, 2], "id": [7, 8, 7, 8]})
        >>> visits.cv.leave_one_out(ff.combined("site", "id"))["fold"].to_list()
        [0, 1, 2, 3]
    """
    if not columns:
        raise FoldframeError("ff.combined() needs columns, as in ff.combined('site', 'id').")
    if not arguments.flag("ordered", ordered):
        return Key(_of_one_kind("ff.combined(ordered=False)", columns), ((0, len(columns)),))
    parts, unordered = list[KeyPart](), list[tuple[int, int]]()
    for key in map(_as_key, columns):
        if key.is_either:
            raise FoldframeError(f"{key!r} cannot be part of a key, as it has two in each row.")
        unordered += [(start + len(parts), stop + len(parts)) for start, stop in key.unordered]
        parts += key.parts
    return Key(tuple(parts), tuple(unordered))


def either(*columns: ColumnLike | Key) -> Key:
    """Columns that hold IDs of one kind, such as the two drugs of a pair.

    A key in any of them is the same key. It is for `group=`, `apart=` and `crossed`, and for
    the `by=` of `holdout`.

    Examples:
        >>> pairs = pl.DataFrame({"a": ["p", "q", "x"], "b": ["q", "r", "y"]})
        >>> pairs.cv.leave_one_out(ff.either("a", "b"))["fold"].to_list()
        [0, 0, 1]
    """
    return Key(_of_one_kind("ff.either", columns), is_either=True)


def _of_one_kind(call: str, columns: Sequence[Any]) -> tuple[KeyPart, ...]:
    keys = list(map(_as_key, columns))
    if len(keys) < 2 or any(len(key.parts) > 1 or key.is_by_nearness for key in keys):
        raise FoldframeError(f"{call} needs two or more single columns, but got {brief(columns)}.")
    if len({key.parts[0].exact for key in keys}) > 1:
        raise FoldframeError(f"{call} compares its columns alike. Put ff.exact around all of it.")
    return tuple(key.parts[0] for key in keys)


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
    return _as_key(column).with_parts(exact=True)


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
        is_for_groups = key.is_by_nearness or key.is_either or (key.unordered and argument != "by")
        if argument not in ("group", "apart") and is_for_groups:
            uses = f"{keyword('group')} and {keyword('apart')}"
            raise FoldframeError(
                f"{keyword(argument, repr(key))} cannot be used: it is for {uses}."
            )

    def resolved(part: KeyPart) -> KeyPart:
        name = table.resolve(argument, part.column)
        if argument == "stratify" and table.is_nested(name):
            table.refuse_nested([name] if part.bins else [])
            name = table.resolve(argument, Items(name))
        return replace(part, column=name)

    keys = [replace(key, parts=tuple(map(resolved, key.parts))) for key in map(_as_key, items)]
    for key in keys:
        if argument != "stratify" and any(part.bins for part in key.parts):
            raise FoldframeError(
                f"{keyword(argument, repr(key))} cannot be used: bins shift with the rows, so "
                f"they are only for {keyword('stratify')}. Store the bins in a column and name "
                "that."
            )
    return list(dict.fromkeys(keys))


def parse_series(table: Table, by: Any, may_link: bool = False) -> Key | None:
    """`by=`, in which a list makes one key, as in a group-by. With `may_link`, or `ff.either`."""
    if may_link and isinstance(by, Key) and by.is_either:
        return replace(resolve_keys(table, "by", [replace(by, is_either=False)])[0], is_either=True)
    keys = parse_keys(table, "by", by)
    return combined(*keys) if keys else None


def columns_of(*key_lists: Sequence[Key]) -> list[Hashable]:
    return [column for keys in key_lists for key in keys for column in key.columns]


def as_code(keys: Sequence[Key]) -> str:
    """Keys as a user would type them."""
    return repr(as_argument(keys))


def as_argument(keys: Sequence[Key]) -> Key | list[Key] | None:
    """Keys as a user would pass them."""
    return keys[0] if len(keys) == 1 else list(keys) or None
