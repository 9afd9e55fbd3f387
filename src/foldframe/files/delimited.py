"""Reads a CSV file as lines of text cells, each with the number that an editor shows for it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from foldframe.errors import FoldframeError
from foldframe.files.database import LINE, Database, file_literal, literal
from foldframe.files.header import GLANCE, name_the_separator
from foldframe.files.options import Options
from foldframe.files.plain_text import copy_plainly
from foldframe.spelling import keyword

_SEPARATORS = ",\t;|"
_LONGEST_LINE = 8_000_000
_NEVER_NULL = "\x01null\x01"
# DuckDB would skip an empty line, and refuse a carriage return. These noncharacters stand in.
_EMPTY, _RETURN = "\ufdd0", "\ufdd1"


@dataclass
class DelimitedFile:
    """One file, by way of a `copy`."""

    path: Path
    copy: Path
    options: Options
    _has_stand_ins: bool = field(default=False, init=False)

    @property
    def _quote(self) -> str:
        return '"' if self.options.quote is None else self.options.quote

    def lines(self, database: Database) -> Any:
        """Only a field that a short line lacks is null."""
        count = copy_plainly(self.path, self.copy, self.options.encoding, self._edited)
        head = self._head()
        is_tsv = self.options.format_of(self.path) == "tsv"
        separator = self.options.separator or ("\t" if is_tsv else _separator_of(head))
        separator = separator.replace(r"\t", "\t")
        # One column is spare, to show a line that is too long.
        cells = [f"c{n}" for n in range(2 + max((h.count(separator) for h in head), default=0))]
        table = database.stored(database.sql(self._query(cells, separator)))
        self._refuse_rejects(database)
        line = "rowid + 1"
        if len(table) < count:
            breaks = f"len(string_split(concat({', '.join(cells)}), chr(10))) - 1"
            line += f" + sum({breaks}) OVER (ROWS UNBOUNDED PRECEDING) - ({breaks})"
        values = [self._restored(cell) for cell in cells]
        numbered = table.project(f"{', '.join(values)}, ({line})::BIGINT AS {LINE}")
        if len(table) < count:
            numbered = database.stored(numbered)
            self._refuse_open_quotes(numbered, cells, separator, count)
        return numbered

    def _edited(self, lines: str) -> str:
        if self.options.separator == " ":
            quote = re.escape(self._quote)
            enclosed = f"{quote}[^{quote}\n]*{quote}|" if quote else ""
            lines = re.sub(rf"[ \t]*+((?:{enclosed}[^ \t\n])++)[ \t]*", r"\1 ", lines)
            lines = lines.replace(" \n", "\n")
        if "\r" in lines or "\n\n" in lines or lines.startswith("\n"):
            self._has_stand_ins = True
            lines = re.sub(r"(?m)^\n", f"{_EMPTY}\n", lines).replace("\r", _RETURN)
        return lines

    def _restored(self, cell: str) -> str:
        restored = f"replace(replace({cell}, '{_EMPTY}', ''), '{_RETURN}', chr(13)) AS {cell}"
        return restored if self._has_stand_ins else cell

    def _head(self) -> list[str]:
        """The first lines that are not blank, with a letter for each quoted field."""
        with self.copy.open(encoding="utf-8") as text:
            head = "".join(islice(text, 2 * GLANCE))
        if quote := re.escape(self._quote):
            starts = re.escape(f"{_SEPARATORS}{self.options.separator or ''} \n")
            head = re.sub(rf"(?<![^{starts}])(?:{quote}[^{quote}]*+{quote})++", "q", head)
        return [line for line in head.split("\n") if line.strip(f" {_EMPTY}")]

    def _query(self, cells: Sequence[str], separator: str) -> str:
        columns = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
        return f"""FROM read_csv(
            {file_literal(self.copy)}, auto_detect = false, header = false, columns = {{{columns}}},
            sep = {literal(separator)}, quote = {literal(self._quote)},
            escape = {literal(self._quote)}, nullstr = {literal(_NEVER_NULL)}, null_padding = true,
            parallel = false, max_line_size = {_LONGEST_LINE}, store_rejects = true,
            rejects_limit = 1)"""

    def _refuse_rejects(self, database: Database) -> None:
        rejects = database.sql("SELECT line_byte_position, error_type FROM reject_errors")
        for position, kind in rejects.fetchall():
            with self.copy.open("rb") as text:
                line = 1 + text.read(max(0, position - 1)).count(b"\n")
            if kind == "TOO MANY COLUMNS":
                raise FoldframeError(
                    f"line {line} has more fields than those above it. {name_the_separator()}"
                )
            if kind == "LINE SIZE OVER MAXIMUM":
                raise FoldframeError(f"line {line} is over {_LONGEST_LINE:,} bytes long.")
            raise _quote_error(f"line {line} has a quote that does not enclose a whole field.")

    def _refuse_open_quotes(
        self, table: Any, cells: Sequence[str], separator: str, count: int
    ) -> None:
        """A stray quote swallows the lines up to the next one, or to the end of the file."""
        ((last, *values),) = table.order(f"{LINE} DESC").limit(1).project(f"{LINE}, *").fetchall()
        if last + sum(v.count("\n") for v in values if isinstance(v, str)) < count:
            raise _quote_error(f"the quote in line {last} is never closed, or it is cut short.")
        if separator != "\t" or self.options.quote is not None:
            return
        tests = (f"(contains({cell}, chr(10)) AND contains({cell}, chr(9)))" for cell in cells)
        for (line,) in table.filter(" OR ".join(tests)).project(LINE).limit(1).fetchall():
            raise _quote_error(
                f"the quote in line {line} takes in tabs and further lines. If it should, pass "
                f"{keyword('quote', repr(self._quote))}."
            )


def _quote_error(cause: str) -> FoldframeError:
    return FoldframeError(f"{cause} If a quote is just text in it, pass {keyword('quote', "''")}.")


def _separator_of(head: Sequence[str]) -> str:
    """The one that cuts most lines alike. A mark inside the values is missing from the header."""

    def lines_alike(separator: str) -> int:
        counts = Counter(line.count(separator) for line in head)
        usual = max(counts, key=lambda marks: (counts[marks], marks), default=0)
        # A header may lack the name of a first column, and one line may be damaged.
        near = sum(counts[marks] for marks in counts if marks and abs(marks - usual) <= 1)
        return near + counts[usual] if usual else 0

    scores = {separator: lines_alike(separator) for separator in _SEPARATORS}
    best, second, *_ = sorted(scores, key=lambda separator: -scores[separator])
    if scores[second] == scores[best] > 0:
        raise FoldframeError(
            f"both {best!r} and {second!r} could separate its fields. Name one, as in "
            f"{keyword('separator', repr(second))}."
        )
    words = {len(line.split()) for line in head}
    if not scores[best] and len(head) > 2 and min(words) > 1 and max(words) - min(words) < 2:
        raise FoldframeError(
            f"spaces may separate its fields. If so, pass {keyword('separator', "' '")}; if it has "
            f"one column, {keyword('separator', "','")}."
        )
    return best
