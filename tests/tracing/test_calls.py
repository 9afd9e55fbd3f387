"""What `trace` does with odd functions, odd frames and bad arguments."""

import datetime as dt
import decimal
import itertools
import json
import pickle
import random

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from tests.support import as_dict, finding
from tests.tracing.tables import accused, loans, on_both, sales

c = nw.col
LEAKY = on_both(lambda d: d.with_columns(x=c("bad").mean().over("shop")))
NOTHING = {None: ("undecided", "fail")}


def counting(function, seen):
    return lambda frame: (seen.append(frame), function(frame))[1]


def test_a_plain_honest_function_takes_a_dozen_runs_and_none_after_the_call(make):
    seen = []
    report = make(loans()).cv.trace(
        counting(on_both(lambda d: d.with_columns(x=c("age") * 2)), seen), target="bad"
    )
    runs = len(seen)
    assert f"No dependence found in {runs} runs." in str(report) + report.to_html()
    assert json.loads(report.to_json())["runs"] == len(seen) == runs <= 12


def test_an_error_on_the_real_frame_is_the_functions_own(make):
    with pytest.raises(ZeroDivisionError) as raised:
        make(loans()).cv.trace(lambda d: 1 / 0)
    assert raised.traceback[-1].path.name == "test_calls.py"


def test_a_validator_is_given_values_in_range(make):
    def prepare(d):
        if d["age"].max() > 100 or d["age"].min() < 18 or d["shop"].str.starts_with("!").any():
            raise ValueError("impossible")
        return d.with_columns(x=c("age") - c("age").mean())

    assert accused(make(loans()).cv.trace(on_both(prepare))) == {"x": ("fitted_on_all", "warn")}


def test_one_that_raises_on_every_probe_is_never_a_pass(make):
    def prepare(d):
        assert as_dict(d) == loans(), "tampered with"
        return d

    report = make(loans()).cv.trace(prepare, target="bad")
    assert (report.failed, [f for f in report.findings if f.status == "pass"]) == (
        {"undecided"},
        [],
    )
    assert "tampered with" in str(report)
    assert "tampered with" not in report.to_text(examples=False)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda d: None, "returned NoneType"),
        (lambda d: d["age"], "returned Series"),
        (lambda d: d.head(0), "no rows"),
        (lambda d: type(d)(loans()), "same whatever"),
        (lambda d: type(d)({"x": np.random.default_rng().random(len(d))}), "between equal runs"),
        (lambda d: d.cv.holdout(overwrite=True), "rewrites the split"),
    ],
)
def test_nothing_decided_is_a_failure_that_says_why(make, function, cause):
    report = make(loans()).cv.trace(function, target="bad")
    assert accused(report) == NOTHING
    assert cause in report.findings[0].message


def test_one_that_returns_only_the_training_rows_does_not_ignore_its_argument(make):
    assert make(loans()).cv.trace(lambda d: d.cv.side("train"), target="bad").ok


def test_an_output_that_is_random_only_now_and_then_is_not_accused(make):
    calls = itertools.count()
    function = on_both(lambda d: d.with_columns(x=c("age") + (next(calls) == 5)))
    assert accused(make(loans()).cv.trace(function, target="bad")) == {"x": ("undecided", "warn")}


def test_global_generators_are_left_as_found_and_accuse_no_one(make):
    def prepare(d):
        noise = np.random.normal(size=len(d)) + random.random()
        return d.with_columns(nw.new_series("x", noise, backend=d.implementation))

    before = np.random.get_state()[1].tolist(), np.random.get_state()[2], random.getstate()
    assert accused(make(loans()).cv.trace(on_both(prepare), target="bad")) == {}
    assert (
        np.random.get_state()[1].tolist(),
        np.random.get_state()[2],
        random.getstate(),
    ) == before


def test_one_that_changes_its_argument_never_touches_the_callers_frame():
    def prepare(d):
        np.asarray(d["age"].array)[:] = 0
        d["bad"] = 1 - d["bad"]
        d.attrs["seen"] = True
        return d

    frame = pd.DataFrame(loans())
    assert frame.cv.trace(prepare, target="bad").ok
    assert (as_dict(frame), frame.attrs) == (loans(), {})


def test_in_place_changes_to_a_polars_frame_stay_in_the_copy():
    def prepare(d):
        d[0, "age"] = -1
        d.drop_in_place("id")
        return d

    frame = pl.DataFrame(loans())
    frame.cv.trace(prepare, target="bad")
    assert as_dict(frame) == loans()


def odd_columns(rows=300):
    return {
        "tiny": np.arange(rows, dtype=np.uint8) | 128,
        "single": (np.arange(rows) / 7).astype(np.float32),
        "flag": np.arange(rows) % 3 == 0,
        "at": [
            dt.datetime(2024, 1, 1, tzinfo=dt.UTC) + dt.timedelta(hours=n * 7 % 300)
            for n in range(rows)
        ],
        "day": [dt.date(2024, 1, 1 + n % 28) for n in range(rows)],
        "wait": [dt.timedelta(seconds=n) for n in range(rows)],
        "money": [decimal.Decimal(n) / 4 for n in range(rows)],
        "tags": [["a"] * (n % 3) for n in range(rows)],
        "blob": [b"%d" % n for n in range(rows)],
        "huge": [2**62 + n * 2**40 for n in range(rows)],
        "endless": [np.inf if n == 7 else n / 3 for n in range(rows)],
        "void": [None] * rows,
    }


