"""Lengths of time and points in it, as users give them."""

import datetime as dt
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldframe import arguments
from foldframe.backends.encoding import NANOSECONDS
from foldframe.backends.saved_text import ISO_8601
from foldframe.errors import FoldframeError, brief
from foldframe.spelling import current, keyword

DAY = NANOSECONDS["d"]
_FIXED = {"h": 3_600 * 10**9, "m": 60 * 10**9} | {u: n for u, n in NANOSECONDS.items() if u != "d"}
_DAYS = {"d": 1, "w": 7}
_MONTHS = {"mo": 1, "q": 3, "y": 12}
_TERM = re.compile(r"(\d+)(ns|us|ms|mo|[smhdwqy])")


@dataclass(frozen=True)
class Steps:
    """A count of distinct timestamps."""

    n: Any

    def __repr__(self) -> str:
        return f"ff.steps({self.n})"


def steps(n: int) -> Steps:
    """A length of `n` distinct timestamps, however far apart they lie.

    Examples:
        >>> days = pl.DataFrame({"day": [1, 2, 2, 10, 50]})
        >>> days.cv.holdout(ff.steps(2), time="day")["set"].to_list()
        ['train', 'train', 'train', 'test', 'test']
    """
    return Steps(arguments.whole("n", n, 0, 2**40))


@dataclass(frozen=True)
class RowCount:
    """A count of rows."""

    n: int

    def __repr__(self) -> str:
        return f"ff.rows({self.n})"


def rows(n: int) -> RowCount:
    """A side of `n` rows. With a numeric `time`, a bare number could also mean its units.

    Examples:
        >>> days = pl.DataFrame({"day": [1, 2, 3, 3]})
        >>> days.cv.holdout(ff.rows(2), time="day")["set"].to_list()
        ['train', 'train', 'test', 'test']
    """
    return RowCount(arguments.whole("n", n, 1, 2**40))


@dataclass(frozen=True)
class Span:
    """A calendar duration. The fields may be arrays, for many multiples at once."""

    months: Any = 0
    days: Any = 0
    nanoseconds: Any = 0
    # The finest unit that it was given in, in nanoseconds.
    unit: int = DAY

    def __mul__(self, times: Any) -> Span:
        # Floats keep an absurd multiple from wrapping round before the clock refuses it.
        huge = abs(self.nanoseconds) * int(np.abs(times).max()) >= 2**63
        fixed = float(self.nanoseconds) if huge else self.nanoseconds
        return Span(self.months * times, self.days * times, fixed * times)

    def __add__(self, other: Span) -> Span:
        return Span(
            self.months + other.months, self.days + other.days, self.nanoseconds + other.nanoseconds
        )

    @property
    def is_whole_months(self) -> bool:
        return not (np.any(self.days) or np.any(self.nanoseconds))

    @property
    def boundary(self) -> int:
        """Windows of this length end on a multiple of so many nanoseconds, in local time."""
        return DAY if self.months or self.days or self.nanoseconds >= DAY else self.unit


@dataclass(frozen=True)
class Length:
    """A length, with the argument and value that gave it, for messages."""

    argument: str
    given: Any
    size: Span | Steps | int | float

    def __str__(self) -> str:
        return keyword(self.argument, brief(self.given))


type LengthLike = str | dt.timedelta | Steps | int | float
type SizeLike = LengthLike | RowCount
type PointLike = str | dt.date | dt.timedelta | pd.Period | int | float


def parse_length(argument: str, given: Any, *, may_be_zero: bool = False) -> Length | None:
    """The length that an argument gives; None where it gives none, or one that may be zero is."""
    if given is None:
        return None
    size = _size(argument, given)
    if isinstance(size, Span):
        amount = (size.months * 31 + size.days) * DAY + size.nanoseconds
        if amount >= 2**63:
            raise FoldframeError(
                f"{keyword(argument, brief(given))} is too long: the limit is 280 years."
            )
    else:
        amount = size.n if isinstance(size, Steps) else size
    if amount < 0 or (amount == 0 and not may_be_zero):
        least = "zero or more" if may_be_zero else "more than zero"
        raise FoldframeError(f"{keyword(argument, brief(given))} must be {least}.")
    return Length(argument, given, size) if amount else None


def _size(argument: str, given: Any) -> Span | Steps | int | float:
    if isinstance(given, Steps):
        return given
    if (length := _as_timedelta(given)) is not None:
        total = (length.days * 86_400 + length.seconds) * 10**9
        total += length.microseconds * 1_000 + length.nanoseconds
        if total % DAY == 0:
            return Span(days=total // DAY)
        return Span(nanoseconds=total, unit=next(u for u in _FIXED.values() if total % u == 0))
    if arguments.is_number(given):
        return int(given) if given == int(given) and abs(given) < 2**62 else float(given)
    text = given.replace(" ", "") if isinstance(given, str) else ""
    if re.match(ISO_8601, text) or isinstance(given, dt.date):
        raise FoldframeError(
            f"{keyword(argument, brief(given))} is a date, not a length of time such as '1mo'. To "
            "cut at a date, use holdout(time=..., cutoffs=date)."
        )
    # "1M" is a month to pandas and would be a minute if lowered, so it stays an error.
    text = re.sub(r"(?!M(?![oO]))[A-Z]", lambda letter: letter[0].lower(), text)
    if not text or _TERM.sub("", text):
        raise FoldframeError(
            f"{keyword(argument, brief(given))} is not a length of time. Give a duration such as "
            "'7d', '1mo' or '36h' (units: y, q, mo, w, d, h, m, s, ms, us, ns), a timedelta, a "
            f"number for a numeric column, or {current().steps('n')}."
        )
    terms = [(int(number), unit) for number, unit in _TERM.findall(text)]
    months, days, nanoseconds = (
        sum(number * sizes.get(unit, 0) for number, unit in terms)
        for sizes in (_MONTHS, _DAYS, _FIXED)
    )
    return Span(months, days, nanoseconds, min(_FIXED.get(unit, DAY) for _, unit in terms))


def _as_timedelta(given: Any) -> pd.Timedelta | None:
    is_duration = isinstance(given, dt.timedelta | np.timedelta64)
    length = pd.to_timedelta(given, errors="coerce") if is_duration else None
    return length if isinstance(length, pd.Timedelta) else None


def list_points(cutoffs: Any) -> list[Any]:
    """`cutoffs=`, which is one point or several."""
    is_many = isinstance(cutoffs, Iterable) and not isinstance(cutoffs, str)
    points = list(cutoffs) if is_many else [cutoffs]
    if not points:
        raise FoldframeError("cutoffs= is empty. List the times at which windows start.")
    return points


def parse_point(argument: str, given: Any) -> pd.Timestamp | pd.Timedelta | int | float:
    """A moment, an elapsed time or a number."""
    if arguments.is_number(given):
        return int(given) if arguments.is_whole(given) else float(given)
    if isinstance(given, pd.Period):
        return given.start_time
    if (elapsed := _as_timedelta(given)) is not None:
        return elapsed
    is_iso = isinstance(given, str) and re.match(ISO_8601, given.strip())
    if is_iso or isinstance(given, dt.date | np.datetime64):
        moment = pd.to_datetime(given, errors="coerce")
        if isinstance(moment, pd.Timestamp):
            return moment
    raise FoldframeError(
        f"{keyword(argument, brief(given))} is not a point in time. Give a date, a datetime, ISO "
        "text such as '2024-06-01', or a number for a numeric column."
    )


def in_nanoseconds(point: pd.Timestamp | pd.Timedelta) -> int:
    return int(point.asm8.view(np.int64)) * NANOSECONDS[point.unit]
