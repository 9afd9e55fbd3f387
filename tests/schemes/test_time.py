import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import KFold, TimeSeriesSplit

import foldframe as ff
from tests.support import added, dataset, pairs, values, where

NEW_YORK = ZoneInfo("America/New_York")


def days(*numbers):
    return [dt.date(2024, 1, 1) + dt.timedelta(number - 1) for number in numbers]


def hours(start, n):
    first = start.astimezone(dt.UTC) if start.tzinfo else start
    moments = [first + dt.timedelta(hours=hour) for hour in range(n)]
    return [moment.astimezone(start.tzinfo) for moment in moments] if start.tzinfo else moments


def sizes(frame):
    return [(len(train), len(valid)) for train, valid in pairs(frame)]


def test_no_day_is_cut(make):
    splits = make({"t": days(1, 1, 1, 2, 2, 3)}).cv.expanding("t", k=2)
    assert pairs(splits) == [([0, 1, 2], [3, 4]), ([0, 1, 2, 3, 4], [5])]


def test_unsorted_rows_are_split_by_date_and_stay_in_place(make):
    splits = make({"t": days(3, 1, 2)}).cv.expanding("t", k=2)
    assert (pairs(splits), values(splits, "t")) == ([([1], [2]), ([1, 2], [0])], days(3, 1, 2))


def test_month_ends_validate_one_at_a_time(make):
    ends = [dt.date(2023, month + 1, 1) - dt.timedelta(1) for month in range(1, 7)]
    splits = make({"t": ends}).cv.expanding("t", k=3, horizon="1mo")
    assert [valid for _, valid in pairs(splits)] == [[3], [4], [5]]


def test_months_do_not_drift(make):
    frame = make({"t": days(*range(-60, 91))})
    splits = frame.cv.rolling("t", k=2, horizon="1mo", history="1mo", end="2024-03-31")
    starts = [
        [values(frame, "t")[side[0]].isoformat() for side in split] for split in pairs(splits)
    ]
    assert starts == [["2023-12-31", "2024-01-31"], ["2024-01-31", "2024-02-29"]]


def test_rolling_says_how_many_windows_fit(make):
    frame = make({"t": hours(dt.datetime(2024, 1, 1), 72)})
    assert sizes(frame.cv.rolling("t", k=2, history="1d", horizon="1d")) == [(24, 24)] * 2
    with pytest.raises(ff.FoldframeError, match=r"last 2 of the 3 windows fit.*k=2"):
        frame.cv.rolling("t", k=3, history="1d", horizon="1d")


def test_a_history_may_start_at_the_first_rows_midnight(make):
    frame = make({"t": hours(dt.datetime(2024, 1, 1, 9), 39)})
    assert sizes(frame.cv.rolling("t", k=1, history="1d", horizon="1d")) == [(15, 24)]


def test_an_empty_window_is_named(make):
    frame = make({"t": days(*range(1, 61), *range(122, 153))})
    with pytest.raises(ff.FoldframeError, match="from 2024-04-01 up to 2024-05-01 is empty"):
        frame.cv.expanding("t", k=3, horizon="1mo")


@pytest.mark.parametrize("one_day", ["1d", "1D", dt.timedelta(days=1), pd.Timedelta("24h")])
@pytest.mark.parametrize(("start", "middle"), [((2024, 3, 8), 23), ((2024, 11, 1), 25)])
def test_days_follow_daylight_saving(make, one_day, start, middle):
    frame = make({"t": hours(dt.datetime(*start, tzinfo=NEW_YORK), 72 + middle)})
    splits = frame.cv.expanding("t", k=3, horizon=one_day)
    assert [valid for _, valid in sizes(splits)] == [24, middle, 24]


def test_a_gap_that_lands_in_a_skipped_hour_passes_its_own_check(make):
    frame = make({"t": hours(dt.datetime(2024, 3, 7, tzinfo=NEW_YORK), 120)})
    splits = frame.cv.expanding("t", k=60, horizon="1h", gap="1d")
    assert splits.cv.check(time="t", gap="1d").ok


