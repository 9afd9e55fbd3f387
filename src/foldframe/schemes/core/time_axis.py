"""A sample laid out in time: its calendar, its timestamps, and moves along them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array, Coded, compact, highest, lowest, pair, rank
from foldframe.errors import FoldframeError, FoldframeWarning
from foldframe.keys.groups import shown_key
from foldframe.planning.timeline import Timeline
from foldframe.planning.windows import Ruler, unseen
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.pool import Pool
from foldframe.schemes.core.sizes import parse_rows
from foldframe.time.clock import Period, period_numbers
from foldframe.time.lengths import (
    Length,
    RowCount,
    Span,
    Steps,
    in_nanoseconds,
    parse_length,
    parse_point,
)

# A length, a share of the rows or a count of them.
type Size = Length | int | float

# Every zone in use is a whole number of these from UTC.
_QUARTER_HOUR = 900 * 10**9
# How many days apart the rows of one month or week may lie, and still be one observation of it.
_JITTER = {"month": 6, "week": 0}
_SCREENED_ROWS = 1_000


def parse_size(argument: str, given: Any) -> Size:
    if given is None or isinstance(given, RowCount) or arguments.is_number(given):
        return parse_rows(argument, given)
    length = parse_length(argument, given)
    assert length is not None
    return length


def allow_rounding(
    call: SchemeCall[Any], sizes: Iterable[Size | None], points: Iterable[Any] = ()
) -> None:
    """Let an engine round times to a grain that every boundary lies on, so it fetches few."""
    grain = _QUARTER_HOUR
    for size in sizes:
        if isinstance(size, Length) and isinstance(size.size, Span):
            grain = math.gcd(grain, size.size.nanoseconds, size.size.unit)
        elif size is not None:
            return
    for argument, given in points:
        point = parse_point(argument, given)
        if isinstance(point, int | float):
            return
        grain = math.gcd(grain, in_nanoseconds(point))
    call.grains = dict.fromkeys(call.named.times, grain)


class TimeAxis:
    """Points are arrays of ticks whose last axis runs over the series."""

    def __init__(self, call: SchemeCall[Any], pool: Pool) -> None:
        assert pool.times is not None
        self.call, self.pool, self.times = call, pool, pool.times
        self.clock, amounts = pool.times.clock, pool.amounts
        if pool.whole:
            amounts = ~pool.whole.is_train_only * (1 if amounts is None else amounts)
        self.line = Timeline(self.times.start, pool.series, amounts)
        self.ruler = Ruler(self.times.start, self.times.reach, pool.series)
        self.earliest = self.clock.earliest(self.line.first)

    def refuse_bare_counts(self, sizes: Mapping[str, Any]) -> None:
        for argument, size in sizes.items():
            if self.clock.is_numeric and arguments.is_whole(size):
                raise FoldframeError(
                    f"{argument}={size} could count rows or units of time={self.clock.column!r}, "
                    f"which holds numbers. Give ff.rows({size}) for the latest {size} rows, or "
                    f"ff.steps({size}) for the latest {size} values of {self.clock.column!r}."
                )

    def end_after(self, last: Array, horizon: Length | None) -> Array:
        """Where a window of this length ends, if it is to hold `last` and nothing later.

        Monthly or weekly rows whose day shifts, as business days do, stand for their whole month
        or week. Windows then follow the calendar, and so does the start of the history.
        """
        period = self.clock.period_of(horizon)
        if period is None or not self._is_periodic(period):
            return self.clock.default_end(last, horizon)
        self.earliest = self.clock.period_start(self.line.first, period)
        return self.clock.period_start(last, period, later=1)

    def _is_periodic(self, period: Period) -> bool:
        series = self.pool.series
        for rows in (slice(_SCREENED_ROWS), slice(None)):
            days = self.clock.days(self.times.start[rows])
            periods = rank(period_numbers(days, period))
            cells = compact(pair(Coded(series.codes[rows], series.size), periods))
            if (highest(days, cells) - lowest(days, cells)).max() > _JITTER[period]:
                return False
        # Weeks that keep their weekday are cut rightly as they are.
        return period == "month" or bool(np.ptp(days % 7))

    def at(self, positions: Array) -> Array:
        return self.line.at(positions, before=self.earliest - 1)

    def move(self, points: Array, *moves: tuple[Length | None, Any]) -> Array:
        """Move by each length, so many times; a negative number of times goes back.

        Whole months are added to the next duration before either is applied, so that 31 March
        less two months is 31 January however it is asked for.
        """
        months: Span | None = None
        for length, times in moves:
            if length is None:
                continue
            self.clock.admit(length)
            size = length.size
            if isinstance(size, Span):
                span = size * times if months is None else months + size * times
                months = span if span.is_whole_months else None
                points = points if months else self.clock.shift(points, span)
                continue
            points, months = points if months is None else self.clock.shift(points, months), None
            if isinstance(size, Steps):
                moved = self.at(self.line.position(points) + size.n * times)
                points = np.where(np.equal(times, 0), points, moved)
            else:
                fits = abs(size) * int(np.abs(times).max()) < 2**62
                points = points + (size if fits else float(size)) * times
        return points if months is None else self.clock.shift(points, months)

    def settle(
        self, sides: Sequence[Array], fits: Array | bool = True
    ) -> tuple[list[Array], Array]:
        """Drop the series that lack a side, then the groups that an earlier side has seen.

        Returns the sides, and which series they hold.
        """
        whole = np.logical_and.reduce([self.ruler.occupied(side) for side in sides]) & fits
        settled = [self.ruler.only(side, whole) for side in sides]
        if self.pool.ids and whole.any():
            earlier = settled[0]
            for index in range(1, len(settled)):
                settled[index] = unseen(settled[index], earlier, self.pool.ids)
                earlier = earlier | settled[index]
                if not settled[index].any():
                    raise FoldframeError(
                        f"group= keeps only unseen groups on a later side, but every group in one "
                        f"window of time={self.clock.column!r}{self.pool.where} also has earlier "
                        "rows. To predict the future of known groups, leave group= out."
                    )
        return settled, whole

    def warn_of_short_series(self, short: Array) -> None:
        if not short.any():
            return
        key = self.call.named.by[0]
        example = shown_key(self.pool.rows, key, self.pool.series, short.argmax())
        self.call.warn(
            FoldframeWarning(
                f"{int(short.sum()):,} of the {len(short):,} series of by={key!r}, such as "
                f"{example}, are too short for a window or "
                "have no rows in one. They are on no side there."
            )
        )

    def describe(self) -> str:
        first, last = self.clock.show(self.line.first.min()), self.clock.show(self.line.last.max())
        return f"time={self.clock.column!r}{self.pool.where} runs from {first} to {last}"
