"""ISO 8601 text, whose first value's layout is tried on the whole column."""

import datetime as dt
import itertools

import polars as pl
import pytest

from foldframe.time.time_text import parse_times

CLOCKS = ["05:06", "05:06:07", "05:06:07.5", "05:06:07.123456"]
LOCAL = ["2021-03-04", *map("".join, itertools.product(["2021-03-04"], "T ", CLOCKS))]
ZONED = [text + zone for text in LOCAL[1:] for zone in ("Z", "+01", "-0130", "+05:30")]


@pytest.mark.parametrize("texts", [LOCAL, ZONED], ids=["local", "zoned"])
def test_any_layout_may_come_first(texts):
    for first in texts:
        expected = [None, *map(dt.datetime.fromisoformat, [first, *texts])]
        assert parse_times(pl.Series([None, first, *texts])).to_list() == expected
