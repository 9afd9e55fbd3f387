"""What an assignment column means, once it has been read or before it is written."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from foldframe.arrays import Array

TRAIN, VALID, TEST = range(3)
ROLES = ("train", "valid", "test")

Kind = Literal["holdout", "fold", "role"]

# A rule on assignment columns. It is given a function that reads a column's parts, as an array
# or as an engine's expression, and it uses only the operators that both have.
Condition = Callable[[Callable[["Column"], Any]], Any]


@dataclass(frozen=True, eq=False)
class Column:
    """A column that puts each row in a part.

    The parts of a hold-out or role column are TRAIN, VALID and TEST. Those of a fold column are
    its k folds, then the rows that always train. In both, one last part is for rows on no side.
    """

    name: Hashable
    kind: Kind
    stored: pl.Series
    parts_of_stored: Array
    counts: Array
    fold_labels: pl.Series | None = None
    draws: Hashable | None = None
    # A column that mixes folds with a test set is read as both: the folds have the hold-out.
    holdout: Column | None = None
    is_among_folds: bool = False

    @property
    def part_of_null(self) -> int:
        nulls = self.parts_of_stored[self.stored.is_null().to_numpy()]
        return int(nulls[0]) if len(nulls) else self.nowhere

    @property
    def names(self) -> list[Hashable]:
        """The frame's columns that hold it: its own, and its draws."""
        return [self.name] if self.draws is None else [self.name, self.draws]

    @property
    def nowhere(self) -> int:
        return len(self.counts) - 1

    @cached_property
    def validating(self) -> Array:
        """The part that validates in each of the column's splits."""
        if self.kind == "fold":
            return np.arange(self.nowhere - 1)
        return np.array([TEST if self.counts[TEST] and not self.counts[VALID] else VALID])

    def side_sizes(self) -> tuple[Array, Array]:
        """For each split, the rows that train and the rows that validate."""
        valid = self.counts[self.validating]
        train = self.counts[:-1].sum() - valid if self.kind == "fold" else self.counts[[TRAIN]]
        return train, valid

    def split_names(self, parts: Array | None = None) -> list[str]:
        if self.fold_labels is None:
            return [str(self.name)]
        labels = self.fold_labels if parts is None else self.fold_labels.gather(parts)
        return [f"{self.name}={label}" for label in labels]

    def part_name(self, part: int) -> str:
        if self.fold_labels is None:
            return ROLES[part]
        return f"fold {self.fold_labels[part] if part < len(self.fold_labels) else -1}"

    def splits(self) -> list[Split]:
        return [Split(self, part) for part in self.validating.tolist()]

    def is_placed(self, read: Callable[[Column], Any]) -> Any:
        return read(self) != self.nowhere

    def is_held_out(self, read: Callable[[Column], Any]) -> Any:
        return (read(self) == VALID) | (read(self) == TEST)


@dataclass(frozen=True)
class Split:
    """One training side and one validation side."""

    column: Column
    part: int

    @property
    def name(self) -> str:
        return self.column.split_names(np.array([self.part]))[0]

    def trains(self, read: Callable[[Column], Any]) -> Any:
        parts = read(self.column)
        if self.column.kind != "fold":
            return parts == TRAIN
        return (parts != self.part) & (parts != self.column.nowhere)

    def validates(self, read: Callable[[Column], Any]) -> Any:
        return read(self.column) == self.part


@dataclass(frozen=True)
class Labels:
    """A column to write: whole numbers, or indices into `categories`. -1 is null."""

    codes: Array
    categories: tuple[str, ...] | None = None

    def to_polars(self) -> pl.Series:
        if self.categories is None:
            numbers = pl.Series(self.codes.astype(np.int32, copy=False))
            return (
                numbers if self.codes.min() >= 0 else numbers.set(pl.Series(self.codes) < 0, None)
            )
        # Choosing among constants is many times faster than a gather or a cast.
        *choices, null = _constants(self.categories)
        codes = pl.Series(self.codes)
        result = null if self.codes.min(initial=0) < 0 or len(choices) == 1 else choices.pop()
        for code, choice in enumerate(choices):
            result = choice.zip_with(codes == code, result)
        return result


@cache
def _constants(categories: tuple[str, ...]) -> list[pl.Series]:
    return [pl.Series([value], dtype=pl.Enum(categories)) for value in (*categories, None)]
