"""Folders that keep old versions of their rows beside the current ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy from deltalake import DeltaTable, QueryBuilder
lazy from deltalake.exceptions import DeltaError

from foldframe.errors import FoldframeError, from_table, require_extra, shortened
from foldframe.files.database import LINE, Database

_MARKS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}


def format_of(folder: Path) -> str | None:
    return next((name for name, mark in _MARKS.items() if any(folder.glob(mark))), None)


def refuse_versions(name: str, paths: Sequence[Path]) -> None:
    """Their Parquet files hold rows that have been overwritten or deleted."""
    for folder in sorted({folder for path in paths for folder in path.resolve().parents}):
        if kind := format_of(folder):
            way_out = "Name that folder" if kind == "Delta" else "Export the current one to Parquet"
            raise FoldframeError(
                f"Cannot read {name}: its files belong to the {kind} table in {folder}, and may "
                f"hold several versions of it. {way_out}."
            )


def read_delta(folder: Path, database: Database) -> Any:
    """The current version. Its rows have no lines."""
    require_extra("deltalake", "cli", "A Delta table")
    try:
        rows = QueryBuilder().register("latest", DeltaTable(folder)).execute("SELECT * FROM latest")
    except DeltaError as error:
        detail = from_table(shortened(" ".join(str(error).split()), 240))
        raise FoldframeError(f"it is not a Delta table that can be read ({detail}).") from None
    table = database.stored(database.connection.from_arrow(rows.__arrow_c_stream__()))
    return table.project(f"*, NULL::BIGINT AS {LINE}")
