"""A column that gives the target away, and the numbers in which that is sought."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from foldframe.arrays import Array
from foldframe.audit.profile.variable import Variable

type How = Literal[
    "value", "missing", "class", "level", "runs", "order", "mean", "fill", "later", "window", "pair"
]


@dataclass(frozen=True)
class TargetLeak:
    """`share` is how much of the target's variance it explains, on rows that it was not fitted on.

    By "class" or "level", being missing or one value tells a class from the others, and `share` is
    how well. By "runs", it numbers the rows, and `share` is the correlation of neighbours. For a
    "fill", it is the share of rows that were filled. Row order has no `name`. The `other` column
    is the key of a "mean", or the second of a "pair".
    """

    name: Hashable
    how: How
    share: float
    other: Hashable = None

    @property
    def names(self) -> list[Hashable]:
        return [self.name, self.other] if self.how == "pair" else [self.name]


def target_numbers(target: Variable) -> Array | None:
    """Its own numbers, or 0 and 1 for two classes of text; NaN where it is missing."""
    if target.is_ordered:
        return target.numbers
    codes = target.codes
    return np.where(codes.codes < 2, codes.codes, np.nan) if codes.size == 2 else None