def test_a_zone_whose_midnight_does_not_exist(make):
    frame = make({"t": hours(dt.datetime(2018, 11, 2, tzinfo=ZoneInfo("America/Sao_Paulo")), 71)})
    assert sizes(frame.cv.expanding("t", k=2, horizon="1d")) == [(24, 24), (48, 23)]


def test_a_short_horizon_ends_on_its_own_unit(make):
    moments = [dt.datetime(2024, 1, 1, 8) + dt.timedelta(minutes=20 * n) for n in range(11)]
    assert sizes(make({"t": moments}).cv.expanding("t", k=2, horizon="1h")) == [(6, 3), (9, 2)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"horizon": 2}, [(6, 2), (8, 2)]),
        ({"horizon": "rest", "step": 2}, [(6, 4), (8, 2)]),
        ({"horizon": 2, "history": 3}, [(3, 2), (3, 2)]),
        ({"horizon": "rest", "history": 3}, [(3, 6), (3, 3)]),
        ({"horizon": 3, "step": 1}, [(6, 3), (7, 3)]),
        ({"horizon": 2, "end": 2008}, [(4, 2), (6, 2)]),
        ({"horizon": 2, "gap": 1, "history": 4}, [(4, 2), (4, 2)]),
        ({"horizon": 2, "cutoffs": [2009, 2003]}, [(3, 2), (9, 1)]),
        ({"horizon": "rest", "cutoffs": [2003, 2005], "end": 2008}, [(3, 5), (5, 3)]),
    ],
)
def test_the_forward_scenarios_on_years(make, arguments, expected):
    cv = make({"year": range(2000, 2010)}).cv
    assert (
        sizes((cv.rolling if "history" in arguments else cv.expanding)("year", 2, **arguments))
        == expected
    )


def test_fractional_times_are_not_at_the_mercy_of_rounding(make):
    frame = make({"t": [n / 10 for n in range(31)]})
    assert {valid for _, valid in sizes(frame.cv.expanding("t", k=9, horizon=0.3))} == {3}


@pytest.mark.parametrize(("n", "k"), [(20, 3), (47, 5)])
@pytest.mark.parametrize("gap", [0, 2])
@pytest.mark.parametrize(("horizon", "history"), [(None, None), (3, None), (2, 6)])
def test_steps_equal_time_series_split(make, n, k, gap, horizon, history):
    cv = make({"t": days(*np.cumsum(np.random.default_rng(n).integers(1, 9, n)).tolist())}).cv
    lengths = {"gap": ff.steps(gap), "horizon": horizon and ff.steps(horizon)}
    ours = (
        cv.rolling("t", k, history=ff.steps(history), **lengths)
        if history
        else cv.expanding("t", k, **lengths)
    )
    peer = TimeSeriesSplit(k, gap=gap, test_size=horizon, max_train_size=history)
    assert pairs(ours) == [(a.tolist(), b.tolist()) for a, b in peer.split(range(n))]
    assert ours.cv.check(time="t", gap=ff.steps(gap))
    assert not ours.cv.check(time="t", gap=ff.steps(gap + 1))


def test_by_lays_windows_for_each_series(make):
    frame = make({"s": list("AAAAAABBB"), "t": [1, 2, 3, 4, 5, 6, 1, 2, 3]})
    splits = frame.cv.expanding("t", k=2, by="s")
    assert [valid for _, valid in pairs(splits)] == [[2, 3, 7], [4, 5, 8]]
    assert splits.cv.check(time="t").failed == {"time"}
    assert splits.cv.check(time="t", by="s").ok


def test_short_series_are_on_no_side_with_one_warning(make):
    frame = make({"s": list("AAAABBC"), "t": [1, 2, 3, 4, 1, 2, 1]})
    with pytest.warns(ff.FoldframeWarning, match="2 of the 3 series") as caught:
        splits = frame.cv.expanding("t", k=2, horizon=1, by="s")
    assert len(caught) == 1
    assert (where(splits, "split_0", None), where(splits, "split_1", None)) == ([3, 4, 5, 6], [6])


