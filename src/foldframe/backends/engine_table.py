"""A table in a query engine. Only summaries leave it, and labels go back by a join."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.backends import table as table_limits
from foldframe.backends.computed import VALUES, Computed, expression_library, unfit_error
from foldframe.backends.encoding import NANOSECONDS
from foldframe.backends.key_reader import Hashing, KeyReader
from foldframe.backends.labels import Condition, Labels, PartedColumn
from foldframe.backends.polars_table import PolarsTable
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import (
    SAMPLED_ROWS,
    Query,
    Table,
    flag_alias,
    own_name,
    part_alias,
    value_alias,
)
from foldframe.backends.tallies import MOST_TALLIED_ROWS, Tallies
from foldframe.errors import FoldframeError, NeedsPositionsError, counted, listed

# Capitals that joined Unicode after version 15, which an engine's `lower` may not know.
NEW_CAPITALS = "\u1c89\ua7cb\ua7cc\ua7ce\ua7d2\ua7d4\ua7da\ua7dc" + "".join(
    map(chr, [*range(0x10D50, 0x10D66), *range(0x16EA0, 0x16EB9)])
)
NEW_SMALL_LETTERS = "\u1c8a\u0264\ua7cd\ua7cf\ua7d3\ua7d5\ua7db\u019b" + "".join(
    map(chr, [*range(0x10D70, 0x10D86), *range(0x16EBB, 0x16ED4)])
)
UNSEEN_KEY = (
    "A row has a key that foldframe did not see when it planned the split. The source has changed, "
    "or gives other rows each time that it is read. Store it first and split again, or use hashed."
)
_FOUND, _TEXT, _SALTED, _DIGEST = map(own_name, ("found", "text", "salted", "digest"))


class EngineTable(Table):
    """Queries use names of our own, so a user's column name is never parsed as code."""

    # The Python package whose expressions the engine runs.
    package: str

    def __init__(self, native: Any, names: Sequence[str]) -> None:
        super().__init__(native, names)
        self._aliases = [own_name(f"c{index}") for index in range(len(names))]
        self._load(native, self._aliases)
        self._samples: dict[Hashable, Sequence[object]] = {}
        self._tallies, self._summaries = Tallies(), dict[tuple[Hashable, ...], RowSummary]()

    def _load(self, native: Any, aliases: Sequence[str]) -> None:
        # By alias, the columns that stand in for those that the engine cannot compare plainly.
        self._stand_ins: dict[str, str] = {}
        self._extended, self._every_alias = native, list(aliases)
        self._frame: Query = nw.from_native(self._open(native, aliases))
        self._schema = self._frame.collect_schema()
        self._schema.update(self._other_types(native, aliases))

    def _open(self, native: Any, aliases: Sequence[str]) -> Any:
        """The frame with each column under its alias, and any stand-ins."""
        return self._rename(native, aliases)

    def _other_types(self, native: Any, aliases: Sequence[str]) -> dict[str, nw.dtypes.DType]:
        """By alias, the types that narwhals does not recognise."""
        return {}

    @abstractmethod
    def _with_expression(self, native: Any, expression: Any, name: str) -> Any:
        """Add one of this library's own expressions as the last column."""

    def _compute(self, argument: str, name: Computed, given: Any) -> str:
        library, target = expression_library(given), f"foldframe_key_{len(self.computed)}"
        if isinstance(given, VALUES):
            self.require_positions(f"{argument}={name!r}")
        if library not in ("narwhals", self.package):
            raise unfit_error(argument, name, f"is no expression that a {self.library} can run")
        if library in ("narwhals", "polars"):
            # These would spread one value over all the rows, or fail only when they are run.
            native = self._extended
            alone = (
                nw.from_native(native).select(given)
                if library == "narwhals"
                else nw.from_native(native.select(given))
            )
            if (width := len(alone.collect_schema())) != 1:
                raise unfit_error(argument, name, f"gives {width} columns")
            values, rows = (
                self.fetch(query.select(rows=nw.len())).item() for query in (alone, self._frame)
            )
            if values != rows:
                raise unfit_error(
                    argument, name, f"has {counted(values, 'value')} for {counted(rows, 'row')}"
                )
        if library == "narwhals":
            extended = nw.from_native(self._extended).with_columns(given.alias(target)).to_native()
        else:
            extended = self._with_expression(self._extended, given, target)
        alias = own_name(f"c{len(self._every_alias)}")
        self._load(extended, [*self._every_alias, alias])
        return alias

    def _struct(self, column: str) -> tuple[nw.dtypes.DType, nw.Expr]:
        return self.dtype(column), nw.nth(self._place(column))

    def _children(self, struct: tuple[nw.dtypes.DType, nw.Expr]) -> Mapping[str, Any]:
        dtype, value = struct
        fields = dtype.fields if isinstance(dtype, nw.Struct) else ()
        return {field.name: (field.dtype, value.struct.field(field.name)) for field in fields}

    def _open_fields(self, sources: Mapping[Hashable, Any]) -> None:
        if not sources:
            return
        places = range(len(self._every_alias), len(self._every_alias) + len(sources))
        aliases = [own_name(f"c{place}") for place in places]
        values = (
            value.alias(f"foldframe_field_{place}")
            for place, (_, value) in zip(places, sources.values(), strict=True)
        )
        extended = nw.from_native(self._extended).with_columns(values).to_native()
        self._load(extended, [*self._every_alias, *aliases])
        self.computed |= dict(zip(sources, aliases, strict=True))

    def _place(self, name: Hashable) -> int:
        """A column's position among the frame's own and the computed ones."""
        return self._every_alias.index(self._alias(name))

    def _stored_name(self, name: Hashable) -> str:
        return str(self._extended.columns[self._place(name)])

    def derive(self, names: Sequence[Hashable], formula: Callable[..., nw.Expr]) -> nw.Expr:
        return formula(*(nw.nth(self._place(name)) for name in names))

    def empty_polars(self, names: Sequence[Hashable]) -> list[pl.Series]:
        values = self._with_values(names, {}).select(*map(value_alias, range(len(names))))
        return [
            self.as_stored(*pair) for pair in zip(names, self.fetch(values.head(0)), strict=True)
        ]

    def _stand_in(self, alias: str) -> str:
        return self._stand_ins.setdefault(alias, f"{alias}_plain")

    @abstractmethod
    def _rename(self, native: Any, names: Sequence[str]) -> Any:
        """Rename every column, by position."""

    @abstractmethod
    def _with_ticks(self, native: Any, source: str, target: str, grain: int) -> Any:
        """Add a column of any temporal type as ticks, rounded down to a multiple of `grain`."""

    @abstractmethod
    def _with_digest(self, native: Any, source: str, target: str) -> Any:
        """Add the first 32 bits of the MD5 of a text column."""

    @abstractmethod
    def _insisting_on(self, native: Any, column: str) -> Any:
        """The same rows, which raise `UNSEEN_KEY` on being read if this column is null."""

    @abstractmethod
    def _run(self, query: Query) -> pl.DataFrame: ...

    def fetch(self, query: Query) -> pl.DataFrame:
        try:
            return self._run(query)
        except Exception as error:
            if UNSEEN_KEY in str(error):
                raise FoldframeError(UNSEEN_KEY) from None
            raise

    def _unit(self, dtype: nw.dtypes.DType) -> Any:
        """The unit of the ticks that `_with_ticks` gives."""
        unit = getattr(dtype, "time_unit", "ns" if dtype == nw.Time else "d")
        return "ms" if unit == "s" else unit

    def _role_type(self, roles: Sequence[str]) -> nw.dtypes.DType:
        return nw.String()

    def require_positions(self, call: str) -> None:
        raise NeedsPositionsError(
            f"{call} needs row positions, and a {self.library} has none that hold from one run to "
            "the next. Use hashed(...) or group= with an ID column, and frames() to get the sides; "
            "or bring the table into memory first."
        )

    def dtype(self, name: Hashable) -> nw.dtypes.DType:
        dtype: nw.dtypes.DType = self._schema[self._alias(name)]
        return dtype

    def is_nested(self, name: Hashable) -> bool:
        return self.dtype(name).is_nested() or self.dtype(name) == nw.Object

    def holds_times(self, name: Hashable) -> bool:
        return self.dtype(name).is_temporal()

    def holds_text(self, name: Hashable) -> bool:
        return self.dtype(name) in (nw.String, nw.Categorical, nw.Enum)

    def sample_texts(self, names: Sequence[Hashable]) -> Mapping[Hashable, Sequence[object]]:
        wanted = [n for n in names if self.holds_text(n) and self._occurrences[n] < 2]
        self._samples |= self._first_texts([name for name in wanted if name not in self._samples])
        return {name: self._samples[name] for name in wanted}

    def _first_texts(self, names: Sequence[Hashable]) -> dict[Hashable, Sequence[object]]:
        texts = {self._alias(name): name for name in names}
        if not texts:
            return {}
        frame = self._frame.select(self._value(name).alias(alias) for alias, name in texts.items())
        samples = dict[Hashable, Sequence[object]]()
        for first in self.fetch(frame.head(SAMPLED_ROWS)):
            if not (first != "").any():
                filled = frame.select(first.name).filter(nw.col(first.name) != "")
                first = self.fetch(filled.head(SAMPLED_ROWS)).to_series()
            samples[texts[first.name]] = first.to_list()
        return samples

    def _alias(self, name: Hashable) -> str:
        return self.computed.get(name) or self._aliases[self.names.index(name)]

    def _value(self, name: Hashable) -> nw.Expr:
        alias, dtype = self._alias(name), self.dtype(name)
        column = nw.col(self._stand_ins.get(alias, alias))
        if dtype in (nw.Categorical, nw.Enum, nw.Unknown):
            return column.cast(nw.String)
        return column.fill_nan(None) if dtype.is_float() else column

    def _with_values(self, names: Sequence[Hashable], grains: Mapping[Hashable, int]) -> Query:
        frame, plain = self._frame, {}
        for index, name in enumerate(names):
            dtype = self.dtype(name)
            if dtype.is_temporal():
                tick = NANOSECONDS[self._unit(dtype)]
                grain = grains.get(name, 1)
                grain = 1 if grain % tick else grain // tick
                source, target = self._alias(name), value_alias(index)
                frame = nw.from_native(self._with_ticks(frame.to_native(), source, target, grain))
            else:
                plain[value_alias(index)] = self._value(name)
        return frame.with_columns(**plain) if plain else frame

    def read(self, column: PartedColumn) -> nw.Expr:
        """The part of an assignment column that each row is in."""
        value = self._value(column.name)
        known = column.stored.is_not_null() & pl.Series(column.parts_of_stored != column.nowhere)
        stored, parts = column.stored.filter(known), column.parts_of_stored[known.to_numpy()]
        unplaced = column.counts[-1] and len(stored) < column.stored.count()
        are_parts = (
            stored.dtype.is_numeric()
            and len(parts)
            and (stored.cast(pl.Float64).to_numpy() == parts).all()
        )
        if are_parts and not unplaced:
            return value.cast(nw.Int32).fill_null(column.part_of_null)
        if stored.dtype in (pl.Int128, pl.UInt128):
            value, stored = value.cast(nw.String), stored.cast(pl.String)
        result = nw.when(value.is_null()).then(column.part_of_null).otherwise(column.nowhere)
        if len(parts) > 16:
            found = self.mapped(value, dict(zip(stored, parts.tolist(), strict=True)), -1)
            return nw.when(found >= 0).then(found).otherwise(result).cast(nw.Int32)
        for label, part in zip(stored, parts.tolist(), strict=True):
            result = nw.when(value == nw.lit(label)).then(part).otherwise(result)
        return result.cast(nw.Int32)

    def summarise(
        self,
        names: Sequence[Hashable],
        *,
        grains: Mapping[Hashable, int] | None = None,
        extremes: Sequence[Hashable] = (),
    ) -> RowSummary:
        if not grains and self.has_summary(wanted := (*dict.fromkeys([*names, *extremes]),)):
            if wanted not in self._summaries:
                self._summaries[wanted] = self._as_rows(wanted, self._tallies.of(wanted), {})
            return self._summaries[wanted]
        # Text has to be parsed before it can be ordered as time.
        ranged = [
            name
            for name in dict.fromkeys(extremes)
            if name not in names
            and (self.dtype(name).is_numeric() or self.dtype(name).is_temporal())
        ]
        exact = [name for name in dict.fromkeys([*names, *extremes]) if name not in ranged]
        self.refuse_nested(exact)
        aliases = [value_alias(index) for index in range(len(exact) + len(ranged))]
        keys, spans = aliases[: len(exact)], aliases[len(exact) :]
        frame = self._with_values([*exact, *ranged], grains or {})
        if spans:
            frame = frame.with_columns(nw.col(a).is_null().alias(f"{a}_null") for a in spans)
        cells = self.aggregate(frame, [*keys, *(f"{a}_null" for a in spans)], spans)
        summary = self.fetch_summary(cells, f"values of {listed(exact)}")
        summary = summary.with_columns(pl.col("rows").cast(pl.Int64))
        if spans:
            latest = {a: pl.col(f"{a}_max") for a in spans}
            summary = pl.concat([summary, summary.with_columns(**latest, rows=pl.col("rows") * 0)])
        elif not grains and len(summary) <= MOST_TALLIED_ROWS:
            self._tallies.add(exact, summary)
        return self._as_rows([*exact, *ranged], summary, grains or {})

    def _as_rows(
        self, names: Sequence[Hashable], summary: pl.DataFrame, grains: Mapping[Hashable, int]
    ) -> RowSummary:
        if summary.is_empty():
            raise self.empty_error()
        join_keys = {name: summary[value_alias(index)] for index, name in enumerate(names)}
        stored = [self.as_stored(name, s).alias(str(name)) for name, s in join_keys.items()]
        source = PolarsTable(pl.DataFrame(stored), self.zones(names))
        source.calendars = self.calendars
        return RowSummary(source, summary["rows"].to_numpy(), None, join_keys, grains)

    def has_summary(self, names: Sequence[Hashable]) -> bool:
        return self._tallies.cover(names)

    def tally(self, each: Iterable[Sequence[Hashable]], most: int | None = None) -> None:
        distinct = {frozenset(own): list(dict.fromkeys(own)) for own in each if own}.values()
        new = [n for n in distinct if not (self.has_summary(n) or any(map(self.is_nested, n)))]
        most = min(most or MOST_TALLIED_ROWS, table_limits.MOST_SUMMARY_ROWS)
        for names, counts in zip(new, self._count_each(new, most) if new else (), strict=True):
            if len(counts) <= most:
                self._tallies.add(names, counts)

    def _count_each(self, each: Sequence[Sequence[Hashable]], most: int) -> Iterator[pl.DataFrame]:
        for names in each:
            keys = list(map(value_alias, range(len(names))))
            yield self.fetch_at_most(self.aggregate(self._with_values(names, {}), keys), most)

    def zones(self, names: Sequence[Hashable]) -> Mapping[Hashable, Any]:
        return {name: self._zone(name) for name in names if self.dtype(name) == nw.Datetime}

    def _zone(self, name: Hashable) -> str | tzinfo | None:
        """The zone of a column of datetimes: a name, or a fixed offset that has none."""
        return getattr(self.dtype(name), "time_zone", None)

    def as_stored(self, name: Hashable, values: pl.Series) -> pl.Series:
        dtype = self.dtype(name)
        if isinstance(dtype, nw.Datetime):
            zone = self._zone(name)
            return values.cast(
                pl.Datetime(
                    self._unit(dtype), zone if zone is None or isinstance(zone, str) else "UTC"
                )
            )
        if dtype in (nw.Categorical, nw.Enum):
            return values.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))
        if dtype == nw.Duration:
            return values.cast(pl.Duration(self._unit(dtype)))
        if dtype in (nw.Date, nw.Time):
            return values.cast(pl.Date if dtype == nw.Date else pl.Time)
        return values

    def _joined(
        self, rows: RowSummary, deciding: Sequence[Hashable], labels: Mapping[str, pl.Series]
    ) -> Query:
        deciding = list(dict.fromkeys(deciding))
        keys = {value_alias(index): rows.join_keys[name] for index, name in enumerate(deciding)}
        plan = pl.DataFrame({**keys, **labels})
        if len(deciding) < len(rows.join_keys):
            plan = plan.unique(list(keys))
        return self.look_up(self._with_values(deciding, rows.grains), plan, list(keys))

    def attach(
        self, rows: RowSummary, deciding: Sequence[Hashable], labels: Mapping[str, Labels]
    ) -> Any:
        added = {
            own_name(f"new{i}"): column.to_polars() for i, column in enumerate(labels.values())
        }
        found = pl.repeat(True, len(rows), eager=True)
        joined = self._joined(rows, deciding, {**added, _FOUND: found})
        checked = nw.from_native(self._insisting_on(joined.to_native(), _FOUND))
        return self.restore(checked, dict(zip(added, labels, strict=True)))

    def attach_hashed(self, key: KeyReader, columns: Mapping[str, Hashing]) -> Any:
        values = {value_alias(index): self._value(name) for index, name in enumerate(key.columns)}
        frame = key.with_text(self._frame.with_columns(**values), list(values), _TEXT)
        added = {own_name(f"new{index}"): name for index, name in enumerate(columns)}
        for alias, hashing in zip(added, columns.values(), strict=True):
            text = nw.col(_TEXT).fill_null("") if hashing.hashes_missing else nw.col(_TEXT)
            salted = nw.concat_str(nw.lit(hashing.salt), text)
            if hashing.in_play:
                salted = nw.when(hashing.in_play(self.read)).then(salted)
            native = frame.with_columns(salted.alias(_SALTED)).to_native()
            frame = nw.from_native(self._with_digest(native, _SALTED, _DIGEST))
            codes = hashing.label(nw.col(_DIGEST)).cast(nw.Int32)
            frame = frame.with_columns(self._label(codes, hashing.roles).alias(alias)).drop(_DIGEST)
        return self.restore(frame, added)

    def attach_parts(self, columns: Mapping[str, PartedColumn], roles: tuple[str, ...]) -> Any:
        added = {own_name(f"new{index}"): name for index, name in enumerate(columns)}
        labels = {a: self._label(self.read(columns[name]), roles) for a, name in added.items()}
        return self.restore(self._frame.with_columns(**labels), added)

    def _label(self, codes: nw.Expr, roles: Sequence[str] | None) -> nw.Expr:
        """What `Labels` is for arrays."""
        if roles is None:
            return codes.cast(nw.Int32)
        result: Any = None
        for code, role in enumerate(roles):
            choice = nw.when(codes == code).then(nw.lit(role))
            result = choice if result is None else choice.otherwise(result)
        labelled: nw.Expr = result.cast(self._role_type(roles))
        return labelled

    def flagged(self, rows: RowSummary, masks: Sequence[Array]) -> Query:
        flags = {flag_alias(index): pl.Series(mask) for index, mask in enumerate(masks)}
        return self._joined(rows, list(rows.join_keys), flags)

    def blanked(self, query: Query, names: Sequence[Hashable]) -> Any:
        kept = (
            nw.when(~nw.col(flag_alias(index)).fill_null(False)).then(alias).alias(alias)
            for index, alias in enumerate(map(self._alias, names))
        )
        # Only the aliases were changed, and a subclass might restore the originals instead.
        return EngineTable.restore(self, query.with_columns(kept))

    def replaced(self, rows: RowSummary, name: Hashable, values: pl.Series) -> Any:
        """A new frame in which a column has these values, one for each row of its summary."""
        joined, new = self._joined(rows, [name], {_TEXT: values}), nw.col(_TEXT)
        if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone is None:
            # Spark gives every datetime that it is handed the session's zone.
            new = new.cast(nw.Datetime(values.dtype.time_unit))
        return EngineTable.restore(self, joined.with_columns(new.alias(self._alias(name))))

    def union(
        self,
        sides: Mapping[str, EngineTable],
        dtypes: Mapping[Hashable, nw.dtypes.DType],
        name: str,
    ) -> Any:
        """The rows of every side, with columns of these types, and their side in column `name`."""
        frames = []
        for role, table in sides.items():
            columns = {
                value_alias(i): table._as(*column) for i, column in enumerate(dtypes.items())
            }
            label = nw.lit(role).cast(self._role_type(list(sides)))
            frames.append(
                table._frame.with_columns(**columns, **{_TEXT: label}).select(*columns, _TEXT)
            )
        try:
            united = nw.concat(frames)
        except Exception as error:
            raise FoldframeError(f"These tables cannot be joined: {error}") from error
        return self._rename(united.to_native(), [*map(str, dtypes), name])

    def _as(self, name: Hashable, dtype: nw.dtypes.DType) -> nw.Expr:
        if not self.is_column(name):
            return nw.lit(None) if dtype == nw.Unknown else nw.lit(None, dtype)
        column = nw.col(self._alias(name))
        return column if self.dtype(name) == dtype else column.cast(dtype)

    def nothing(self) -> Any:
        return self.restore(self._frame.head(0))

    def without(self, names: Sequence[Hashable]) -> EngineTable:
        twin = copy.copy(self)
        twin.computed = dict(self.computed)
        kept = [
            (n, alias) for n, alias in zip(self.names, self._aliases, strict=True) if n not in names
        ]
        twin.names, twin._aliases = [n for n, _ in kept], [alias for _, alias in kept]
        twin.__dict__.pop("_occurrences", None)
        twin.native = twin.restore(self._frame)
        return twin

    def count(self, conditions: Sequence[Condition]) -> list[int]:
        if not conditions:
            return []
        names = [name for test in conditions for name in _columns_read(test)]
        if self.has_summary(names):
            rows = self.summarise(names)
            return [rows.total_of(test(rows.read)) for test in conditions]
        met = {f"n{i}": test(self.read).cast(nw.Int64) for i, test in enumerate(conditions)}
        totals = self.fetch(self._frame.select(**met).select(nw.all().sum()))
        return [int(total) for total in totals.row(0)]

    def filter(self, condition: Condition, draws: Hashable | None = None) -> Any:
        frame = self._frame
        if draws is not None:
            rows = self.summarise([draws])
            copies = rows.join_keys[draws].gather(np.arange(len(rows)).repeat(rows.draws(draws)))
            plan = pl.DataFrame({value_alias(0): copies}).with_columns(**{_FOUND: True})
            frame = self.look_up(self._with_values([draws], {}), plan, [value_alias(0)])
            frame = frame.filter(nw.col(_FOUND))
        return self.restore(frame.filter(condition(self.read)))

    def query(self, names: Sequence[Hashable], columns: Sequence[PartedColumn]) -> Query:
        frame = self._with_values(names, {})
        parts = {part_alias(index): self.read(column) for index, column in enumerate(columns)}
        return frame.with_columns(**parts) if parts else frame

    def restore(self, query: Query, added: Mapping[str, str] | None = None) -> Any:
        added = added or {}
        chosen = query.select(*self._aliases, *added).to_native()
        return self._rename(chosen, [*map(str, self.names), *added.values()])


def _columns_read(condition: Condition) -> list[Hashable]:
    names = list[Hashable]()

    def read(column: PartedColumn) -> Array:
        names.append(column.name)
        return np.zeros(0, np.int8)

    condition(read)
    return names
