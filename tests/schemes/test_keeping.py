"""`keep=` moves no old group, however a file has changed its key, or else stops."""

import datetime as dt
import uuid
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from tests.support import through_csv, values

MOMENTS = [dt.datetime(2024, 1, 1) + dt.timedelta(hours=5.5 * n) for n in range(140)]
KEYS = {
    "datetimes": ("g", MOMENTS),
    "zoned": ("g", [moment.replace(tzinfo=ZoneInfo("Asia/Tokyo")) for moment in MOMENTS]),
    "dates": ("g", [dt.date(2024, 1, 1) + dt.timedelta(n) for n in range(140)]),
    "padded": (ff.exact("g"), [f"{n:03}" for n in range(50, 190)]),
    "fractions": ("g", [n / 7 + 0.01 for n in range(140)]),
    "codes": ("g", [f"{n}.10" for n in range(140)]),
    "bytes": ("g", [f"P{n}" for n in range(140)]),
}


@pytest.mark.parametrize("call", ["holdout", "kfold"])
@pytest.mark.parametrize("name", KEYS)
def test_no_group_moves_after_a_trip_through_csv(make, name, call):
    key, keys = KEYS[name]
    column = "set" if call == "holdout" else "fold"
    old = getattr(make({"g": keys[:100]}).cv, call)(group=key)
    saved = through_csv(old)
    if name == "bytes":
        saved = make({"g": [k.encode() for k in keys[:100]], column: values(old, column)})
    grown = getattr(make({"g": keys}).cv, call)(group=key, keep=saved, seed=1)
    assert values(grown, column)[:100] == values(old, column)


def test_uuids_are_known_again_as_bytes(make):
    ids = [uuid.uuid5(uuid.NAMESPACE_OID, str(n)) for n in range(140)]
    old = make({"g": [*map(str, ids[:100])]}).cv.holdout(group="g")
    saved = make({"g": [each.bytes for each in ids[:100]], "set": values(old, "set")})
    for new in (make({"g": [*map(str, ids)]}), pd.DataFrame({"g": ids})):
        grown = new.cv.holdout(group="g", keep=saved, seed=1)
        assert values(grown, "set")[:100] == values(old, "set")


@pytest.mark.parametrize("read", [pl.read_parquet, pd.read_parquet])
def test_uuids_are_known_again_through_parquet(read, tmp_path):
    pytest.importorskip("pyarrow", reason="pandas needs it for Parquet")
    new = pd.DataFrame({"g": [uuid.uuid5(uuid.NAMESPACE_OID, str(n)) for n in range(140)]})
    old = new[:100].cv.holdout(group="g")
    old.to_parquet(tmp_path / "old.parquet")
    grown = new.cv.holdout(group="g", keep=read(tmp_path / "old.parquet"), seed=1)
    assert values(grown, "set")[:100] == values(old, "set")


@pytest.mark.parametrize(
    ("old", "new", "key", "message"),
    [
        ([1e17, 2e17 + 64, None], [10**17 + 1, 2 * 10**17 + 65, 3], "g", "every digit"),
        ([7, 8, 9], ["007", "7", "8"], ff.exact("g"), "several keys have become '7'"),
        ([None, "DE", "FR"], ["NA", "DE", "FR"], "g", "'na' may have become null"),
        (["a", "b", "c"], ["x", "y", "z"], "g", "none of this frame's keys.*'a'.*'x'"),
    ],
)
def test_keys_that_cannot_be_known_again_are_an_error(make, old, new, key, message):
    earlier = make({"g": old, "set": ["test", "train", "train"]})
    with pytest.raises(ff.FoldframeError, match=message):
        make({"g": new}).cv.holdout(1 / 3, group=key, keep=earlier)