def test_group_keeps_only_unseen_groups_in_validation(make):
    frame = make({"t": [1, 1, 2, 2, 3, 3], "g": ["a", "b", "A", "c", "c", "d"]})
    assert [valid for _, valid in pairs(frame.cv.expanding("t", k=2, group="g"))] == [[3], [5]]
    sets = frame.cv.holdout(ff.rows(2), valid=ff.rows(2), time="t", group="g")
    assert values(sets, "set") == ["train", "train", None, "valid", None, "test"]
    with pytest.raises(ff.FoldframeError, match="unseen"):
        make({"t": [1, 2], "g": [1, 1]}).cv.expanding("t", k=1, group="g")


def test_flights_never_train_on_the_future(make):
    data = dataset("nycflights13/flights", "year", "month", "day")
    dates = pd.to_datetime(pd.DataFrame(data)).to_numpy().astype("M8[ms]")
    splits = make({"date": dates}).cv.expanding("date", horizon="1mo", gap="7d")
    for month, (train, valid) in enumerate(splits.cv.splits(), 8):
        assert valid.tolist() == np.flatnonzero(data["month"] == month).tolist()
        assert dates[valid].min() - dates[train].max() == np.timedelta64(8, "D")


def test_a_time_holdout_cuts_at_the_nearest_timestamp(make):
    frame = make({"t": [1] * 5 + [2] * 2 + [3] * 2 + [4]})
    assert [
        len(where(frame.cv.holdout(n, time="t"), "set", "test"))
        for n in (ff.rows(1), 0.25, 0.45, ff.rows(9))
    ] == [1, 3, 5, 5]


def test_a_three_way_time_holdout_with_a_gap_before_each_later_side(make):
    sets = make({"t": days(*range(1, 11))}).cv.holdout("2d", valid="3d", time="t", gap="1d")
    assert values(sets, "set") == ["train"] * 3 + [None] + ["valid"] * 3 + [None] + ["test"] * 2
    assert sets.cv.check(time="t", gap="1d").ok


def test_purged_blocks_without_labels_are_unshuffled_folds(make):
    expected = [(a.tolist(), b.tolist()) for a, b in KFold(4).split(range(22))]
    assert pairs(make({"t": range(22)}).cv.purged("t", k=4)) == expected


def test_combinatorial_purging_with_an_embargo(make):
    frame = make({"t": range(12), "end": range(1, 13)})
    splits = frame.cv.purged("t", k=4, p=2, label_end="end", embargo=1)
    assert len(pairs(splits)) == 6
    assert pairs(splits)[1] == ([11], [0, 1, 2, 6, 7, 8])


MOMENTS = hours(dt.datetime(2024, 1, 1), 96)[::24]
STORED_TIMES = {
    "polars date": pl.Series(days(1, 2, 3, 4)),
    **{f"polars {unit}": pl.Series(MOMENTS).dt.cast_time_unit(unit) for unit in ("ms", "us", "ns")},
    "polars zoned": pl.Series(MOMENTS).dt.replace_time_zone("Asia/Kolkata"),
    "polars duration": pl.Series([dt.timedelta(n) for n in range(4)]),
    "polars text": pl.Series(
        [" 2024-01-01", "2024-01-02T10:00", "2024-01-03 23:59:59.5", "2024-01-04"]
    ),
    "polars categories": pl.Series(
        [day.isoformat() for day in days(1, 2, 3, 4)], dtype=pl.Categorical
    ),
    **{f"pandas {unit}": pd.Series(MOMENTS).dt.as_unit(unit) for unit in ("s", "ms", "us", "ns")},
    "pandas offset": pd.to_datetime(pd.Series([f"2024-01-0{n}T01:00+05:30" for n in range(1, 5)])),
    "pandas dates": pd.Series(days(1, 2, 3, 4)),
    "pandas periods": pd.Series(pd.period_range("2024-01-01", periods=4, freq="D")),
    "pandas duration": pd.Series(pd.to_timedelta(range(4), "D")),
    "pandas text": pd.Series(
        [
            "2024-01-01T01:00Z",
            "2024-01-02 01:00:00+00:00",
            "2024-01-02T23:00-0500",
            "2024-01-04 01:00:00 UTC",
        ]
    ),
}


@pytest.mark.parametrize("times", STORED_TIMES.values(), ids=STORED_TIMES)
def test_every_way_to_store_a_time(times):
    splits = times.to_frame("t").cv.rolling("t", k=2, horizon="1d", history="2d")
    assert pairs(splits) == [([0, 1], [2]), ([1, 2], [3])]
    assert splits.cv.check(time="t").ok
    assert len(splits.cv.summary(time="t")) == 4


