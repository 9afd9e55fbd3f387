"""`ff.read`: a split's files as one frame."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from foldframe import arguments
from foldframe.assignments.roles import ROLE_WORDS
from foldframe.assignments.stack import stack
from foldframe.backends.duckdb_table import collected
from foldframe.errors import FoldframeError, brief, from_table, listed, require_extra
from foldframe.files.reader import FileReader, connect, private_folder
from foldframe.files.sources import FileName, Source, find_sources
from foldframe.files.types import typed

MOST_ROWS, _MOST_CELLS, _MOST_BYTES = 5_000_000, 50_000_000, 500_000_000
_TYPED = ("Parquet", "Delta")


def read(
    *files: FileName,
    separator: str | None = None,
    quote: str = '"',
    encoding: str | None = None,
    sheet: str | None = None,
    memory: str = "1GB",
) -> Any:
    """Read one table that holds its split, or one file for each side, as the command does.

    IDs keep every digit, and no date is guessed. It needs the `cli` extra.

    Args:
        *files: CSV, TSV, JSON Lines, Excel or Parquet; for Parquet, also a folder or a pattern;
            or a Delta table's folder. A side is told from its name, or is given as in
            `"train=a.csv"`.
        separator: What is between the fields of a CSV file. By default, it is detected.
        quote: What encloses such a field, or `""` if nothing does.
        encoding: That of text files. By default, UTF-8.
        sheet: The sheet of a workbook that has several.
        memory: What DuckDB may use before it works on disk.

    Returns:
        A Polars frame; past 5,000,000 rows, 50,000,000 cells or 500 MB, a DuckDB relation.

    Raises:
        FoldframeError: A file is missing or unreadable, or the files are not one split.
    """
    for module in ("duckdb", "python_calamine"):
        require_extra(module, "cli", "Reading files")
    texts = {"separator": separator, "encoding": encoding, "sheet": sheet}
    texts = {name: value for name, value in texts.items() if value is not None}
    for name, value in (texts | {"quote": quote, "memory": memory}).items():
        if not isinstance(value, str):
            raise FoldframeError(f"{name}={brief(value)} must be text.")
    sources = find_sources(files)
    kinds = {source.kind for source in sources}
    if "CSV" not in kinds:
        arguments.refuse("without a CSV file", separator=separator)
    if "Excel" not in kinds:
        arguments.refuse("without a workbook", sheet=sheet)
    with ExitStack() as cleanup:
        folder = private_folder()
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        reader = FileReader(connect(memory, folder), folder, separator, quote, encoding, sheet)
        cleanup.callback(reader.connection.close)
        tables = _tables(reader, sources)
        size = sum(path.stat().st_size for source in sources for path in source.paths)
        rows, width = sum(map(len, tables)), max(len(table.columns) for table in tables)
        if size <= _MOST_BYTES and rows <= min(MOST_ROWS, _MOST_CELLS / width):
            tables = [collected(table) for table in tables]
        else:
            # The relation works in the folder for as long as it is used.
            cleanup.pop_all()
    if len(tables) == 1:
        return tables[0]
    try:
        return stack({str(s.role): table for s, table in zip(sources, tables, strict=True)})
    except FoldframeError as error:
        labels = " and ".join(source.label for source in sources)
        raise FoldframeError(f"Cannot join {labels}. {error}") from None


def _tables(reader: FileReader, sources: Sequence[Source]) -> list[Any]:
    tables = [reader.read(source.label, source.paths, source.kind) for source in sources]
    tables = [_without_its_role(*each) for each in zip(sources, tables, strict=True)]
    _refuse_strangers(sources, tables)
    texts = [place for place, source in enumerate(sources) if source.kind not in _TYPED]
    for place, table in zip(texts, typed([tables[place] for place in texts]), strict=True):
        tables[place] = reader.stored(table)
    return tables


def _without_its_role(source: Source, table: Any) -> Any:
    """A side that was saved from one table may still say which it is."""
    if source.role is None or "set" not in table.columns:
        return table
    (word,), *others = table.project('lower(trim("set"::VARCHAR))').distinct().limit(2).fetchall()
    is_own = not others and ROLE_WORDS.get(word) == ROLE_WORDS[source.role]
    return table.project('* EXCLUDE ("set")') if is_own else table


def _refuse_strangers(sources: Sequence[Source], tables: Sequence[Any]) -> None:
    first, *others = ({name.lower() for name in table.columns} for table in tables)
    for source, table, names in zip(sources[1:], tables[1:], others, strict=True):
        if 2 * (shared := len(first & names)) < min(len(first), len(names)):
            raise FoldframeError(
                f"{sources[0].label} and {source.label} share "
                f"{'few columns' if shared else 'no column'}, as if a header were missing: one "
                f"has {from_table(listed(tables[0].columns, 4))}, and the other "
                f"{from_table(listed(table.columns, 4))}."
            )
