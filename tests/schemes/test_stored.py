"""What users store must mean the same in every library, file format and version."""

import hashlib
import json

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
    "holdout by group": "92991da2365c",
    "holdout by time": "279ecce6b0e7",
    "grouped": "3059a99c2f2f",
    "repeated groups": "5cf9e0b46e6f",
    "nested groups": "f9f091e5ebe9",
    "leave one group out": "710c1f457f73",
    "leave two groups out": "ff8f0d77b519",
    "monte carlo by group": "33b6d257338d",
    "bootstrap by group": "650211bd58d9",
    "crossed": "92b0b3a6369d",
    "hashed": "f090a5b243f3",
    "expanding": "5b2926210533",
    "rolling": "82d3bb6428f9",
    "blocked": "a1f478a80285",
    "purged": "53c8e4b9c1f5",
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
def test_the_other_library_reads_the_same_splits_and_report(name, writer, trip, tmp_path):
    _, written = split(name, MAKERS[writer])
    read = trip(written, tmp_path / "folds")
    reports = [frame.cv.check(group="g", stratify="y", time="t") for frame in (written, read)]
    assert reports[0].to_json() == reports[1].to_json()
    for assignment in reports[0].assignments:
        assert pairs(read, assignment) == pairs(written, assignment)


@pytest.mark.parametrize(
    ("groups", "classes", "golden"), [(700, 4, "c386744aaf28"), (9000, 12, "4d5d99185bca")]
)
def test_golden_folds_from_a_long_search(make, groups, classes, golden):
    rows = [(row * row * 31 + row) // 7 % 1_000_003 for row in range(60_000)]
    data = {"g": [row % groups for row in rows], "y": [row // 11 % 97 % classes for row in rows]}
    folds = make(data).cv.holdout(group="g", stratify="y").cv.grouped("g", stratify="y")
    assert digest(make(data), folds) == golden