def test_monthly_periods_in_an_index():
    frame = pd.DataFrame({"x": range(6)}, index=pd.period_range("2024-01", periods=6, freq="M"))
    splits = frame.cv.rolling("index", k=3, horizon="1mo", history="3mo")
    assert pairs(splits)[0] == ([0, 1, 2], [3])
    named = frame.to_timestamp().rename_axis("month")
    assert added(named, named.cv.expanding("month", k=2)) == added(
        frame, frame.cv.expanding("index", k=2)
    )


def test_missing_times_can_be_skipped(make):
    frame = make({"t": ["2024-01-01", " ", None, "2024-01-02"]})
    with pytest.raises(ff.FoldframeError, match=r"2 missing times.*missing='skip'"):
        frame.cv.expanding("t", k=1)
    assert pairs(frame.cv.expanding("t", k=1, missing="skip")) == [([0], [3])]


def test_an_open_ended_label_is_purged(make):
    frame = make({"t": np.array(MOMENTS, "M8[ns]"), "end": [dt.date(9999, 12, 31), *days(2, 3, 4)]})
    splits = frame.cv.expanding("t", k=1, horizon="1d", label_end="end")
    assert pairs(splits) == [([1, 2], [3])]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cv: cv.expanding("date", horizon=2), r"no unit.*'2d'.*ff.steps\(2\)"),
        (lambda cv: cv.expanding("n", horizon="2d"), "calendar duration.*column's own units"),
        (lambda cv: cv.expanding("n", k=6), "last 5 of the 6.*too little history"),
        (lambda cv: cv.expanding("date", horizon="1M"), "not a length"),
        (lambda cv: cv.expanding("date", horizon="0d"), "more than zero"),
        (lambda cv: cv.expanding("n", gap=-1), "zero or more"),
        (lambda cv: cv.expanding("date", horizon="900y"), "too long"),
        (
            lambda cv: cv.expanding("zoned", end=dt.datetime(2024, 1, 1)),
            "no time zone.*America/New_York",
        ),
        (lambda cv: cv.expanding("date", end="2024-01-05T00:00Z"), "has a time zone"),
        (lambda cv: cv.expanding("date", end="5 January"), "not a point in time"),
        (lambda cv: cv.expanding("n", end="2024-01-05"), "same kind"),
        (lambda cv: cv.expanding("n", cutoffs=[3], step=1), "with cutoffs="),
        (lambda cv: cv.expanding("n", cutoffs=[3, 3]), "repeats a time"),
        (lambda cv: cv.expanding("text"), "day first or month first.*%d/%m/%Y.*%m/%d/%Y"),
        (lambda cv: cv.expanding("mixed"), "mixes times"),
        (lambda cv: cv.expanding("flag"), "not a time"),
        (lambda cv: cv.expanding("n", label_end="earlier"), "before time='n' in 6 rows"),
        (lambda cv: cv.expanding("n", label_end="date"), "same type"),
        (lambda cv: cv.expanding("n", stratify="flag"), "does not take stratify"),
        (lambda cv: cv.rolling("n"), "needs history="),
        (lambda cv: cv.blocked("n", k=4), "At most k=3"),
        (lambda cv: cv.blocked("n", k=2, gap=5), "too short"),
        (lambda cv: cv.purged("n", k=3, p=3), "p=3"),
        (lambda cv: cv.purged("n", k=2, embargo=9), "Nothing is left"),
        (lambda cv: cv.holdout("30d", time="date"), "no rows in train"),
    ],
)
def test_bad_input_names_the_cause(make, call, message):
    data = {
        "n": range(6),
        "earlier": range(-1, 5),
        "date": days(*range(1, 7)),
        "zoned": hours(dt.datetime(2024, 1, 1, tzinfo=NEW_YORK), 6),
        "text": ["01/02/2024"] * 6,
        "mixed": ["2024-01-01T00:00Z", "2024-01-02T00:00"] * 3,
        "flag": [True] * 6,
    }
    with pytest.raises(ff.FoldframeError, match=message):
        call(make(data).cv)
