"""A struct's field is named as a column is, and `audit` searches it."""

import functools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import foldframe as ff
from tests.backends.test_audits import events, nested
from tests.support import finding, values

FLAT = events(copies=0).drop("at")
NESTED = nested(FLAT)


@pytest.fixture(params=["polars", "dicts", "arrow structs", "pyarrow"])
def lift(request):
    if request.param in ("polars", "dicts"):
        return lambda f: (
            f if request.param == "polars" else pd.DataFrame(f.to_dict(as_series=False))
        )
    pytest.importorskip("pyarrow")
    if request.param == "pyarrow":
        return lambda frame: frame.to_arrow()
    return lambda frame: frame.to_pandas(use_pyarrow_extension_array=True)


def column(frame, name):
    return values(frame if isinstance(frame, pd.DataFrame) else pl.DataFrame(frame), name)


def test_a_field_splits_as_its_column_would(lift):
    folds = ff.cv(lift(NESTED)).grouped("user.id", stratify="outcome.refund")
    assert column(folds, "fold") == values(FLAT.cv.grouped("user", stratify="churned"), "fold")
    assert ff.cv(folds).check(group="user.id", drift="user").ok


def test_a_field_on_an_engine(engine, load):
    folds = ff.cv(load(NESTED)).grouped(ff.extract("user.id", r"u(\d+)"), stratify="outcome.refund")
    collected = engine.collect(ff.cv(folds).hashed("user.id", prefix="h"))
    assert collected.columns == [*NESTED.columns, "fold", "h_fold"]
    expected = FLAT.cv.grouped(ff.extract("user", r"u(\d+)"), stratify="churned")
    assert collected.sort("spent")["fold"].equals(expected.sort("spent")["fold"])


def test_audit_searches_fields_and_lists_what_it_skips(lift):
    report = ff.cv(ff.cv(lift(NESTED)).holdout()).audit(target="churned")
    assert {(f.check, f.subject) for f in report.suspects} == {
        ("suspect_group", "user.id"),
        ("target_leak", "outcome.refund"),
    }
    assert finding(report, "columns", "skipped").compared == ("tags",)
    assert "lists and maps were not searched for suspects: 'tags'" in " ".join(str(report).split())


@pytest.mark.parametrize("ignored", ["user", "user.id"])
def test_a_struct_or_its_field_can_be_ignored(lift, ignored):
    assert not ff.cv(ff.cv(lift(NESTED)).holdout()).audit(ignore=ignored).suspects


def test_a_row_id_inside_a_struct_hides_no_copy(lift):
    frame = events().select(event=pl.struct("spent", "height", id=pl.int_range(pl.len())))
    assert ff.cv(ff.cv(lift(frame)).kfold()).check(duplicates=True).failed == {"duplicates"}


def test_a_column_of_that_very_name_wins_and_the_hidden_field_is_not_passed(lift):
    frame = ff.cv(lift(NESTED.with_columns(pl.int_range(pl.len()).alias("user.id")))).kfold()
    assert ff.cv(frame).check(group="user.id").ok
    assert "user" in finding(ff.cv(frame).audit(), "columns").compared


def test_null_structs_and_long_ids_in_dicts():
    users = [{"id": 2**60 + 1}, None, {"id": 2**60 + 2}, {}, {"id": 2**60 + 1}]
    frame = pd.DataFrame({"user": users}, index=[5, 5, 3, 2, 1])
    assert values(frame.cv.leave_one_out("user.id", missing="skip"), "fold") == [
        0,
        None,
        1,
        None,
        0,
    ]


def test_dicts_whose_keys_vary_are_a_map():
    frame = pd.DataFrame({"counts": [{f"w{n}": 1} for n in range(100)], "x": np.arange(100) / 7})
    assert finding(frame.cv.kfold().cv.audit(), "columns").compared == ("counts",)


def test_fields_as_features(lift):
    features = ["user.body.height", "outcome.refund"]
    scores = ff.cv(ff.cv(lift(NESTED)).kfold()).evaluate(Ridge(), features=features, target="spent")
    flat = FLAT.with_columns(refund=pl.col("churned") * 5).cv.kfold()
    assert scores.mean == pytest.approx(
        flat.cv.evaluate(Ridge(), features=["height", "refund"], target="spent").mean
    )


def test_a_missing_field_lists_those_that_exist(lift):
    with pytest.raises(ff.FoldframeError, match=r"Did you mean 'user.id'\?.*'user.body.height'"):
        ff.cv(lift(NESTED)).grouped("user.ID")


def test_a_split_in_a_field_is_read_but_not_rewritten(lift):
    frame = lift(FLAT.cv.holdout().select("user", meta=pl.struct(pl.col("set").cast(pl.String))))
    report = ff.cv(frame).check("meta.set", group="user")
    assert report.failed == {"group"}
    with pytest.raises(ff.FoldframeError, match="a column of its own"):
        report.repair()


@pytest.mark.parametrize(("depth", "is_refused"), [(16, False), (17, True)])
def test_the_limit_on_nesting(make, depth, is_refused):
    rows = [functools.reduce(lambda v, _: {"a": v}, range(depth), n / 7) for n in range(30)]
    frame = make({"deep": rows, "x": range(30)}).cv.kfold()
    if is_refused:
        with pytest.raises(ff.LimitError, match="16 levels"):
            frame.cv.audit()
        assert frame.cv.audit(ignore="deep").ok
    else:
        assert frame.cv.audit().ok


def test_too_many_fields_are_refused():
    wide = pl.LazyFrame(schema={"s": pl.Struct({f"f{n}": pl.Int8 for n in range(20_001)})})
    with pytest.raises(ff.LimitError, match="20,000 fields"):
        wide.cv.audit()
