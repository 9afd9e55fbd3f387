"""A frame in memory. Its own rows serve as its summary, and Polars runs its queries."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextvars import ContextVar, Token
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array, blocks, code_type, count, gather
from foldframe.backends.computed import VALUES, Computed, expression_library, unfit_error
from foldframe.backends.digest import digest_each
from foldframe.backends.encoding import Encoded, encode, is_categorical, is_text, without_nan
from foldframe.backends.key_reader import Hashing, KeyReader
from foldframe.backends.labels import Condition, Labels, PartedColumn
from foldframe.backends.lists import Lists
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import (
    ITEM_MARK,
    SAMPLED_ROWS,
    Query,
    Table,
    flag_alias,
    nested_error,
    part_alias,
    value_alias,
)
from foldframe.errors import FoldframeError, brief, counted

_REUSED = ContextVar[tuple[Any, Collection[Hashable]]]("reused", default=(None, ()))


def reusing(table: Table, names: Collection[Hashable]) -> Token[Any]:
    """While every frame of this height has these very columns, they are read only once."""
    return _REUSED.set((table, frozenset(names)))


class MemoryTable(Table):
    """It remembers what has been read from its columns during one call."""

    def __init__(self, native: Any, names: Sequence[Hashable]) -> None:
        super().__init__(native, names)
        self.height = len(native)
        self._memory: dict[Hashable, Any] = {}

    def is_reused(self, name: Hashable) -> bool:
        """Whether this is a column that `reusing` vouches for."""
        first, names = _REUSED.get()
        return name in names and type(first) is type(self) and first.height == self.height

    def remember[T](
        self, purpose: Hashable, compute: Callable[[], T], column: Hashable = None
    ) -> T:
        """Name the `column` if the result depends on that alone."""
        memory = (_REUSED.get()[0] if self.is_reused(column) else self)._memory
        if purpose not in memory:
            memory[purpose] = compute()
        result: T = memory[purpose]
        return result

    @abstractmethod
    def series(self, name: Hashable, positions: Array | None = None) -> pl.Series:
        """A column as Polars holds it, with no copy where the types allow."""

    @abstractmethod
    def take(self, positions: Array) -> Any: ...

    def where(self, mask: Array) -> Any:
        return self.take(np.flatnonzero(mask))

    @abstractmethod
    def select(self, names: Sequence[Hashable]) -> MemoryTable: ...

    @abstractmethod
    def with_columns(self, columns: Mapping[Any, Labels | pl.Series]) -> Any: ...

    @abstractmethod
    def with_nulls(self, masks: Mapping[Hashable, Array]) -> Any:
        """A new frame in which each of these columns is null where its mask is true."""

    @abstractmethod
    def concat(self, frames: Sequence[Any], names: Sequence[Hashable]) -> Any:
        """Frames of this library one below the other, with these columns."""

    def stores_alike(self, name: Hashable, others: Sequence[MemoryTable]) -> bool:
        """Whether `concat` would keep this column as it is."""
        own = self.native[name].dtype
        # pandas would turn integers into floats to make room for the nulls.
        takes_nulls = getattr(own, "kind", "O") not in "iu"
        return all(
            t.native[name].dtype == own if t.is_column(name) else takes_nulls for t in others
        )

    def _compute(self, argument: str, name: Computed, given: Any) -> Any:
        library = expression_library(given)
        if library == "narwhals":
            given = nw.from_native(self.native, eager_only=True).select(given).to_native()
        elif library == self.library.lower():
            given = self._evaluate(given)
        elif library:
            raise unfit_error(
                argument, name, f"is a {library} expression, on a {self.library} frame"
            )
        if isinstance(given, pl.DataFrame | pd.DataFrame):
            if given.shape[1] != 1:
                raise unfit_error(argument, name, f"gives {given.shape[1]} columns")
            given = given.to_series() if isinstance(given, pl.DataFrame) else given.iloc[:, 0]
        given = np.array(given, dtype=object) if isinstance(given, list) else given
        if not isinstance(given, VALUES) or len(given.shape) != 1:
            raise unfit_error(argument, name, f"gives {brief(given, 30)}")
        if len(given) != self.height:
            raise unfit_error(
                argument,
                name,
                f"has {counted(len(given), 'value')} for {counted(self.height, 'row')}",
            )
        values = self._adopt(argument, name, given)
        if isinstance(name.source, VALUES):
            name.source = values
        return values

    @abstractmethod
    def _evaluate(self, expression: Any) -> Any:
        """The value of one of this library's own expressions."""

    @abstractmethod
    def _adopt(self, argument: str, name: Computed, values: Any) -> Any:
        """Values of the right length as this library's Series, safe from the caller's edits."""

    def require_aligned(self, argument: str, values: Any) -> None:
        """Refuse values that say which rows they are for, unless those are ours in our order."""

    def positions_of(self, what: str, labels: pd.Index[Any]) -> Array:
        """The rows that have these labels in the frame's index."""
        raise FoldframeError(
            f"{what} is a pandas Index, which holds labels, and a {self.library} frame has none. "
            "If they are row positions, pass .to_numpy()."
        )

    def has_rows_reordered(self, values: Any) -> bool:
        """Whether these values say that they are for our rows, in another order."""
        return False

    def _extract(self, name: Hashable, pattern: str) -> pl.Series:
        encoded = RowSummary(self).encode(name)
        return encoded.values.cast(pl.String).str.extract(pattern).gather(encoded.codes)

    def derive(self, names: Sequence[Hashable], formula: Callable[..., nw.Expr]) -> pl.Series:
        columns = (nw.col(value_alias(index)) for index in range(len(names)))
        return self.fetch(self.query(names, []).select(derived=formula(*columns))).to_series()

    def joined_items(self, name: Hashable) -> pl.Series:
        return ITEM_MARK + self.lists(name).as_texts().list.join(ITEM_MARK)

    def lists(self, name: Hashable) -> Lists:
        """A column of lists or arrays."""
        return Lists.of_series(name, self.series(name))

    def empty_polars(self, names: Sequence[Hashable]) -> list[pl.Series]:
        # The type of a column of objects shows only in its values.
        return [self.series(name, self.spaced_rows(SAMPLED_ROWS)).clear() for name in names]

    def zone(self, name: Hashable) -> Any:
        """The time zone of a column of datetimes, as a name or a `tzinfo`."""
        return getattr(self.series(name).dtype, "time_zone", None)

    def holds_floats(self, name: Hashable) -> bool:
        return self.series(name).dtype.is_float()

    def holds_times(self, name: Hashable) -> bool:
        return self.series(name, self.spaced_rows(SAMPLED_ROWS)).dtype.is_temporal()

    def holds_text(self, name: Hashable) -> bool:
        return is_text(self.series(name).dtype)

    def holds_categories(self, name: Hashable) -> bool:
        return is_categorical(self.series(name).dtype)

    def count_rows(self) -> int:
        return self.height

    def spaced_rows(self, most: int) -> Array:
        """Positions spread evenly over the frame."""
        return np.arange(0, self.height, -(-self.height // most) or 1)

    def code_to_parse(self, name: Hashable, layout: str | None) -> str:
        """The line that turns a text column into datetimes of this layout, or else into numbers."""
        how = f"str.to_datetime({layout!r})" if layout else "cast(pl.Float64, strict=False)"
        return f"df.with_columns(pl.col({name!r}).{how})"

    def code_to_rank(self, name: Hashable) -> str:
        return f"pl.col({name!r}).rank('ordinal')"

    def period(self, name: Hashable) -> Any:
        """The frequency of a column of periods."""
        return None

    def encode(self, name: Hashable) -> Encoded:
        if self.is_nested(name):
            raise nested_error(name)
        return encode(self.series(name))

    def dtype(self, name: Hashable) -> nw.dtypes.DType:
        return nw.from_native(RowSummary(self).encode(name).values, series_only=True).dtype

    def summarise(self, names: Sequence[Hashable] = (), **_: Any) -> RowSummary:
        if not self.height:
            raise self.empty_error()
        return RowSummary(self)

    def attach(
        self, rows: RowSummary, deciding: Sequence[Hashable], labels: Mapping[str, Labels]
    ) -> Any:
        return self.with_columns(labels)

    def attach_hashed(self, key: KeyReader, columns: Mapping[str, Hashing]) -> Any:
        if not self.height:
            none = np.zeros(0, np.int8)
            return self.with_columns({name: Labels(none, h.roles) for name, h in columns.items()})
        rows, labels = RowSummary(self), {}
        groups = key.groups(rows)
        texts = key.texts(rows, groups).fill_null("")
        for name, hashing in columns.items():
            by_group = hashing.label(digest_each(hashing.salt + texts))
            by_group = by_group.astype(code_type(int(by_group.max())))
            if groups.has_missing and not hashing.hashes_missing:
                by_group[-1] = -1
            codes = gather(by_group, groups.codes)
            if hashing.in_play:
                codes[~hashing.in_play(rows.read)] = -1
            labels[name] = Labels(codes, hashing.roles)
        return self.with_columns(labels)

    def attach_parts(self, columns: Mapping[str, PartedColumn], roles: tuple[str, ...]) -> Any:
        labels = {}
        for name, column in columns.items():
            codes = np.append(np.arange(column.nowhere), [-1]).astype(np.int8)
            labels[name] = Labels(gather(codes, RowSummary(self).read(column)), roles)
        return self.with_columns(labels)

    def flagged(self, rows: RowSummary, masks: Sequence[Array]) -> Query:
        flags = pl.LazyFrame({flag_alias(index): mask for index, mask in enumerate(masks)})
        return nw.from_native(flags.with_row_index("row"))

    def blanked(self, query: Query, names: Sequence[Hashable]) -> Any:
        row, *flags = self.fetch(query.select("row", *map(flag_alias, range(len(names)))))
        masks = {name: np.zeros(self.height, bool) for name in names}
        for name, flag in zip(names, flags, strict=True):
            masks[name][row.filter(flag).to_numpy()] = True
        return self.with_nulls(masks)

    def distinct(self, name: Hashable) -> Query:
        encoded = RowSummary(self).encode(name)
        values = encoded.values
        if not encoded.all_used:
            values = values.filter(count(encoded.codes, len(values)) > 0)
        return nw.from_native(pl.LazyFrame({value_alias(0): comparable(values)}))

    def first_rows(
        self, names: Sequence[Hashable], column: PartedColumn, parts: Sequence[int], most: int
    ) -> list[pl.Series]:
        positions = self._first_positions(column, parts, most)
        return [comparable(self.series(name, positions)) for name in names]

    def glance(
        self, names: Sequence[Hashable], column: PartedColumn, parts: Sequence[int]
    ) -> list[list[Any]] | None:
        by_name = dict(
            zip(
                self.names,
                self._as_lists(self._first_positions(column, parts, SAMPLED_ROWS)),
                strict=True,
            )
        )
        return [by_name.get(name, []) for name in names]

    @abstractmethod
    def _as_lists(self, positions: Array) -> list[list[Any]]:
        """For every column, its numbers in some rows; nothing if it holds anything else."""

    def _first_positions(self, column: PartedColumn, parts: Sequence[int], most: int) -> Array:
        codes, wanted = RowSummary(self).read(column), np.zeros(len(column.counts), bool)
        wanted[parts] = True
        found = list[Array]()
        for block in blocks(self.height, 8 * max(most, 1_024)):
            found.append(block.start + np.flatnonzero(wanted[codes[block]]))
            if sum(map(len, found)) >= most:
                break
        return np.concatenate(found)[:most]

    def count(self, conditions: Sequence[Condition]) -> list[int]:
        return [int(np.count_nonzero(condition(RowSummary(self).read))) for condition in conditions]

    def filter(self, condition: Condition, draws: Hashable | None = None) -> Any:
        rows = RowSummary(self)
        mask = condition(rows.read)
        if draws is None:
            return self.where(mask)
        return self.take(np.flatnonzero(mask).repeat(rows.draws(draws)[mask]))

    def matching(self, rows: RowSummary, mask: Array) -> Any:
        return self.where(mask)

    def nothing(self) -> Any:
        return self.take(np.zeros(0, np.intp))

    def query(
        self,
        names: Sequence[Hashable],
        columns: Sequence[PartedColumn],
        positions: Array | None = None,
    ) -> Query:
        rows = RowSummary(self, positions=positions)
        data: dict[str, Any] = {
            part_alias(i): rows.read(column) for i, column in enumerate(columns)
        }
        for index, name in enumerate(names):
            data[value_alias(index)] = comparable(rows.series(name))
        if positions is None:
            return nw.from_native(pl.DataFrame(data).lazy().with_row_index("row"))
        return nw.from_native(pl.DataFrame({**data, "row": positions}).lazy())

    def restore(self, query: Query) -> Any:
        return self.take(np.sort(self.fetch(query.select("row")).to_series().to_numpy()))

    def fetch(self, query: Query) -> pl.DataFrame:
        engine = "streaming" if self.height > 100_000 else "in-memory"
        frame: pl.DataFrame = query.to_native().collect(engine=engine)
        return frame

    def as_stored(self, name: Hashable, values: pl.Series) -> pl.Series:
        if not values.dtype.is_integer():
            return values
        dtype = self.empty_polars([name])[0].dtype
        return values.cast(dtype) if dtype.is_temporal() else values

    def keep(self, query: Query) -> Query:
        return nw.from_native(self.fetch(query).lazy())


def comparable(series: pl.Series) -> pl.Series:
    """A column as a query shows it."""
    if is_categorical(series.dtype) or series.dtype == pl.Null:
        return series.cast(pl.String)
    if series.dtype == pl.Object:
        return series.map_elements(repr, return_dtype=pl.String)
    return series.to_physical() if series.dtype.is_temporal() else without_nan(series)
