"""How alike the rows that share a key are, in each of the other columns."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldframe.arrays import Array, Coded, count, gather
from foldframe.audit.detect.units.designs import Design, design_of
from foldframe.audit.detect.units.key_shapes import LEAST_BLOCKS, is_constant_within
from foldframe.audit.detect.units.same_keys import is_same_key
from foldframe.audit.detect.units.unit_id import sources_of
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable
from foldframe.planning.intraclass_correlation import GroupMeans, IntraclassCorrelation, less_means

_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Likeness:
    """A key's intraclass correlation in each of the columns `names`.

    `own` leaves out what a number shares with the next one, which for a measurement is all of it.
    `trend` is the share of each column that only rises or falls with the key.
    `traits` are the columns that are constant within each key.
    """

    design: Design
    names: list[Hashable]
    overall: IntraclassCorrelation
    own: IntraclassCorrelation
    trend: Array
    traits: list[Hashable]


class Evidence:
    """Every key is weighed against the same columns, so that time grows with their number."""

    def __init__(self, sample: Sample, target: Hashable) -> None:
        self._sample, self.columns = sample, sample.evidence(target)

    @cached_property
    def _features(self) -> tuple[Array, Array]:
        """Rows × features, and the column that each feature is of."""
        each = [other.features() for other in self.columns]
        return np.hstack(each), np.arange(len(each)).repeat([block.shape[1] for block in each])

    def likeness(self, key: Variable) -> Likeness | None:
        """None if too few keys have two rows."""
        keys = repeated(key, self._sample.is_copy)
        if keys.size < LEAST_BLOCKS or not self.columns:
            return None
        design, features = design_of(key, self.columns), self._features[0]
        means = [GroupMeans(keys, features)]
        # Taking the steps out shows a likeness that they hide, but may blur a plain one.
        means += [GroupMeans(keys, _beyond_steps(features, design.steps))] if design.steps else []
        overall = own = self._by_column([each.overall() for each in means])
        owners, trend = self._features[1], np.zeros(len(self.columns))
        if key.is_ordered:
            correlations = key.features()[:, 0] @ features / key.known
            trend = np.bincount(owners, correlations**2) / np.bincount(owners)
            own = self._by_column([each.beyond_neighbours() for each in means])
        is_other = np.array(
            [v.name not in sources_of(key) and not is_same_key(key, v) for v in self.columns]
        )
        close = (self.columns[at] for at in np.flatnonzero(is_other & (overall[0] > _NEARLY_ALL)))
        return Likeness(
            design,
            [self.columns[at].name for at in np.flatnonzero(is_other)],
            IntraclassCorrelation(*overall[:, is_other]),
            IntraclassCorrelation(*own[:, is_other]),
            trend[is_other],
            [other.name for other in close if is_constant_within(key, other)],
        )

    def _by_column(self, ways: list[IntraclassCorrelation]) -> Array:
        """Each column's share and deviations, by whichever way shows more."""
        owners = self._features[1]
        sizes = np.bincount(owners)
        found = [
            (
                np.bincount(owners, np.minimum(way.share, 1)) / sizes,
                np.bincount(owners, way.z) / np.sqrt(sizes),
            )
            for way in ways
        ]
        return np.where(found[0][0] >= found[-1][0], found[0], found[-1])


def _beyond_steps(features: Array, steps: Coded) -> Array:
    """Growth over time, or a treatment, would hide how alike a unit's rows are."""
    left = less_means(features, steps.codes)
    scaled: Array = left / np.maximum(left.std(axis=0), 1e-3)
    return scaled


def repeated(key: Variable, is_left_out: Array) -> Coded:
    """The key with its single rows as missing: they say nothing, and differ from the others."""
    codes = np.where(is_left_out, key.codes.size, key.codes.codes)
    repeats = np.append(count(codes, key.codes.size + 1)[:-1] > 1, False)
    size = int(repeats.sum())
    return Coded(gather(np.where(repeats, np.cumsum(repeats) - 1, size), codes), size)
