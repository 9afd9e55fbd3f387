"""Opens local files as DuckDB relations, with every value of a text format still text."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
lazy import duckdb
lazy from python_calamine import CalamineError

from foldframe.audit.citation import Citation
from foldframe.errors import FoldframeError, from_table, shortened
from foldframe.files.database import FILE, Database
from foldframe.files.delimited import DelimitedFile
from foldframe.files.header import as_table
from foldframe.files.json_lines import read_records
from foldframe.files.options import Options
from foldframe.files.parquet import read_parquet
from foldframe.files.sources import Source
from foldframe.files.table_formats import read_delta
from foldframe.files.workbook import read_sheet
from foldframe.spelling import keyword


@dataclass(frozen=True)
class FileReader:
    """Numbers the files as it reads them. `cited` has how each is cited, apart from the line."""

    database: Database
    options: Options
    cited: list[Citation] = field(default_factory=list)

    @property
    def _copy(self) -> Path:
        return self.database.folder / "copy"

    def read(self, source: Source) -> list[tuple[str, Any]]:
        """Each file's name and table. Parquet files make one."""
        paths, first = [file.path for file in source.files], len(self.cited)
        if source.files[0].kind == "Parquet":
            self.cited.extend(Citation(str(path), "row") for path in paths)
            with self._explained(source.label, "Parquet"):
                _refuse_empty(paths)
                tables = [(source.label, read_parquet(paths, first, self.database))]
                _refuse_no_rows(tables)
            return tables
        tables = []
        for number, file in enumerate(source.files, first):
            with self._explained(str(file.path), file.kind):
                _refuse_empty([file.path])
                table, citation = self._open(file.path, file.kind)
            self.cited.append(citation)
            tables.append((str(file.path), table.project(f"*, {number} AS {FILE}")))
        with self._explained(source.label, source.files[0].kind):
            _refuse_no_rows(tables)
        return tables

    def _open(self, path: Path, kind: str) -> tuple[Any, Citation]:
        database, options, name = self.database, self.options, str(path)
        if kind == "Delta":
            return read_delta(path, database), Citation(name, "row")
        if kind == "Excel":
            lines, sheet = read_sheet(path, options.sheet, options.format_of(path) == "ods")
            return as_table(database.stored(lines), options), Citation(name, "row", sheet)
        if kind == "JSON Lines":
            table, are_lines = read_records(path, self._copy, options.encoding, database)
            return table, Citation(name, "line" if are_lines else "record")
        lines = DelimitedFile(path, self._copy, options).lines(database)
        return as_table(lines, options), Citation(name, "line")

    @contextmanager
    def _explained(self, label: str, kind: str) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            assumed = self.options.encoding or "UTF-8"
            cause = (
                f"it is not {assumed}. Name its encoding, as in {keyword('encoding', "'cp1252'")}."
            )
        except FoldframeError as error:
            cause = str(error)
        except (
            *(duckdb.Error, CalamineError, pl.exceptions.PolarsError, zipfile.BadZipFile),
            *(OSError, EOFError, LookupError, zlib.error),
        ) as error:
            told = str(error).replace(str(self._copy), label).strip().splitlines()[:3]
            detail = from_table(shortened(" ".join(told), 240))
            cause = f"it is cut short, damaged or not {kind} ({detail})."
        except BaseException as error:
            # A reader that is written in Rust panics on some damaged files.
            if type(error).__name__ != "PanicException":
                raise
            cause = f"it is damaged, or not {kind}."
        else:
            return
        finally:
            self._copy.unlink(missing_ok=True)
        raise FoldframeError(f"Cannot read {label}: {cause}")


def _refuse_empty(paths: list[Path]) -> None:
    if not any(path.is_dir() or path.stat().st_size for path in paths):
        raise FoldframeError("it is empty.")


def _refuse_no_rows(tables: list[tuple[str, Any]]) -> None:
    if not any(len(table.limit(1)) for _, table in tables):
        raise FoldframeError("it has no rows.")
