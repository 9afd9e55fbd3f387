"""A picture of splits, as counts: what `plots` needs, without needing Matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from foldframe.arrays import Array


@dataclass(frozen=True)
class Band:
    """One split. `counts` is pixels wide, with rows for train, valid, test and no side."""

    name: str
    counts: Array


@dataclass(frozen=True)
class Strip:
    """A key's values along the axis. `counts` has a row for each colour."""

    name: str
    counts: Array
    legend: Sequence[str]
    kind: Literal["classes", "scale", "groups"]


@dataclass(frozen=True)
class Chart:
    title: str
    assignments: Sequence[Sequence[Band]]
    strips: Sequence[Strip]
    ends: Array
    axis_label: str
