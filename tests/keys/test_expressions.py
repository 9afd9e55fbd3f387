"""An expression, a function or an array is the same key as the column that it computes."""

import pickle

import duckdb
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import polars.selectors as cs
import pytest
from sklearn.linear_model import Ridge

import foldframe as ff
from tests.backends.test_engines import FRAME, assert_same
from tests.schemes.catalogue import KEYED, SCHEMES, table
from tests.support import added, as_dict, finding, quietly, values

KEYS = ("g", "item", "site", "y", "price", "t", "end")


def own_expression(frame, name):
    if isinstance(frame, pl.DataFrame):
        return pl.col(name).alias("other")
    return pd.col(name).copy() if hasattr(pd, "col") else nw.col(name)


FORMS = {
    "own expression": own_expression,
    "narwhals": lambda frame, name: nw.col(name).alias("other"),
    "function": lambda frame, name: lambda df: df[name],
    "Series": lambda frame, name: frame[name],
    "array": lambda frame, name: frame[name].to_numpy(),
}


class Swapping:
    """`.cv`, with every key among the arguments swapped for another form of it."""

    def __init__(self, frame, form):
        self.frame, self.form = frame, form

    def swap(self, value):
        if isinstance(value, list):
            return [*map(self.swap, value)]
        return self.form(self.frame, value) if isinstance(value, str) and value in KEYS else value

    def __getattr__(self, call):
        return lambda *arguments, **keywords: getattr(ff.cv(self.frame), call)(
            *map(self.swap, arguments), **{name: self.swap(v) for name, v in keywords.items()}
        )


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", SCHEMES)
def test_every_scheme_gives_the_labels_of_the_column(make, name, form):
    frame = make(table())
    with quietly():
        expected, found = (SCHEMES[name](cv) for cv in (frame.cv, Swapping(frame, FORMS[form])))
    assert list(found.columns) == list(expected.columns)
    assert added(frame, found) == added(frame, expected)


CHECKS = {
    "group": "g",
    "stratify": "item",
    "time": "t",
    "label_end": "end",
    "by": "site",
    "duplicates": ["y", "t"],
    "drift": ["price"],
}


def verdicts(report):
    return [(f.check, f.status, f.counts, f.effect) for f in report.findings]


@pytest.mark.parametrize("form", FORMS)
def test_every_check_gives_the_verdict_of_the_column(make, form):
    frame = make(table()).cv.holdout()
    swapping = Swapping(frame, FORMS[form])
    expected, found = frame.cv.check(**CHECKS), swapping.check(**CHECKS)
    assert verdicts(pickle.loads(pickle.dumps(found))) == verdicts(expected)
    for check in ("group", "time", "duplicates"):
        assert as_dict(found.rows(check)) == as_dict(expected.rows(check))
    assert as_dict(swapping.check(duplicates=["y", "t"]).repair()) == as_dict(
        frame.cv.check(duplicates=["y", "t"]).repair()
    )
    keys = {"group": "g", "stratify": "y", "time": "price"}
    assert [*as_dict(swapping.summary(**keys)).values()] == [
        *as_dict(frame.cv.summary(**keys)).values()
    ]
    assert swapping.plot(**keys)


def engines_expression(frame, name):
    if isinstance(frame, pl.LazyFrame):
        return pl.col(name).alias("other")
    return duckdb.ColumnExpression(name) if hasattr(type(frame), "project") else frame[name]


@pytest.mark.parametrize(
    "name", ["holdout by group", "holdout by time", "crossed", "hashed", "rolling"]
)
@pytest.mark.parametrize("form", [engines_expression, FORMS["narwhals"]])
def test_engines_compute_keys_themselves(engine, load, name, form):
    assert_same(engine, KEYED[name](Swapping(load(FRAME), form)), KEYED[name](FRAME.cv))


