import datetime as dt
import decimal
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from tests.support import partition, values, where

IDS = np.random.default_rng(0).choice(np.arange(-5, 120), 30, replace=False).repeat(3).tolist()
NAMES = [f"p{n}" for n in IDS]


def folds_of(column):
    return values(column.to_frame("g").cv.grouped("g", k=4), "fold")


@pytest.mark.parametrize(
    "column",
    [
        *(
            pl.Series(IDS).cast(dtype)
            for dtype in (pl.Int8, pl.Int32, pl.Int128, pl.Float32, pl.Float64)
        ),
        pl.Series(IDS).cast(pl.String),
        pl.Series(IDS).cast(pl.Decimal(10, 2)),
        pl.Series([f" {n:04d}.0" if i % 2 else str(n) for i, n in enumerate(IDS)]),
        *(
            pd.Series(IDS, dtype=dtype)
            for dtype in ("int8", "Int64", "float64", "Float32", object, "category")
        ),
        pd.Series(IDS, dtype="Sparse[int64]"),
        pd.Series([(n, str(n), float(n))[i % 3] for i, n in enumerate(IDS)], dtype=object),
        pd.Series(map(decimal.Decimal, IDS)),
    ],
    ids=lambda column: f"{type(column).__module__.split('.')[0]} {column.dtype}",
)
def test_whole_numbers_give_the_same_folds_however_they_are_stored(column):
    assert folds_of(column) == folds_of(pl.Series(IDS))


@pytest.mark.parametrize(
    "column",
    [
        pl.Series(NAMES, dtype=pl.Categorical),
        pl.Series(NAMES, dtype=pl.Enum(["unused", *dict.fromkeys(reversed(NAMES))])),
        pl.concat([pl.Series(NAMES[:7]), pl.Series(NAMES[7:])], rechunk=False),
        pl.Series([(name, name.upper(), f"\t{name}\u00a0")[i % 3] for i, name in enumerate(NAMES)]),
        *(pd.Series(NAMES, dtype=dtype) for dtype in (object, "string[python]", "category")),
        pd.Series(pd.Categorical(NAMES, ["unused", *dict.fromkeys(reversed(NAMES))])),
    ],
)
def test_text_gives_the_same_folds_however_it_is_stored(column):
    assert folds_of(column) == folds_of(pl.Series(NAMES))


def test_arrow_backed_columns():
    pytest.importorskip("pyarrow")
    assert folds_of(pd.Series(NAMES, dtype="string[pyarrow]")) == folds_of(pl.Series(NAMES))
    frame = pd.DataFrame(
        {"g": NAMES, "n": IDS, "t": pd.date_range("2024", periods=90, tz="Asia/Tokyo")}
    )
    arrow = pd.concat([frame[:9], frame[9:]]).convert_dtypes(dtype_backend="pyarrow")
    assert folds_of(arrow["n"]) == folds_of(pl.Series(IDS))
    expected = values(frame.cv.holdout("9d", time="t"), "set")
    assert values(arrow.cv.holdout("9d", time="t"), "set") == expected


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("missing", [[], [None, np.nan]])
def test_long_object_columns_whether_or_not_their_objects_are_shared(shared, missing):
    numbers = np.random.default_rng(0).integers(0, 500, 60_000).tolist()
    names = [f"p{n}" for n in range(500)]
    keys = [names[n] if shared else f"p{n}" for n in numbers]
    frames = (
        pd.DataFrame({"g": pd.Series(keys + missing, dtype=object)}),
        pl.DataFrame({"g": keys + [None] * len(missing)}),
    )
    ours, reference = (values(f.cv.grouped("g", missing="skip"), "fold") for f in frames)
    assert ours == reference


def test_dates_are_the_same_keys_in_both_libraries():
    dates = [dt.date(2024, 1, 1) + dt.timedelta(n) for n in IDS]
    expected = folds_of(pl.Series(dates))
    assert folds_of(pd.Series(pd.to_datetime(dates))) == folds_of(pd.Series(dates)) == expected
    assert folds_of(pl.Series(dates).cast(pl.String)) == expected


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([uuid.UUID(int=n + 5) for n in IDS]),
        pd.Series([10**30 + n for n in IDS]),
        pd.Series(np.array([2**63 + 5 + n for n in IDS], np.uint64)),
        pd.Series([n / 8 for n in IDS]),
        pd.Series([str(n).encode() for n in IDS]),
        pd.Series(pd.to_timedelta(IDS, "h")),
        pd.Series(pd.IntervalIndex.from_arrays(IDS, np.add(IDS, 1))),
        pl.Series([2**62 + n for n in IDS]),
        pl.Series([n * 10**15 for n in IDS]),
        pl.Series([dt.time(0, 0, 0, n + 5) for n in IDS]),
        pl.Series([dt.datetime(2024, 1, 1, 0, 0, 0, n + 5, tzinfo=dt.UTC) for n in IDS]),
    ],
)
def test_unusual_keys_keep_their_identity(column):
    assert partition(values(column.to_frame("g").cv.leave_one_out("g"), "fold")) == partition(IDS)


