"""Hold-outs at a date, of each series, and with a smaller training side; windows that fit."""

import datetime as dt
import re
from collections import Counter

import numpy as np
import polars as pl
import pytest

import foldframe as ff
from tests.support import added, dataset, quietly, take, values, where

START = dt.date(2024, 1, 1)


def days(seed, n=150, span=90):
    rng = np.random.default_rng(seed)
    offsets = np.append(rng.integers(0, span, n - 2), [0, span - 1]).tolist()
    return offsets, {"t": [START + dt.timedelta(day) for day in offsets]}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("gap", [0, 3])
def test_a_holdout_at_dates(make, seed, gap):
    offsets, data = days(seed)
    cutoffs = [START + dt.timedelta(50), "2024-03-11"]
    sets = make(data).cv.holdout(time="t", cutoffs=cutoffs, gap=f"{gap}d", train="20d")
    spans = {"train": (30 - gap, 50 - gap), "valid": (50, 70 - gap), "test": (70, 99)}
    wanted = [next((s for s, (a, b) in spans.items() if a <= day < b), None) for day in offsets]
    assert values(sets, "set") == wanted
    assert sets.cv.check(time="t", gap=f"{gap}d").ok
    folds = make(data).cv.holdout(time="t", cutoffs="2024-03-11").cv.kfold()
    assert where(folds, "fold", None) == [row for row, day in enumerate(offsets) if day >= 70]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoffs": "2025-01-01"}, "runs from 2024-01-01 to 2024-03-30"),
        ({"cutoffs": "2024-01-01"}, "no rows on one side"),
        ({"cutoffs": ["2024-03-01", "2024-02-01"]}, "must come before"),
        ({"cutoffs": ["2024-02-01"] * 3}, "use expanding"),
        ({"cutoffs": "2024-02-01", "test": 0.3}, "cannot be used with cutoffs"),
        ({"cutoffs": "2024-02-01", "stratify": "t"}, "dates alone decide"),
        ({"cutoffs": 5}, "does not suit"),
        ({"cutoffs": "2024-02-01", "time": None}, "without time="),
        ({"test": "2024-02-01"}, r"holdout\(time=..., cutoffs=date\)"),
    ],
)
def test_bad_cutoffs(make, options, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make(days(0)[1]).cv.holdout(**{"time": "t"} | options)


@pytest.mark.parametrize(
    ("least", "horizon", "step", "gap"), [(30, 10, 10, 0), (31, 10, 10, 0), (20, 7, 11, 2)]
)
@pytest.mark.parametrize("rolls", [False, True])
def test_as_many_windows_as_fit(make, least, horizon, step, gap, rolls):
    offsets, data = days(1, 400)
    lengths = {"horizon": f"{horizon}d", "step": f"{step}d", "gap": f"{gap}d"}
    frame, wanted = make(data), []
    if rolls:
        result = frame.cv.rolling("t", k=None, history=f"{least}d", **lengths)
    else:
        result = frame.cv.expanding("t", initial=f"{least}d", **lengths)
    for cutoff in range(90 - horizon, least + gap - 1, -step):
        first = cutoff - gap - least if rolls else 0
        spans = {"train": (first, cutoff - gap), "valid": (cutoff, cutoff + horizon)}
        wanted.insert(
            0, [next((s for s, (a, b) in spans.items() if a <= d < b), None) for d in offsets]
        )
    assert list(added(frame, result).values()) == wanted


def test_windows_that_fit_pass_over_a_hole_and_honour_k(make):
    frame = make({"t": [*range(10), *range(20, 30)]})
    assert len(frame.cv.expanding("t", initial=5, horizon=5).columns) == 1 + 3
    assert len(frame.cv.expanding("t", k=None, step=ff.steps(1)).columns) == 1 + 19
    assert len(frame.cv.expanding("t", k=2, initial=5, horizon=5).columns) == 1 + 2
    for options, message in [
        ({"k": 2, "initial": 25, "horizon": 5}, "Only the last 1"),
        ({"initial": 50, "horizon": 5}, "too little history"),
        ({"initial": 5}, "give horizon="),
    ]:
        with pytest.raises(ff.FoldframeError, match=message):
            frame.cv.expanding("t", **options)
    with pytest.raises(ff.LimitError):
        make({"t": range(30_000)}).cv.expanding("t", initial=1, horizon=1)


def sides_by(frame, key):
    return Counter(zip(values(frame, key), values(frame, "set"), strict=True))


@pytest.mark.parametrize("size", [1, 3, 0.25, 0.9])
def test_random_rows_of_each_series(make, size):
    sizes = [1, 2, 3, 4, 10, 30]
    frame = make({"user": np.random.default_rng(0).permutation(np.arange(6).repeat(sizes))})
    with pytest.warns(ff.FoldframeWarning, match="too short") as caught:
        counts = sides_by(frame.cv.holdout(size, by="user"), "user")
    assert len(caught) == 1
    for user, n in enumerate(sizes):
        wanted = min(n - 1, size if size >= 1 else max(1, int(size * n + 0.5)))
        assert (counts[user, "test"], counts[user, "train"]) == (wanted, n - wanted)


def test_each_row_of_a_series_has_the_same_chance_and_classes_are_balanced(make):
    frame = make({"user": [0] * 10 + [1] * 10, "y": list("aaaaaabbbb") * 2})
    held = np.zeros(20)
    for seed in range(150):
        sets = frame.cv.holdout(0.5, by="user", stratify="y", seed=seed)
        assert sides_by(sets, "y")["b", "test"] == 4
        held[where(sets, "set", "test")] += 1 / 150
    assert np.abs(held - 0.5).max() < 0.15
    counts = sides_by(frame.cv.holdout(2, valid=3, train=4, by="user"), "user")
    assert [counts[1, side] for side in ("train", "valid", "test", None)] == [4, 3, 2, 1]


def test_whole_groups_of_each_series_stay_where_they_were(make):
    frame = make(
        {"user": np.arange(120) % 3, "visit": np.arange(120) // 6 * 3 + np.arange(120) % 3}
    )
    old = take(frame, range(60)).cv.holdout(0.2, by="user", group="visit")
    new = frame.cv.holdout(0.2, by="user", group="visit", keep=old, seed=1).cv.verify(group="visit")
    assert values(new, "set")[:60] == values(old, "set")
    assert [sides_by(new, "user")[user, "test"] for user in range(3)] == [8] * 3
    with pytest.raises(ff.FoldframeError, match="in several series"):
        frame.cv.holdout(0.2, by="visit", group="user")
    with pytest.raises(ff.FoldframeError, match="can spare a row"):
        make({"user": range(5)}).cv.holdout(1, by="user")
    with pytest.raises(ff.FoldframeError, match="needs row positions"):
        pl.LazyFrame({"user": [1, 1]}).cv.holdout(1, by="user")


def test_tied_last_rows_are_reported_with_an_expression_that_parts_them(make):
    df = make(dataset("dslabs/movielens", "userId", "timestamp"))
    with pytest.warns(ff.BalanceWarning, match="977 rows for 671 series") as caught:
        df.cv.holdout(ff.rows(1), time="timestamp", by="userId")
    time = eval(re.search(r"with time=(.*), and check", str(caught[0].message))[1])
    sets = df.cv.holdout(ff.rows(1), time=time, by="userId").cv.verify(time=time, by="userId")
    assert len(where(sets, "set", "test")) == 671


@pytest.mark.parametrize("train", [0.1, 0.7, 40])
def test_a_smaller_training_side(make, train):
    frame, rows = (
        make({"y": list("aaab") * 100, "g": np.arange(400) // 4}),
        train if train > 1 else 400 * train,
    )
    for group in (None, "g"):
        full, less = (
            frame.cv.holdout(0.2, train=t, group=group, stratify="y") for t in (None, train)
        )
        assert where(less, "set", "test") == where(full, "set", "test")
        counts = sides_by(less, "y")
        assert (counts["a", "train"], counts["b", "train"]) == (0.75 * rows, 0.25 * rows)
    assert all(len({values(less, "set")[4 * g + r] for r in range(4)}) == 1 for g in range(100))
    more = frame.cv.holdout(0.2, train=0.75, group="g", keep=less, seed=3)
    assert set(where(less, "set", "train")) < set(where(more, "set", "train"))
    assert where(more, "set", "test") == where(less, "set", "test")


def test_a_training_side_that_takes_all_or_too_much(make):
    frame = make({"t": np.arange(10.0)})
    assert None not in values(frame.cv.holdout(0.2, train=0.8), "set")
    for train, first in [(0.8, 0), (0.7, 1), (0.3, 5), (ff.rows(2), 6)]:
        assert where(frame.cv.holdout(0.2, train=train, time="t"), "set", "train") == [
            *range(first, 8)
        ]
    with pytest.raises(ff.FoldframeError, match="more than there is"), quietly():
        frame.cv.holdout(0.5, train=0.8)
