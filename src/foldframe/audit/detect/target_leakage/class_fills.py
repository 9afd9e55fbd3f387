"""Finds a column whose gaps were filled with a value for each class."""

from collections.abc import Iterator, Sequence

import numpy as np

from foldframe.arrays import Array
from foldframe.audit.detect.target_leakage.leak import TargetLeak
from foldframe.audit.profile.variable import Variable

_LEAST_VALUES, _LEAST_FILLED, _MOST_CLASSES = 20, 5, 20
_PURE, _BY_CHANCE = 0.95, 1e-6


def find_class_fills(
    target: Variable, columns: Sequence[Variable], rows: Array
) -> Iterator[TargetLeak]:
    """At least two classes must each have a value of their own, at their mean or their median."""
    if target.is_quantity or target.codes.size > _MOST_CLASSES:
        return
    classes = target.codes.codes[rows]
    for column in (v for v in columns if v.kind in ("whole", "fraction")):
        if column.codes.size < _LEAST_VALUES or (column.counts >= _LEAST_FILLED).sum() < 2:
            continue
        fills = [_filled(column, rows, classes == own) for own in range(target.codes.size)]
        found = [(filled, surprise) for filled, surprise in fills if filled]
        if len(found) > 1 and sum(surprise for _, surprise in found) < np.log(_BY_CHANCE):
            yield TargetLeak(column.name, "fill", sum(filled for filled, _ in found) / len(rows))


def _filled(column: Variable, rows: Array, is_own: Array) -> tuple[int, float]:
    """The rows at a class's commonest value, if it is a fill; and the log of that being chance."""
    codes, size = column.codes.codes[rows], column.codes.size
    counts = np.bincount(codes[is_own], minlength=size + 1)[:size]
    is_there = codes == counts.argmax()
    if counts.max() < max(_LEAST_FILLED, _PURE * is_there.sum()):
        return 0, 0
    numbers = column.numbers[rows]
    value, is_other = numbers[is_there][0], ~is_there & np.isfinite(numbers)
    others = numbers[is_own & is_other]
    if len(others) < _LEAST_FILLED:
        return 0, 0
    reach = 2 * others.std() / np.sqrt(len(others))
    if min(abs(value - others.mean()), abs(value - np.median(others))) > reach:
        return 0, 0
    # Where the classes lie far apart, any value has only one of them.
    around = np.argsort(np.abs(numbers[is_other] - value), kind="stable")[
        : max(20, len(rows) // 20)
    ]
    usual = (is_own[is_other][around].sum() + 1) / (len(around) + 1)
    return (int(counts.max()), float(counts.max() * np.log(usual))) if usual < 0.9 else (0, 0)
