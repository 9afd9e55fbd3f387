"""A picture of splits, as counts: what `plots` needs, without needing Matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from foldframe.arrays import Array

SIDES = ("train", "train, drawn again", "valid", "valid, drawn again", "test", "on no side")
TOO_NEAR = len(SIDES)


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
class Panel:
    """One split on a map: some rows' places, and each one's index in `SIDES`, or `TOO_NEAR`."""

    name: str
    x: Array
    y: Array
    sides: Array


@dataclass(frozen=True)
class Map:
    """A panel for each split. `aspect` is how much longer a unit of y is than a unit of x."""

    title: str
    panels: Sequence[Panel]
    axis_labels: tuple[str, str]
    aspect: float


@dataclass(frozen=True)
class Chart:
    """A whole figure: the bands of each assignment, then the strips, along one axis."""

    title: str
    assignments: Sequence[Sequence[Band]]
    strips: Sequence[Strip]
    ends: Array
    axis_label: str


@dataclass(frozen=True)
class ScoreLine:
    """One model's scores on the splits, their mean, and its interval if it has one."""

    name: str
    scores: Sequence[float]
    mean: float
    ends: tuple[float, float] | None


@dataclass(frozen=True)
class Breakdown:
    """Each of `models` has, for each of the `labels`, a score and its two ends; NaN for none.

    Without a `key`, the labels are steps ahead.
    """

    key: str | None
    metric: str
    labels: Sequence[str]
    models: dict[str, Array]


@dataclass(frozen=True)
class DistanceCurves:
    """Distances to the nearest training row: in real use, and in each assignment's validation."""

    deployed: Array
    validating: dict[str, Array]
    unit: str
