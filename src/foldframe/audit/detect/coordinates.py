"""Finds pairs of columns that are coordinates, and the distance within which rows are alike."""

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
lazy from scipy.spatial.distance import pdist

from foldframe.arrays import Array
from foldframe.audit.profile.names import is_placeholder
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable
from foldframe.keys.coordinates import Coordinates, arcs, in_space
from foldframe.keys.nearness import Near
from foldframe.planning.nearness.points import tree_of
from foldframe.planning.randomness import Stream

_DEGREES = (r"lon|lng|long|longitude", r"lat|latitude")
_PLANE = (r"x|east|easting|xcoord", r"y|north|northing|ycoord")
_LEAST_ROWS, _SAMPLED_ROWS = 30, 1_000
_LEAST_UNNAMED, _MOST_UNNAMED, _MOST_TRIED = 200, 40, 3
_MOST_PLACES = 2
# Points are in clumps if their neighbours are this much nearer than the two columns alone explain.
_CLUMPED = 0.6
_LEAST_CORRELATION, _LEAST_Z = 0.2, 4
# A buffer that held more of all the pairs of rows would leave little to train on.
_MOST_PAIRS = 0.03


@dataclass(frozen=True)
class Place:
    """`alike` has the columns in which close rows agree. `rule` has the suggested distance."""

    rule: Near
    alike: Sequence[Hashable]
    is_clumped: bool

    @property
    def matters(self) -> bool:
        return self.is_clumped or bool(self.alike)


def find_places(sample: Sample, target: Hashable) -> list[Place]:
    numbers = [
        v
        for v in sample.variables.values()
        if v.kind in ("whole", "fraction") and v.name != target and v.codes.size >= 5
    ]
    places, used = list[Place](), set[Hashable]()
    pairs = [(*pair, "degrees") for pair in _named(numbers, _DEGREES)]
    # As `x2` and `y2`, they are most often a model's inputs and outputs.
    lettered = [v for v in numbers if not re.fullmatch(r"(?i)[xy]\d+", str(v.name))]
    pairs += [(*pair, "plane") for pair in _named(lettered, _PLANE)]
    # Any two related measurements lie in clumps, so a name that says something else is believed.
    unnamed = [v for v in numbers if is_placeholder(v.name) and not _is_abbreviation(v.name)]
    for x, y, hint in pairs or [(*pair, "") for pair in _most_uneven(unnamed)]:
        if used.isdisjoint((x.name, y.name)) and (place := _weigh(sample, x, y, hint, target)):
            places.append(place)
            used |= {x.name, y.name}
    return places[:_MOST_PLACES]


def _is_abbreviation(name: Hashable) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]{2}", str(name)))


def _named(
    variables: Sequence[Variable], words: tuple[str, str]
) -> Iterator[tuple[Variable, Variable]]:
    """Pairs whose names differ only in these words, such as `start_lon` and `start_lat`."""
    by_rest: list[dict[str, Variable]] = [{}, {}]
    for variable in variables:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(variable.name)).lower()
        for found, word in zip(by_rest, words, strict=True):
            rest, hits = re.subn(rf"(?<![a-z])({word})(?![a-z])", "", name)
            if hits:
                found.setdefault(rest.strip(), variable)
    yield from ((x, by_rest[1][rest]) for rest, x in by_rest[0].items() if rest in by_rest[1])


