"""Reads a sheet as lines of text cells, each with the number of its row."""

import re
import zipfile
from pathlib import Path

import polars as pl
lazy from python_calamine import SheetTypeEnum, load_workbook

from foldframe.errors import FoldframeError, FoldframeWarning, listed, warn
from foldframe.files.database import LINE
from foldframe.spelling import keyword

_KEPT_DIGITS, _WHOLE_UP_TO = 1e15, 1e25


def read_sheet(path: Path, name: str | None, is_ods: bool) -> tuple[pl.DataFrame, str]:
    """The lines, and the sheet's name."""
    with (
        path.open("rb") as file,
        load_workbook(file) as book,
    ):
        names = [own.name for own in book.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet]
        if name not in names and (name is not None or len(names) != 1):
            raise FoldframeError(
                f"its sheets are {listed(names)}. Name one, as in "
                f"{keyword('sheet', listed(names[-1:]))}."
            )
        sheet = book.get_sheet_by_name(name or names[0], load_merged_cells=not is_ods)
        columns = [list(column) for column in zip(*sheet.to_python(False), strict=True)]
        merged = [] if is_ods else sheet.merged_cell_ranges
    if not columns:
        raise FoldframeError("it is empty.")
    if is_ods:
        _refuse_merged_rows(path)
    # A title that is merged across the columns is still one cell.
    for (top, left), (bottom, _) in merged:
        if left < len(columns) and (cells := columns[left][top : bottom + 1]):
            columns[left][top : bottom + 1] = cells[:1] * len(cells)
    numbers = (cell for column in columns for cell in column if isinstance(cell, float))
    if any(_KEPT_DIGITS <= abs(number) < _WHOLE_UP_TO for number in numbers):
        cause = "stores long whole numbers as numbers, of which a workbook keeps 15 digits"
        warn(FoldframeWarning(f"{path} {cause}. Different IDs may have become equal."))
    used = columns[sheet.start[1] if sheet.start else 0 :]
    texts = {f"c{place}": list(map(_text, column)) for place, column in enumerate(used)}
    return pl.DataFrame(texts).with_columns(pl.int_range(1, pl.len() + 1).alias(LINE)), sheet.name


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _refuse_merged_rows(path: Path) -> None:
    """The reader does not tell which they are, so their keys would be missing."""
    with zipfile.ZipFile(path) as archive:
        if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
            raise FoldframeError("it has cells that are merged over rows. Save it as .xlsx.")
