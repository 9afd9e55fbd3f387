"""Reads JSON records, with long IDs and dates as they were written."""

from pathlib import Path
from typing import Any

import polars as pl

from foldframe.backends.duckdb_table import quoted
from foldframe.files.database import LINE, Database, as_text_where, file_literal, literal
from foldframe.files.plain_text import copy_plainly

_AS_FOUND = ("boolean", "bigint", "ubigint", "double")
# How DuckDB prints a float that is too large to keep every digit of an ID.
_ROUNDED = r"\de\+(1[5-9]|[2-9]\d)|\d{16}\.0\b"


def read_records(
    path: Path, copy: Path, encoding: str | None, database: Database
) -> tuple[Any, bool]:
    """The records; and whether each is a line. If not, `LINE` counts the records."""
    copy_plainly(path, copy, encoding, str)
    source = f"FROM read_json({file_literal(copy)}, records = true"
    found = database.sql(f"{source}, sample_size = -1, map_inference_threshold = -1)")
    types = ", ".join(
        f"{literal(name)}: {literal(_type_of(found, name, dtype))}"
        for name, dtype in zip(found.columns, found.types, strict=True)
    )
    table = database.stored(database.sql(f"{source}, format = 'auto', columns = {{{types}}})"))
    lines = pl.scan_lines(copy, glob=False).with_row_index(LINE, 1)
    numbers = lines.filter(pl.col("line").str.contains(r"\S")).select(pl.col(LINE).cast(pl.Int64))
    used = numbers.collect(engine="streaming")
    if len(used) != len(table):
        return table.project(f"*, rowid + 1 AS {LINE}"), False
    return database.sql(f"FROM {table.alias} POSITIONAL JOIN {database.stored(used).alias}"), True


def _type_of(found: Any, name: str, dtype: Any) -> str:
    """A plain column is text for now, and is typed with those of the other files."""
    if dtype.id not in ("list", "struct"):
        return "VARCHAR"
    rounded = found.filter(f"regexp_matches({quoted(name)}::VARCHAR, {literal(_ROUNDED)})")
    kept = _AS_FOUND[:-1] if "DOUBLE" in str(dtype) and len(rounded.limit(1)) else _AS_FOUND
    return as_text_where(dtype, lambda leaf: leaf.id not in kept)
