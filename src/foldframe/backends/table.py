"""The one protocol between a caller's frame and everything else.

Work on any frame goes: `summarise` the named columns, decide with NumPy, `attach` the labels.
Work whose summary would not be small is written in narwhals, on a `query`.
"""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import (
    Callable,
    Collection,
    Container,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import narwhals as nw
import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.computed import (
    VALUES,
    Computed,
    Derived,
    Extraction,
    Items,
    describe,
    expression_library,
    is_computed,
    is_selector,
    selected,
)
from foldframe.backends.fields import Field, Fields
from foldframe.backends.key_reader import Hashing, KeyReader
from foldframe.backends.key_reader import Query as Query
from foldframe.backends.labels import Condition, Labels, PartedColumn
from foldframe.backends.rows import RowSummary
from foldframe.errors import (
    FoldframeError,
    LimitError,
    NeedsPositionsError,
    NoRowsError,
    brief,
    listed,
    shortened,
    suggestion,
)
from foldframe.spelling import keyword

_KEYS_IN_A_PASS = 13_000_000
MOST_SUMMARY_ROWS = 20_000_000
SAMPLED_ROWS = 16
CHANCES = 10**9
ITEM_MARK = "\x1e"


def own_name(purpose: str) -> str:
    """A name for a column that a query adds beside the caller's."""
    return f"ff_{purpose}"


CHANCE, WEIGHT = own_name("chance"), own_name("weight")


def value_alias(index: int) -> str:
    return own_name(f"k{index}")


def part_alias(index: int) -> str:
    return own_name(f"p{index}")


def part_reader(columns: Sequence[PartedColumn]) -> Callable[[PartedColumn], nw.Expr]:
    """What a `Condition` needs, in a query that was made with these columns."""
    places = {column: index for index, column in enumerate(columns)}
    return lambda column: nw.col(part_alias(places[column]))


def flag_alias(index: int) -> str:
    return own_name(f"flag{index}")


def nested_error(name: Hashable) -> FoldframeError:
    return FoldframeError(
        f"Column {name!r} holds lists, records or other objects, which cannot be keys. Put the "
        "parts in columns of their own and name them in ff.combined(...), or join them into text. "
        f"A struct's field is named as in '{name}.id'."
    )


class Table(ABC):
    """A caller's frame, which is read but never changed."""

    library: str
    ignores_case = False
    has_accessor = True
    # An engine's method that brings its table into memory.
    to_memory: str | None = None
    # The names of a pandas frame's index levels, which are read like columns.
    levels: Sequence[Hashable] = ()

    def __init__(self, native: Any, names: Sequence[Hashable]) -> None:
        self.native = native
        self.names = list(names)
        # For each key that was resolved, whatever the backend needs to read it.
        self.computed: dict[Hashable, Any] = {}
        # The zones that the call asks for, by column.
        self.calendars: dict[Hashable, ZoneInfo] = {}
        self._fields: dict[str, Fields] = {}

    @cached_property
    def _occurrences(self) -> Counter[Hashable]:
        return Counter(self.names)

    def is_column(self, name: object) -> bool:
        try:
            return name in self._occurrences
        except TypeError:
            return False

    def is_readable(self, name: object) -> bool:
        return self.is_column(name) or self._field(name) is not None

    @abstractmethod
    def _struct(self, column: str) -> Any:
        """A column, in the form that `_children` takes."""

    @abstractmethod
    def _children(self, struct: Any) -> Mapping[str, Any]:
        """The fields of a struct, in the same form; none for any other type."""

    def _open_fields(self, sources: Mapping[Hashable, Any]) -> None:
        """Make these fields readable by their names."""
        self.computed |= sources

    def _fields_around(self, name: object) -> Iterator[Fields]:
        """Those of each column in which a field of this name could be, the innermost first."""
        column = name if isinstance(name, str) and not isinstance(name, Computed) else ""
        while column:
            if self._occurrences[column] == 1 and self.is_nested(column):
                if column not in self._fields:
                    self._fields[column] = Fields.of(column, self._struct(column), self._children)
                yield self._fields[column]
            column = column.rpartition(".")[0]

    def _field(self, name: Any) -> Field | None:
        found = (fields.by_name.get(name) for fields in self._fields_around(name))
        return next(filter(None, found), None)

    def flattened(self, names: Sequence[Hashable], without: Collection[Hashable] = ()) -> list[Any]:
        """These columns, with each struct replaced by its fields, and less what is `without`."""
        inner = (name for name in without if not self.is_column(name))
        gone = {*without, *(leaf for name in inner for leaf in self._leaves(name))}
        flat, sources = list[Hashable](), dict[Hashable, Any]()
        for name in (name for name in names if name not in gone):
            leaves = self._leaves(name)
            clear = [leaf for leaf in leaves if not self.is_column(leaf)]
            # A field that has no name of its own can be compared only as part of its struct.
            if not leaves or len(clear) < len(leaves) or next(self._fields_around(name)).has_clash:
                flat.append(name)
            for leaf in (leaf for leaf in clear if leaf not in gone):
                flat.append(leaf)
                if leaf not in self.computed and (field := self._field(leaf)):
                    sources[leaf] = field.source
        self._open_fields(sources)
        return list(dict.fromkeys(flat))

    def _leaves(self, name: Hashable) -> Sequence[str]:
        if self.is_column(name) and not self.is_nested(name):
            return ()
        return field.leaves if (field := self._field(name)) else ()

    def refuse_fields(self, names: Iterable[Hashable]) -> None:
        for name in names:
            if not self.is_column(name) and self._field(name):
                raise FoldframeError(
                    f"{name!r} is a field of a struct, which is read but never rewritten. Put it "
                    "in a column of its own first."
                )

    def unique_names(self, without: Container[Hashable] = ()) -> list[Hashable]:
        return [n for n in self.names if self._occurrences[n] == 1 and n not in without]

    def require(self, argument: str, name: Any) -> Hashable:
        """`name`, if it is exactly one column."""
        if not self.is_readable(name):
            for fields in self._fields_around(name):
                if known := [*fields.by_name][:-1]:
                    raise FoldframeError(
                        f"{keyword(argument, brief(name))} is not the name of a field."
                        f"{suggestion(name, known)} The fields there are {listed(known, 20)}."
                    )
            raise FoldframeError(
                f"{keyword(argument, brief(name))} is not the name of a column."
                f"{suggestion(name, self.names)} "
                f"The columns are {listed(self.names, 20) or 'none'}."
            )
        if self._occurrences[name] > 1:
            raise FoldframeError(
                f"{keyword(argument, brief(name))} names {self._occurrences[name]} columns. "
                "Rename or drop all but one."
            )
        if not (self.is_column(name) or name in self.computed) and (field := self._field(name)):
            self._open_fields({name: field.source})
        checked: Hashable = name
        return checked

    def resolve(self, argument: str, given: Any) -> Hashable:
        """A name under which this table reads a key: a column, an expression, or given values."""
        if isinstance(given, Computed):
            if given in self.computed:
                return given
            name = given
        elif self.is_readable(given) or not is_computed(given):
            return self.require(argument, given)
        else:
            name = Computed(describe(given), given)
            for other in self.computed:
                if isinstance(other, Computed) and (
                    other.source is given
                    or (isinstance(given, Extraction | Items) and other == name)
                ):
                    return other
            while name in self.computed or self.is_readable(name):
                name = Computed(f"{name}'", given)
        try:
            if isinstance(name.source, Derived):
                name.source = name.source.bound(self)
            self.computed[name] = self._compute(argument, name, self._called(name.source))
        except FoldframeError:
            raise
        except Exception as error:
            cause = shortened(" ".join(f"{type(error).__name__}: {error}".split()), 300)
            raise FoldframeError(
                f"{keyword(argument, repr(name))} could not be computed. {cause}"
            ) from error
        return name

    def resolve_any(self, argument: str, given: Any) -> Hashable | None:
        """`resolve`, for an argument that may be None."""
        return None if given is None else self.resolve(argument, given)

    def _called(self, given: Any) -> Any:
        """What a function gives for the frame, which it may not change."""
        if isinstance(given, VALUES) or expression_library(given):
            return given
        if isinstance(given, Extraction):
            return self._extract(self.require("ff.extract's column", given.column), given.pattern)
        if isinstance(given, Derived):
            return given.values(self)
        twin = copy.copy(self)
        twin.detach()
        return given(twin.native)

    @abstractmethod
    def _compute(self, argument: str, name: Computed, given: Any) -> Any:
        """Make an expression or some values readable as `name`; return its entry in `computed`."""

    @abstractmethod
    def _extract(self, name: Hashable, pattern: str) -> Any:
        """The first group of a pattern in a text column, in a form that `_compute` takes."""

    @abstractmethod
    def joined_items(self, name: Hashable) -> Any:
        """A list column as text with `ITEM_MARK` before each item, as `_compute` takes it."""

    @abstractmethod
    def derive(self, names: Sequence[Hashable], formula: Callable[..., nw.Expr]) -> Any:
        """A formula of these columns, in a form that `_compute` takes."""

    @abstractmethod
    def empty_polars(self, names: Sequence[Hashable]) -> list[pl.Series]:
        """These columns with their types and no rows, for selectors to choose from."""

    def select_each(self, argument: str, given: Any) -> list[Any]:
        """`each`, with every selector replaced by the columns that it picks."""
        items = []
        for item in self.each(argument, given):
            if not is_selector(item):
                items.append(item)
                continue
            names = {str(name): name for name in self.unique_names()}
            columns = zip(self.empty_polars(list(names.values())), names, strict=True)
            try:
                picked = selected(item, pl.DataFrame([s.alias(name) for s, name in columns]))
            except pl.exceptions.ColumnNotFoundError:
                raise FoldframeError(
                    f"{keyword(argument, describe(item))} names no column."
                ) from None
            items += [names[name] for name in picked]
        return items

    def require_all(
        self, argument: str, names: Any, *, may_be_empty: bool = False
    ) -> list[Hashable]:
        """One column, or a list of columns and selectors."""
        if may_be_empty and (names is None or (isinstance(names, list | tuple) and not names)):
            return []
        found = [self.require(argument, name) for name in self.select_each(argument, names)]
        if not (found or may_be_empty):
            raise FoldframeError(f"{keyword(argument)} selects no column.")
        return list(dict.fromkeys(found))

    def each(self, argument: str, given: Any) -> list[Any]:
        """The items of a list, or the one thing given. A tuple may be a pandas column's label."""
        if self.is_readable(given):
            return [given]
        are_names = isinstance(given, pd.Index) and len(given) <= len(self.names)
        are_names = are_names and any(map(self.is_column, given))
        items = list(given) if are_names or isinstance(given, list | tuple) else [given]
        if not items:
            raise FoldframeError(
                f"{keyword(argument, brief(given))} is empty. Name at least one column."
            )
        return items

    def refuse_nested(self, names: Sequence[Hashable]) -> None:
        for name in names:
            if self.is_nested(name):
                raise nested_error(name)

    def set_zone(self, zone: Any, *times: Hashable | None) -> None:
        """Read these columns by the calendar of `zone`, unless it is None."""
        if zone is None:
            return
        try:
            calendar = zone if isinstance(zone, ZoneInfo) else ZoneInfo(str(zone))
        except KeyError, ValueError, TypeError, OSError:
            raise FoldframeError(
                f"{keyword('zone', brief(zone))} is not a time zone, such as 'Europe/Paris' or "
                f"'UTC'.{suggestion(zone, available_timezones())}"
            ) from None
        self.calendars = {name: calendar for name in times if name is not None}

    def count_rows(self) -> int:
        return int(self.fetch(self.query(self.names[:1], []).select(rows=nw.len())).item())

    def require_positions(self, call: str) -> None:
        """Refuse a call that needs to tell rows apart by their places, if they have none."""
        return

    def code_to_rank(self, name: Hashable) -> str:
        """The expression that numbers the rows in order of a column, with no ties."""
        return f"nw.col({name!r}).rank('ordinal'), stored as a column"

    def needs_memory_error(self, what: str) -> NeedsPositionsError:
        return NeedsPositionsError(
            f"{what} needs a frame in memory, and this is a {self.library}. Bring the columns that "
            "it reads into memory first. For a map, ff.tiles works on every engine."
        )

    def empty_error(self) -> FoldframeError:
        return NoRowsError("The frame has no rows. Check the steps that filter it.")

    @abstractmethod
    def dtype(self, name: Hashable) -> nw.dtypes.DType: ...

    @abstractmethod
    def is_nested(self, name: Hashable) -> bool: ...

    @abstractmethod
    def holds_times(self, name: Hashable) -> bool: ...

    @abstractmethod
    def holds_text(self, name: Hashable) -> bool: ...

    @abstractmethod
    def sample_texts(self, names: Sequence[Hashable]) -> Mapping[Hashable, Sequence[object]]:
        """A few values of each of these columns that holds text, at next to no cost."""

    def detach(self) -> None:
        """Keep the data as they are now, whatever the caller does to the frame from here on."""
        return

    @abstractmethod
    def summarise(
        self,
        names: Sequence[Hashable],
        *,
        grains: Mapping[Hashable, int] | None = None,
        extremes: Sequence[Hashable] = (),
    ) -> RowSummary:
        """Weighted rows that stand for the table on the named columns.

        The caller allows times in `grains` to be rounded down to so many nanoseconds, and needs
        only the least and greatest of `extremes` for each combination of `names`.
        """

    @abstractmethod
    def attach(
        self, rows: RowSummary, deciding: Sequence[Hashable], labels: Mapping[str, Labels]
    ) -> Any:
        """A new frame with a label for each of `rows`. Labels depend only on `deciding` columns."""

    @abstractmethod
    def attach_hashed(self, key: KeyReader, columns: Mapping[str, Hashing]) -> Any:
        """A new frame with labels that depend on the key alone, so that nothing is fetched."""

    @abstractmethod
    def attach_parts(self, columns: Mapping[str, PartedColumn], roles: tuple[str, ...]) -> Any:
        """A new frame in which each column's parts are written again, as these words."""

    @abstractmethod
    def without(self, names: Sequence[Hashable]) -> Table: ...

    @abstractmethod
    def count(self, conditions: Sequence[Condition]) -> list[int]: ...

    @abstractmethod
    def filter(self, condition: Condition, draws: Hashable | None = None) -> Any:
        """The caller's rows that meet a condition, each as often as `draws` says."""

    @abstractmethod
    def flagged(self, rows: RowSummary, masks: Sequence[Array]) -> Query:
        """A query in which each mask over a summary's rows is a column, under `flag_alias`."""

    def matching(self, rows: RowSummary, mask: Array) -> Any:
        """The caller's rows behind some rows of a summary."""
        return self.restore(self.flagged(rows, [mask]).filter(nw.col(flag_alias(0))))

    @abstractmethod
    def blanked(self, query: Query, names: Sequence[Hashable]) -> Any:
        """A new frame in which each of these columns is null where the query flags it."""

    @abstractmethod
    def nothing(self) -> Any:
        """The caller's frame with no rows."""

    @abstractmethod
    def query(self, names: Sequence[Hashable], columns: Sequence[PartedColumn]) -> Query:
        """A query with `names` under `value_alias` and the parts of `columns` under `part_alias`.

        NaN is null there, and times are whole ticks.
        """

    @abstractmethod
    def restore(self, query: Query) -> Any:
        """The caller's rows behind a filtered query."""

    @abstractmethod
    def fetch(self, query: Query) -> pl.DataFrame: ...

    def fetch_at_most(self, query: Query, most: int) -> pl.DataFrame:
        """One row more shows that there are too many."""
        return self.fetch(query.head(most + 1))

    def fetch_summary(self, cells: Query, what: str) -> pl.DataFrame:
        """`fetch`, for a result that grows with the distinct values."""
        summary = self.fetch_at_most(cells, MOST_SUMMARY_ROWS)
        if len(summary) > MOST_SUMMARY_ROWS:
            raise LimitError(
                f"This call would fetch over {MOST_SUMMARY_ROWS:,} distinct {what} from the "
                f"{self.library}, which is the limit. hashed(...) serves any number of keys. For "
                "times, give lengths as durations such as '30d'. Round or bin a continuous column "
                "first."
            )
        return summary

    def distinct(self, name: Hashable) -> Query:
        """A query with every value of a column at least once, under the first `value_alias`."""
        return self.query([name], []).select(value_alias(0))

    def first_rows(
        self, names: Sequence[Hashable], column: PartedColumn, parts: Sequence[int], most: int
    ) -> list[pl.Series]:
        """The named columns as in a query, for some rows of these parts: the first, if any are."""
        query = self.query(names, [column]).filter(nw.col(part_alias(0)).is_in(parts))
        return self.fetch(
            query.select(*map(value_alias, range(len(names)))).head(most)
        ).get_columns()

    def glance(
        self, names: Sequence[Hashable], column: PartedColumn, parts: Sequence[int]
    ) -> list[list[Any]] | None:
        """A few numbers of each column in these parts, if that costs far less than `first_rows`."""
        return None

    def with_chance(self, query: Query, aliases: Sequence[str]) -> Query:
        """Add `CHANCE`: a hash of these columns, of 62 bits or more, that is never negative."""
        chance = (pl.struct(aliases).hash(0) // 2).cast(pl.Int64)
        result: Query = nw.from_native(query.to_native().with_columns(chance.alias(CHANCE)))
        return result

    def thinned(self, query: Query, aliases: Sequence[str], share: float) -> Query:
        """About this share of the rows, the same on every run. Equal values stay or go together."""
        return self.with_chance(query, aliases).filter(nw.col(CHANCE) % CHANCES < share * CHANCES)

    def weighted(self, query: Query, weights: Array | None) -> Query:
        """Add `WEIGHT`: how many rows each stands for. Only a summary in memory has `weights`."""
        if weights is None:
            return query.with_columns(nw.lit(1, nw.Int64).alias(WEIGHT))
        result: Query = nw.from_native(query.to_native().with_columns(pl.Series(WEIGHT, weights)))
        return result

    def passes_for(self, keys: int) -> int:
        """In how many turns to count so many keys, so that memory stays small."""
        return -(-keys // _KEYS_IN_A_PASS)

    def tally(self, each: Iterable[Sequence[Hashable]], most: int | None = None) -> None:
        """Have an engine make these summaries now, in as few scans as it can, unless too large."""
        return

    def recall(self) -> None:
        """If a scheme made this frame, take over its counts. A check must count for itself."""
        return

    def has_summary(self, names: Sequence[Hashable]) -> bool:
        """Whether `summarise` would need no scan."""
        return True

    def zones(self, names: Sequence[Hashable]) -> Mapping[Hashable, Any]:
        """An engine's own, for those of these columns that hold datetimes."""
        return {}

    def mapped(self, value: nw.Expr, new: Mapping[Any, float], default: float) -> nw.Expr:
        return value.replace_strict(list(new), list(new.values()), default=default)

    def look_up(self, query: Query, plan: pl.DataFrame, on: Sequence[str]) -> Query:
        """Left-join a small table, with null keys matching. This serves every Polars query."""
        joined = query.to_native().join(
            plan.lazy(), on, "left", nulls_equal=True, maintain_order="left"
        )
        result: Query = nw.from_native(joined)
        return result

    def with_new_letters_lowered(self, query: Query, text: str) -> Query:
        """Lower those capitals in a column that the engine's own `lower` may not know."""
        return query

    @abstractmethod
    def as_stored(self, name: Hashable, values: pl.Series) -> pl.Series:
        """Values fetched from a query, with ticks turned back into times."""

    def aggregate(self, query: Query, keys: Sequence[str], spans: Sequence[str] = ()) -> Query:
        """The `rows` with each combination of keys; and each span's least value, and its `_max`."""
        return query.group_by(*keys).agg(
            nw.len().alias("rows"),
            *(nw.col(span).min() for span in spans),
            *(nw.col(span).max().alias(f"{span}_max") for span in spans),
        )

    def narrowed(self, names: Sequence[Hashable]) -> Table:
        """A table with at least these columns, where many queries on a wide one would be slow."""
        return self

    def keep(self, query: Query) -> Query:
        """The same query, worked out now if that saves working it out again."""
        return query

    def build(self, frame: pl.DataFrame, zone: Any = None) -> Any:
        """A small result, as an eager frame that suits the caller."""
        return frame
