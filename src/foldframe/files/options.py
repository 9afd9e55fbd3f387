"""How files are to be read: the arguments of `ff.read`, and the formats that it knows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from foldframe import arguments
from foldframe.errors import FoldframeError, brief
from foldframe.spelling import keyword

KINDS = {
    **dict.fromkeys(("csv", "tsv", "txt"), "CSV"),
    **dict.fromkeys(("parquet", "pq"), "Parquet"),
    **dict.fromkeys(("jsonl", "ndjson", "json"), "JSON Lines"),
    **dict.fromkeys(("xlsx", "xlsm", "xls", "ods"), "Excel"),
}


def extension_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:]


@dataclass(frozen=True)
class Options:
    """Each means what the argument of its name does."""

    format: str | None = None
    header: bool = True
    names: Sequence[str] | None = None
    separator: str | None = None
    quote: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    memory: str = "1GB"

    def __post_init__(self) -> None:
        for name in ("separator", "quote", "encoding", "sheet", "memory"):
            if not isinstance(value := getattr(self, name), str | None):
                raise FoldframeError(f"{name}={brief(value)} must be text.")
        if self.format is not None:
            arguments.choice("format", self.format, list(KINDS))
        arguments.flag("header", self.header)
        is_list = isinstance(self.names, list | tuple) and self.names
        if self.names is not None and not (
            is_list and all(isinstance(name, str) and name.strip() for name in self.names)
        ):
            raise FoldframeError(f"{keyword('names')} must list a name for each column.")
        if len(self.quote or "") > 1:
            raise FoldframeError(f"{keyword('quote')} must be one character, or none.")

    @property
    def has_header(self) -> bool:
        return self.header and self.names is None

    def format_of(self, path: Path) -> str:
        return self.format or extension_of(path)

    def refuse_unused(self, kinds: Collection[str]) -> None:
        if "CSV" not in kinds:
            arguments.refuse("without a CSV file", separator=self.separator)
        if "Excel" not in kinds:
            arguments.refuse("without a workbook", sheet=self.sheet)
        if not (self.has_header or "CSV" in kinds or "Excel" in kinds):
            raise FoldframeError("These files name their own columns, and have no header to lack.")
