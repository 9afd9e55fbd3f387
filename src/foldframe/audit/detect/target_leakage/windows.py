"""Finds a column that is made of later rows' targets, or of a window that holds the row's own."""

from collections.abc import Iterator, Sequence

import numpy as np

from foldframe.arrays import Array, Coded, pair, tally
from foldframe.audit.detect.target_leakage.leak import TargetLeak
from foldframe.audit.profile.variable import Variable

_EARLIER, _LATER = 30, 14
_MOST_ROWS, _SPARE_ROWS, _MOST_SERIES_TRIED = 1_500, 25, 30
# Of what the past leaves unexplained in a column, the share that the other targets may leave.
_LEFT_OVER = 0.002


def find_windows(
    y: Array, columns: Sequence[Variable], clock: Variable | None, units: Sequence[Variable]
) -> Iterator[TargetLeak]:
    """Rows are in order of the `clock`, or else as stored.

    A mean, a sum or a lead is exactly linear in the targets around it. With the column's own last
    value beside them, so are cumulative and exponential windows, and those of a level whose steps
    are the target.
    """
    numbers = [v for v in columns if v.kind in ("whole", "fraction") and v.codes.size > 1]
    series = _series(clock, [*units, *columns] if clock else units[:1], len(y))
    if series is None or not numbers:
        return
    order = np.lexsort((clock.codes.codes if clock else np.arange(len(y)), series))
    series, y = series[order], y[order]
    usual = int(np.median(np.bincount(series)[series]))
    earlier, later = min(_EARLIER, usual // 4), min(_LATER, usual // 6)
    if not later:
        return
    places = np.arange(earlier, len(y) - later)
    places = places[series[places - earlier] == series[places + later]]
    places = places[:: 1 + len(places) // _MOST_ROWS]
    around = y[places[:, None] + np.arange(-earlier, later + 1)]
    is_whole = np.isfinite(around).all(axis=1)
    places, around = places[is_whole], around[is_whole]
    by_gaps: dict[bytes, list[tuple[Variable, Array]]] = {}
    for column in numbers:
        values = column.numbers[order[places[:, None] - [0, 1]]]
        is_known = np.isfinite(values).all(axis=1)
        by_gaps.setdefault(is_known.tobytes(), []).append((column, values[is_known]))
    # Columns with the same gaps share one fit. One with many gaps is no window.
    for gaps, own in by_gaps.items():
        is_known = np.frombuffer(gaps, bool)
        if is_known.sum() >= max(around.shape[1] + _SPARE_ROWS, 0.8 * len(is_known)):
            yield from _fitted(around[is_known], earlier, own)


def _series(clock: Variable | None, candidates: Sequence[Variable], rows: int) -> Array | None:
    """Each row's series: the first column in which no time repeats."""
    if clock is None:
        return candidates[0].codes.codes if candidates else np.zeros(rows, np.int8)
    if clock.counts.max() == 1:
        return np.zeros(rows, np.int8)
    keys = (v for v in candidates if v.kind in ("whole", "text") and v.codes.size <= rows / 6)
    for key in [v for v in keys if v.codes.size >= clock.counts.max()][:_MOST_SERIES_TRIED]:
        cells = pair(*(Coded(v.codes.codes, v.codes.size + 1) for v in (key, clock)))
        if tally(cells)[1].max() == 1:
            return key.codes.codes
    return None


def _fitted(
    around: Array, earlier: int, columns: Sequence[tuple[Variable, Array]]
) -> Iterator[TargetLeak]:
    values = np.stack([own for _, own in columns], axis=2)
    values = values - values.mean(axis=0)
    values /= np.maximum(values.std(axis=(0, 1)), 1e-300)
    around = around - around.mean(axis=0)
    past, own, every = (_unexplained(around[:, :n], values) for n in (earlier, earlier + 1, None))
    for place, (column, _) in enumerate(columns):
        if past[place] > 1e-9 and every[place] < _LEFT_OVER * past[place]:
            is_own = own[place] < 0.999 * past[place] and _reads_its_own(
                around, earlier, values[:, :, [place]], past[place]
            )
            yield TargetLeak(
                column.name, "window" if is_own else "later", float(1 - every[place] / past[place])
            )


def _reads_its_own(around: Array, earlier: int, values: Array, past: float) -> bool:
    return bool(_unexplained(np.delete(around, earlier, axis=1), values)[0] > _LEFT_OVER * past)


def _unexplained(targets: Array, values: Array) -> Array:
    """`values` is rows × (now, before) × columns. Gives each column's mean squared residual."""
    flat = values.reshape(len(values), -1)
    weights = np.linalg.pinv(targets.T @ targets, 1e-12, hermitian=True) @ (targets.T @ flat)
    now, before = (flat - targets @ weights).reshape(values.shape).transpose(1, 0, 2)
    slope = (now * before).sum(axis=0) / np.maximum((before * before).sum(axis=0), 1e-12)
    left: Array = ((now - slope * before) ** 2).mean(axis=0)
    return left
