"""Picks the primitives that suit a caller's frame."""

from typing import Any

import pandas as pd
import polars as pl
from narwhals import dependencies

from foldframe.arrays import Array
from foldframe.backends.duckdb_table import DuckDBTable
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.pandas_table import PandasTable
from foldframe.backends.polars_lazy_table import PolarsLazyTable
from foldframe.backends.polars_table import PolarsTable
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, require_extra
lazy from foldframe.backends.spark_table import SparkTable


def open_table(frame: object, argument: str = "The frame") -> Table:
    if isinstance(frame, pl.DataFrame):
        return PolarsTable(frame)
    if isinstance(frame, pd.DataFrame):
        return PandasTable(frame)
    if isinstance(frame, pl.LazyFrame):
        return PolarsLazyTable(frame)
    if dependencies.is_duckdb_relation(frame):
        return DuckDBTable(frame)
    if dependencies.is_pyspark_dataframe(frame) or dependencies.is_pyspark_connect_dataframe(frame):
        require_extra("pyarrow", "pyspark", "A Spark DataFrame")
        return SparkTable(frame)
    raise FoldframeError(
        f"{argument} is of type {type(frame).__name__}. It must be a Polars DataFrame or "
        "LazyFrame, a pandas DataFrame, a DuckDB relation or a PySpark DataFrame."
    )


def in_memory(frame: object, call: str) -> MemoryTable:
    table = open_table(frame)
    table.require_positions(call)
    assert isinstance(table, MemoryTable)
    return table


def open_memory_table(frame: pl.DataFrame | pd.DataFrame) -> MemoryTable:
    return PolarsTable(frame) if isinstance(frame, pl.DataFrame) else PandasTable(frame)


def take_rows(frame: pl.DataFrame | pd.DataFrame, positions: Array) -> Any:
    return open_memory_table(frame).take(positions)


class FrameMethods[Frame]:
    """The base of each set of methods that `.cv` has."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
