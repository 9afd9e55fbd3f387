"""The primitives of a DuckDB relation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import polars as pl

from foldframe.frames.engine import EngineTable
from foldframe.frames.table import View


class DuckDBTable(EngineTable):
    library = "DuckDB relation"
    ignores_case = True

    def __init__(self, native: Any) -> None:
        super().__init__(native, native.columns)

    def _rename(self, native: Any, names: Sequence[str]) -> Any:
        quoted = ('"' + name.replace('"', '""') + '"' for name in names)
        return native.project(", ".join(f"#{i} AS {name}" for i, name in enumerate(quoted, 1)))

    def _with_ticks(self, native: Any, source: str, target: str, grain: int) -> Any:
        dtype = self._schema[source]
        if dtype == nw.Date:
            ticks = f"({source} - DATE '1970-01-01')"
        else:
            ticks = f"epoch_{self._unit(dtype)}({source})"
        return native.project(f"*, {ticks} - ({ticks} % {grain} + {grain}) % {grain} AS {target}")

    def _with_digest(self, native: Any, source: str, target: str) -> Any:
        return native.project(f"*, ('0x' || md5({source})[:8])::BIGINT AS {target}")

    def _look_up(self, native: Any, plan: pl.DataFrame, on: Sequence[str]) -> Any:
        # DuckDB finds this variable by name. `query` is the one way onto a relation's connection.
        foldframe_plan = _ArrowStream(plan.cast({pl.Enum: pl.String}))  # noqa: F841
        lifted = native.query("foldframe_anchor", "SELECT * FROM foldframe_plan")
        match = " AND ".join(f"data.{key} IS NOT DISTINCT FROM plan.{key}" for key in on)
        joined = native.set_alias("data").join(lifted.set_alias("plan"), match, how="left")
        added = (f"plan.{name}" for name in plan.columns if name not in on)
        return joined.project(", ".join(["data.*", *added]))

    def fetch(self, view: View) -> pl.DataFrame:
        return pl.DataFrame(_ArrowStream(view.to_native()))


class _ArrowStream:
    """Shows only the Arrow C interface of a table, which both sides read without pyarrow."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._table.__arrow_c_stream__(requested_schema)
