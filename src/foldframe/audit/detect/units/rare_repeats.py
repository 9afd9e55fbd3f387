"""Finds names that only a few rows share, by a permutation test of those rows' targets."""

import numpy as np

from foldframe.audit.detect.units.likeness import repeated
from foldframe.audit.detect.units.unit_id import UnitId
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable
from foldframe.backends.computed import Extraction
from foldframe.planning.randomness import Stream

_LEAST_REPEATED, _MOST_ROWS = 5, 100
_SHUFFLES, _LEAST_CHANCE, _LEAST_SHARE = 2_000, 0.02, 0.5


def find_rare_repeats(sample: Sample, target: Variable, key: Variable) -> UnitId | None:
    if key.kind != "text" or key.codes.size < 0.8 * key.known or isinstance(key.name, Extraction):
        return None
    is_labelled = (target.codes.codes < target.codes.size) & ~sample.is_copy
    keys = repeated(key, ~is_labelled)
    if keys.size < _LEAST_REPEATED:
        return None
    rows = np.flatnonzero(keys.codes < keys.size)
    rows = rows[np.argsort(keys.codes[rows], kind="stable")][:_MOST_ROWS]
    features, is_mate = target.features(by_class=True), np.diff(keys.codes[rows]) == 0
    labelled = np.flatnonzero(is_labelled)
    luck = Stream(0, "repeats").uniform(_SHUFFLES * len(rows)).reshape(_SHUFFLES, -1)
    drawn = np.vstack((rows, labelled[(luck * len(labelled)).astype(int)]))
    gaps = (np.diff(features[drawn], axis=1)[:, is_mate] ** 2).sum(axis=(1, 2))
    share = 1 - gaps[0] / max(gaps[1:].mean(), 1e-12)
    if (gaps <= gaps[0]).mean() > _LEAST_CHANCE or share < _LEAST_SHARE:
        return None
    return UnitId(key, share * len(rows) / len(sample), [(target.name, share)])