def test_engines_check_computed_keys_and_take_selectors(engine, load):
    sets = FRAME.cv.holdout(time="t")
    report = ff.cv(load(sets)).check(group=nw.col("row") // 2, time=nw.col("t"), drift=cs.float())
    stored = sets.with_columns(pair=pl.col("row") // 2).cv.check(
        group="pair", time="t", drift="price"
    )
    assert verdicts(report) == verdicts(stored)
    assert_same(engine, report.rows("group"), stored.rows("group").drop("pair"))
    for key, message in (
        (nw.col("g", "y"), "2 columns"),
        (nw.col("y").max(), "1 value for 240"),
        (FRAME["g"], "row positions"),
    ):
        with pytest.raises(ff.FoldframeError, match=message):
            ff.cv(load(FRAME)).grouped(key)


def test_the_message_shows_the_expression():
    paths = pl.DataFrame({"path": ["a/patient1.png", "b/patient1.png"], "set": ["train", "test"]})
    report = paths.cv.check(group=pl.col("path").str.extract(r"patient\d+", 0))
    assert 'col("path").str.extract' in finding(report, "group", "fail").message


def test_wrappers_and_keep_take_expressions(make):
    frame, half = make(table()), nw.col("row") // 2
    stored = make(table() | {"half": [row // 2 for row in range(240)]})
    for wrap in (ff.exact, lambda key: ff.combined("site", key)):
        assert values(frame.cv.grouped(wrap(half)), "fold") == values(
            stored.cv.grouped(wrap("half")), "fold"
        )
    assert values(frame.cv.stratified(ff.bins(half, 3)), "fold") == values(
        stored.cv.stratified(ff.bins("half", 3)), "fold"
    )
    old = frame[:100].cv.grouped(half)
    assert values(frame.cv.grouped(half, keep=old, seed=1), "fold")[:100] == values(old, "fold")
    assert len(frame.cv.hashed("row").cv.hashed(half, overwrite=True)) == 240
    with pytest.raises(ff.FoldframeError, match="keep= cannot find"):
        frame.cv.grouped(np.arange(240), keep=old)


def test_a_pandas_index_is_values_unless_it_lists_columns():
    frame = pd.DataFrame(
        {"a": [0, 1] * 3, "b": [0, 0, 0, 1, 1, 1]}, index=pd.date_range("2024-01-30", periods=6)
    )
    assert values(frame.cv.leave_one_out(frame.index.month), "fold") == [0, 0, 1, 1, 1, 1]
    assert frame.cv.stratified(frame.columns, 3).equals(frame.cv.stratified(["a", "b"], 3))


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (np.arange(3), "3 values for 240 rows"),
        (np.zeros((240, 2)), "must be one column"),
        (nw.col("g", "y"), "gives 2 columns"),
        (nw.col("y").max(), "1 value for 240 rows"),
        (nw.col("nope"), "could not be computed"),
        (lambda df: df[["g", "y"]], "gives 2 columns"),
        (lambda df: 3, "gives 3"),
        (lambda df: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_what_is_not_one_column_is_refused(make, key, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make(table()).cv.grouped(key)


def test_keys_of_another_library_or_index_are_refused():
    frame = pd.DataFrame(table())
    with pytest.raises(ff.FoldframeError, match="another index"):
        frame.cv.grouped(frame["g"].sort_values())
    with pytest.raises(ff.FoldframeError, match="polars expression, on a pandas frame"):
        frame.cv.grouped(pl.col("g"))
    with pytest.raises(ff.FoldframeError, match="31 values for 240 rows"):
        FRAME.lazy().cv.grouped(pl.col("g").unique())


def test_neither_a_function_nor_a_later_edit_reaches_the_frame_or_the_report():
    def careless(df):
        df["g"] = "same"
        return df["item"]

    frame, keys = pd.DataFrame(table()).cv.holdout(), np.arange(240) // 2
    frame.cv.grouped(careless, 2)
    assert values(frame, "g") == table()["g"]
    report, expected = frame.cv.check(group=keys), frame.cv.check(group=keys.copy())
    keys[:] = 0
    assert report.repair().equals(expected.repair())


@pytest.mark.parametrize(
    "selector",
    [cs.numeric() - cs.by_name("y", "fold"), nw.selectors.matches("^(row|item|site|price)$")],
)
def test_lists_of_columns_take_selectors(make, selector):
    folds, names = make(table()).cv.kfold(2), ["row", "item", "site", "price"]
    ours, listed = (folds.cv.evaluate(Ridge(), "y", features=f).mean for f in (selector, names))
    assert ours == listed
    for argument in ("duplicates", "drift"):
        assert (
            folds.cv.check(**{argument: selector}).findings
            == folds.cv.check(**{argument: names}).findings
        )
    assert (
        finding(folds.cv.check(duplicates=True, ignore=selector), "duplicates").counts["columns"]
        == 6
    )
    with pytest.raises(ff.FoldframeError, match="selects no column"):
        folds.cv.check(duplicates=cs.binary())
