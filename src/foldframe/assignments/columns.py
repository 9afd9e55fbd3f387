"""What an assignment column means: its parts, and the splits that they make."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.labels import PartedColumn

TRAIN, VALID, TEST = range(3)
ROLES = ("train", "valid", "test")

_LEAST_MISSING = 5

type Kind = Literal["holdout", "fold", "role"]


@dataclass(frozen=True, eq=False)
class SplitColumn(PartedColumn):
    """An assignment column, once its values have been read.

    The parts of a hold-out or role column are TRAIN, VALID and TEST. Those of a fold column are
    its k folds, then the rows that always train. In both, one last part is for rows on no side.
    """

    kind: Kind
    fold_labels: pl.Series | None = None
    draws: Hashable | None = None
    # A column that mixes folds with a test set is read as both: the folds have the hold-out.
    holdout: SplitColumn | None = None
    is_among_folds: bool = False

    @property
    def names(self) -> list[Hashable]:
        """The frame's columns that hold it: its own, and its draws."""
        return [self.name] if self.draws is None else [self.name, self.draws]

    @cached_property
    def validating(self) -> Array:
        """The part that validates in each of the column's splits."""
        if self.kind == "fold":
            return np.arange(self.nowhere - 1)
        return np.array([TEST if self.counts[TEST] and not self.counts[VALID] else VALID])

    @cached_property
    def sides(self) -> Array:
        """The parts that have rows."""
        return np.flatnonzero(self.counts[:-1])

    def sides_without(self, known_by_part: Array) -> list[int]:
        """The sides that have rows, but none with a value. One row is too few to call a fold so."""
        parts = self.sides[known_by_part[self.sides] == 0]
        if self.kind == "fold" and len(parts) < len(self.sides) - 1:
            parts = parts[self.counts[parts] > 1]
        listed: list[int] = parts.tolist()
        return listed

    def sides_mostly_without(self, missing_by_part: Array) -> list[int]:
        """The sides whose share of missing values is over 50 points above their training side's."""
        parts, counts = self.sides, self.counts
        if self.kind == "fold":
            # A small fold can be mostly missing by chance.
            parts = parts[missing_by_part[parts] >= _LEAST_MISSING]
            rest = np.maximum(1, counts[:-1].sum() - counts[parts])
            usual = (missing_by_part[:-1].sum() - missing_by_part[parts]) / rest
        else:
            usual = missing_by_part[parts[0]] / counts[parts[0]]
        listed: list[int] = parts[
            missing_by_part[parts] / counts[parts] > usual + 0.5 + 1e-9
        ].tolist()
        return listed

    def regrouped(self, parts: Array, kind: Kind | None = None) -> SplitColumn:
        """The same column, with the rows of each part `p` in `parts[p]`."""
        size = len(self.counts) if kind is None else len(ROLES) + 1
        return replace(
            self,
            parts_of_stored=parts[self.parts_of_stored],
            counts=np.bincount(parts, self.counts, size).astype(np.int64),
            kind=kind or self.kind,
            fold_labels=None if kind else self.fold_labels,
        )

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

    def is_placed(self, read: Callable[[SplitColumn], Any]) -> Any:
        return read(self) != self.nowhere

    def validates_anywhere(self, read: Callable[[SplitColumn], Any]) -> Any:
        return read(self) < len(self.validating) if self.kind == "fold" else self.is_held_out(read)

    def is_held_out(self, read: Callable[[SplitColumn], Any]) -> Any:
        return (read(self) == VALID) | (read(self) == TEST)


@dataclass(frozen=True)
class Split:
    """One training side and one validation side."""

    column: SplitColumn
    part: int

    @property
    def name(self) -> str:
        return self.column.split_names(np.array([self.part]))[0]

    def trains(self, read: Callable[[SplitColumn], Any]) -> Any:
        parts = read(self.column)
        if self.column.kind != "fold":
            return parts == TRAIN
        return (parts != self.part) & (parts != self.column.nowhere)

    def validates(self, read: Callable[[SplitColumn], Any]) -> Any:
        return read(self.column) == self.part
