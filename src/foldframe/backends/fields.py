"""The fields of a struct column, under names such as `user.id`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from foldframe.errors import LimitError

MOST_DEPTH, MOST_FIELDS = 16, 20_000


@dataclass(frozen=True)
class Field:
    """`source` is whatever its backend reads it by. A struct has the names of its `leaves`."""

    source: Any
    leaves: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fields:
    """A column's fields at every depth, and the column itself."""

    by_name: Mapping[str, Field]
    # Whether two fields have one name, as `b.c` beside a struct `b` with a field `c`.
    has_clash: bool = False

    @classmethod
    def of(cls, column: str, source: Any, children: Callable[[Any], Mapping[str, Any]]) -> Fields:
        found, seen = dict[str, Field](), 0

        def walk(name: str, own: Any, depth: int) -> tuple[str, ...]:
            nonlocal seen
            inner = children(own)
            seen += len(inner)
            if seen > MOST_FIELDS or (inner and depth == MOST_DEPTH):
                raise LimitError(
                    f"Column {column!r} is past the limit of {MOST_FIELDS:,} fields, or of "
                    f"{MOST_DEPTH} levels of nesting. Put the fields that matter in columns of "
                    "their own, and leave it out."
                )
            below = (walk(f"{name}.{key}", each, depth + 1) for key, each in inner.items())
            leaves = tuple(leaf for each in below for leaf in each)
            found.setdefault(name, Field(own, leaves))
            return leaves or (name,)

        walk(column, source, 0)
        return cls(found, has_clash=len(found) <= seen)
