"""A Delta table is read at its current version, and its files never one by one."""

import sys

import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

import foldframe as ff

USERS = pl.DataFrame({"user": [n // 3 for n in range(300)], "x": [n / 7 for n in range(300)]})


def split(seed):
    return USERS.cv.holdout(group="user", seed=seed).cast({"set": pl.String})


@pytest.mark.parametrize("partition_by", [None, ["set"]])
def test_only_the_current_version_is_read(tmp_path, partition_by):
    for seed in (0, 1):
        write_deltalake(tmp_path, split(seed), mode="overwrite", partition_by=partition_by)
    DeltaTable(tmp_path).delete("x < 5")
    read = ff.read(tmp_path).select("user", "x", "set")
    assert read.sort("x").equals(split(1).filter(pl.col("x") >= 5))
    assert read.cv.check(group="user").ok


def test_a_leak_in_the_current_version_fails(tmp_path):
    write_deltalake(tmp_path / "train", USERS.head(200))
    write_deltalake(tmp_path / "test", USERS.tail(101))
    assert ff.read(tmp_path / "train", tmp_path / "test").cv.check(group="user").failed == {"group"}


@pytest.mark.parametrize("name", ["table/*/*.parquet", "table/set=train", "."])
def test_its_files_are_not_read_as_plain_parquet(tmp_path, name):
    write_deltalake(tmp_path / "table", split(0), partition_by=["set"])
    with pytest.raises(ff.FoldframeError, match=r"Delta table in .*table.* Name that folder"):
        ff.read(tmp_path / name)


@pytest.mark.parametrize(
    ("mark", "kind"),
    [("metadata/v2.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")],
)
def test_other_table_formats_are_refused(tmp_path, mark, kind):
    (tmp_path / mark).parent.mkdir()
    (tmp_path / mark).write_text("{}")
    split(0).write_parquet(tmp_path / "part.parquet")
    with pytest.raises(ff.FoldframeError, match=f"{kind} table"):
        ff.read(tmp_path)


def test_a_damaged_log_and_a_missing_package(tmp_path, monkeypatch):
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ff.FoldframeError, match="not a Delta table that can be read"):
        ff.read(tmp_path)
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(ff.FoldframeError, match=r"needs deltalake.*foldframe\[cli\]"):
        ff.read(tmp_path)
