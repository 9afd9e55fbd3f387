"""Turns the lines of a CSV file or a sheet into a table, as people lay them out."""

from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, pairwise
from typing import Any, NamedTuple

from foldframe.backends.duckdb_table import quoted
from foldframe.backends.saved_text import PADDING
from foldframe.errors import FoldframeError, brief, counted, from_table
from foldframe.files.database import LINE, data_columns
from foldframe.files.options import Options
from foldframe.spelling import keyword

GLANCE = 100
_INDEX = "Unnamed: 0"


class _Line(NamedTuple):
    """`cells` are those that it has, without padding."""

    number: int
    cells: list[str]


def as_table(lines: Any, options: Options) -> Any:
    """Without titles, blank rows and blank columns. Any other line that does not fit is refused."""
    columns = data_columns(lines)
    filled = {c: f"coalesce(regexp_matches({c}, '[^\\s\\xa0]'), false)" for c in columns}
    lines = lines.filter(" OR ".join(filled.values()))
    top = [
        _Line(number, [cell.strip(PADDING) for cell in cells if cell is not None])
        for *cells, number in lines.limit(GLANCE).fetchall()
    ]
    if not top:
        raise FoldframeError("it is empty.")
    given, first = _from_header(top) if options.has_header else _numbered(top, options.names)
    names = {column: name for column, name in zip(columns, given, strict=False) if name}
    rows = lines.filter(f"{LINE} >= {first}")
    short, unnamed = f"{[*names][-1]} IS NULL", [filled[c] for c in columns if c not in names]
    faulty = rows.filter(" OR ".join([short, *unnamed])).project(f"{short}, *").limit(1)
    for is_short, *cells, number in faulty.fetchall():
        shown = from_table(brief(",".join(cell for cell in cells if cell is not None)))
        fault = "has too few fields" if is_short else "has a value in a column with no name"
        cause = f"there are {counted(len(names), 'column')}, but line {number}, {shown}, {fault}."
        raise FoldframeError(
            f"{cause} {'The file may be cut short. ' if is_short else ''}{name_the_separator()}"
        )
    values = (f"nullif({column}, '') AS {quoted(name)}" for column, name in names.items())
    return rows.project(", ".join([*values, LINE]))


def _from_header(top: Sequence[_Line]) -> tuple[list[str], int]:
    """The names, and the first line that may hold data."""
    place = _header_row(top)
    (number, names), below = top[place], [line.cells for line in top[place + 1 :]]
    if _has_row_names(names, below):
        names = ["", *names]
    # pandas and R leave the index that they save unnamed.
    if not names[0] and any(cells[0] for cells in below):
        names = [_INDEX, *names[1:]]
    named = [name for name in names if name]
    if len(named) == 1 and any(mark in named[0] for mark in ",;\t"):
        raise FoldframeError(
            f"its header, {from_table(brief(named[0]))}, is read as one column. The file may be "
            f"cut short inside a quote. {name_the_separator()}"
        )
    if repeat := _repeat_in(named):
        raise FoldframeError(
            f"its header has {repeat}. Give each its own name. {offer_no_header()}"
        )
    return names, number + 1


def _header_row(top: Sequence[_Line]) -> int:
    """The first row that fills most columns. A title or a note above it fills fewer."""
    fills = Counter(place for line in top for place, cell in enumerate(line.cells) if cell)
    # One line that is too long must not be taken for the header.
    used = sorted(place for place in fills if fills[place] > 1 or len(top) < 3)
    rows = (
        place
        for place, (_, cells) in enumerate(top)
        if 2 * sum(map(bool, cells)) > len(used) or (len(used) == 2 and any(cells[used[1] :]))
    )
    return next(rows, 0)


def _has_row_names(header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """R writes each row's number before it, and gives those no field in the header."""
    if not below or any(len(cells) != len(header) + 1 or not cells[-1] for cells in below):
        return False
    numbers = [int(cells[0]) for cells in below if cells[0].isdecimal()]
    return len(numbers) == len(below) and all(b == a + 1 for a, b in pairwise(numbers))


def _numbered(top: Sequence[_Line], names: Sequence[str] | None) -> tuple[list[str], int]:
    width = Counter(len(line.cells) for line in top).most_common(1)[0][0]
    rows = list(dropwhile(lambda line: len(line.cells) == 1 < width, top))
    # A separator at the end of each line starts no column.
    least = width - (not any(any(line.cells[width - 1 : width]) for line in rows))
    if names is None:
        return [f"column_{n}" for n in range(1, width + 1)], rows[0].number
    if not least <= len(names) <= width:
        raise FoldframeError(
            f"it has {counted(width, 'column')}, but {keyword('names')} has {len(names)}."
        )
    if repeat := _repeat_in(names):
        raise FoldframeError(f"{keyword('names')} has {repeat}.")
    return [name.strip() for name in names], rows[0].number


def _repeat_in(names: Sequence[str]) -> str | None:
    name, times = Counter(name.strip().lower() for name in names).most_common(1)[0]
    return f"{from_table(brief(name))} {times} times" if times > 1 else None


def name_the_separator() -> str:
    return f"If its fields are separated otherwise, name the {keyword('separator')}."


def offer_no_header() -> str:
    return (
        f"If the first line is data, pass {keyword('header', 'False')}, or name the columns with "
        f"{keyword('names')}."
    )
