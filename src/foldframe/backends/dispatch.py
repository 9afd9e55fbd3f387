"""Picks the primitives that suit a caller's frame."""

from collections.abc import Hashable, Sequence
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
from foldframe.backends.table import Query, Table, value_alias
from foldframe.errors import FoldframeError, require_extra
lazy from foldframe.backends.arrow_table import ArrowTable
lazy from foldframe.backends.spark_table import SparkTable

_CONVERSIONS = {
    "ibis": "For an Ibis table, pass table.to_polars().",
    "pyspark.pandas": "For pandas-on-Spark, pass df.to_spark().",
    "datasets": "For a Hugging Face Dataset, pass dataset.to_polars(); for a DatasetDict, "
    "ff.stack({side: dataset.to_polars() for side, dataset in sides.items()}).",
}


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
    if dependencies.is_pyarrow_table(frame):
        return ArrowTable(frame)
    module = type(frame).__module__
    ways = (way for package, way in _CONVERSIONS.items() if f"{module}.".startswith(f"{package}."))
    raise FoldframeError(
        f"{argument} is of type {type(frame).__name__}. It must be a Polars DataFrame or "
        "LazyFrame, a pandas DataFrame, a pyarrow Table, a DuckDB relation or a PySpark "
        f"DataFrame. {next(ways, 'Convert it, as with pl.DataFrame(data).')}"
    )


def in_memory(frame: object, call: str) -> MemoryTable:
    table = open_table(frame)
    table.require_positions(call)
    assert isinstance(table, MemoryTable)
    return table


def open_memory_table(frame: object) -> MemoryTable:
    return in_memory(frame, "This call")


def fetch_columns(table: Table, query: Query, names: Sequence[Hashable]) -> MemoryTable:
    """The rows of a query that was made with these names, as a table in memory."""
    fetched = table.fetch(query.select(*map(value_alias, range(len(names)))))
    stored = (
        table.as_stored(n, values).alias(str(n)) for n, values in zip(names, fetched, strict=True)
    )
    return PolarsTable(pl.DataFrame(list(stored)), table.zones(names))


def take_rows(frame: object, positions: Array) -> Any:
    return open_memory_table(frame).take(positions)


class FrameMethods[Frame]:
    """The base of each set of methods that `.cv` has."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
