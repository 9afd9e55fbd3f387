"""`ff.read`: a split's files as one frame."""

from collections.abc import Sequence
from typing import Any

from foldframe.files.options import Options
from foldframe.files.sources import FileName, find_sources, kinds_in
lazy from foldframe.files.loading import load


def read(
    *files: FileName,
    format: str | None = None,
    header: bool = True,
    names: Sequence[str] | None = None,
    separator: str | None = None,
    quote: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    memory: str = "1GB",
) -> Any:
    """Read one table that holds its split, or the files of each side, as the command does.

    IDs keep every digit, and no date is guessed. It needs the `cli` extra.

    Args:
        *files: CSV, TSV, JSON Lines, Excel or Parquet files; a pattern; or the folder of a Parquet
            or Delta table. A side is told from its name, or is given as in `"train=a.csv"`.
            Several files of one side are joined.
        format: The extension that the files should have had, such as `"csv"`.
        header: False if the first line is data. The columns are then `column_1` and so on.
        names: The columns' names, for files without a header.
        separator: What is between the fields of a CSV file; `" "` is any run of spaces. By
            default, whichever of a comma, a tab, `;` and `|` cuts the lines alike.
        quote: What encloses such a field, or `""` if nothing does. By default, a double quote.
        encoding: That of text files. By default, UTF-8.
        sheet: The sheet of a workbook that has several.
        memory: What DuckDB may use before it works on disk.

    Returns:
        A Polars frame; past 5,000,000 rows, 50,000,000 cells or 500 MB, a DuckDB relation.

    Raises:
        FoldframeError: A file is missing or unreadable, or the files are not one split.
    """
    options = Options(format, header, names, separator, quote, encoding, sheet, memory)
    sources = find_sources(files, options)
    options.refuse_unused(kinds_in(sources))
    return load(sources, options).frame
