"""`--rows`: every offending row, with its check, its file and its line."""

import csv
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import polars as pl

from foldframe.audit.report.report import Report
from foldframe.backends.duckdb_table import quoted
from foldframe.files.database import FILE, LINE, Database, data_columns, literal
from foldframe.files.loading import Loaded

_OURS = ("check", "file", "line")
# A spreadsheet would run text that starts with one of these.
_FORMULA = literal(r"^(\s*[-=+@]|[\t\r])")


def write_rows(path: Path, report: Report[Any], loaded: Loaded, memory: str) -> None:
    # A large table is in a database already.
    opened = nullcontext(loaded.database) if loaded.database else closing(Database(memory))
    with opened as database:
        rows = _offending(report, loaded, database)
        if path.suffix.lower() != ".csv":
            rows.write_parquet(str(path.resolve()))
            return
        names = (quoted(f"'{n}" if n.lstrip()[:1] in tuple("-=+@") else n) for n in rows.columns)
        cells = map(_as_plain_text, rows.columns, rows.types, strict=True)
        shown = ", ".join(f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True))
        rows.project(shown).write_csv(str(path.resolve()))


def is_our_rows(path: Path) -> bool:
    try:
        if path.suffix.lower() != ".csv":
            names = list(pl.read_parquet_schema(path))
        else:
            with path.open(encoding="utf-8", newline="") as text:
                names = next(csv.reader(text))
    except pl.exceptions.PolarsError, csv.Error, UnicodeError:
        return False
    return tuple(name.lstrip("_") for name in names[: len(_OURS)]) == _OURS


def _offending(report: Report[Any], loaded: Loaded, database: Database) -> Any:
    """Equal rows offend alike, so they are found again by their values."""

    def relation(rows: Any) -> Any:
        return database.stored(rows) if isinstance(rows, pl.DataFrame) else rows

    located = relation(loaded.located).set_alias("located")
    names = [quoted(name) for name in data_columns(located)]
    is_same = " AND ".join(f"located.{n} IS NOT DISTINCT FROM offending.{n}" for n in names)
    checks = dict.fromkeys(f.check for f in report.findings if f.status in ("fail", "warn"))
    found = [database.stored(located.limit(0).project(f"*, '' AS {FILE}_check"))]
    for check in checks:
        offending = database.stored(report.rows(check)).set_alias("offending")
        own = located.join(offending, is_same, "semi")
        found.append(database.stored(own.project(f"*, {literal(check)} AS {FILE}_check")))
    files = ", ".join(literal(each.file) for each in loaded.cited)
    ours = dict(zip(_OURS, (f"{FILE}_check", f"[{files}][{FILE} + 1]", LINE), strict=True))
    if any(each.sheet for each in loaded.cited):
        sheets = ", ".join(literal(each.sheet or "") for each in loaded.cited)
        ours["sheet"] = f"[{sheets}][{FILE} + 1]"
    prefix, taken = "", {name.lower() for name in located.columns}
    while any(prefix + name in taken for name in ours):
        prefix += "_"
    first = (f"{value} AS {quoted(prefix + name)}" for name, value in ours.items())
    in_order = database.united(found).order(f"{FILE}_check, {FILE}, {LINE}")
    return in_order.project(", ".join([*first, *names]))


def _as_plain_text(name: str, dtype: Any) -> str:
    if dtype.id not in ("varchar", "enum", "blob"):
        return quoted(name)
    return rf"regexp_replace({quoted(name)}::VARCHAR, {_FORMULA}, '''\1')"
