"""Where in a file a row is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Citation:
    """`number` counts from 1, as editors and spreadsheets do. A Delta table's rows have none."""

    file: str
    unit: Literal["line", "row", "record"]
    sheet: str | None = None
    number: int | None = None


def cited(citations: Sequence[Citation]) -> str:
    """As in `train.csv:5, 9; test.xlsx, sheet 'a', row 3`."""
    by_file: dict[Citation, list[str]] = {}
    for each in citations:
        by_file.setdefault(replace(each, number=None), []).extend(
            [] if each.number is None else [str(each.number)]
        )
    return "; ".join(_in_one_file(*pair) for pair in by_file.items())


def _in_one_file(file: Citation, numbers: Sequence[str]) -> str:
    if not numbers:
        return file.file
    if file.unit == "line":
        return f"{file.file}:{', '.join(numbers)}"
    sheet = "" if file.sheet is None else f", sheet {file.sheet!r}"
    return f"{file.file}{sheet}, {file.unit}{'s' if len(numbers) > 1 else ''} {', '.join(numbers)}"
