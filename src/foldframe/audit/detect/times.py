"""Finds the columns that could say when a row was observed."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.audit.profile.names import words_of
from foldframe.audit.profile.variable import Variable
from foldframe.time.clock import date_layout

_TIME_NAME = re.compile(
    r"(?i:(^|[^a-z])(year|yr|date|time|timestamp|ts|epoch)([^a-z]|$))|[a-z](Year|Date|Time)"
)
# For the days since 1900 that a spreadsheet stores.
_DAY_NAME = re.compile(r"(?i:(^|[^a-z])(date|day)([^a-z]|$))|[a-z](Date|Day)$")
_NOT_WHEN_OBSERVED = re.compile(
    r"(?i)birth|born|dob|built|blt|founded|remod|renovat|construct|establish|vintage|graduat|model"
)
_STARTS, _ENDS = {"start", "begin", "onset", "from"}, {"end", "stop", "offset", "to"}
_CLOCKS = {"elapsed", "timestamp", "time", "t", "ts", "seconds", "sec", "secs"}
_LEAST_MOMENTS = 50
_NEARLY_ALL = 0.99


@dataclass(frozen=True)
class EventTime:
    """When rows were observed. For windows, `start` and `end` are their two ends."""

    start: Variable
    end: Variable | None = None

    @property
    def names(self) -> list[Hashable]:
        return [self.start.name, *([self.end.name] if self.end else [])]


def find_times(variables: Sequence[Variable]) -> list[EventTime]:
    """The two finest."""
    windows = list(_overlapping_windows(variables))
    taken = {name for window in windows for name in window.names}
    varied = (v for v in variables if v.codes.size > 1 and v.name not in taken)
    found = [EventTime(v) for v in varied if is_time(v) or _is_elapsed(v)]
    found.sort(key=lambda time: (-time.start.codes.size * time.start.known, str(time.start.name)))
    return [*windows, *found][:2]


def is_coarser_form(time: Variable, finer: Variable) -> bool:
    """As a year is of its dates: wherever it is known, it only rises as they do."""
    is_known = (time.codes.codes < time.codes.size) & (finer.codes.codes < finer.codes.size)
    if time.codes.size >= finer.codes.size or is_known.sum() < _NEARLY_ALL * time.known:
        return False
    own = time.codes.codes[is_known][np.argsort(finer.codes.codes[is_known], kind="stable")]
    return bool((own == np.maximum.accumulate(own)).mean() >= _NEARLY_ALL)


def _moments(variable: Variable) -> Array | None:
    """Its numbers, if most rows have one of their own. A unit's own clock starts at 0 for each."""
    is_fine = variable.codes.size >= max(_LEAST_MOMENTS, 0.9 * variable.known)
    if not is_fine or variable.values.dtype == pl.String or variable.kind == "text":
        return None
    numbers = variable.values.to_physical().cast(pl.Float64).to_numpy()
    return None if np.isinf(numbers).any() else numbers


def _is_elapsed(variable: Variable) -> bool:
    """A duration has such a name too, but is neither evenly spaced nor logged in order."""
    words = set(words_of(variable.name))
    if words.isdisjoint(_CLOCKS) or (moments := _moments(variable)) is None:
        return False
    moments = moments[~np.isnan(moments)]
    gaps = np.diff(np.unique(moments))
    is_logged = not words.isdisjoint({"elapsed", "timestamp"}) and (np.diff(moments) >= 0).all()
    return bool(is_logged or np.isclose(gaps, np.median(gaps), rtol=0.01).mean() > 0.8)


def _overlapping_windows(variables: Sequence[Variable]) -> Iterator[EventTime]:
    def by_rest(marks: set[str]) -> dict[frozenset[str], Variable]:
        named = ((frozenset(words_of(v.name)), v) for v in variables)
        return {words - marks: v for words, v in named if words & marks}

    ends = by_rest(_ENDS)
    for rest, start in by_rest(_STARTS).items():
        if rest not in ends or start.values.dtype != ends[rest].values.dtype:
            continue
        if rest & {"lat", "lon", "lng", "latitude", "longitude", "x", "y", "pos", "position"}:
            continue
        first, last = _moments(start), _moments(ends[rest])
        if first is None or last is None or (last < first).any():
            continue
        order = np.argsort(first)
        lengths = (last - first)[~np.isnan(last - first)]
        is_sliding = len(lengths) and np.isclose(lengths, np.median(lengths), 0.01).mean() > 0.8
        if is_sliding and (first[order[1:]] < last[order[:-1]]).mean() > 0.5:
            yield EventTime(start, ends[rest])


def is_time(variable: Variable) -> bool:
    if _NOT_WHEN_OBSERVED.search(str(variable.name)):
        return False
    if variable.kind != "whole" or not variable.known:
        return variable.kind == "time"
    numbers = variable.values.drop_nulls().cast(pl.Float64).to_numpy()
    low, high = numbers.min(), numbers.max()
    if low > 10**7 and high < 10**14 and date_layout(numbers.astype(np.int64)):
        return True
    if 20_000 <= low <= high <= 60_000 and _DAY_NAME.search(str(variable.name)):
        return True
    # Years and seconds since 1970 look like any other number, unless the name agrees.
    is_plausible = 1800 <= low <= high <= 2100 or any(
        5e8 <= low / u <= high / u <= 4e9 for u in (1, 1e3, 1e6, 1e9)
    )
    return bool(is_plausible and _TIME_NAME.search(str(variable.name)))
