"""Reads Parquet files as one table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foldframe.backends.duckdb_table import quoted
from foldframe.errors import FoldframeError
from foldframe.files.database import FILE, LINE, Database, as_text_where, file_literal, literal

_EXACT_UP_TO = {"double": 2**53, "float": 2**24}


def read_parquet(paths: Sequence[Path], first: int, database: Database) -> Any:
    """The files are numbered from `first`, and their rows from 1."""
    files = f"[{', '.join(map(file_literal, paths))}]"
    source = f"read_parquet({files}, union_by_name = true, hive_partitioning = false"
    found = database.sql(f"FROM {source})")
    if len(paths) > 1:
        _refuse_rounding(found, database.sql(f"FROM parquet_schema({files})"))
    columns = []
    for name, dtype in zip(found.columns, found.types, strict=True):
        # Polars has no type for a length in months and days.
        wanted = as_text_where(dtype, lambda leaf: leaf.id == "interval")
        cast = f"::{wanted}" if "INTERVAL" in str(dtype) else ""
        columns.append(f"{quoted(name)}{cast} AS {quoted(name)}")
    # A stored column hides DuckDB's own of the same name.
    stored, names = {name.lower() for name in found.columns}, [str(p.resolve()) for p in paths]
    row = "NULL" if "file_row_number" in stored else "file_row_number + 1"
    file = "file_index"
    if file in stored:
        source += f", filename = '{FILE}_name'"
        file = f"list_position([{', '.join(map(literal, names))}], {FILE}_name) - 1"
    return database.sql(
        f"SELECT {', '.join(columns)}, ({row})::BIGINT AS {LINE}, "
        f"({first} + {file})::INTEGER AS {FILE} FROM {source})"
    )


def _refuse_rounding(united: Any, schemas: Any) -> None:
    """Whole numbers in one part become floats beside floats in another."""
    whole = schemas.filter("type IN ('INT32', 'INT64')").project("lower(name)").distinct()
    names = {name for (name,) in whole.fetchall()}
    for name, dtype in zip(united.columns, united.types, strict=True):
        if name.lower() not in names or dtype.id not in _EXACT_UP_TO:
            continue
        if len(united.filter(f"abs({quoted(name)}) >= {_EXACT_UP_TO[dtype.id]}").limit(1)):
            raise FoldframeError(
                f"{name!r} has whole numbers in some files and floats in others, and a float "
                "cannot tell such long numbers apart. Write it as one type in all of them."
            )
