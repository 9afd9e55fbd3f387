"""Opens local files as DuckDB relations, with every value of a text format still text."""

import atexit
import glob
import gzip
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import pandas as pd
lazy import duckdb
lazy from python_calamine import CalamineError

from foldframe.errors import FoldframeError, FoldframeWarning, from_table, listed, shortened, warn
from foldframe.files.header import with_header
from foldframe.files.table_formats import read_delta
from foldframe.spelling import keyword

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "CSV"),
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON Lines"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "Excel"),
}
# Each of DuckDB's threads needs its own share of the memory.
_MOST_THREADS = 4
_LONGEST_LINE = 8_000_000
_NEVER_NULL = "\x01null\x01"
_SETTINGS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def private_folder() -> Path:
    """A temporary folder that no other user can read. It lasts at most until Python exits."""
    folder = tempfile.mkdtemp(prefix="foldframe-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def connect(memory: str, folder: Path) -> Any:
    """A database that keeps what does not fit in memory inside this folder."""
    connection = duckdb.connect(config={**_SETTINGS, "temp_directory": str(folder / "spill")})
    try:
        connection.execute("SET memory_limit = ?", [memory])
    except duckdb.Error:
        raise FoldframeError(
            f"{keyword('memory', repr(memory))} must be a size such as '4GB'."
        ) from None
    connection.execute(f"SET threads = least(current_setting('threads'), {_MOST_THREADS})")
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return connection


@dataclass(frozen=True)
class FileReader:
    """Reads files onto one connection, by way of UTF-8 copies in `scratch`."""

    connection: Any = field(repr=False)
    scratch: Path
    separator: str | None
    quote: str
    encoding: str | None
    sheet: str | None

    def read(self, label: str, paths: Sequence[Path], kind: str) -> Any:
        """Parquet files as one table, or one file of another kind."""
        try:
            if not any(path.stat().st_size for path in paths):
                raise FoldframeError("it is empty.")
            relation = self._open(paths, kind)
            if not len(relation.limit(1)):
                raise FoldframeError("it has no rows.")
            return relation
        except UnicodeError:
            assumed = self.encoding or "UTF-8"
            cause = f"it is not {assumed}. Name its {keyword('encoding')}, such as cp1252."
        except (duckdb.Error, CalamineError, OSError, EOFError, LookupError, zlib.error) as error:
            told = str(error).replace(str(self.scratch / "copy"), label).strip().splitlines()[:3]
            detail = from_table(shortened(" ".join(told), 240))
            cause = f"it is cut short, damaged or not {kind} ({detail})."
            if kind == "CSV":
                cause += f" If a quote is just text in it, pass {keyword('quote', repr(''))}."
        except FoldframeError as error:
            cause = str(error)
        except BaseException as error:
            # A reader that is written in Rust panics on some damaged files.
            if type(error).__name__ != "PanicException":
                raise
            cause = f"it is damaged, or not {kind}."
        finally:
            (self.scratch / "copy").unlink(missing_ok=True)
        raise FoldframeError(f"Cannot read {label}: {cause}")

    def _open(self, paths: Sequence[Path], kind: str) -> Any:
        if kind == "Parquet":
            names = [glob.escape(str(path.resolve())) for path in paths]
            return self.connection.read_parquet(names, union_by_name=True)
        (path,), copy = paths, self.scratch / "copy"
        if kind == "Delta":
            return self.stored(read_delta(path, self.connection))
        if kind == "Excel":
            self._sheet_of(path).to_csv(copy, header=False, index=False, lineterminator="\n")
            return self._csv(copy, ",")
        # DuckDB must download an extension for most encodings, and refuses mixed line ends.
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with (
            opener(path, "rt", encoding=self.encoding or "utf-8-sig") as text,
            copy.open("w", encoding="utf-8", newline="\n") as plain,
        ):
            shutil.copyfileobj(text, plain)
        if kind == "JSON Lines":
            return self._json(copy)
        separator = self.separator or ("\t" if suffix_of(path) == ".tsv" else None)
        return self._csv(copy, separator and separator.replace(r"\t", "\t"))

    def _sheet_of(self, path: Path) -> pd.DataFrame:
        with pd.ExcelFile(path, engine="calamine") as book:
            names = book.sheet_names
            if self.sheet not in names and (self.sheet is not None or len(names) > 1):
                raise FoldframeError(
                    f"its sheets are {listed(names)}. Name one as {keyword('sheet')}."
                )
            cells = pd.read_excel(book, self.sheet or 0, header=None, dtype=object, na_filter=False)
        if cells.map(lambda cell: isinstance(cell, int) and 1e15 <= abs(cell) < 1e25).any(
            axis=None
        ):
            cause = "stores long whole numbers as numbers, of which a workbook keeps 15 digits"
            warn(FoldframeWarning(f"{path} {cause}. Different IDs may have become equal."))
        return cells

    def _csv(self, path: Path, separator: str | None) -> Any:
        separator, width = self._sniffed(path, separator)
        # Left to itself, the reader skips the lines that come before an uneven one. Here none is
        # skipped, and only a field that a short line lacks is null.
        lines = self.connection.read_csv(
            glob.escape(str(path)),
            auto_detect=False,
            columns={f"c{index}": "VARCHAR" for index in range(width)},
            sep=separator,
            header=False,
            quotechar=self.quote,
            escapechar=self.quote,
            null_padding=True,
            na_values=_NEVER_NULL,
            parallel=False,
            max_line_size=_LONGEST_LINE,
        )
        return with_header(self.stored(lines))

    def _sniffed(self, path: Path, separator: str | None) -> tuple[str, int]:
        """The separator, and the most fields in a line."""
        options = f"null_padding = true, quote = ?, comment = '', max_line_size = {_LONGEST_LINE}"
        options += ", all_varchar = true" + (", delim = ?" if separator else "")
        query = f"SELECT Delimiter, len(Columns) FROM sniff_csv(?, {options})"
        values = [glob.escape(str(path)), self.quote, *([separator] if separator else [])]
        found, width = self.connection.execute(query, values).fetchall()[0]
        if separator is None and found == "," and width > 1:
            # Where every number has a decimal comma, the sniffer takes the header for a title.
            with path.open(encoding="utf-8") as text:
                if any(";" in line for line in takewhile(lambda line: "," not in line, text)):
                    return self._sniffed(path, ";")
        return separator or found, width

    def _json(self, path: Path) -> Any:
        name = glob.escape(str(path))
        found = self.connection.read_json(
            name, records="true", sample_size=-1, map_inference_threshold=-1
        )
        # Asked for as text, long IDs and dates stay as they were written.
        types = {
            column: str(dtype) if dtype.id in ("list", "struct") else "VARCHAR"
            for column, dtype in zip(found.columns, found.types, strict=True)
        }
        return self.stored(self.connection.read_json(name, columns=types, format="auto"))

    def stored(self, relation: Any) -> Any:
        name = f"file_{uuid.uuid4().hex}"
        relation.create(name)
        return self.connection.table(name)
