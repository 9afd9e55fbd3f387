"""The private DuckDB database into which files are read."""

import atexit
import glob
import shutil
import tempfile
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import polars as pl
lazy import duckdb

from foldframe.backends.duckdb_table import ArrowStream, quoted
from foldframe.errors import FoldframeError
from foldframe.spelling import keyword

# Two columns beside every table that is read: each row's file, by its number, and its line there.
FILE, LINE = "foldframe_file", "foldframe_line"
# Each of DuckDB's threads needs its own share of the memory.
_MOST_THREADS = 4
_SETTINGS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


class Database:
    """What does not fit in memory goes into a folder that no other user can read."""

    def __init__(self, memory: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="foldframe-"))
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
        spill = str(self.folder / "spill")
        self.connection = duckdb.connect(config={**_SETTINGS, "temp_directory": spill})
        try:
            self.sql(f"SET memory_limit = {literal(memory)}")
        except duckdb.Error:
            self.close()
            raise FoldframeError(
                f"{keyword('memory', repr(memory))} must be a size such as '4GB'."
            ) from None
        self.sql(f"SET threads = least(current_setting('threads'), {_MOST_THREADS})")
        self.sql("SET enable_progress_bar = false; SET TimeZone = 'UTC'")

    def sql(self, query: str) -> Any:
        return self.connection.sql(query)

    def stored(self, rows: Any) -> Any:
        """A relation or a Polars frame as a table, whose `alias` is its name."""
        if isinstance(rows, pl.DataFrame):
            rows = self.connection.from_arrow(ArrowStream(rows))
        name = f"file_{uuid.uuid4().hex}"
        rows.create(name)
        return self.connection.table(name).set_alias(name)

    def united(self, tables: Sequence[Any]) -> Any:
        if len(tables) == 1:
            return tables[0]
        return self.sql(" UNION ALL BY NAME ".join(f"FROM {table.alias}" for table in tables))

    def close(self) -> None:
        self.connection.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """DuckDB takes every name for a pattern."""
    return literal(glob.escape(str(path.resolve())))


def data_columns(table: Any) -> list[str]:
    return [name for name in table.columns if name not in (FILE, LINE)]


def as_text_where(dtype: Any, is_text: Callable[[Any], bool]) -> str:
    """A type in SQL, with text in place of some of its leaves."""
    if dtype.id == "struct":
        fields = (f"{quoted(name)} {as_text_where(own, is_text)}" for name, own in dtype.children)
        return f"STRUCT({', '.join(fields)})"
    if dtype.id == "list":
        return f"{as_text_where(dtype.children[0][1], is_text)}[]"
    return "VARCHAR" if is_text(dtype) else str(dtype)
