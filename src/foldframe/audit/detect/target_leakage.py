"""Finds the columns that alone all but give the target away."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from foldframe.arrays import Array, Coded, crosstab, gather
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable
from foldframe.planning.intraclass_correlation import GroupMeans

_ALL_BUT = 0.95
_LEAST_ROWS = 20
_MOST_BINS = 200
_MOST_CLASSES = 50


@dataclass(frozen=True)
class TargetLeak:
    """`share` is how much of the target's variance it explains. Row order has no `name`.

    By "class", being missing tells one class from the others, and `share` is how well.
    """

    name: Hashable
    how: Literal["value", "missing", "class", "order"]
    share: float


def find_target_leaks(
    sample: Sample, target: Variable, columns: Sequence[Variable]
) -> list[TargetLeak]:
    """The surest first."""
    rows = np.flatnonzero(target.codes.codes < target.codes.size)
    if (
        len(rows) < _LEAST_ROWS
        or target.codes.size < 2
        or (target.kind == "text" and target.codes.size > len(rows) / 2)
    ):
        return []
    features = target.features(by_class=True)[rows]
    found = []
    for column in columns:
        codes = Coded(column.codes.codes[rows], column.codes.size + 1)
        is_missing = Coded((codes.codes == column.codes.size).view(np.int8), 2)
        if (share := _explained(is_missing, features)) >= _ALL_BUT:
            found.append(TargetLeak(column.name, "missing", share))
        elif (share := _marks_a_class(is_missing, target, rows)) >= _ALL_BUT:
            found.append(TargetLeak(column.name, "class", share))
        elif column.is_ordered:
            found.append(TargetLeak(column.name, "value", _explained_in_order(codes, features)))
        elif codes.size < len(rows) / 2:
            found.append(TargetLeak(column.name, "value", _explained(codes, features)))
    if sample.positions is not None:
        order = Coded(np.argsort(np.argsort(sample.positions[rows])), len(rows))
        found.append(
            TargetLeak(
                None,
                "order",
                _explained(_binned(order, min(20, len(rows) // 4)), features, pure=True),
            )
        )
    return sorted(
        (each for each in found if each.share >= _ALL_BUT),
        key=lambda each: (-each.share, str(each.name)),
    )


def _explained(key: Coded, features: Array, pure: bool = False) -> float:
    """The share of the variance that goes with the key, less what chance would give.

    With `pure`, the worst few of its values are let off: those in which a sorted target changes.
    """
    counts = np.bincount(key.codes, minlength=key.size)
    if np.count_nonzero(counts) < 2:
        return 0.0
    codes = Coded(gather(np.cumsum(counts > 0) - 1, key.codes), int(np.count_nonzero(counts)))
    means = GroupMeans(codes, features)
    errors = np.bincount(codes.codes, ((features - means.means[codes.codes]) ** 2).sum(axis=1))
    if pure:
        errors = np.sort(errors)[: codes.size - min(features.shape[1], codes.size // 4)]
    return float(
        1 - errors.sum() / max(1, len(features) - codes.size) / features.var(axis=0, ddof=1).sum()
    )


def _explained_in_order(key: Coded, features: Array) -> float:
    """The same for quantiles of a column, or for its own values where those are few."""
    return _explained(
        _binned(key, min(_MOST_BINS, len(features) // 4)), features, pure=key.size > 100
    )


def _binned(key: Coded, bins: int) -> Coded:
    counts = np.bincount(key.codes, minlength=key.size)
    if np.count_nonzero(counts) <= bins:
        return key
    return Coded(
        gather((2 * np.cumsum(counts) - counts) * bins // (2 * counts.sum() + 1), key.codes), bins
    )


def _marks_a_class(is_missing: Coded, target: Variable, rows: Array) -> float:
    """How nearly the column is missing, or present, for just one of several classes."""
    if target.codes.size > _MOST_CLASSES:
        return 0.0
    counts = crosstab(is_missing, Coded(target.codes.codes[rows], target.codes.size))
    # Both ways round, and at the worse of the two, so that a common class is not marked by default.
    own = counts / np.maximum(1, counts.sum(axis=0) + counts.sum(axis=1, keepdims=True) - counts)
    rest = counts.sum() - counts.sum(axis=0) - counts.sum(axis=1, keepdims=True) + counts
    agreement = np.minimum(own, rest / np.maximum(1, counts.sum() - counts))
    return float((agreement * (counts >= 10)).max())
