"""Turns the lines of a CSV file or a sheet into a table, as people lay them out."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from foldframe.backends.duckdb_table import quoted
from foldframe.backends.saved_text import PADDING
from foldframe.errors import FoldframeError, brief, from_table
from foldframe.spelling import keyword

_GLANCE = 100


def with_header(lines: Any) -> Any:
    """Without titles, blank rows and blank columns. Any other line that does not fit is refused."""
    top = [[(cell or "").strip(PADDING) for cell in row] for row in lines.limit(_GLANCE).fetchall()]
    place = _header_row(top)
    names = dict(zip(lines.columns, top[place], strict=True))
    # pandas and R leave the index that they save unnamed.
    unnamed = "Unnamed: 0" if any(row[0] for row in top[place:]) else ""
    names[lines.columns[0]] = top[place][0] or unnamed
    filled = {c: f"coalesce(regexp_matches({c}, '[^\\s\\xa0]'), false)" for c in names}
    named = [column for column, name in names.items() if name]
    if len(named) == 1 and any(mark in names[named[0]] for mark in ",;\t"):
        raise FoldframeError(
            f"its header, {from_table(brief(names[named[0]]))}, is read as one column. The file "
            f"may be cut short inside a quote. {_name_the_separator()}"
        )
    _refuse_repeats([names[column] for column in named])
    rows = lines.filter(f"rowid > {place} AND ({' OR '.join(filled.values())})")
    faults = {f"{named[-1]} IS NULL": "has too few fields: the file may be cut short"}
    faults |= {filled[c]: "has a value in a column with no name" for c in names if c not in named}
    for test, fault in faults.items():
        if found := rows.filter(test).limit(1).fetchall():
            cells = from_table(brief(",".join(cell for cell in found[0] if cell is not None)))
            header = from_table(brief(",".join(top[place])))
            raise FoldframeError(
                f"under the header {header}, {cells} {fault}. {_name_the_separator()}"
            )
    return rows.project(", ".join(f"nullif({c}, '') AS {quoted(names[c])}" for c in named))


def _header_row(top: Sequence[Sequence[str]]) -> int:
    """The first row that fills most columns. A title or a note above it fills fewer."""
    used = [column for column in zip(*top, strict=True) if any(column)]
    if not used:
        raise FoldframeError("it is empty.")
    rows = (
        place
        for place, row in enumerate(zip(*used, strict=True))
        if 2 * sum(map(bool, row)) > len(row) or (len(row) == 2 and row[1])
    )
    return next(rows, next(place for place, row in enumerate(top) if any(row)))


def _refuse_repeats(names: Sequence[str]) -> None:
    name, times = Counter(name.lower() for name in names).most_common(1)[0]
    if times > 1:
        raise FoldframeError(
            f"its header has {name!r} {times} times. Give each column its own name."
        )


def _name_the_separator() -> str:
    return f"If its fields are separated otherwise, name the {keyword('separator')}."
