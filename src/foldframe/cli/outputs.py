"""Where the command may write: never over a file that it did not write itself."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from foldframe.audit.report.report import Report
from foldframe.errors import FoldframeError
from foldframe.files.options import KINDS, extension_of
from foldframe.files.sources import Source
lazy from foldframe.cli.offending_rows import is_our_rows

# No report is larger, and a table may be.
_MOST_BYTES = 100_000_000
_PAGE_MARKS = ("<title>Split audit: ", '<div class="foldframe">')


def refuse_overwriting(sources: Sequence[Source], outputs: Mapping[str, Path]) -> None:
    """`outputs` are by their kind: `html`, `json` or `rows`."""
    inputs = [file.path for source in sources for file in source.files]
    names = [Path(name).resolve() for source in sources for name in source.names]
    taken: dict[Path, str] = {}
    for kind, path in outputs.items():
        if (other := taken.setdefault(path.resolve(), kind)) != kind:
            raise FoldframeError(f"--{other} and --{kind} both name {path}.")
        if kind == "rows" and path.suffix.lower() not in (".csv", ".parquet"):
            raise FoldframeError(f"--rows writes a .csv or a .parquet file, and not {path}.")
        # A flag whose value was forgotten takes the next file for it, which is then no input.
        is_table = kind != "rows" and extension_of(path) in KINDS.keys() - {"json"}
        if is_table or (path.exists() and any(map(path.samefile, inputs))):
            raise FoldframeError(f"Will not write to {path}, which is a table's name.")
        if any(path.resolve().is_relative_to(n) or path.resolve().full_match(n) for n in names):
            raise FoldframeError(f"Will not write to {path}, which is among the files to be read.")
        if path.is_file() and path.stat().st_size and not _is_ours(path, kind):
            raise FoldframeError(
                f"Will not write over {path}, which --{kind} did not write. Give --{kind} a new "
                "file's name."
            )
        if not path.parent.is_dir():
            raise FoldframeError(f"Cannot write {path}: there is no such folder.")


def _is_ours(path: Path, kind: str) -> bool:
    if kind == "rows":
        return is_our_rows(path)
    if path.stat().st_size > _MOST_BYTES:
        return False
    text = path.read_text(encoding="utf-8", errors="replace")
    if kind == "html":
        return text.startswith("<!doctype html>") and all(mark in text for mark in _PAGE_MARKS)
    try:
        Report.from_json(text)
    except FoldframeError:
        return False
    return True
