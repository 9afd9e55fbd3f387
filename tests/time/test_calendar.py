"""Sizes and windows that could be read two ways."""

import pandas as pd
import pytest

import foldframe as ff
from tests.support import pairs, where


def test_a_bare_count_on_a_numeric_time_is_refused_with_both_readings(make):
    cv = make({"day": [row // 30 for row in range(365 * 30)]}).cv
    for call in (
        lambda: cv.holdout(28, time="day"),
        lambda: cv.holdout(0.1, valid=28, time="day"),
        lambda: cv.blocked("day", valid=28),
    ):
        with pytest.raises(ff.FoldframeError, match=r"ff\.rows\(28\).*ff\.steps\(28\)"):
            call()
    assert len(where(cv.holdout(ff.steps(28), time="day"), "set", "test")) == 840
    assert len(where(cv.holdout(ff.rows(60), time="day"), "set", "test")) == 60


def test_a_count_of_rows_is_a_size_but_no_length(make):
    cv = make({"x": range(50)}).cv
    assert len(where(cv.holdout(ff.rows(7)), "set", "test")) == 7
    assert [len(valid) for _, valid in pairs(cv.monte_carlo(2, valid=ff.rows(7)))] == [7, 7]
    with pytest.raises(ff.FoldframeError, match="not a length of time"):
        cv.expanding("x", horizon=ff.rows(7))


def last_working_days_of_weeks():
    fridays = pd.date_range("2023-01-06", periods=60, freq="W-FRI")
    return fridays - pd.to_timedelta([int(n % 5 == 0) for n in range(60)], unit="D")


PERIODIC = {
    "last business day": (pd.date_range("2020-01-01", periods=60, freq="BME"), "mo"),
    "first business day": (pd.date_range("2020-01-01", periods=60, freq="BMS"), "mo"),
    "third Friday": (pd.date_range("2020-01-01", periods=60, freq="WOM-3FRI"), "mo"),
    "the 28th": (pd.date_range("2020-01-01", periods=60, freq="MS") + pd.Timedelta(days=27), "mo"),
    "end of the quarter": (pd.date_range("2009-01-01", periods=60, freq="BQE"), "q"),
    "end of the week": (last_working_days_of_weeks(), "w"),
}


@pytest.mark.parametrize("name", PERIODIC)
@pytest.mark.parametrize("n", [53, 54, 56, 59, 60])
def test_one_row_a_period_gives_one_row_a_window(make, name, n):
    days, unit = PERIODIC[name]
    cv = make({"t": days[:n].to_pydatetime().tolist()}).cv
    expected = [(list(range(row - 12, row)), [row]) for row in range(13, n)]
    assert pairs(cv.rolling("t", n - 13, history=f"12{unit}", horizon=f"1{unit}")) == expected
    assert [v for _, v in pairs(cv.expanding("t", 24, horizon=f"1{unit}"))] == [
        [row] for row in range(n - 24, n)
    ]
    assert where(cv.holdout(f"3{unit}", time="t"), "set", "test") == [n - 3, n - 2, n - 1]


def test_daily_rows_keep_their_windows_that_end_after_the_last_day(make):
    cv = make({"t": pd.date_range("2024-01-01", "2024-06-15").to_pydatetime().tolist()}).cv
    assert len(where(cv.holdout("1mo", time="t"), "set", "test")) == 31
