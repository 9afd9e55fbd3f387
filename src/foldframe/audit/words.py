"""Text that knows which of its parts are arguments, so that the command can write them as flags."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from foldframe.audit.calls import as_code


@dataclass(frozen=True)
class Argument:
    """An argument of `check`, with the value to give it, unless that is None."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        return f"{self.name}={'' if self.value is None else as_code(self.value)}"


@dataclass(frozen=True)
class Row:
    """A row of the frame, which a report on files cites by its line instead."""

    position: int

    def __str__(self) -> str:
        return f"row {self.position}"


class Words(str):
    """The parts, one after another. As a string it is in Python's spelling."""

    parts: tuple[str | Argument | Row, ...]

    def __new__(cls, *parts: str | Argument | Row) -> Self:
        words = super().__new__(cls, "".join(map(str, parts)))
        words.parts = tuple(piece for part in parts for piece in getattr(part, "parts", [part]))
        return words

    def __reduce__(self) -> tuple[Any, ...]:
        # An argument's value may hold the table's own.
        return str, (str(self),)


def respelt(text: str, spell: Callable[[Argument], str]) -> str:
    parts = text.parts if isinstance(text, Words) else (text,)
    return "".join(spell(part) if isinstance(part, Argument) else str(part) for part in parts)


def with_rows_as(text: str, name: Callable[[int], str] = lambda position: "a row") -> str:
    """By default, for rows whose positions are not those in the caller's frame."""
    parts = text.parts if isinstance(text, Words) else (text,)
    return Words(*(name(part.position) if isinstance(part, Row) else part for part in parts))