def _most_uneven(variables: Sequence[Variable]) -> list[tuple[Variable, Variable]]:
    """The pairs of fine-grained columns that leave most of a grid of their quantiles empty."""
    fine = [v for v in variables if v.kind == "fraction" and v.codes.size >= _LEAST_UNNAMED]
    cells = {
        v.name: v.codes.codes[:: 1 + len(v.values) // _SAMPLED_ROWS].astype(int)
        * 31
        // v.codes.size
        for v in fine[:_MOST_UNNAMED]
    }

    def filled(pair: tuple[Variable, Variable]) -> float:
        x, y = (cells[variable.name] for variable in pair)
        free = 1 - np.corrcoef(x, y)[0, 1] ** 2 if np.ptp(x) and np.ptp(y) else 0
        return np.count_nonzero(np.bincount(x * 32 + y)) / free if free > 0.2 else math.inf

    # Two axes of one map are in one unit.
    spans = {v.name: _span(v.values) for v in fine[:_MOST_UNNAMED]}
    pairs = combinations(fine[:_MOST_UNNAMED], 2)
    alike = ((x, y) for x, y in pairs if spans[x.name] / 5 < spans[y.name] < 5 * spans[x.name])
    return sorted(alike, key=filled)[:_MOST_TRIED]


def _span(values: pl.Series) -> float:
    numbers = values.drop_nulls().cast(pl.Float64).to_numpy()
    return float(numbers.max()) - float(numbers.min())


def _weigh(sample: Sample, x: Variable, y: Variable, hint: str, target: Hashable) -> Place | None:
    axes = np.column_stack([v.values.cast(pl.Float64).to_numpy() for v in (x, y)])
    rows = np.flatnonzero(np.isfinite(axes).all(axis=1))
    if len(rows) < _LEAST_ROWS or np.isinf(axes).any():
        return None
    rows = rows[np.lexsort((y.codes.codes[rows], x.codes.codes[rows]))]
    chosen = rows[Stream(0, "places").permutation(len(rows))[:_SAMPLED_ROWS]]
    is_clumped = _is_clumped(np.unique(axes[chosen], axis=0), needs_proof=not hint)
    if not (hint or is_clumped) or (hint == "plane" and _are_scores(x, y)):
        return None
    on_globe = hint == "degrees" and bool((np.abs(axes[rows]).max(axis=0) <= (360, 90)).all())
    points = np.column_stack(in_space(list(axes.T))) if on_globe else axes
    evidence = [v for v in sample.evidence(target) if v.name not in (x.name, y.name)]
    # Any two features go with a third, so on a plane only what a slope leaves over is evidence.
    trend = None if on_globe else axes[chosen]
    alike, distance = _variogram_range(
        points[chosen], [v.features()[chosen] for v in evidence], trend
    )
    if not (on_globe or (alike and (is_clumped or hint == "degrees" or _are_free(axes[chosen])))):
        return None
    spacing = np.median(tree_of(np.unique(points[rows], axis=0)).query(points[chosen], [2])[0])
    distance = max(
        distance, 2 * float(spacing) * (len(np.unique(axes[chosen], axis=0)) > len(chosen) / 2)
    )
    distance = distance or float(spacing) / 2
    if on_globe:
        metres = max(1, _round(float(arcs(np.array(distance)))))
        length = f"{metres / 1000:g}km" if metres >= 1000 else f"{metres:g}m"
    rule = Near(Coordinates((x.name, y.name), on_globe), length if on_globe else _round(distance))
    return Place(rule, [evidence[index].name for index in alike], is_clumped)


def _are_scores(*axes: Variable) -> bool:
    """A few whole numbers, with far more rows than a grid of plots or sensors has at a point."""
    cells = math.prod(axis.codes.size for axis in axes)
    are_few = all(axis.kind == "whole" and axis.codes.size <= 20 for axis in axes)
    return are_few and axes[0].known > 20 * cells


def _ranks(points: Array) -> Array:
    """Each axis as an even spread from 0 to 1, with ties in no order."""
    luck = Stream(0, "ties").raw(points.size).reshape(2, -1)
    orders = (np.lexsort((ties, axis)) for ties, axis in zip(luck, points.T, strict=True))
    return np.column_stack([np.argsort(order) for order in orders]) / len(points)


def _are_free(points: Array) -> bool:
    """Whether neither column follows from the other, as a square or a volume would."""
    ranks = _ranks(points)
    steps = (np.abs(np.diff(ranks[np.argsort(ranks[:, n]), 1 - n])).mean() for n in (0, 1))
    return bool(min(steps) > 0.1)


def _is_clumped(points: Array, needs_proof: bool) -> bool:
    if len(points) < (_LEAST_UNNAMED if needs_proof else _LEAST_ROWS):
        return False
    ranks = _ranks(points)
    gap = np.median(tree_of(ranks).query(ranks, [2])[0])
    # The median gap among even points, narrowed by as much as a correlation would narrow it.
    even = 0.47 / math.sqrt(len(points)) * (1 - np.corrcoef(ranks.T)[0, 1] ** 2) ** 0.25
    return bool(gap < (_CLUMPED if needs_proof else 0.8) * even and _are_free(points))


def _variogram_range(
    points: Array, features: Sequence[Array], trend: Array | None
) -> tuple[list[int], float]:
    """The features that are alike in the closest pairs; where the first's correlation halves."""
    n, distances = len(points), pdist(points)
    most = min(len(distances), max(n, int(_MOST_PAIRS * len(distances))))
    closest = np.flatnonzero(distances <= np.partition(distances, most - 1)[most - 1])
    closest = closest[np.argsort(distances[closest], kind="stable")][:most]
    left, right = (ends[closest] for ends in np.triu_indices(n, 1))
    edges = np.unique(np.minimum(n * 2 ** np.arange(12), most))
    starts, curves = np.append([0], edges[:-1]), []
    for values in features:
        if trend is not None:
            basis = np.column_stack((_ranks(trend), np.ones(n)))
            values = values - basis @ np.linalg.lstsq(basis, values)[0]
        gaps = np.add.reduceat(((values[left] - values[right]) ** 2).sum(axis=1), starts)
        spread = 2 * values.var(axis=0).sum()
        curves.append(1 - gaps / (edges - starts) / spread if spread > 0.2 else 0 * edges)
    least = max(_LEAST_CORRELATION, _LEAST_Z / math.sqrt(n / 2))
    alike = [index for index, curve in enumerate(curves) if curve[0] > least]
    # The first feature is the target, where there is one.
    alike.sort(key=lambda index: (index > 0, -curves[index][0]))
    holds = curves[alike[0]] > curves[alike[0]][0] / 2 if alike else edges == edges[0]
    last = edges[-1 if holds.all() else holds.argmin() - 1]
    return alike, float(distances[closest[last - 1]])


def _round(length: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    power = math.floor(math.log10(length))
    lengths = (float(f"{digit}e{power}") for digit in (1, 2, 5, 10))
    nearest = min(lengths, key=lambda each: abs(math.log(each / length)))
    return int(nearest) if nearest >= 1 else nearest
