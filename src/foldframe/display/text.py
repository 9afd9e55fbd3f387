"""Reports and scores for a terminal."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

type Data = Mapping[str, Any]

_WIDTH, _MOST_FILES = 100, 6
_STATUS = {"fail": "FAIL", "warn": "WARN", "note": "note"}


def report(page: Data, styled: Callable[[str, str], str] = lambda text, status: text) -> str:
    """`styled` may colour the verdict and each finding's status."""
    first, *lines = _wrapped(f"{page['verdict']} ({page['scope']})")
    lines.insert(0, styled(first, page["status"]))
    for line in page["lines"]:
        lines += _wrapped(line)
    lines += [*(_fix(page["fix"], "") if page["fix"] else []), *_wrapped(page["given_up"])]
    width = max(
        len(finding["check"]) + 2 for finding in [*page["findings"], *page["notes"], {"check": ""}]
    )
    for place, finding in enumerate([*page["findings"], *page["notes"]]):
        status, is_note = _STATUS[finding["status"]], finding["status"] == "note"
        lead = f"  {status}  {finding['check']:<{width}}"
        indent = " " * len(lead)
        first, *rest = _wrapped(finding["message"], lead, indent)
        lines += [] if is_note and place > len(page["findings"]) else [""]
        lines += [f"  {styled(status, finding['status'])}{first[2 + len(status) :]}", *rest]
        for example, where in () if is_note else finding["examples"]:
            lines += _wrapped(example, indent + "- ", indent + "  ")
            lines += _wrapped(where, *[indent + "  "] * 2) if page["files"] else []
        for fix in () if is_note else finding["fixes"]:
            lines += _fix(fix, indent)
    lines.append("")
    for label, checks in (("Passed", page["passed"]), ("Not checked", page["skipped"])):
        lines += _wrapped(f"{label}: {', '.join(checks)}.") if checks else []
    lines += _wrapped(f"No {page['evidence']} can show: {'; '.join(page['beyond_columns'])}.")
    lines += _files(page["files"])
    return "\n".join(
        [*lines, *(["", *map(_printable, page["setting_up"])] if page["setting_up"] else [])]
    )


def _files(files: Sequence[Data]) -> list[str]:
    lines = [
        _printable(f"{file['sha256']}  {file['name']} ({file['size']:,} bytes)")
        for file in files[:_MOST_FILES]
    ]
    if more := files[_MOST_FILES:]:
        lines.append(f"and {len(more):,} more, which --json and --html list")
    return ["", "SHA-256 of the files:", *lines] if files else []


def _fix(fix: Data, indent: str) -> list[str]:
    # A call stays on one line, to be copied.
    code = [f"{indent}  {_printable(fix['code'])}"] if fix["code"] else []
    return [*_wrapped(fix["advice"], indent, indent), *code]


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
