"""A picture of splits, as counts: what `plots` needs, without needing Matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from foldframe.arrays import Array

SIDES = ("train", "train, drawn again", "valid", "valid, drawn again", "test", "on no side")


@dataclass(frozen=True)
class Band:
    """One split. `counts` is pixels wide, with a row for each of `SIDES`."""

    name: str
    counts: Array


@dataclass(frozen=True)
class Strip:
    """A key's values along the axis. `counts` has a row for each colour."""

    name: str
    counts: Array
    legend: Sequence[str]
    kind: Literal["classes", "scale", "groups", "leaks"]


@dataclass(frozen=True)
class Chart:
    """A whole figure: the bands of each assignment, then the strips, along one axis."""

    title: str
    assignments: Sequence[Sequence[Band]]
    strips: Sequence[Strip]
    ends: Array
    axis_label: str
