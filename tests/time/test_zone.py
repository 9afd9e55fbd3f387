"""`zone=` says whose days count, whatever zone the column or the session has."""

import datetime as dt

import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from tests.support import added, values

HOURS = [dt.datetime(2024, 3, 1, tzinfo=dt.UTC) + dt.timedelta(hours=n) for n in range(24 * 40)]
ZONE = "Australia/Sydney"
LOCAL = pl.DataFrame({"t": HOURS}).with_columns(pl.col("t").dt.convert_time_zone(ZONE))
SCHEMES = {
    "expanding": lambda cv, **zone: cv.expanding("t", 3, horizon="7d", **zone),
    "rolling": lambda cv, **zone: cv.rolling("t", 2, history="7d", horizon="3d", **zone),
    "holdout": lambda cv, **zone: cv.holdout("3d", time="t", **zone),
    "blocked": lambda cv, **zone: cv.blocked("t", 2, valid="2d", **zone),
}


@pytest.mark.parametrize("name", SCHEMES)
def test_it_cuts_as_a_column_in_that_zone_is_cut(make, name):
    frame, expected = make({"t": HOURS}), added(LOCAL, SCHEMES[name](LOCAL.cv))
    assert added(frame, SCHEMES[name](frame.cv, zone=ZONE)) == expected
    assert added(frame, SCHEMES[name](frame.cv)) != expected


def test_a_cutoff_is_read_in_that_zone(make):
    sets = make({"t": HOURS}).cv.holdout(time="t", cutoffs="2024-03-02", zone=ZONE)
    assert values(sets, "set").count("train") == 24 - 11


def test_on_an_engine_the_sessions_zone_no_longer_matters(engine, load):
    windows = SCHEMES["expanding"](ff.cv(load(pl.DataFrame({"t": HOURS}))), zone=ZONE)
    expected = SCHEMES["expanding"](LOCAL.cv)
    assert values(engine.collect(windows).sort("t"), "split_0") == values(expected, "split_0")


def test_a_check_counts_a_day_in_that_zone(make):
    # New York's clocks went forward in between, so its day had 23 hours.
    times = [
        dt.datetime(2024, 3, 9, 17, tzinfo=dt.UTC),
        dt.datetime(2024, 3, 10, 16, 30, tzinfo=dt.UTC),
    ]
    frame = make({"t": times, "set": ["train", "test"]})
    assert frame.cv.check(time="t", gap="1d", zone="America/New_York").ok
    assert not frame.cv.check(time="t", gap="1d").ok


def test_a_remedy_keeps_the_zone(make):
    report = make({"t": HOURS}).cv.kfold(3).cv.check(time="t", gap="1d", zone=ZONE)
    assert f"expanding('t', k=3, gap='1d', zone={ZONE!r}" in str(report)


def test_what_is_refused(make):
    with pytest.raises(ff.FoldframeError, match=r"Did you mean 'Europe/Paris'\?"):
        make({"t": HOURS}).cv.expanding("t", zone="Europe/Pari")
    with pytest.raises(ff.FoldframeError, match="has no time zone"):
        make({"t": list(pd.date_range("2024", periods=30).to_pydatetime())}).cv.expanding(
            "t", zone=ZONE
        )
    with pytest.raises(ff.FoldframeError, match="without time="):
        make({"t": HOURS}).cv.holdout(zone=ZONE)
