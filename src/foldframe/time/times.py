"""Reads a time column, and the column of when labels are known, as ticks of one clock."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from foldframe.arrays import Array, count
from foldframe.backends.encoding import NANOSECONDS, as_whole_numbers, is_text, without_nan
from foldframe.backends.rows import RowSummary
from foldframe.backends.saved_text import as_numbers, without_null_words
from foldframe.errors import FoldframeError, brief, counted, from_table
from foldframe.spelling import keyword
from foldframe.time.clock import Clock
from foldframe.time.time_text import UnreadableTimes, parse_times

# Far-off placeholders such as 9999-12-31 stop here, with room left to add a gap.
_FARTHEST = 8 * 10**18


@dataclass(frozen=True)
class Times:
    """Each row's time, as ticks of `clock`."""

    clock: Clock
    start: Array
    # When each row's label is known: `start` itself without `label_end`.
    reach: Array
    # For `time` and `label_end`, a mask of the rows that lack it, if any do.
    missing: dict[str, Array]

    def pick(self, rows: RowSummary) -> Times:
        start = rows.pick(self.start)
        reach = start if self.reach is self.start else rows.pick(self.reach)
        masks = {argument: rows.pick(mask) for argument, mask in self.missing.items()}
        return Times(self.clock, start, reach, {a: mask for a, mask in masks.items() if mask.any()})


def read_times(rows: RowSummary, time: Hashable, label_end: Hashable | None = None) -> Times:
    whole = replace(rows, positions=None)
    times = rows.remember(("times", time, label_end), lambda: _read(whole, time, label_end))
    times = times.pick(rows)
    if label_end is not None:
        early = times.reach < times.start
        for mask in times.missing.values():
            early &= ~mask
        if early.any():
            row = int(early.argmax())
            raise FoldframeError(
                f"{keyword('label_end', repr(label_end))} is before {keyword('time', repr(time))} "
                f"in {counted(rows.total_of(early), 'row')}: one label starts at "
                f"{times.clock.show(times.start[row])} and ends at "
                f"{times.clock.show(times.reach[row])}. Mend those rows, or swap the two columns."
            )
    return times


def _read(rows: RowSummary, time: Hashable, label_end: Hashable | None) -> Times:
    starts = _series(rows, "time", time)
    clock = _clock(rows, time, starts)
    named = {"time": starts}
    if label_end is not None:
        named["label_end"] = ends = _series(rows, "label_end", label_end)
        other = _clock(rows, label_end, ends)
        if clock.is_numeric and other.is_numeric:
            if clock.kind != other.kind:
                named = {argument: series.cast(pl.Float64) for argument, series in named.items()}
        elif ends.null_count() < len(ends) and (
            clock.kind != other.kind or (clock.zone is None) != (other.zone is None)
        ):
            raise FoldframeError(
                f"{keyword('label_end', repr(label_end))} holds {ends.dtype}, but "
                f"{keyword('time', repr(time))} holds {starts.dtype}. Give both the same type, "
                "with a time zone on both or neither."
            )
    ticks = [_ticks(series, clock) for series in named.values()]
    missing = {a: series.is_null().to_numpy() for a, series in named.items() if series.has_nulls()}
    clock = replace(
        clock, ticks=lambda: ticks[0][~missing["time"]] if "time" in missing else ticks[0]
    )
    return Times(clock, ticks[0], ticks[-1], missing)


def _series(rows: RowSummary, argument: str, name: Hashable) -> pl.Series:
    series = without_nan(rows.series(name))
    if series.null_count() == len(series):
        return pl.repeat(None, len(series), dtype=pl.Int64, eager=True)
    if is_text(series.dtype):
        encoded = rows.encode(name)
        unused = pl.Series(count(encoded.codes, len(encoded.values)) == 0)
        texts = encoded.values.set(unused, None)
        parse = partial(_parse, texts, argument, name, rows)
        is_whole = rows.positions is None
        parsed = rows.remember(("parsed", name), parse, name) if is_whole else parse()
        return parsed.gather(encoded.codes)
    if series.dtype.is_numeric():
        if series.dtype.is_float() and series.is_infinite().any():
            raise FoldframeError(
                f"{keyword(argument, repr(name))} holds infinite values. Replace them with nulls "
                "or numbers."
            )
        whole = as_whole_numbers(series)
        return series.cast(pl.Float64) if whole is None else whole
    if series.dtype not in (pl.Date, pl.Datetime, pl.Duration):
        raise FoldframeError(
            f"{keyword(argument, repr(name))} holds {series.dtype}, which is not a time. Use "
            "dates, datetimes, durations, periods, numbers or dates as text."
        )
    return series


def _parse(texts: pl.Series, argument: str, name: Hashable, rows: RowSummary) -> pl.Series:
    if as_numbers(texts) is not None:
        raise FoldframeError(
            f"{keyword(argument, repr(name))} holds numbers as text, such as "
            f"{from_table(brief(without_null_words(texts).drop_nulls()[0]))}. "
            f"Parse it first: {rows.source.code_to_parse(name, None)}"
        )
    try:
        return parse_times(texts)
    except UnreadableTimes as error:
        ways = (f" {rows.source.code_to_parse(name, layout)}" for layout in error.layouts)
        raise FoldframeError(f"{keyword(argument, repr(name))} {error}{' or'.join(ways)}") from None


def _clock(rows: RowSummary, name: Hashable, series: pl.Series) -> Clock:
    dtype, asked = series.dtype, rows.source.calendars.get(name)
    if asked and not getattr(dtype, "time_zone", None) and series.null_count() < len(series):
        raise FoldframeError(
            f"{keyword('zone', repr(asked.key))} cannot be used: {name!r} has no time zone, so it "
            "is already in local time. Leave it out, or give the column the zone that it is in."
        )
    if dtype.is_numeric():
        return Clock(name, "whole numbers" if dtype.is_integer() else "numbers", dtype)
    zone = getattr(dtype, "time_zone", None)
    return Clock(
        name,
        "durations" if dtype == pl.Duration else "dates",
        dtype,
        "ns" if getattr(dtype, "time_unit", None) == "ns" else "us",
        zone and (asked or rows.source.zone(name) or zone),
        rows.source.period(name),
        asked is not None,
    )


def _ticks(series: pl.Series, clock: Clock) -> Array:
    physical = series.to_physical()
    numbers = (physical.fill_null(0) if physical.has_nulls() else physical).to_numpy()
    if series.dtype.is_numeric():
        return numbers if series.dtype.is_float() else numbers.astype(np.int64, copy=False)
    tick = NANOSECONDS[getattr(series.dtype, "time_unit", "d")]
    if tick <= clock.tick:
        return numbers if tick == clock.tick else numbers // (clock.tick // tick)
    scale = tick // clock.tick
    if clock.unit == "ns":
        numbers = numbers.clip(-_FARTHEST // scale, _FARTHEST // scale)
    ticks: Array = np.multiply(numbers, scale, dtype=np.int64)
    return ticks
