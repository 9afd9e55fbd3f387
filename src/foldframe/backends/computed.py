"""Keys that are computed from a frame, or given beside it, rather than named in it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.errors import FoldframeError, shortened
from foldframe.spelling import keyword

# A column's name, an expression, a function from the frame to a column, or the values themselves.
type ColumnLike = Hashable | pl.Expr | nw.Expr | pl.Series | pd.Series | pd.Index | Array
# Names and selectors.
type Columns = Hashable | pl.Expr | nw.Expr | Sequence[Hashable | pl.Expr | nw.Expr]

VALUES = (pl.Series, pd.Series, pd.Index, np.ndarray, pd.api.extensions.ExtensionArray)


class Computed(str):
    """The name under which a table reads such a key. It is the key's description, for messages.

    Another table can compute the key again from `source`.
    """

    source: Any

    def __new__(cls, description: str, source: Any = None) -> Self:
        name = super().__new__(cls, description)
        name.source = source
        return name

    def __repr__(self) -> str:
        return str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # A stored report needs only the text, and a function may not survive pickling.
        return str, (str(self),)


@dataclass(frozen=True)
class Extraction:
    """The part of a text column that a pattern's first group matches."""

    column: Hashable
    pattern: str

    def __repr__(self) -> str:
        return f"ff.extract({self.column!r}, {self.pattern!r})"


class Derived(ABC):
    """A key that we work out from a table's columns. It prints as the code that makes it."""

    # Whether a row's key depends on the other rows, so that it means nothing in another frame.
    is_relative = False

    def bound(self, table: Any) -> Derived:
        """The same key, holding any long work on this table's rows so that it is done once."""
        return self

    @abstractmethod
    def values(self, table: Any) -> Any:
        """The key as an expression or as values."""


@dataclass(frozen=True, eq=False)
class Items(Derived):
    """A list column, as text that any engine can group by."""

    column: Hashable

    def __repr__(self) -> str:
        return repr(self.column)

    def values(self, table: Any) -> Any:
        return table.joined_items(table.resolve("stratify", self.column))


def expression_library(given: object) -> str | None:
    """The package whose column expression this is, without importing any."""
    names = {
        (kind.__module__.partition(".")[0].lstrip("_"), kind.__name__)
        for kind in type(given).__mro__
    }
    return next(
        (package for package, name in names if name in ("Expr", "Expression", "Column")), None
    )


def is_computed(given: object) -> bool:
    return (
        isinstance(given, (*VALUES, Extraction, Derived))
        or callable(given)
        or expression_library(given) is not None
    )


def describe(given: Any) -> str:
    if isinstance(given, Extraction | Derived):
        return repr(given)
    if isinstance(given, VALUES):
        name = getattr(given, "name", None)
        return "<array>" if name in (None, "") else f"<Series {name!r}>"
    if expression_library(given) is None:
        return f"<function {getattr(given, '__name__', type(given).__name__).strip('<>')}>"
    return shortened(" ".join(str(given).split()), 120)


def unfit_error(argument: str, name: Computed, problem: str) -> FoldframeError:
    return FoldframeError(
        f"{keyword(argument, repr(name))} {problem}. A key must be one column, with a value for "
        "each row."
    )


def is_selector(given: object) -> bool:
    if isinstance(given, pl.Expr):
        return given.meta.is_column_selection()
    return isinstance(given, nw.selectors.Selector)


def selected(selector: Any, schema: pl.DataFrame) -> list[str]:
    """The names that a Polars or narwhals selector picks from an empty frame."""
    frame = schema if isinstance(selector, pl.Expr) else nw.from_native(schema)
    return list(frame.select(selector).columns)
