"""Copies a text file as UTF-8 with one kind of line end, which is all that DuckDB reads unaided."""

import gzip
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

_CHUNK = 1 << 22


def copy_plainly(path: Path, copy: Path, encoding: str | None, edit: Callable[[str], str]) -> int:
    """`edit` gets runs of whole lines. Gives the number of lines."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    encoding, lines = encoding or "utf-8-sig", 0
    with opener(path, "rt", encoding=encoding, newline="") as text:
        # Unless it ends the first line, a carriage return by itself is part of a value.
        has_returns_as_ends = re.match(r"[^\r\n]*+\r++(?!\n)", text.read(_CHUNK // 4))
    with (
        opener(
            path, "rt", encoding=encoding, newline=None if has_returns_as_ends else "\n"
        ) as text,
        copy.open("w", encoding="utf-8", newline="\n") as plain,
    ):
        while chunk := text.read(_CHUNK) + text.readline():
            chunk = chunk if chunk.endswith("\n") else chunk + "\n"
            chunk = chunk.replace("\r\r\n", "\n").replace("\r\n", "\n")
            lines += chunk.count("\n")
            plain.write(edit(chunk))
    return lines
