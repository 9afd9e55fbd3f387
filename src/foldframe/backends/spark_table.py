"""The primitives of a PySpark DataFrame."""

import copy
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from datetime import timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary
from zoneinfo import available_timezones

import narwhals as nw
import polars as pl
from pyspark.sql import functions, types

from foldframe.backends.engine_table import NEW_CAPITALS, NEW_SMALL_LETTERS, UNSEEN_KEY, EngineTable
from foldframe.backends.labels import Labels
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import CHANCE, ITEM_MARK, Query, own_name, value_alias
from foldframe.backends.tallies import MOST_TALLIED_ROWS, Tallies
from foldframe.backends.unicode_patterns import for_java
from foldframe.errors import FoldframeError

_MOST_BROADCAST_ROWS = 2_000_000
# `grouping_id` has a bit for each.
_MOST_GROUPING_COLUMNS = 60
_OFFSET = re.compile(r"(?:GMT|UTC|UT)?([+-])(\d{1,2}):?(\d\d)?")
# So that the next scheme in a chain need not run the joins again. A frame never changes.
_COUNTED: WeakKeyDictionary[Any, tuple[Tallies, dict[Hashable, Any]]] = WeakKeyDictionary()
_known_zones = cache(available_timezones)


class SparkTable(EngineTable):
    """A PySpark DataFrame. No query gathers its rows in one place or calls Python."""

    library = "Spark DataFrame"
    package = "pyspark"
    ignores_case = True
    has_accessor = False
    to_memory = "toPandas"

    def __init__(self, native: Any) -> None:
        super().__init__(native, native.columns)

    def _other_types(self, native: Any, aliases: Sequence[str]) -> dict[str, nw.dtypes.DType]:
        fields = zip(aliases, native.schema, strict=True)
        return {
            a: nw.Duration("us")
            for a, f in fields
            if isinstance(f.dataType, types.DayTimeIntervalType)
        }

    def _with_expression(self, native: Any, expression: Any, name: str) -> Any:
        return native.withColumn(name, expression)

    def _extract(self, name: Hashable, pattern: str) -> Any:
        return functions.regexp_extract(
            _column(self._stored_name(name)).cast("string"), for_java(pattern), 1
        )

    def joined_items(self, name: Hashable) -> Any:
        column = _column(self._stored_name(name))
        joined = functions.array_join(column.cast("array<string>"), ITEM_MARK)
        return functions.concat(functions.lit(ITEM_MARK), joined)

    def with_chance(self, query: Query, aliases: Sequence[str]) -> Query:
        chance = functions.shiftrightunsigned(functions.xxhash64(*aliases), 1)
        result: Query = nw.from_native(query.to_native().withColumn(CHANCE, chance))
        return result

    def attach(
        self, rows: RowSummary, deciding: Sequence[Hashable], labels: Mapping[str, Labels]
    ) -> Any:
        result = super().attach(rows, deciding, labels)
        # A computed key's name means nothing on another frame.
        is_plain = not rows.grains and all(map(self.is_column, rows.join_keys))
        if is_plain and len(rows) * len(labels) <= MOST_TALLIED_ROWS:
            written = (own.to_polars() for own in labels.values())
            stored = (s.cast(pl.String) if s.dtype == pl.Enum else s for s in written)
            columns = enumerate([*rows.join_keys.values(), *stored])
            counts = {value_alias(index): values for index, values in columns}
            tallies = Tallies()
            tallies.add([*rows.join_keys, *labels], pl.DataFrame(counts | {"rows": rows.weights}))
            samples = {name: own for name, own in self._samples.items() if name not in labels}
            _COUNTED[result] = tallies, samples
        return result

    def recall(self) -> None:
        if known := _COUNTED.get(self.native):
            self._tallies, self._samples = copy.deepcopy(known[0]), dict(known[1])

    def passes_for(self, keys: int) -> int:
        return 1

    def _count_each(self, each: Sequence[Sequence[Hashable]], most: int) -> Iterator[pl.DataFrame]:
        # Every query costs Spark several jobs, so the summaries share one.
        names = list(dict.fromkeys(name for own in each for name in own))
        if len(each) == 1:
            yield from super()._count_each(each, most)
            return
        if len(names) > _MOST_GROUPING_COLUMNS:
            for half in (each[: len(each) // 2], each[len(each) // 2 :]):
                yield from self._count_each(half, most)
            return
        aliases = {name: value_alias(index) for index, name in enumerate(names)}
        sets = [[aliases[name] for name in own] for own in each]
        grouped = self._with_values(names, {}).to_native().groupingSets(sets, *aliases.values())
        totals = grouped.agg(
            functions.count("*").alias("rows"), functions.grouping_id().alias("set")
        )
        counts = self.fetch_at_most(nw.from_native(totals), most)
        for own in sets:
            left_out = sum(
                2**bit for bit, a in enumerate(reversed(aliases.values())) if a not in own
            )
            keys = {value_alias(index): alias for index, alias in enumerate(own)}
            yield (
                counts if len(counts) > most else counts.filter(set=left_out).select("rows", **keys)
            )

    def mapped(self, value: nw.Expr, new: Mapping[Any, float], default: float) -> nw.Expr:
        # narwhals has no `replace_strict` for Spark Connect.
        cases = (nw.when(value == nw.lit(old)).then(number) for old, number in new.items())
        return nw.coalesce(*cases, nw.lit(default))

    def _open(self, native: Any, aliases: Sequence[str]) -> Any:
        # A renamed column is no longer the one that the caller's `df.g` refers to. So each also
        # stays as it is, unless its name is ambiguous.
        names = Counter(name.lower() for name in native.columns)
        is_clear = all(n == 1 and not name.startswith(own_name("")) for name, n in names.items())
        self._keeps_columns = is_clear
        if is_clear:
            aliased = (_column(n).alias(a) for n, a in zip(native.columns, aliases, strict=True))
            frame = native.select("*", *aliased)
        else:
            frame = self._rename(native, aliases)
        plain = {
            a: _plain(a, field.dataType) for a, field in zip(aliases, native.schema, strict=True)
        }
        stand_ins = (c.alias(self._stand_in(alias)) for alias, c in plain.items() if c is not None)
        return frame.select("*", *stand_ins)

    def restore(self, query: Query, added: Mapping[str, str] | None = None) -> Any:
        if not self._keeps_columns:
            return super().restore(query, added)
        new = (functions.col(alias).alias(name) for alias, name in (added or {}).items())
        return query.to_native().select(*(_column(str(name)) for name in self.names), *new)

    def _zone(self, name: Hashable) -> str | tzinfo | None:
        if super()._zone(name) is None:
            return None
        # narwhals remembers the zone that the session first had.
        zone: str = self.native.sparkSession.conf.get("spark.sql.session.timeZone")
        if offset := _OFFSET.fullmatch(zone):
            sign, hours, minutes = offset.groups(default="0")
            return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * int(sign + "1"))
        if zone in ("Z", "UT"):
            return "UTC"
        if zone not in _known_zones():
            raise FoldframeError(
                f"The Spark session's time zone is {zone!r}, which is not a standard name. Set "
                "spark.sql.session.timeZone to one such as 'Asia/Kolkata', or to an offset."
            )
        return zone

    def with_new_letters_lowered(self, query: Query, text: str) -> Query:
        lowered = functions.translate(text, NEW_CAPITALS, NEW_SMALL_LETTERS)
        result: Query = nw.from_native(query.to_native().withColumn(text, lowered))
        return result

    def _insisting_on(self, native: Any, column: str) -> Any:
        return native.filter(functions.coalesce(column, functions.raise_error(UNSEEN_KEY)))

    def _rename(self, native: Any, names: Sequence[str]) -> Any:
        return native.toDF(*names)

    def _with_ticks(self, native: Any, source: str, target: str, grain: int) -> Any:
        dtype = self._schema[source]
        if dtype == nw.Date:
            ticks = f"unix_date({source})"
        elif getattr(dtype, "time_zone", None):
            ticks = f"unix_micros({source})"
        else:
            since = "" if dtype == nw.Duration else " - TIMESTAMP_NTZ '1970-01-01 00:00:00'"
            seconds = f"CAST(CAST({source}{since} AS INTERVAL DAY TO SECOND) AS DECIMAL(19, 6))"
            ticks = f"CAST({seconds} * 1000000 AS BIGINT)"
        return native.withColumn(target, functions.expr(f"{ticks} - pmod({ticks}, {grain})"))

    def _with_digest(self, native: Any, source: str, target: str) -> Any:
        digest = functions.conv(functions.substring(functions.md5(source), 1, 8), 16, 10)
        return native.withColumn(target, digest.cast("long"))

    def look_up(self, query: Query, plan: pl.DataFrame, on: Sequence[str]) -> Query:
        native = query.to_native()
        # Spark Connect takes no types from an empty table, so that travels with a row of nulls.
        sent = plan.clear(1) if plan.is_empty() else plan
        arrow = sent.cast({pl.Enum: pl.String}).to_arrow(compat_level=pl.CompatLevel.oldest())
        lifted = native.sparkSession.createDataFrame(
            arrow.rename_columns([f"{name}_plan" if name in on else name for name in plan.columns])
        )
        if plan.is_empty():
            lifted = lifted.limit(0)
        elif len(plan) <= _MOST_BROADCAST_ROWS:
            lifted = functions.broadcast(lifted)
        match = [functions.col(key).eqNullSafe(functions.col(f"{key}_plan")) for key in on]
        joined = native.join(lifted, match, "left").drop(*(f"{key}_plan" for key in on))
        result: Query = nw.from_native(joined)
        return result

    def _run(self, query: Query) -> pl.DataFrame:
        return pl.DataFrame(query.to_native().toArrow())


def _column(name: str) -> Any:
    return functions.col("`" + name.replace("`", "``") + "`")


def _plain(alias: str, dtype: types.DataType) -> Any:
    """A stand-in for a column that Spark would compare by a collation, or not at all."""
    if isinstance(dtype, types.StringType):
        return None if dtype == types.StringType() else functions.collate(alias, "UTF8_BINARY")
    if isinstance(dtype, types.MapType):
        entries = functions.transform(functions.map_entries(alias), lambda e: functions.to_json(e))
        return functions.array_sort(entries)
    is_nested = isinstance(dtype, types.ArrayType | types.StructType | types.VariantType)
    has_no_order = re.search(r"\b(map<|variant\b)", dtype.simpleString())
    return functions.to_json(alias) if is_nested and has_no_order else None
