"""The calendar of a time column: shifts, midnights and wording, for times held as ticks."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.errors import FoldframeError, brief
from foldframe.spelling import current, keyword
from foldframe.time.lengths import DAY, Length, Span, Steps, in_nanoseconds, parse_point

type Period = Literal["month", "week"]
# 1970 began on a Thursday, and weeks begin on a Monday.
_DAYS_SINCE_MONDAY = 3
_DIGIT_LAYOUTS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def period_numbers(days: Array, period: Period) -> Array:
    """Days since 1970 as months or weeks since then."""
    numbers: Array
    if period == "week":
        numbers = (days + _DAYS_SINCE_MONDAY) // 7
    else:
        numbers = days.view("M8[D]").astype("M8[M]").view(np.int64)
    return numbers


def date_layout(numbers: Array) -> str | None:
    """The format in which these whole numbers are dates, if they are and span two of its units."""
    layout = _DIGIT_LAYOUTS.get(len(str(numbers[0]))) if len(numbers) else None
    for some in (numbers[:100], numbers) if layout else ():
        texts = pl.Series(some).unique().cast(pl.String)
        # The parser needs a day, and with an hour its minute.
        whole = (texts + "01" if layout == "%Y%m" else texts).str.pad_end(14, "0")
        years = whole.str.to_datetime("%Y%m%d%H%M%S", strict=False).dt.year()
        if years.has_nulls() or not years.is_between(1800, 2200).all():
            return None
    return layout if layout and numbers.min() // 100 < numbers.max() // 100 else None


@dataclass(frozen=True)
class Clock:
    """What one time column's ticks mean. `ticks` are its known values, to judge lengths by."""

    column: Hashable
    kind: Literal["dates", "durations", "whole numbers", "numbers"]
    dtype: pl.DataType
    unit: Literal["us", "ns"] = "us"
    zone: Any = None
    period: Any = None
    # Whether the call named the zone, so that a time without one can be read in it.
    is_zone_named: bool = False
    ticks: Callable[[], Array] = field(default=lambda: np.zeros(0, np.int64), compare=False)

    @property
    def is_numeric(self) -> bool:
        return self.kind.endswith("numbers")

    @property
    def tick(self) -> int:
        """Nanoseconds in a tick."""
        return 1 if self.unit == "ns" else 1_000

    def admit(self, *lengths: Length | None) -> None:
        """Refuse a length that does not suit the column."""
        for length in lengths:
            if length is None or isinstance(length.size, Steps):
                continue
            where = f"{keyword('time', repr(self.column))} holds {self.kind}"
            if self.is_numeric and isinstance(length.size, Span):
                raise FoldframeError(
                    f"{length} is a calendar duration, but {where}. Give a number in the "
                    f"column's own units, or {current().steps('n')}, or turn the column into dates."
                )
            if not self.is_numeric and not isinstance(length.size, Span):
                n = max(1, int(length.size))
                raise FoldframeError(
                    f"{length} has no unit, and {where}. Give a duration such as '{n}d', or "
                    f"{current().steps(n)} to count distinct timestamps."
                )
            if self.kind == "whole numbers" and (layout := date_layout(self.ticks())):
                raise FoldframeError(
                    f"{length} would be added to numbers, but those of "
                    f"{keyword('time', repr(self.column))} look like dates, such as "
                    f"{self.ticks()[0]}, whose differences are not lengths of time. Turn them "
                    f"into dates, with the format {layout!r}, or use {current().steps('n')}."
                )
            minutes = isinstance(length.given, str) and re.fullmatch(
                r"\s*(\d+)\s*m\s*", length.given
            )
            if minutes and self.kind == "dates" and self._has_only_days():
                raise FoldframeError(
                    f"{length} is {minutes[1]} minutes, but {keyword('time', repr(self.column))} "
                    f"holds whole days. For months, write '{minutes[1]}mo'."
                )
            if self.kind == "durations" and isinstance(length.size, Span) and length.size.months:
                raise FoldframeError(
                    f"{length} counts months, which have no fixed length, and {where}. "
                    "Give it in days, such as '30d'."
                )

    def _has_only_days(self) -> bool:
        ticks, day = self.ticks(), DAY // self.tick
        return not any((self._to_local(some) % day).any() for some in (ticks[:100], ticks))

    def shift(self, points: Array, by: Span | Any) -> Array:
        """Move by a number, or by months, then days in local time, then elapsed time."""
        if not isinstance(by, Span):
            moved: Array = points + by
            return moved
        reach = (np.abs(by.months) * 31.0 + np.abs(by.days) + 2) * DAY + np.abs(by.nanoseconds)
        if points.size and np.abs(points).max() + np.max(reach) / self.tick >= 2**63:
            raise FoldframeError(
                f"The windows reach past the dates that {keyword('time', repr(self.column))} can "
                "hold. Use shorter lengths or fewer windows."
            )
        if np.any(by.months) or np.any(by.days):
            local = self._add_months(self._to_local(points), by.months)
            forward = bool(np.any(by.months > 0) or np.any(by.days > 0))
            moved = self._from_local(local + by.days * (DAY // self.tick), forward)
            points = np.where((by.months == 0) & (by.days == 0), points, moved)
        shifted: Array = points - np.asarray(-by.nanoseconds // self.tick, np.int64)
        return shifted

    def _add_months(self, local: Array, months: Any) -> Array:
        if not np.any(months):
            return local
        local, months = np.broadcast_arrays(local, months)
        result: Array = local.copy()
        for count in np.unique(months[..., 0]).tolist():
            chosen = months == count
            moments = pl.Series(local[chosen]).cast(pl.Datetime(self.unit))
            result[chosen] = moments.dt.offset_by(f"{count}mo").to_physical().to_numpy()
        return result

    def _index(self, ticks: Array) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(ticks.ravel().view(f"M8[{self.unit}]"))

    def _to_local(self, ticks: Array) -> Array:
        if self.zone is None:
            return ticks
        local = self._index(ticks).tz_localize("UTC").tz_convert(self.zone).tz_localize(None)
        return local.to_numpy().view(np.int64).reshape(ticks.shape)

    def _from_local(self, local: Array, forward: bool = False) -> Array:
        """A repeated hour means its first pass. A move never overshoots a skipped hour."""
        if self.zone is None:
            return local
        zoned = self._index(local).tz_localize(
            self.zone,
            ambiguous=np.ones(local.size, bool),
            nonexistent="shift_backward" if forward else "shift_forward",
        )
        return zoned.tz_convert(None).to_numpy().view(np.int64).reshape(local.shape)

    def earliest(self, first: Array) -> Array:
        """How early a history may start: the first row's midnight."""
        if self.is_numeric:
            return first
        local = self._to_local(first)
        return self._from_local(local - local % (DAY // self.tick))

    def days(self, ticks: Array) -> Array:
        """Local dates, as days since 1970."""
        return self._to_local(ticks) // (DAY // self.tick)

    def period_of(self, length: Length | None) -> Period | None:
        """The unit of a length that is whole months or whole weeks on a calendar."""
        size = length and length.size
        if self.kind != "dates" or self.period is not None or not isinstance(size, Span):
            return None
        if size.is_whole_months:
            return "month"
        return None if size.months or size.nanoseconds or size.days % 7 else "week"

    def period_start(self, ticks: Array, period: Period, later: int = 0) -> Array:
        """The start of each time's month or week, or of the one so many `later`."""
        numbers = period_numbers(self.days(ticks), period) + later
        if period == "week":
            days = numbers * 7 - _DAYS_SINCE_MONDAY
        else:
            days = numbers.view("M8[M]").astype("M8[D]").view(np.int64)
        return self._from_local(days * (DAY // self.tick))

    def default_end(self, last: Array, horizon: Length | None) -> Array:
        """The first boundary after the latest time."""
        size = None if horizon is None else horizon.size
        if self.kind == "whole numbers":
            return last + 1
        if self.kind == "numbers":
            # Just clear of the rounding in sums such as 1.0 - 0.3.
            margin = 1e-9 * size if isinstance(size, int | float) else 0
            end: Array = last + np.maximum(margin, 8 * np.spacing(np.abs(last)))
            return end
        if self.period is not None:
            following = (self._index(last).to_period(self.period) + 1).to_timestamp()
            return following.as_unit(self.unit).to_numpy().view(np.int64)
        unit = max(1, (size.boundary if isinstance(size, Span) else DAY) // self.tick)
        local = self._to_local(last)
        to_go = unit - local % unit
        end = self._from_local(local + to_go) if unit * self.tick == DAY else last + to_go
        return np.where(end > last, end, last + to_go)

    def ticks_of(self, argument: str, given: Any) -> int | float:
        point = parse_point(argument, given)
        wanted = {"dates": pd.Timestamp, "durations": pd.Timedelta}.get(self.kind, int | float)
        if not isinstance(point, wanted):
            raise FoldframeError(
                f"{keyword(argument, brief(given))} does not suit "
                f"{keyword('time', repr(self.column))}, which holds {self.kind}. Give a value of "
                "the same kind."
            )
        if isinstance(point, int | float):
            return point
        if isinstance(point, pd.Timestamp) and point.tzinfo is None and self.is_zone_named:
            point = point.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        if isinstance(point, pd.Timestamp) and (point.tzinfo is None) != (self.zone is None):
            raise FoldframeError(
                f"{keyword(argument, brief(given))} has a time zone, but "
                f"{keyword('time', repr(self.column))} has none. Leave the zone out."
                if self.zone is None
                else f"{keyword(argument, brief(given))} has no time zone, but "
                f"{keyword('time', repr(self.column))} is in "
                f"{self.zone}. Give pd.Timestamp({str(point)!r}, tz={str(self.zone)!r})."
            )
        ticks = -(-in_nanoseconds(point) // self.tick)
        if abs(ticks) >= 2**63:
            raise FoldframeError(
                f"{keyword(argument, brief(given))} is past the dates that "
                f"{keyword('time', repr(self.column))} can hold."
            )
        return ticks

    def show(self, ticks: Any) -> str:
        if self.is_numeric:
            return str(int(ticks)) if ticks == int(ticks) else f"{ticks:.10g}"
        if self.kind == "durations":
            return str(pd.Timedelta(int(ticks), self.unit)).removesuffix(" 00:00:00")
        local = self._to_local(np.array([ticks], np.int64)).view(f"M8[{self.unit}]")
        return str(np.datetime_as_string(local[0], unit="auto")).replace("T", " ")

    def restore(self, ticks: pl.Series) -> pl.Series:
        """Ticks as values of the column's own type."""
        if self.kind == "durations":
            ticks = ticks.cast(pl.Duration(self.unit))
        elif self.kind == "dates":
            ticks = ticks.cast(pl.Datetime(self.unit, getattr(self.dtype, "time_zone", None)))
        return ticks.cast(self.dtype)

    def for_axis(self, ticks: Array) -> Array:
        """Ticks as a plot shows them: local datetimes, days elapsed, or the numbers themselves."""
        if self.kind == "dates":
            return self._to_local(ticks.astype(np.int64)).view(f"M8[{self.unit}]")
        return ticks if self.is_numeric else ticks / (DAY // self.tick)
