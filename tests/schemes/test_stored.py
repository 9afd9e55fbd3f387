"""What users store must mean the same in every library, file format and version."""

import hashlib
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.schemes.catalogue import SCHEMES, table
from tests.support import MAKERS, added, pairs, quietly

# A change here moves users' rows between folds: it needs an entry in the changelog.
GOLDEN = {
    "holdout": "0995fef1f5bb",
    "kfold": "1dff4eb1d336",
    "stratified": "4d4e9b859e70",
    "numeric target": "1f752f24b7d8",
    "several targets": "bb506f901d7f",
    "nested": "74bb18a11fe1",
    "leave one out": "c73793b1b3a1",
    "leave p out": "bb1ca0497e27",
    "monte carlo": "3c811bfa656c",
    "bootstrap": "bafd09c1c1c3",
    "rebalanced": "541d2a405890",
    "holdout by group": "1eee84d2cef5",
    "holdout by time": "279ecce6b0e7",
    "grouped": "3059a99c2f2f",
    "repeated groups": "5cf9e0b46e6f",
    "nested groups": "f9f091e5ebe9",
    "leave one group out": "710c1f457f73",
    "leave two groups out": "ff8f0d77b519",
    "monte carlo by group": "6932d323e7ca",
    "bootstrap by group": "650211bd58d9",
    "crossed": "92b0b3a6369d",
    "hashed": "f090a5b243f3",
    "expanding": "5b2926210533",
    "rolling": "82d3bb6428f9",
    "blocked": "a1f478a80285",
    "purged": "53c8e4b9c1f5",
    "apart": "34f0fb3bf05f",
    "tiles": "dfdfc342ec9c",
    "rows of each series": "b6a34bf1ca4a",
    "weighted rows": "c58d4ea4dda5",
    "holdout at dates": "bff6eac99450",
    "groups of each series": "34dc7109ec5d",
    "a smaller training side": "5fa251ed251f",
    "as many as fit": "2f380bcac89c",
    "weighted groups": "673d9bb28fe7",
    "followers": "7be04bf10953",
    "unordered pairs": "ec4911d3a272",
    "hashed pairs": "3b79c36879b5",
    "crossed pairs": "d70f5acac8d4",
    "many labels": "0397b7815538",
    "matched": "5775db8f479f",
    "known IDs": "817eccaacbfa",
    "sites that share a key": "bf562af09b92",
    "known IDs of groups": "ae44a8eb2eeb",
    "blocked series": "720f49ce6c97",
    "purged series": "d92142282533",
}


def split(name, make):
    frame = make(table())
    with quietly():
        return frame, SCHEMES[name](frame.cv)


def digest(before, after):
    return hashlib.sha256(json.dumps(added(before, after)).encode()).hexdigest()[:12]


@pytest.mark.parametrize("name", SCHEMES)
def test_golden_folds(make, name):
    assert digest(*split(name, make)) == GOLDEN[name]


def through_csv(frame, path):
    if isinstance(frame, pl.DataFrame):
        frame.write_csv(path)
        return pd.read_csv(path)
    frame.to_csv(path, index=False)
    return pl.read_csv(path)


def through_parquet(frame, path):
    pytest.importorskip("pyarrow", reason="pandas needs it for Parquet")
    if isinstance(frame, pl.DataFrame):
        frame.write_parquet(path)
        return pd.read_parquet(path)
    frame.to_parquet(path)
    return pl.read_parquet(path)


@pytest.mark.parametrize("trip", [through_csv, through_parquet])
@pytest.mark.parametrize("writer", MAKERS)
@pytest.mark.parametrize("name", SCHEMES)
@pytest.mark.sweep
def test_the_other_library_reads_the_same_splits_and_report(name, writer, trip, tmp_path):
    _, written = split(name, MAKERS[writer])
    read = trip(written, tmp_path / "folds")
    reports = [frame.cv.check(group="g", stratify="y", time="t") for frame in (written, read)]
    assert reports[0].to_json() == reports[1].to_json()
    for assignment in reports[0].assignments:
        assert pairs(read, assignment) == pairs(written, assignment)


def large_table(n=70_000):
    rows = np.arange(n) * 7919 % n
    return {
        "g": (rows * rows // 37 + rows % 5) % 9001,
        "pair": rows // 2 * 1_000_003,
        "word": [f"w{row % 4999}" for row in rows.tolist()],
        "y": rows * 13 % 17 // 6,
        "flag": rows % 7 == 0,
        "many": rows * rows % 1999,
        "price": rows * 37 % 10_007 + 0.5,
        "t": np.datetime64("2024-01-01", "us") + (rows * 450).astype("m8[s]"),
    }


# Past these sizes, dealing, counting and encoding all take other paths than on the small table.
LARGE = {
    "kfold": (lambda cv: cv.kfold(), "220597ed06ad"),
    "holdout": (lambda cv: cv.holdout(0.2, valid=0.1, stratify="y"), "3e000bd24ece"),
    "stratified": (lambda cv: cv.stratified("y", 3), "b288d554e7f7"),
    "many classes": (lambda cv: cv.stratified("many"), "87a9976b2c19"),
    "numeric target": (lambda cv: cv.stratified("price"), "70f0ff9387c6"),
    "several targets": (lambda cv: cv.stratified(["y", "flag"]), "b049694ec5b1"),
    "multilabel holdout": (lambda cv: cv.holdout(0.3, stratify=["y", "flag"]), "f3c1e21aafe1"),
    "text keys": (lambda cv: cv.grouped("word"), "2922c5916f01"),
    "groups of two": (lambda cv: cv.grouped("pair", stratify="y"), "182618bc1f80"),
    "sparse counts": (lambda cv: cv.grouped("g", 2, stratify="many"), "64fbe43b3c04"),
    "groups dealt evenly": (lambda cv: cv.grouped("g", balance="groups"), "6afaf2175452"),
    "a small share of groups": (lambda cv: cv.holdout(0.013, valid=0.6, group="g"), "31b31354fdf6"),
    "monte carlo by group": (
        lambda cv: cv.monte_carlo(12, group="g", stratify="y"),
        "9c1130e401bb",
    ),
    "bootstrap": (lambda cv: cv.bootstrap(1, stratify="y"), "e2950717c40c"),
    "hashed": (lambda cv: cv.hashed("pair"), "892b650955d6"),
    "expanding": (lambda cv: cv.expanding("t", 2, horizon="1mo"), "1ec70b00cea1"),
}


@pytest.mark.parametrize("name", LARGE)
def test_golden_folds_on_the_fast_paths(make, name):
    frame, (call, golden) = make(large_table()), LARGE[name]
    with quietly():
        assert digest(frame, call(frame.cv)) == golden


@pytest.mark.parametrize(
    ("groups", "classes", "golden"), [(700, 4, "bb2ecd132daf"), (9000, 12, "93a5a9572a8a")]
)
def test_golden_folds_from_a_long_search(make, groups, classes, golden):
    rows = [(row * row * 31 + row) // 7 % 1_000_003 for row in range(60_000)]
    data = {"g": [row % groups for row in rows], "y": [row // 11 % 97 % classes for row in rows]}
    folds = make(data).cv.holdout(group="g", stratify="y").cv.grouped("g", stratify="y")
    assert digest(make(data), folds) == golden
