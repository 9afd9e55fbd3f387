"""The primitives of a PySpark DataFrame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import polars as pl
from pyspark.sql import functions, types

from foldframe.frames.engine import EngineTable
from foldframe.frames.table import View

_MOST_BROADCAST_ROWS = 2_000_000


class SparkTable(EngineTable):
    library = "Spark DataFrame"
    ignores_case = True

    def __init__(self, native: Any) -> None:
        super().__init__(native, native.columns)
        # narwhals does not recognise Spark's durations.
        for alias, field in zip(self._aliases, native.schema, strict=True):
            if isinstance(field.dataType, types.DayTimeIntervalType):
                self._schema[alias] = nw.Duration("us")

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

    def _look_up(self, native: Any, plan: pl.DataFrame, on: Sequence[str]) -> Any:
        arrow = plan.cast({pl.Enum: pl.String}).to_arrow(compat_level=pl.CompatLevel.oldest())
        lifted = native.sparkSession.createDataFrame(
            arrow.rename_columns([f"plan_{name}" if name in on else name for name in plan.columns])
        )
        if len(plan) <= _MOST_BROADCAST_ROWS:
            lifted = functions.broadcast(lifted)
        match = [functions.col(key).eqNullSafe(functions.col(f"plan_{key}")) for key in on]
        return native.join(lifted, match, "left").drop(*(f"plan_{key}" for key in on))

    def fetch(self, view: View) -> pl.DataFrame:
        return pl.DataFrame(view.to_native().toArrow())
