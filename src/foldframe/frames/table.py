"""The seam between a caller's frame and everything else.

Work on any frame goes: `summarise` the named columns into `Rows`, decide with NumPy, `attach`
the labels. Work whose summary would not be small is written in narwhals, on a `view`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Container, Hashable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import narwhals as nw
import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.errors import FoldframeError, brief, listed, suggestion
from foldframe.frames.columns import Column, Condition, Labels

if TYPE_CHECKING:
    from foldframe.frames.rows import Rows

View = nw.LazyFrame[Any]
SAMPLED_ROWS = 16


def own_name(purpose: str) -> str:
    """A name for a column that a query adds beside the caller's."""
    return f"ff_{purpose}"


def value_alias(index: int) -> str:
    return own_name(f"k{index}")


def part_alias(index: int) -> str:
    return own_name(f"p{index}")


def nested_error(name: Hashable) -> FoldframeError:
    return FoldframeError(
        f"Column {name!r} holds lists, records or other objects, which cannot be keys. Put the "
        "parts in columns of their own and name them in ff.combined(...), or join them into text."
    )


class Table(ABC):
    """A caller's frame, which is read but never changed."""

    library: str
    ignores_case = False
    # The names of a pandas frame's index levels, which are read like columns.
    levels: Sequence[Hashable] = ()

    def __init__(self, native: Any, names: Sequence[Hashable]) -> None:
        self.native = native
        self.names = list(names)

    @cached_property
    def _occurrences(self) -> Counter[Hashable]:
        return Counter(self.names)

    def is_column(self, name: object) -> bool:
        try:
            return name in self._occurrences
        except TypeError:
            return False

    def is_readable(self, name: object) -> bool:
        return self.is_column(name)

    def unique_names(self, without: Container[Hashable] = ()) -> list[Hashable]:
        return [n for n in self.names if self._occurrences[n] == 1 and n not in without]

    def require(self, argument: str, name: Any) -> Hashable:
        """`name`, if it is exactly one column."""
        if not self.is_readable(name):
            raise FoldframeError(
                f"{argument}={brief(name)} is not the name of a column."
                f"{suggestion(name, self.names)} "
                f"The columns are {listed(self.names, 20) or 'none'}."
            )
        if self._occurrences[name] > 1:
            raise FoldframeError(
                f"{argument}={brief(name)} names {self._occurrences[name]} columns. "
                "Rename or drop all but one."
            )
        checked: Hashable = name
        return checked

    def require_all(
        self, argument: str, names: Any, *, may_be_empty: bool = False
    ) -> list[Hashable]:
        """One column, or a list of them."""
        if may_be_empty and (names is None or (isinstance(names, list | tuple) and not names)):
            return []
        return list(dict.fromkeys(self.require(argument, n) for n in self.each(argument, names)))

    def each(self, argument: str, given: Any) -> list[Any]:
        """The items of a list, or the one thing given. A tuple may be a pandas column's label."""
        if self.is_readable(given):
            return [given]
        items = list(given) if isinstance(given, list | tuple | pd.Index) else [given]
        if not items:
            raise FoldframeError(f"{argument}={brief(given)} is empty. Name at least one column.")
        return items

    def refuse_nested(self, names: Sequence[Hashable]) -> None:
        for name in names:
            if self.is_nested(name):
                raise nested_error(name)

    def empty_error(self) -> FoldframeError:
        return FoldframeError("The frame has no rows. Check the steps that filter it.")

    @abstractmethod
    def dtype(self, name: Hashable) -> nw.dtypes.DType: ...

    @abstractmethod
    def is_nested(self, name: Hashable) -> bool: ...

    @abstractmethod
    def holds_text(self, name: Hashable) -> bool: ...

    @abstractmethod
    def sample_texts(self, names: Sequence[Hashable]) -> Mapping[Hashable, Sequence[object]]:
        """A few values of each of these columns that holds text, at next to no cost."""

    def detach(self) -> None:
        """Keep the data as they are now, whatever the caller does to the frame from here on."""
        return

    @abstractmethod
    def summarise(
        self,
        names: Sequence[Hashable],
        *,
        grains: Mapping[Hashable, int] | None = None,
        extremes: Sequence[Hashable] = (),
    ) -> Rows:
        """Weighted rows that stand for the table on the named columns.

        The caller allows times in `grains` to be rounded down to so many nanoseconds, and needs
        only the least and greatest of `extremes` for each combination of `names`.
        """

    @abstractmethod
    def attach(self, rows: Rows, deciding: Sequence[Hashable], labels: Mapping[str, Labels]) -> Any:
        """A new frame with a label for each of `rows`. Labels depend only on `deciding` columns."""

    @abstractmethod
    def without(self, names: Sequence[Hashable]) -> Table: ...

    @abstractmethod
    def count(self, conditions: Sequence[Condition]) -> list[int]: ...

    @abstractmethod
    def filter(self, condition: Condition, draws: Hashable | None = None) -> Any:
        """The caller's rows that meet a condition, each as often as `draws` says."""

    @abstractmethod
    def matching(self, rows: Rows, mask: Array) -> Any:
        """The caller's rows behind some rows of a summary."""

    @abstractmethod
    def nothing(self) -> Any:
        """The caller's frame with no rows."""

    @abstractmethod
    def view(self, names: Sequence[Hashable], columns: Sequence[Column]) -> View:
        """A query with `names` under `value_alias` and the parts of `columns` under `part_alias`.

        NaN is null there, and times are whole ticks.
        """

    @abstractmethod
    def restore(self, view: View) -> Any:
        """The caller's rows behind a filtered view."""

    @abstractmethod
    def fetch(self, view: View) -> pl.DataFrame: ...

    @abstractmethod
    def as_stored(self, name: Hashable, values: pl.Series) -> pl.Series:
        """Values fetched from a view, with ticks turned back into times."""

    def aggregate(self, view: View, keys: Sequence[str], spans: Sequence[str] = ()) -> View:
        """The `rows` with each combination of keys; and each span's least value, and its `_max`."""
        return view.group_by(*keys).agg(
            nw.len().alias("rows"),
            *(nw.col(span).min() for span in spans),
            *(nw.col(span).max().alias(f"{span}_max") for span in spans),
        )

    def keep(self, view: View) -> View:
        """The same view, worked out now if that saves working it out again."""
        return view

    def build(self, frame: pl.DataFrame, zone: Any = None) -> Any:
        """A small result, as an eager frame that suits the caller."""
        return frame
