"""Nearest-neighbour distance matching, in linear memory.

The points are clustered ever more finely, and each clustering is dealt to the folds. The best
folds have validation distances most like those at which the model will predict.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy.cluster.hierarchy import fcluster, ward
lazy from sklearn.metrics import pairwise_distances_argmin

from foldframe.arrays import Array, Coded, compact, each
from foldframe.planning.nearness.points import distinct_points, nearest_point
from foldframe.planning.randomness import Stream

_CLUSTERINGS = 20
# So few clusters leave much to chance, so they are made in both ways.
_FEW = 50
# Distances are measured from so many points, and Ward's tree is grown on so many.
_MEASURED, _IN_THE_TREE = 2_000, 1_500
# Past so many axes, a k-d tree is slower than comparing all pairs.
_MOST_AXES = 8
_FEW_FOLDS = 6
_QUANTILES = (np.arange(500) + 0.5) / 500
# Validation is too near if its distances are under this share of those of real use.
TOO_NEAR = 0.5


class Match(NamedTuple):
    """Distances to the nearest training row: from rows that validate, and in real use."""

    validating: Array
    deployed: Array

    @property
    def wasserstein(self) -> float:
        ours, theirs = (np.quantile(own, _QUANTILES) for own in self)
        return float(np.abs(ours - theirs).mean())

    @property
    def is_too_near(self) -> bool:
        return _is_far_shorter(self.validating, self.deployed)

    @property
    def is_too_far(self) -> bool:
        return _is_far_shorter(self.deployed, self.validating)


def _is_far_shorter(some: Array, others: Array) -> bool:
    """A few outliers move a mean, and a median may fall in a gap, so both must say so."""
    return all(middle(some) < TOO_NEAR * middle(others) for middle in (np.mean, np.median))


def sample_of(points: Array) -> Array:
    """The positions of those to measure from."""
    by_place = np.argsort(distinct_points(list(points.T)).codes, kind="stable")
    return by_place[Stream(0, "measured").permutation(len(points))[:_MEASURED]]


def _nearest(points: Array, among: Array) -> Array:
    if points.shape[1] <= _MOST_AXES:
        return nearest_point(points, among)[1]
    centre = among[0]
    places: Array = pairwise_distances_argmin(points - centre, among - centre)
    return places


def gaps(points: Array, among: Array) -> Array:
    """Each point's distance to the nearest of some others."""
    lengths: Array = np.sqrt(np.square(points - among[_nearest(points, among)]).sum(axis=1))
    return lengths


def gaps_to_other_folds(points: Array, folds: Coded, sample: Array) -> Array:
    """From each of a sample of the points."""
    masks: Iterable[Array] = (folds.codes == fold for fold in range(folds.size))
    if folds.size > _FEW_FOLDS:
        # Two folds differ in some bit of their numbers, so even thousands need few searches.
        bits = range((folds.size - 1).bit_length())
        masks = (folds.codes >> bit & 1 == value for bit in bits for value in (0, 1))
    lengths = np.full(len(sample), np.inf)
    for mask in masks:
        if len(own := np.flatnonzero(mask[sample])):
            found = gaps(points[sample[own]], points.compress(~mask, axis=0))
            lengths[own] = np.minimum(lengths[own], found)
    return lengths


def clusterings(points: Array, fewest: int, stream: Stream) -> Iterator[Coded]:
    """Every point alone, and then ever fewer clusters.

    They are cut from Ward's tree of a sample, or are the cells around random points.
    """
    yield each(len(points))
    items = distinct_points(list(points.T))
    if items.size < fewest:
        return
    places = np.empty((items.size, points.shape[1]))
    places[items.codes] = points
    leaves = places[stream.permutation(items.size)[:_IN_THE_TREE]]
    tree, leaf_of = ward(leaves), _nearest(places, leaves)
    sizes = np.unique(np.geomspace(fewest, items.size, _CLUSTERINGS).round().astype(int))
    for size in reversed(sizes[sizes < len(points)].tolist()):
        found = [fcluster(tree, size, "maxclust")[leaf_of] - 1] if size <= len(leaves) else []
        if size <= _FEW or not found:
            found.append(_nearest(places, places[stream.permutation(items.size)[:size]]))
        yield from (compact(Coded(labels[items.codes], size)) for labels in found)