@pytest.mark.parametrize("time", [None, "at"])
def test_no_probe_changes_a_type(make, time):
    frame, seen = nw.from_native(make(loans() | odd_columns())), []
    frame = frame.with_columns(kind=c("shop").cast(nw.Categorical)).to_native()
    report = frame.cv.trace(counting(LEAKY, seen), target="bad", time=time)
    assert accused(report) == {"x": ("own_target", "fail")}
    assert all(list(each.dtypes)[: frame.shape[1]] == list(frame.dtypes) for each in seen)


@pytest.mark.parametrize(
    "indexed",
    [
        lambda d: d.set_index("id"),
        lambda d: d.set_index(["shop", "id"]),
        lambda d: d.set_axis([7] * len(d)),
        lambda d: d.set_axis([f"row {n}" for n in range(len(d))]),
        lambda d: d.rename(columns={"id": 0, "debt": 1}).iloc[::-1],
    ],
)
def test_any_pandas_index_reaches_the_function_as_it_is(indexed):
    frame, seen = indexed(pd.DataFrame(loans())), []
    function = counting(
        lambda d: d.assign(x=d.groupby("shop")["bad"].transform("mean").to_numpy()), seen
    )
    assert accused(frame.cv.trace(function, target="bad")) == {"x": ("own_target", "fail")}
    pd.testing.assert_frame_equal(seen[0], frame)


def test_a_time_in_the_index():
    frame = pd.DataFrame(sales(cities=["ayr"])).set_index("date").asfreq("D")
    report = frame.cv.trace(
        lambda d: d.assign(past=d["price"].rolling("3D").mean(), x=d["price"].shift(-2, freq="D")),
        target="sold",
        time="date",
    )
    assert accused(report) == {"x": ("look_ahead", "fail")}


def test_a_frame_with_no_split_gets_no_column(make):
    data, seen = {name: own for name, own in loans().items() if name != "set"}, []
    report = make(data).cv.trace(counting(LEAKY, seen), target="bad")
    assert (report.failed, list(seen[0].columns)) == ({"own_target"}, list(data))
    assert "no split" in finding(report, "scope").message


def test_the_first_split_is_probed_and_for_time_the_last(make):
    windows = make(sales()).cv.expanding("date", 3)
    assert "split_2" in finding(windows.cv.trace(lambda d: d, time="date"), "scope").message
    assert "split_0" in finding(windows.cv.trace(lambda d: d), "scope").message


def test_a_sample_is_of_whole_groups_or_of_unbroken_time(make):
    data, seen = loans(1_200), []
    report = make(data).cv.trace(counting(LEAKY, seen), target="bad", group="shop", sample=500)
    shops = list(seen[0]["shop"])
    assert 300 < len(shops) <= 500
    assert all(shops.count(shop) == data["shop"].count(shop) for shop in set(shops))
    assert "whole groups" in finding(report, "scope").message
    witness = report.findings[0].witness
    assert data["set"][witness.rows[witness.row]] == "test"
    seen.clear()
    make(sales(200)).cv.trace(counting(lambda d: d, seen), time="date", sample=150)
    days = sorted(set(seen[0]["date"]))
    assert (len(seen[0]), (days[-1] - days[0]).days, set(seen[0]["set"])) == (
        150,
        49,
        {"train", "test"},
    )


def test_unlabelled_test_rows_skip_the_target_checks(make):
    data = loans()
    data["bad"] = [
        y if side == "train" else None for y, side in zip(data["bad"], data["set"], strict=True)
    ]
    report = make(data).cv.trace(LEAKY, target="bad")
    assert finding(report, "own_target", "skipped")


def test_the_report_is_stored_redacted_and_raised_like_any_other(make):
    frame = make(loans())
    report = frame.cv.trace(LEAKY, target="bad")
    for again in (ff.Report.from_json(report.to_json()), pickle.loads(pickle.dumps(report))):
        assert (str(again), again.findings) == (str(report), report.findings)
    assert "Changing 'bad' in row" in report.to_text()
    assert "Changing" not in report.to_json(examples=False) + report.to_html(examples=False)
    assert type(report.to_frame()) is type(frame)
    with pytest.raises(ff.LeakageError, match="own_target"):
        report.raise_if_failed()
    with pytest.raises(ff.FoldframeError, match="in the function"):
        report.repair()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prepare": "scale"}, "must be a function"),
        ({"prepare": lambda a, b, k: a}, "functools.partial"),
        ({"target": "Bad"}, "Did you mean 'bad'"),
        ({"target": c("bad") * 2}, "column of its own"),
        ({"labels": "y"}, "not among the function's outputs"),
        (
            {"key": "id", "prepare": on_both(lambda d: d.drop("id"))},
            "not among the function's outputs",
        ),
        ({"gap": "1d", "target": "bad"}, "without time="),
        ({"time": "shop"}, "time='shop'"),
        ({"sample": 5}, "100 or more"),
    ],
)
def test_bad_arguments(make, arguments, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make(loans()).cv.trace(**{"prepare": LEAKY} | arguments)


def test_a_slow_function_shows_progress(make, monkeypatch, capsys):
    monkeypatch.setattr("foldframe.progress._QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    make(loans()).cv.trace(LEAKY)
    assert "Tracing" in capsys.readouterr().err


def test_a_lazy_function_whose_order_changes_now_and_then_is_still_decided():
    runs = itertools.count()

    def prepare(rows):
        kept = rows.select("x", twice=pl.col("x") * 2)
        return kept.reverse() if next(runs) > 4 and next(runs) % 3 else kept

    frame = pl.DataFrame({"x": np.arange(200) * 7 % 201 / 3, "y": np.arange(200) % 2}).cv.holdout()
    frame.lazy().cv.trace(prepare, target="y").raise_if_failed(strict=True)
