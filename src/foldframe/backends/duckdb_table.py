"""The primitives of a DuckDB relation."""

from collections.abc import Hashable, Sequence
from typing import Any

import narwhals as nw
import polars as pl
lazy import duckdb

from foldframe.backends.engine_table import NEW_CAPITALS, NEW_SMALL_LETTERS, UNSEEN_KEY, EngineTable
from foldframe.backends.table import CHANCE, ITEM_MARK, Query
from foldframe.backends.unicode_patterns import for_re2, has_word_boundary
from foldframe.errors import FoldframeError

# Arrow has no integers this wide, so they travel as text.
_WIDE: dict[str, Any] = {"hugeint": pl.Int128, "uhugeint": pl.UInt128}


class DuckDBTable(EngineTable):
    """A DuckDB relation, on whatever connection it came from."""

    library = "DuckDB relation"
    package = "duckdb"
    ignores_case = True
    has_accessor = False
    to_memory = "df"

    def __init__(self, native: Any) -> None:
        super().__init__(native, native.columns)

    def _other_types(self, native: Any, aliases: Sequence[str]) -> dict[str, nw.dtypes.DType]:
        types = zip(aliases, native.types, strict=True)
        return {alias: nw.Time() for alias, dtype in types if dtype.id == "time_ns"}

    def _with_expression(self, native: Any, expression: Any, name: str) -> Any:
        return native.project(duckdb.StarExpression(), expression.alias(name))

    def _extract(self, name: Hashable, pattern: str) -> Any:
        text = duckdb.SQLExpression(f"{quoted(self._stored_name(name))}::VARCHAR")
        if has_word_boundary(pattern):
            beyond_ascii = duckdb.ConstantExpression(r"[^\x00-\x7f\PL]")
            test = duckdb.FunctionExpression("regexp_matches", text, beyond_ascii)
            if len(self._extended.filter(test).limit(1)):
                raise FoldframeError(
                    f"{name!r} has letters beyond ASCII, at which DuckDB's \\b would end a word. "
                    "Write (?:^|\\W) before the group, or (?:\\W|$) after it."
                )
        return duckdb.FunctionExpression(
            "regexp_extract", text, *map(duckdb.ConstantExpression, (for_re2(pattern), 1))
        )

    def joined_items(self, name: Hashable) -> Any:
        column = quoted(self._stored_name(name))
        mark = f"chr({ord(ITEM_MARK)})"
        joined = f"coalesce(array_to_string({column}::VARCHAR[], {mark}), '')"
        return duckdb.SQLExpression(f"CASE WHEN {column} IS NOT NULL THEN {mark} || {joined} END")

    def narrowed(self, names: Sequence[Hashable]) -> DuckDBTable:
        # DuckDB binds a relation's every column again at each step of a query.
        if not all(map(self.is_column, names)):
            return self
        chosen = (f"#{self.names.index(n) + 1} AS {quoted(str(n))}" for n in dict.fromkeys(names))
        return DuckDBTable(self.native.project(", ".join(chosen)))

    def with_chance(self, query: Query, aliases: Sequence[str]) -> Query:
        chance = f"(hash({', '.join(aliases)}) >> 1)::BIGINT AS {CHANCE}"
        result: Query = nw.from_native(query.to_native().project(f"*, {chance}"))
        return result

    def _open(self, native: Any, aliases: Sequence[str]) -> Any:
        # A collation, the column's or the connection's, would decide what is equal.
        texts = (
            a
            for a, dtype in zip(aliases, native.types, strict=True)
            if dtype.id in ("varchar", "enum")
        )
        plain = (f'{alias}::VARCHAR COLLATE "binary" AS {self._stand_in(alias)}' for alias in texts)
        return self._rename(native, aliases).project(", ".join(["*", *plain]))

    def with_new_letters_lowered(self, query: Query, text: str) -> Query:
        lowered = f"translate({text}, '{NEW_CAPITALS}', '{NEW_SMALL_LETTERS}')"
        choice = (
            f"CASE WHEN regexp_matches({text}, '[{NEW_CAPITALS}]') THEN {lowered} ELSE {text} END"
        )
        result: Query = nw.from_native(query.to_native().project(f"* REPLACE ({choice} AS {text})"))
        return result

    def _insisting_on(self, native: Any, column: str) -> Any:
        return native.filter(f"CASE WHEN {column} THEN true ELSE error('{UNSEEN_KEY}') END")

    def _unit(self, dtype: nw.dtypes.DType) -> Any:
        unit = super()._unit(dtype)
        return "us" if unit == "ms" else unit

    def _rename(self, native: Any, names: Sequence[str]) -> Any:
        return native.project(", ".join(f"#{i} AS {quoted(n)}" for i, n in enumerate(names, 1)))

    def _with_ticks(self, native: Any, source: str, target: str, grain: int) -> Any:
        dtype = self._schema[source]
        if dtype == nw.Date:
            ticks = f"({source} - DATE '1970-01-01')"
        else:
            ticks = f"epoch_{self._unit(dtype)}({source})"
        return native.project(f"*, {ticks} - ({ticks} % {grain} + {grain}) % {grain} AS {target}")

    def _with_digest(self, native: Any, source: str, target: str) -> Any:
        return native.project(f"*, ('0x' || md5({source})[:8])::BIGINT AS {target}")

    def look_up(self, query: Query, plan: pl.DataFrame, on: Sequence[str]) -> Query:
        native = query.to_native()
        types = dict(zip(native.columns, native.types, strict=True))
        lifted = _lift(
            native, plan.cast({pl.Enum: pl.String, **dict.fromkeys(_WIDE.values(), pl.String)})
        )
        match = " AND ".join(
            f"data.{key} IS NOT DISTINCT FROM plan.{key}::{types[key]}" for key in on
        )
        joined = native.set_alias("data").join(lifted.set_alias("plan"), match, how="left")
        added = (f"plan.{name}" for name in plan.columns if name not in on)
        result: Query = nw.from_native(joined.project(", ".join(["data.*", *added])))
        return result

    def _run(self, query: Query) -> pl.DataFrame:
        native = query.to_native()
        types = zip(native.columns, native.types, strict=True)
        wide = {name: _WIDE[dtype.id] for name, dtype in types if dtype.id in _WIDE}
        if wide:
            native = native.project(
                f"* REPLACE ({', '.join(f'{n}::VARCHAR AS {n}' for n in wide)})"
            )
        return collected(native).cast(wide)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def collected(relation: Any) -> pl.DataFrame:
    return pl.DataFrame(ArrowStream(relation))


def _lift(native: Any, plan: pl.DataFrame) -> Any:
    """The plan as a relation on the same connection as `native`."""
    needed = ("enable_external_access", "python_enable_replacements")
    allowed = " AND ".join(f"current_setting('{setting}')" for setting in needed)
    one_row = native.limit(0).aggregate(f"{allowed}, count(*)")
    if one_row.fetchall()[0][0]:
        # DuckDB finds this variable by name. `query` is the one way onto a relation's connection.
        foldframe_plan = ArrowStream(plan)  # noqa: F841
        return native.query("foldframe_anchor", "SELECT * FROM foldframe_plan")
    # Far slower, but a locked connection allows nothing else.
    lists = {series.name: duckdb.ConstantExpression(series.to_list()) for series in plan}
    return one_row.project(
        *(duckdb.FunctionExpression("unnest", v).alias(n) for n, v in lists.items())
    )


class ArrowStream:
    """Shows only the Arrow C interface of a table, which both sides read without pyarrow."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._table.__arrow_c_stream__(requested_schema)
