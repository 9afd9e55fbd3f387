"""Where the command may write: never over a file that it did not write itself."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from foldframe.audit.report.report import Report
from foldframe.errors import FoldframeError
from foldframe.files.reader import FORMATS, suffix_of
from foldframe.files.sources import find_sources

# No report is larger, and a table may be.
_MOST_BYTES = 100_000_000
_PAGE_MARKS = ("<title>Split audit: ", '<div class="foldframe">')


def refuse_overwriting(files: Sequence[str], outputs: Mapping[str, Path]) -> None:
    """`outputs` are by their kind, `html` or `json`."""
    inputs = [path for source in find_sources(files) for path in source.paths]
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise FoldframeError(f"--html and --json both name {outputs['html']}.")
    for kind, path in outputs.items():
        # A flag whose value was forgotten takes the next file for it, which is then no input.
        is_table = suffix_of(path) in FORMATS.keys() - {".json"}
        if is_table or (path.exists() and any(map(path.samefile, inputs))):
            raise FoldframeError(f"Will not write a report to {path}, which is a table's name.")
        if path.is_file() and path.stat().st_size and not _is_our_report(path, kind):
            raise FoldframeError(
                f"Will not write over {path}, which is not a report that --{kind} wrote. Give "
                f"--{kind} a new file's name."
            )
        if not path.parent.is_dir():
            raise FoldframeError(f"Cannot write {path}: there is no such folder.")


def _is_our_report(path: Path, kind: str) -> bool:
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