@pytest.mark.parametrize(
    ("keys", "same"),
    [
        (["12", " 012"], True),
        (["12.", "+12.00"], True),
        (["0", "-0"], True),
        (["İ", "I"], True),
        (["ΟΣ", "οσ"], True),  # noqa: RUF001
        (["1.10", "1.1"], False),
        (["12", "-12"], False),
        (["a b", "ab"], False),
        (["9007199254740993", "9007199254740992"], False),
    ],
)
def test_key_text(make, keys, same):
    frame = make({"g": [*keys, "other"]})
    assert len(set(values(frame.cv.leave_one_out("g"), "fold"))) == 3 - same
    assert len(set(values(frame.cv.leave_one_out(ff.exact("g")), "fold"))) == 3


@pytest.mark.parametrize(
    "keys", [["a", "a", None, "b", " ", "c"], [1.0, 1.0, np.nan, 2.0, None, 3.0]]
)
def test_missing_keys_are_an_error_that_gives_the_choices(make, keys):
    frame = make({"g": keys, "site": [1] * 6})
    for group in ("g", ff.combined("site", "g")):
        with pytest.raises(
            ff.FoldframeError, match=r"'g'.*2 missing keys.*skip.*together.*separate"
        ):
            frame.cv.grouped(group, k=2)
        folds = {
            m: frame.cv.leave_one_out(group, missing=m) for m in ("skip", "together", "separate")
        }
        assert where(folds["skip"], "fold", None) == [2, 4]
        assert values(folds["together"], "fold") == [0, 0, 3, 1, 3, 2]
        assert values(folds["separate"], "fold") == [0, 0, 3, 1, 4, 2]


def test_a_missing_key_among_held_out_rows_is_no_error(make):
    frame = make({"g": ["a", "b", None], "set": ["train", "train", "test"]})
    assert where(frame.cv.grouped("g", k=2), "fold", None) == [2]


def test_classes_give_the_same_folds_however_they_are_stored():
    labels = np.random.default_rng(1).integers(0, 2, 50)
    columns = [
        pl.Series(labels),
        pl.Series(labels > 0),
        pd.Series(labels * 1.0),
        pd.Series(labels, dtype="boolean"),
        pd.Series(pd.Categorical(labels, [1, 7, 0])),
    ]
    assert len({tuple(values(c.to_frame("y").cv.stratified("y"), "fold")) for c in columns}) == 1


@pytest.mark.parametrize("key", ["x", ff.bins("x", 4)])
def test_a_numeric_target_that_na_turned_into_text_gives_the_same_folds(make, key):
    clean = [None if row % 20 == 0 else row * 37 % 101 / 4 for row in range(100)]
    saved = ["NA" if number is None else f" {number}" for number in clean]
    folds = [values(make({"x": x}).cv.stratified(key), "fold") for x in (clean, saved)]
    assert folds[0] == folds[1]


def test_na_among_dates_is_a_missing_time_but_among_keys_is_a_key(make):
    frame = make({"t": ["2024-01-01", "NA", "2024-01-02"], "country": ["NA", "ZA", "NA"]})
    assert values(frame.cv.holdout(1, time="t", missing="skip"), "set") == ["train", None, "test"]
    assert values(frame.cv.leave_one_out("country"), "fold") == [0, 1, 0]


def test_numbers_as_text_are_refused_as_times_with_the_cast(make):
    with pytest.raises(ff.FoldframeError, match=r"numbers as text.*(Float64|to_numeric)"):
        make({"year": ["2020", "NA", "2021"]}).cv.holdout(1, time="year")


def test_many_distinct_texts_are_ordered_as_few_are(make, monkeypatch):
    monkeypatch.setattr("foldframe.keys.groups._MANY_TEXTS", 0)
    monkeypatch.setattr("foldframe.backends.encoding._MANY_ROWS", 0)
    ids = [f"{n * 2654435761 % 2**32:08x}é"[: 5 + n % 5] + "k" for n in range(3_000)]
    ids += ["one prefix b", "one prefix a", "a", "ab", *ids[:9]]
    folds = make({"id": ids}).cv.leave_one_out("id")
    order = {key: place for place, key in enumerate(sorted(set(ids)))}
    assert values(folds, "fold") == [order[key] for key in ids]


@pytest.mark.parametrize("pair", [("C1CCCCC1", "c1ccccc1"), ("aBxQ9", "abXq9")])
@pytest.mark.parametrize("scheme", ["leave_one_out", "hashed"])
def test_codes_that_differ_only_in_case_are_one_group_with_a_warning(make, pair, scheme):
    frame = make({"key": [*pair, "CCO", "CCN"]})
    with pytest.warns(ff.FoldframeWarning, match=r"only in letter case.*ff\.exact\('key'\)"):
        first, second, *_ = values(getattr(frame.cv, scheme)("key"), "fold")
    assert first == second
    assert len(set(values(frame.cv.leave_one_out(ff.exact("key")), "fold"))) == 4
    typed = make({"key": ["P17", "p17 ", "Smith", "SMITH", "c1ccccc1", " c1ccccc1"]})
    assert len(set(values(typed.cv.leave_one_out("key"), "fold"))) == 3


@pytest.mark.parametrize("rare", [[], ["Z"], [None], [f"k{n}" for n in range(40)]])
def test_long_columns_of_few_labels_miss_no_rare_one(make, monkeypatch, rare):
    monkeypatch.setattr("foldframe.backends.encoding._MANY_ROWS", 0)
    labels = ["yes", *rare, *["no", "no", "yes"] * 2_000]
    folds = make({"id": labels}).cv.leave_one_out("id", missing="together")
    assert partition(values(folds, "fold")) == partition(labels)
