"""An experiment that shows a dependence, as plain values from which it can be run again."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from foldframe.arrays import Array


class Cells(NamedTuple):
    """The positions of some cells of a column, and their new values."""

    rows: Array
    values: pl.Series


@dataclass(frozen=True, eq=False)
class Witness:
    """Two frames on which a function gives different outputs.

    The first is `rows` of your frame, with the cells of `setup` written in. The second also has
    those of `changes`. All other positions are in those frames.

    Attributes:
        rows: Positions in your frame: all of them, unless rows were sampled or copied.
        setup: By column, cells that differ from your frame's in both. It is mostly empty.
        changes: By column, the cells that differ between the two.
        row: The input row whose output moved; None if it is not one row's.
        was: The output on the first frame. For `(rows)`, how many rows; for `(columns)`, those
            that only this frame gives.
        became: The same on the second.
    """

    rows: Array = field(repr=False)
    setup: Mapping[Hashable, Cells] = field(repr=False)
    changes: Mapping[Hashable, Cells] = field(repr=False)
    row: int | None
    was: Any
    became: Any
