"""What `Splits` and `Frames` share: a sequence of pairs that are made on demand."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import Self, overload

from foldframe.assignments.columns import Split
from foldframe.backends.labels import Condition
from foldframe.splits.selection import validation_draws


class Pairs[Side](ABC):
    """The `(train, valid)` sides of each split."""

    _splits: list[Split]

    @abstractmethod
    def _side(self, condition: Condition, draws: Hashable | None) -> Side:
        """The rows that meet a condition, each as often as `draws` says."""

    def __len__(self) -> int:
        return len(self._splits)

    @overload
    def __getitem__(self, index: int) -> tuple[Side, Side]: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...

    def __getitem__(self, index: int | slice) -> tuple[Side, Side] | Self:
        if isinstance(index, slice):
            some = copy.copy(self)
            some._splits = self._splits[index]
            return some
        split = self._splits[index]
        return (
            self._side(split.trains, split.column.draws),
            self._side(split.validates, validation_draws(split)),
        )

    def __iter__(self) -> Iterator[tuple[Side, Side]]:
        return (self[index] for index in range(len(self)))
