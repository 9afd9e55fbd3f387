"""Finds the columns that could say when a row was observed."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from foldframe.audit.profile.variable import Variable
from foldframe.time.clock import date_layout

_TIME_NAME = re.compile(
    r"(?i:(^|[^a-z])(year|yr|date|time|timestamp|ts|epoch)([^a-z]|$))|[a-z](Year|Date|Time)"
)
# For the days since 1900 that a spreadsheet stores.
_DAY_NAME = re.compile(r"(?i:(^|[^a-z])(date|day)([^a-z]|$))|[a-z](Date|Day)$")
_NOT_WHEN_OBSERVED = re.compile(r"(?i)birth|born|dob|built|founded")


def find_times(variables: Sequence[Variable]) -> list[Variable]:
    """The two finest."""
    found = (v for v in variables if v.codes.size > 1 and is_time(v))
    return sorted(found, key=lambda time: (-time.codes.size * time.known, str(time.name)))[:2]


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
