"""Columns that are kept in the names of folders, as in `patient=17/part-0.parquet`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from foldframe.backends.duckdb_table import quoted
from foldframe.files.database import FILE, Database, literal
from foldframe.files.types import typed

_NULL = "__HIVE_DEFAULT_PARTITION__"


def partitions_of(path: Path, root: Path) -> dict[str, str | None]:
    """Folders down to the `root`, which the user named, are no part of the table."""
    pairs = (folder.partition("=") for folder in path.relative_to(root).parts[:-1])
    return {unquote(k): None if v == _NULL else unquote(v) for k, mark, v in pairs if k and mark}


class Partitions:
    """Those of every file, by its number. A key has one type on all sides."""

    def __init__(self, of_files: Sequence[dict[str, str | None]], database: Database) -> None:
        self._of_files, self._lookups = of_files, dict[str, str]()
        if not (keys := list(dict.fromkeys(key for own in of_files for key in own))):
            return
        texts = {
            key: pl.Series([own.get(key) for own in of_files], dtype=pl.String) for key in keys
        }
        (table,) = typed([database.stored(pl.DataFrame(texts))])
        for key, dtype in zip(keys, table.types, strict=True):
            values = table.project(f"{quoted(key)}::VARCHAR").fetchall()
            listed = ", ".join("NULL" if value is None else literal(value) for (value,) in values)
            self._lookups[key] = f"([{listed}]::{dtype}[])[{FILE} + 1] AS {quoted(key)}"

    def added_to(self, table: Any, files: range) -> Any:
        stored = {name.lower() for name in table.columns}
        keys = dict.fromkeys(key for file in files for key in self._of_files[file])
        added = [self._lookups[key] for key in keys if key.lower() not in stored]
        return table.project(", ".join(["*", *added])) if added else table
