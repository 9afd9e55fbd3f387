"""A table in a query engine. Only summaries leave it, and labels go back by a join."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from datetime import tzinfo
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.errors import FoldframeError, LimitError, listed
from foldframe.frames.columns import Column, Condition, Labels
from foldframe.frames.key_text import SEPARATOR, with_key_text
from foldframe.frames.keys import Key
from foldframe.frames.lengths import NANOSECONDS
from foldframe.frames.polars_table import PolarsTable
from foldframe.frames.rows import Rows
from foldframe.frames.table import SAMPLED_ROWS, Table, View, own_name, part_alias, value_alias

MOST_SUMMARY_ROWS = 20_000_000
KEY_TEXT = own_name("text")
_CHOSEN = own_name("chosen")


class EngineTable(Table):
    """Queries use names of our own, so a user's column name is never parsed as code."""

    def __init__(self, native: Any, names: Sequence[str]) -> None:
        super().__init__(native, names)
        self._aliases = [own_name(f"c{index}") for index in range(len(names))]
        # By alias, the columns that stand in for those that the engine cannot compare plainly.
        self._stand_ins: dict[str, str] = {}
        self._frame: View = nw.from_native(self._open(native))
        self._schema = self._frame.collect_schema()

    def _open(self, native: Any) -> Any:
        """The frame with each column under its alias, and any stand-ins."""
        return self._rename(native, self._aliases)

    def _stand_in(self, alias: str) -> str:
        return self._stand_ins.setdefault(alias, f"{alias}_plain")

    @abstractmethod
    def _rename(self, native: Any, names: Sequence[str]) -> Any:
        """Rename every column, by position."""

    def _with_new_letters_lowered(self, native: Any, text: str) -> Any:
        """Lower the `NEW_CAPITALS` in a column, if the engine might not."""
        return native

    @abstractmethod
    def _with_ticks(self, native: Any, source: str, target: str, grain: int) -> Any:
        """Add a column of any temporal type as ticks, rounded down to a multiple of `grain`."""

    @abstractmethod
    def _with_digest(self, native: Any, source: str, target: str) -> Any:
        """Add the first 32 bits of the MD5 of a text column."""

    @abstractmethod
    def _look_up(self, native: Any, plan: pl.DataFrame, on: Sequence[str]) -> Any:
        """Left-join a small table, with null keys matching."""

    def _unit(self, dtype: nw.dtypes.DType) -> Any:
        """The unit of the ticks that `_with_ticks` gives."""
        unit = getattr(dtype, "time_unit", "ns" if dtype == nw.Time else "d")
        return "ms" if unit == "s" else unit

    def _role_type(self, roles: Sequence[str]) -> nw.dtypes.DType:
        return nw.String()

    def positions_error(self, call: str) -> FoldframeError:
        return FoldframeError(
            f"{call} needs row positions, and a {self.library} has none that hold from one run to "
            "the next. Use hashed(...) or group= with an ID column, and frames() to get the sides; "
            "or bring the table into memory first."
        )

    def dtype(self, name: Hashable) -> nw.dtypes.DType:
        dtype: nw.dtypes.DType = self._schema[self._alias(name)]
        return dtype

    def is_nested(self, name: Hashable) -> bool:
        return self.dtype(name).is_nested() or self.dtype(name) == nw.Object

    def holds_text(self, name: Hashable) -> bool:
        return self.dtype(name) in (nw.String, nw.Categorical, nw.Enum)

    def sample_texts(self, names: Sequence[Hashable]) -> Mapping[Hashable, Sequence[object]]:
        texts = {
            self._alias(n): n for n in names if self.holds_text(n) and self._occurrences[n] < 2
        }
        if not texts:
            return {}
        frame = self._frame.select(self._value(name).alias(alias) for alias, name in texts.items())
        samples = {}
        for first in self.fetch(frame.head(SAMPLED_ROWS)):
            if not (first != "").any():
                filled = frame.select(first.name).filter(nw.col(first.name) != "")
                first = self.fetch(filled.head(SAMPLED_ROWS)).to_series()
            samples[texts[first.name]] = first.to_list()
        return samples

    def _alias(self, name: Hashable) -> str:
        return self._aliases[self.names.index(name)]

    def _value(self, name: Hashable) -> nw.Expr:
        alias, dtype = self._alias(name), self.dtype(name)
        column = nw.col(self._stand_ins.get(alias, alias))
        if dtype in (nw.Categorical, nw.Enum, nw.Unknown):
            return column.cast(nw.String)
        return column.fill_nan(None) if dtype.is_float() else column

    def _with_values(self, names: Sequence[Hashable], grains: Mapping[Hashable, int]) -> View:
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

    def read(self, column: Column) -> nw.Expr:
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
            found = value.replace_strict(stored.to_list(), parts.tolist(), default=-1)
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
    ) -> Rows:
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
        summary = self.fetch_summary(cells, exact)
        if summary.is_empty():
            raise self.empty_error()
        summary = summary.with_columns(pl.col("rows").cast(pl.Int64))
        if spans:
            latest = {a: pl.col(f"{a}_max") for a in spans}
            summary = pl.concat([summary, summary.with_columns(**latest, rows=pl.col("rows") * 0)])
        join_keys = dict(zip([*exact, *ranged], summary.select(aliases), strict=True))
        stored = [self.as_stored(name, s).alias(str(name)) for name, s in join_keys.items()]
        zones = {name: self._zone(name) for name in join_keys if self.dtype(name) == nw.Datetime}
        source = PolarsTable(pl.DataFrame(stored), zones)
        return Rows(source, summary["rows"].to_numpy(), None, join_keys, grains or {})

    def fetch_summary(self, cells: View, names: Sequence[Hashable]) -> pl.DataFrame:
        summary = self.fetch(cells.head(MOST_SUMMARY_ROWS + 1))
        if len(summary) > MOST_SUMMARY_ROWS:
            raise LimitError(
                f"This call would fetch over {MOST_SUMMARY_ROWS:,} distinct values of "
                f"{listed(names)} from the {self.library}, which is the limit. hashed(...) serves "
                "any number of keys. For times, give lengths as durations such as '30d'. Round or "
                "bin a continuous column first."
            )
        return summary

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
        self, rows: Rows, deciding: Sequence[Hashable], labels: Mapping[str, pl.Series]
    ) -> View:
        deciding = list(dict.fromkeys(deciding))
        keys = {value_alias(index): rows.join_keys[name] for index, name in enumerate(deciding)}
        plan = pl.DataFrame({**keys, **labels})
        if len(deciding) < len(rows.join_keys):
            plan = plan.unique(list(keys))
        frame = self._with_values(deciding, rows.grains)
        joined: View = nw.from_native(self._look_up(frame.to_native(), plan, list(keys)))
        return joined

    def attach(self, rows: Rows, deciding: Sequence[Hashable], labels: Mapping[str, Labels]) -> Any:
        added = {
            own_name(f"new{i}"): column.to_polars() for i, column in enumerate(labels.values())
        }
        return self.restore(
            self._joined(rows, deciding, added), dict(zip(added, labels, strict=True))
        )

    def matching(self, rows: Rows, mask: Array) -> Any:
        joined = self._joined(rows, list(rows.join_keys), {_CHOSEN: pl.Series(mask)})
        return self.restore(joined.filter(nw.col(_CHOSEN)))

    def nothing(self) -> Any:
        return self.restore(self._frame.head(0))

    def with_texts(self, key: Key) -> View:
        """The table with a column `KEY_TEXT`: the key text of whole numbers, dates or text."""
        frame = self._frame
        aliases = [value_alias(index) for index in range(len(key.parts))]
        for alias, part in zip(aliases, key.parts, strict=True):
            value, dtype = self._value(part.column), self.dtype(part.column)
            is_number = dtype.is_float() or dtype.is_integer()
            value = value.cast(nw.Int64) if dtype.is_float() else value
            frame = frame.with_columns(value.cast(nw.String).alias(alias))
            if not is_number:
                frame = self.with_key_text(frame, alias, part.exact and dtype != nw.Decimal)
        return frame.with_columns(nw.concat_str(aliases, separator=SEPARATOR).alias(KEY_TEXT))

    def with_key_text(self, view: View, text: str, exact: bool) -> View:
        if not exact:
            view = nw.from_native(self._with_new_letters_lowered(view.to_native(), text))
        return with_key_text(view, text, exact)

    def with_digest(self, view: View, source: str, target: str) -> View:
        digested: View = nw.from_native(self._with_digest(view.to_native(), source, target))
        return digested

    def label(self, codes: nw.Expr, roles: Sequence[str] | None) -> nw.Expr:
        """What `Labels` is for arrays."""
        if roles is None:
            return codes.cast(nw.Int32)
        result: Any = None
        for code, role in enumerate(roles):
            choice = nw.when(codes == code).then(nw.lit(role))
            result = choice if result is None else choice.otherwise(result)
        labelled: nw.Expr = result.cast(self._role_type(roles))
        return labelled

    def without(self, names: Sequence[Hashable]) -> EngineTable:
        twin = copy.copy(self)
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
        met = {f"n{i}": test(self.read).cast(nw.Int64) for i, test in enumerate(conditions)}
        totals = self.fetch(self._frame.select(**met).select(nw.all().sum()))
        return [int(total) for total in totals.row(0)]

    def filter(self, condition: Condition, draws: Hashable | None = None) -> Any:
        frame = self._frame
        if draws is not None:
            rows = self.summarise([draws])
            copies = rows.join_keys[draws].gather(np.arange(len(rows)).repeat(rows.draws(draws)))
            plan = pl.DataFrame({value_alias(0): copies}).with_columns(**{_CHOSEN: True})
            keyed = self._with_values([draws], {}).to_native()
            frame = nw.from_native(self._look_up(keyed, plan, [value_alias(0)]))
            frame = frame.filter(nw.col(_CHOSEN))
        return self.restore(frame.filter(condition(self.read)))

    def view(self, names: Sequence[Hashable], columns: Sequence[Column]) -> View:
        frame = self._with_values(names, {})
        parts = {part_alias(index): self.read(column) for index, column in enumerate(columns)}
        return frame.with_columns(**parts) if parts else frame

    def restore(self, view: View, added: Mapping[str, str] | None = None) -> Any:
        added = added or {}
        chosen = view.select(*self._aliases, *added).to_native()
        return self._rename(chosen, [*map(str, self.names), *added.values()])
