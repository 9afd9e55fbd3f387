"""Finds keys that take two columns, as an episode takes its season and its number."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from foldframe.arrays import Coded
from foldframe.audit.detect.units.unit_id import UnitId
from foldframe.audit.profile.names import hint_of, names_part_of_a_date
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable
from foldframe.keys.key import Key, KeyPart
from foldframe.planning.intraclass_correlation import GroupMeans, less_means

_MOST_COLUMNS, _MOST_EVIDENCE, _MOST_ROWS = 6, 12, 10_000
_LEAST_KEYS, _MOST_LEVELS = 20, 200
_LEAST_SHARE, _LEAST_Z = 0.3, 6


def find_combined_ids(
    sample: Sample, target: Hashable, candidates: Sequence[Variable]
) -> Iterator[UnitId]:
    """Rows must be alike within the pair beyond what its two columns explain, each by itself."""
    counters = [v for v in candidates if _numbers_things(v)]
    counters.sort(key=lambda v: (hint_of(v.name) != "unit", -v.codes.size, str(v.name)))
    if len(counters) < 2:
        return
    rows = np.flatnonzero(~sample.is_copy)[:: 1 + len(sample) // _MOST_ROWS]
    evidence = sample.evidence(target)[:_MOST_EVIDENCE]
    features = np.column_stack([v.features()[rows, 0] for v in evidence])
    for one, other in combinations(counters[:_MOST_COLUMNS], 2):
        cells = one.codes.codes.astype(np.int64) * other.codes.size + other.codes.codes
        _, codes, sizes = np.unique(cells[rows], return_inverse=True, return_counts=True)
        is_crossed = len(sizes) >= max(_LEAST_KEYS, 2 * one.codes.size, 2 * other.codes.size)
        if not is_crossed or np.median(sizes) < 3 or sizes.max() > 5 * np.median(sizes):
            continue
        left = features
        for column in (one, other) * 3:
            left = less_means(left, column.codes.codes[rows])
        found = GroupMeans(Coded(codes, len(sizes)), left).overall()
        shares = found.share * left.var(axis=0) / np.maximum(features.var(axis=0), 1e-12)
        alike = [
            (v.name, float(share))
            for v, share, z in zip(evidence, shares, found.z, strict=True)
            if share >= _LEAST_SHARE and z > _LEAST_Z and v is not one and v is not other
        ]
        if alike:
            alike.sort(key=lambda item: -item[1])
            in_order = [v.name for v in candidates if v is one or v is other]
            name = Key(tuple(map(KeyPart, in_order)))
            key = Variable.of(name, pl.Series(cells), None)
            # A city in September is a stretch of that city's series.
            is_panel = any(map(names_part_of_a_date, in_order))
            yield UnitId(key, alike[0][1] * float(np.log(len(sizes))), alike, is_panel=is_panel)


def _numbers_things(column: Variable) -> bool:
    """A few levels of like size, with none missing."""
    if not 3 <= column.codes.size <= _MOST_LEVELS or column.known < len(column.values):
        return False
    is_even = np.median(column.counts) > column.counts.max() / 3
    return bool(is_even and hint_of(column.name) != "measurement")
