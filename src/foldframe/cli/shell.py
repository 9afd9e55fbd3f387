"""How a shell writes what Python writes as arguments and calls."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import click

from foldframe.audit.finding import Fix
from foldframe.audit.report.outline import Phrasing
from foldframe.audit.words import Argument
from foldframe.backends.computed import is_computed
from foldframe.keys.key import Key
from foldframe.keys.nearness import Near, Neighbourhood, Similar
from foldframe.spelling import Spelling
from foldframe.time.lengths import Steps

_SWITCHES = ("duplicates", "drift")
_COLOURS = {"pass": "green", "note": "blue", "warn": "yellow", "fail": "red"}


class NoFlag(Exception):
    """The value can be written only in Python."""


def coloured(text: str, status: str) -> str:
    return click.style(text, _COLOURS[status], bold=True)


@dataclass(frozen=True)
class Shell(Spelling, Phrasing):
    """The files of a command, and the flags that they were read with."""

    files: Sequence[str]
    reading: Mapping[str, Any]
    against: Sequence[str] = ()

    def keyword(self, name: str, value: str = "") -> str:
        if value in ("True", "False"):
            return _flag(name if value == "True" else f"no_{name}")
        return f"{_flag(name, takes_columns=True)} {value}".rstrip()

    def steps(self, n: int | str) -> str:
        return f"{n}steps" if isinstance(n, int) else "a count such as 3steps"

    def roles(self, roles: dict[object, str]) -> str:
        return shlex.join(_flags("roles", roles))

    def argument(self, argument: Argument) -> str:
        if argument.value is None:
            return self.keyword(argument.name)
        try:
            return shlex.join(_flags(argument.name, argument.value))
        except NoFlag:
            return str(argument)

    def code(self, fix: Fix) -> str | None:
        """A check is a command too. A call that changes the table is Python."""
        if len(fix.calls) != 1 or fix.calls[0].method not in ("check", "verify"):
            return fix.code
        given = dict(zip(["folds"], fix.calls[0].arguments, strict=False)) | fix.calls[0].given
        given |= {"against": list(self.against)} if "against" in given else {}
        try:
            flags = [word for pair in {**given, **self.reading}.items() for word in _flags(*pair)]
        except NoFlag:
            return fix.code
        return shlex.join(["foldframe", "check", *self.files, *flags])

    def setting_up(self) -> list[str]:
        options = [f"{name}={value!r}" for name, value in self.reading.items()]
        reads = (
            f"{name} = ff.read({', '.join([*map(repr, files), *options])})"
            for name, files in (("df", self.files), ("earlier", self.against))
            if files
        )
        return [
            "The calls on df give the mended table. To run them in Python, start with:",
            f"  import foldframe as ff; {'; '.join(reads)}",
        ]


def _flag(name: str, takes_columns: bool = False) -> str:
    if name == "apart":
        return "--similar or --distance"
    flag = f"--{name.replace('_', '-')}"
    return f"{flag}-on" if takes_columns and name in _SWITCHES else flag


def _flags(name: str, value: Any) -> Iterator[str]:
    if name == "header":
        yield from [] if value else ["--no-header"]
    elif name == "names":
        yield from ("--names", ",".join(value))
    elif isinstance(value, bool):
        yield from [_flag(name)] if value else []
    elif name == "apart":
        yield from (word for pair in _of_rule(value.columns[0]).items() for word in _flags(*pair))
    elif value is not None:
        values = (
            [f"{label}={role}" for label, role in value.items()]
            if isinstance(value, dict)
            else value
        )
        for each in values if isinstance(values, list) else [values]:
            yield from (_flag(name, takes_columns=True), _word(each))


def _of_rule(rule: Near | Similar | Neighbourhood) -> dict[str, Any]:
    own = rule.rule if isinstance(rule, Neighbourhood) else rule
    if isinstance(own, Similar):
        metric = None if own.metric == "jaccard" else own.metric
        return {
            "similar": own.column,
            "threshold": own.threshold,
            "metric": metric,
            "ngram": own.ngram,
        }
    assert isinstance(own, Near)
    axes: dict[str, Any] = {"near": own.columns}
    if own.coordinates.on_globe:
        axes = dict(zip(("lon", "lat"), own.columns, strict=True))
    return axes | {"distance": own.distance}


def _word(value: Any) -> str:
    if isinstance(value, Steps):
        return f"{value.n}steps"
    if not isinstance(value, Key):
        return str(value)
    if any(
        part.bins or is_computed(getattr(part.column, "source", part.column))
        for part in value.parts
    ):
        raise NoFlag
    names, is_exact = ",".join(value.labels), any(part.exact for part in value.parts)
    if len(value.parts) == 1:
        return f"exact:{names}" if is_exact else names
    if is_exact or any("," in name for name in value.labels):
        raise NoFlag
    return f"{'either' if value.is_either else 'pair' if value.unordered else 'combined'}:{names}"
