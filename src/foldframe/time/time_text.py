"""Reads times that are written as text, in any spelling that has one reading for the column."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.encoding import encode
from foldframe.backends.saved_text import ISO_8601, as_numbers, parse_iso, without_null_words
from foldframe.errors import FoldframeError, brief, from_table

_CLOCK = r"(?i)(T|[ ,]+|^)\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?( ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?))?"
_HAS_YEAR = r"\d{4}|\d\D+\d+\D+\d\d|\d\W*[A-Za-z]{3,}\W*\d\d"
_WEEKDAY = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+"
_ZONED = r"(?i):\d\d(\.\d+)?( ?[AP]M)? ?([ZU+-]|GMT)"
_THREE_NUMBERS = r"^(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{2}|\d{4})$"
# Each reading of three numbers: the fields that they stand for, and how to ask for it.
_READINGS = {
    ("day", "month", "year"): {"dayfirst": True},
    ("month", "day", "year"): {"dayfirst": False},
    ("year", "month", "day"): {"yearfirst": True},
}
_DIRECTIVES = {"day": "%d", "month": "%m", "year": "%Y"}
_ANY_DAY = "2000-01-01"


class UnreadableTimes(FoldframeError):
    """Why some text is not times. `layouts` are the formats that a user could parse it with."""

    def __init__(self, cause: str, layouts: tuple[str, ...] = ()) -> None:
        super().__init__(cause)
        self.layouts = layouts


def parse_times(texts: pl.Series) -> pl.Series:
    """Distinct texts as datetimes; in UTC if they have offsets."""
    texts = without_null_words(texts)
    zoned = texts.str.contains(_ZONED)
    if zoned.any() and not zoned.all():
        raise UnreadableTimes(
            f"mixes times with a UTC offset ({from_table(repr(texts.filter(zoned)[0]))}) and "
            f"without ({from_table(repr(texts.filter(~zoned)[0]))}). Parse the column into one "
            "zone first."
        )
    if texts.str.contains(ISO_8601).all():
        parsed = parse_iso(texts)
    else:
        _refuse_numbers(texts)
        # A column has few dates and few times of day, however many pairs of them it has.
        dates = encode(texts.str.replace(_CLOCK, "").str.replace(_WEEKDAY, "").str.strip_chars())
        clocks = encode(
            texts.str.extract(_CLOCK, 0).str.strip_chars_start("T ,").fill_null("00:00")
        )
        since = _read(_ANY_DAY + " " + clocks.values) - np.datetime64(_ANY_DAY, "us")
        parsed = pl.Series(_read_dates(dates.values, texts)[dates.codes] + since[clocks.codes])
    wrong = parsed.is_null() & texts.is_not_null()
    if wrong.any():
        raise UnreadableTimes(
            f"holds text that is not a date, such as {from_table(brief(texts.filter(wrong)[0]))}. "
            "Mend it, or parse the column in its own format first."
        )
    return parsed.dt.replace_time_zone("UTC") if zoned.any() else parsed


def _refuse_numbers(texts: pl.Series) -> None:
    is_number = texts.cast(pl.Float64, strict=False).is_not_null()
    if is_number.any() and as_numbers(texts) is None:
        raise UnreadableTimes(
            f"mixes numbers, such as {from_table(brief(texts.filter(is_number)[0]))}, with other "
            f"text, such as {from_table(brief(texts.filter(~is_number).drop_nulls()[0]))}. If "
            "these are dates and those a spreadsheet's serial numbers, turn the numbers into "
            "dates before joining the frames: pd.to_datetime(numbers, unit='D', "
            "origin='1899-12-30')."
        )


def _read(texts: pl.Series, **reading: Any) -> Array:
    moments = pd.to_datetime(texts.to_list(), format="mixed", utc=True, errors="coerce", **reading)
    return np.array(moments.tz_localize(None), "M8[us]")


def _read_dates(dates: pl.Series, texts: pl.Series) -> Array:
    """The parser falls back on another order value by value, so its answers are checked."""
    # Without a year, the parser would supply one.
    has_year, is_open = (
        dates.str.contains(p).fill_null(False) for p in (_HAS_YEAR, _THREE_NUMBERS)
    )
    parsed = _read(dates.set(is_open | ~has_year, None))
    if not is_open.any():
        return parsed
    numbers = dates.filter(is_open).str.extract_groups(_THREE_NUMBERS).struct.unnest()
    fitting = {}
    for fields, reading in _READINGS.items():
        moments = pl.Series(_read(dates.filter(is_open), **reading))
        pairs = zip(fields, numbers.cast(pl.Int32), strict=True)
        if all((getattr(moments.dt, f)() % 100).eq_missing(n % 100).all() for f, n in pairs) and (
            fields[0] != "year" or (numbers[:, 2].str.len_chars() == 2).all()
        ):
            fitting[fields] = moments.to_numpy()
    readings = list(fitting.values())
    if readings and all((other == readings[0]).all() for other in readings):
        parsed[is_open.to_numpy()] = readings[0]
        return parsed
    clock = ":".join(["%H", "%M", "%S"][: 1 + texts.drop_nulls()[0].count(":")])
    raise _unclear(
        dates.filter(is_open).sort()[0], f" {clock}" if ":" in clock else "", list(fitting)
    )


def _unclear(example: str, clock: str, readings: list[tuple[str, str, str]]) -> UnreadableTimes:
    if not readings:
        return UnreadableTimes(
            f"holds dates such as {from_table(repr(example))}, and no one order of day, month and "
            "year fits them all. Mend them, or parse each source in its own format first."
        )
    separator = next(character for character in example if not character.isdigit())
    year = "%Y" if example[-4:].isdigit() else "%y"
    layouts = (separator.join(_DIRECTIVES[field] for field in fields) for fields in readings)
    return UnreadableTimes(
        f"holds dates such as {from_table(repr(example))} that can be read "
        f"{' or '.join(f'{fields[0]} first' for fields in readings)}. Parse the column first:",
        tuple(layout.replace("%Y", year) + clock for layout in layouts),
    )
