"""Joins a split's files into one table that knows where each row came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import polars as pl

from foldframe.assignments.roles import ROLE_WORDS
from foldframe.assignments.stack import stack
from foldframe.audit.citation import Citation
from foldframe.backends.duckdb_table import collected
from foldframe.errors import FoldframeError, from_table, listed, require_extra
from foldframe.files.database import FILE, LINE, Database, data_columns
from foldframe.files.header import offer_no_header
from foldframe.files.options import Options
from foldframe.files.partitions import Partitions
from foldframe.files.reader import FileReader
from foldframe.files.sources import Source
from foldframe.files.types import typed

MOST_ROWS, _MOST_CELLS, _MOST_BYTES = 5_000_000, 50_000_000, 500_000_000


@dataclass(frozen=True)
class Loaded:
    """`located` has the columns `FILE` and `LINE`. Only a large one still has its `database`."""

    located: Any
    cited: Sequence[Citation]
    database: Database | None = None

    @cached_property
    def frame(self) -> Any:
        if isinstance(self.located, pl.DataFrame):
            return self.located.drop(FILE, LINE)
        return self.located.project(f"* EXCLUDE ({FILE}, {LINE})")

    def cite(self, row: int) -> Citation:
        """Only rows in memory have positions."""
        file = int(self.located[FILE][row])
        return replace(self.cited[file], number=self.located[LINE][row])


def load(sources: Sequence[Source], options: Options) -> Loaded:
    for module in ("duckdb", "python_calamine"):
        require_extra(module, "cli", "Reading files")
    reader, is_large = FileReader(Database(options.memory), options), False
    try:
        tables = _tables(reader, sources)
        size = sum(file.path.stat().st_size for source in sources for file in source.files)
        rows, width = sum(map(len, tables)), max(len(data_columns(table)) for table in tables)
        is_large = size > _MOST_BYTES or rows > min(MOST_ROWS, _MOST_CELLS / width)
        tables = tables if is_large else [collected(table) for table in tables]
    finally:
        # A relation works in the database for as long as it is used.
        if not is_large:
            reader.database.close()
    return Loaded(_stacked(sources, tables), reader.cited, reader.database if is_large else None)


def _stacked(sources: Sequence[Source], tables: Sequence[Any]) -> Any:
    if len(tables) == 1:
        return tables[0]
    try:
        return stack({str(s.role): table for s, table in zip(sources, tables, strict=True)})
    except FoldframeError as error:
        labels = " and ".join(source.label for source in sources)
        raise FoldframeError(f"Cannot join {labels}. {error}") from None


def _tables(reader: FileReader, sources: Sequence[Source]) -> list[Any]:
    database, parts = reader.database, [reader.read(source) for source in sources]
    _refuse_strangers([part for own in parts for part in own], reader.options)
    texts = [t for s, own in zip(sources, parts, strict=True) for _, t in own if not s.is_typed]
    retyped = iter(typed(texts))
    partitions = Partitions([f.partitions for source in sources for f in source.files], database)
    tables, first = [], 0
    for source, own in zip(sources, parts, strict=True):
        table = own[0][1]
        if not source.is_typed:
            table = database.united([*map(database.stored, islice(retyped, len(own)))])
        table = partitions.added_to(table, range(first, first := first + len(source.files)))
        tables.append(_without_its_role(source, table))
    return tables


def _without_its_role(source: Source, table: Any) -> Any:
    """A side that was saved from one table may still say which it is."""
    if source.role is None or "set" not in table.columns:
        return table
    (word,), *others = table.project('lower(trim("set"::VARCHAR))').distinct().limit(2).fetchall()
    is_own = not others and ROLE_WORDS.get(word) == ROLE_WORDS[source.role]
    return table.project('* EXCLUDE ("set")') if is_own else table


def _refuse_strangers(parts: Sequence[tuple[str, Any]], options: Options) -> None:
    """The files of a split share their columns. Numbers that differ between headers are data."""
    (first_label, first), *others = ((label, data_columns(table)) for label, table in parts)
    for label, names in others:
        if not options.has_header and len(names) != len(first):
            raise FoldframeError(
                f"{first_label} has {len(first)} columns, and {label} has {len(names)}. Without "
                "headers, nothing tells which are the same."
            )
        one, other = ({name.lower() for name in own} for own in (first, names))
        are_data = all(any(map(_is_number, own)) for own in (one - other, other - one))
        if are_data or 2 * len(one & other) < min(len(one), len(other)):
            cause = "share few columns" if one & other else "share no column"
            raise FoldframeError(
                f"{first_label} and {label} {'have other headers' if are_data else cause}: one has "
                f"{from_table(listed(first, 4))}, and the other {from_table(listed(names, 4))}. "
                f"{offer_no_header()}"
            )


def _is_number(name: str) -> bool:
    return bool(re.fullmatch(r"-?\d+([.,]\d+)?", name))
