"""Rewrites a report's text for a shell: flags for arguments, commands for calls, and colour."""

from __future__ import annotations

import ast
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import click

_NAMES = (
    "group|stratify|time|gap|label_end|embargo|by|duplicates|drift|tolerance|folds|roles|ignore|"
    "within|target|weight|train_only|"
    "apart|lon|lat|distance|threshold|metric|ngram|separator|quote|encoding|sheet"
)
# Quoted text is matched first, so that a user's own values are passed over.
_BARE_ARGUMENT = re.compile(
    rf"""(?<!\w)('.*?'|".*?")|\b({_NAMES})=(?:True|\[\.\.\.\])?(?=[\s),]|\.(?!\w)|$)"""
)
_SWITCHES = ("duplicates", "drift")
_EXACT = re.compile(r"ff\.exact\(('[^']*')\)")
_EITHER = re.compile(r"ff\.either\('([^',]*)', '([^',]*)'\)")
_STATUS = re.compile(r"^  (pass|WARN|FAIL)(?=  )|\A(Passed|Suspect|Failed)", re.MULTILINE)
_COLOURS = {"p": "green", "w": "yellow", "s": "yellow", "f": "red"}


def with_flags(text: str) -> str:
    def flag(found: re.Match[str]) -> str:
        takes_columns = found[2] in _SWITCHES and not found[0].endswith("True")
        return found[1] or _flag(found[2], takes_columns)

    text = re.sub(f"group={_EITHER.pattern}", r"--group either:\1,\2", text)
    return _BARE_ARGUMENT.sub(flag, _EXACT.sub(r"exact:\1", text))


def error_with_flags(text: str) -> str:
    """An error also gives arguments with their values."""
    text = re.sub(r"roles=\{('[^']*'|\w+): '(\w+)'\}", r"--roles \1=\2", text)
    text = re.sub(r"ff\.steps\((\d+)\)", r"\1steps", text.replace("ff.steps(n)", "ff.steps(3)"))
    valued = rf"\b({_NAMES})=(?:\[('[^']*')\]|('[^']*'))"
    return with_flags(re.sub(valued, lambda m: f"{_flag(m[1], True)} {m[2] or m[3]}", text))


def _flag(name: str, takes_columns: bool) -> str:
    if name == "apart":
        return "--similar or --distance"
    return f"--{name.replace('_', '-')}" + "-on" * (takes_columns and name in _SWITCHES)


def coloured(text: str) -> str:
    return _STATUS.sub(
        lambda found: click.style(found[0], _COLOURS[found[0].strip()[0].lower()], bold=True), text
    )


@dataclass(frozen=True)
class Shell:
    """The files of a command, and the flags that they were read with."""

    files: Sequence[str]
    reading: Mapping[str, str]

    def reworded(self, report: str) -> str:
        lines = [self._line(line) for line in report.splitlines()]
        if any(line.lstrip().startswith("df.") for line in lines):
            given = [*map(repr, self.files), *(f"{n}={v!r}" for n, v in self.reading.items())]
            lines += [
                "",
                "The calls on df give the mended table. To run them in Python, start with:",
                f"  import foldframe as ff; df = ff.read({', '.join(given)})",
            ]
        return "\n".join(lines)

    def _line(self, line: str) -> str:
        call = line.lstrip()
        if not call.startswith("df.cv."):
            return with_flags(line)
        try:
            return line.removesuffix(call) + shlex.join(self._command(call))
        except (SyntaxError, ValueError):
            return line

    def _command(self, code: str) -> Iterator[str]:
        """Raises `ValueError` unless the code is one check, with plain values."""
        call = ast.parse(code, mode="eval").body
        if not isinstance(call, ast.Call) or not re.fullmatch(
            r"df\.cv\.(check|verify)", ast.unparse(call.func)
        ):
            raise ValueError(code)
        yield from ("foldframe", "check", *self.files)
        given: dict[Any, Any] = dict(zip(["folds"], map(ast.literal_eval, call.args), strict=False))
        for keyword in call.keywords:
            if either := _EITHER.fullmatch(ast.unparse(keyword.value)):
                given[keyword.arg] = either.expand(r"either:\1,\2")
                continue
            is_rule = keyword.arg == "apart" and isinstance(keyword.value, ast.Call)
            given |= (
                _rule(keyword.value) if is_rule else {keyword.arg: ast.literal_eval(keyword.value)}
            )
        for name, value in (given | dict(self.reading)).items():
            yield from _flags(name, value)


def _rule(call: Any) -> dict[str, Any]:
    """The flags for `ff.near(…)` or `ff.similar(…)`."""
    values = list(map(ast.literal_eval, call.args))
    is_near = call.func.attr == "near"
    first = (
        {"near": values} if is_near else dict(zip(("similar", "threshold"), values, strict=False))
    )
    return first | {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}


def _flags(name: str, value: Any) -> Iterator[str]:
    if value is None:
        raise ValueError(name)
    if isinstance(value, bool):
        yield from [_flag(name, False)] * value
        return
    if isinstance(value, dict):
        value = [f"{label}={role}" for label, role in value.items()]
    for each in value if isinstance(value, list) else [value]:
        yield from (_flag(name, True), str(each))
