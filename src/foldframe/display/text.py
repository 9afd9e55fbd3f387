"""Reports and scores for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from foldframe.display.outline import Data, outline

_WIDTH = 100
_STATUS = {"pass": "pass", "warn": "WARN", "fail": "FAIL", "skipped": "skip"}


def report(data: Data) -> str:
    page = outline(data)
    lines = _wrapped(f"{page['verdict']} ({page['scope']})")
    width = max(12, *(len(finding["check"]) + 2 for finding in data["findings"]))
    for section in page["sections"]:
        lines += ["", *_wrapped(f"{section['name']}: {section['kind']}")]
        for finding in section["findings"]:
            lead = f"  {_STATUS[finding['status']]}  {finding['check']:<{width}}"
            indent = " " * len(lead)
            lines += _wrapped(finding["message"], lead, indent)
            for example in finding["examples"]:
                lines += _wrapped(example, indent + "- ", indent + "  ")
            for remedy in (finding["remedy"] or "").splitlines():
                advice, is_call, call = remedy.partition(" df.")
                lines += _wrapped(advice, indent, indent)
                # A call stays on one line, to be copied.
                lines += [f"{indent}  df.{_printable(call)}"] * bool(is_call)
    lines.append("")
    if page["recommended"]:
        lines += ["Recommended:", f"  {_printable(page['recommended'])}"]
        lines += [*_wrapped(page["given_up"]), ""]
    for note in page["notes"]:
        lines += _wrapped(note)
    if page["skipped"]:
        lines += _wrapped(f"Not checked: {', '.join(page['skipped'])}.")
    lines += _wrapped(f"No column can show: {'; '.join(page['beyond_columns'])}.")
    return "\n".join(lines)


def scores(data: Data) -> str:
    lines = _wrapped(data["title"])
    width = max(len(label) for label, _ in data["facts"])
    for label, value in data["facts"]:
        lines += _wrapped(value, f"  {label:<{width}}  ", " " * (width + 4))
    for title, rows in data["tables"]:
        lines += ["", title, *_table(rows)]
    for note in data["notes"]:
        lines += ["", *_wrapped(note)]
    return "\n".join(lines)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        _printable("  " + "  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True))).rstrip()
        for row in rows
    ]


def _wrapped(text: str, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(
        _printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _printable(text: str) -> str:
    """A control character in a user's label must not reach the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
