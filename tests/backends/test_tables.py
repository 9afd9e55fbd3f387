"""Awkward but ordinary frames, and the caller's frame left as it was."""

import gc
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from tests.support import values

DATA = {"g": [n % 6 for n in range(24)], "y": [n // 12 for n in range(24)]}
EXPECTED = values(
    pl.DataFrame(DATA).cv.holdout(8, group="g").cv.grouped("g", 2, stratify="y"), "fold"
)


def chain(frame, group="g", target="y"):
    folds = frame.cv.holdout(8, group=group).cv.grouped(group, 2, stratify=target)
    assert folds.cv.check(group=group, stratify=target).ok
    assert len(folds.cv.side("train")) == 16
    return folds


def test_the_new_columns_have_ordinary_types():
    polars, pandas = chain(pl.DataFrame(DATA)), chain(pd.DataFrame(DATA))
    assert (polars.schema["set"], polars.schema["fold"]) == (pl.Enum(["train", "test"]), pl.Int32)
    assert (list(pandas["set"].cat.categories), pandas["fold"].dtype) == (
        ["train", "test"],
        "Int32",
    )


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7] * 24),
        pd.Index(range(24, 0, -1)),
        pd.MultiIndex.from_product([list("ab"), [1] * 12]),
    ],
)
def test_a_pandas_frame_keeps_its_index_attrs_and_memory(index):
    frame = pd.DataFrame(DATA, index=index)
    frame.attrs["source"] = "ward"
    before = frame.copy()
    folds = chain(frame)
    assert values(folds, "fold") == EXPECTED
    assert folds.attrs == {"source": "ward"}
    assert np.shares_memory(folds["g"].to_numpy(), frame["g"].to_numpy())
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(folds[["g", "y"]], before)


def test_an_index_level_can_be_named_like_a_column():
    assert values(chain(pd.DataFrame(DATA).set_index(["g", "y"])), "fold") == EXPECTED


@pytest.mark.parametrize("labels", [(0, 1), (("a", "g"), ("a", "y"))])
def test_pandas_labels_that_are_not_text(labels):
    frame = pd.DataFrame(dict(zip(labels, DATA.values(), strict=True)))
    assert values(chain(frame, *labels), "fold") == EXPECTED


def test_duplicate_labels_matter_only_when_named():
    frame = pd.concat(
        [pd.DataFrame(DATA), pd.DataFrame(np.zeros((24, 2)), columns=["x", "x"])], axis=1
    )
    assert values(chain(frame), "fold") == EXPECTED
    with pytest.raises(ff.FoldframeError, match="names 2 columns"):
        frame.cv.grouped("x")


@pytest.mark.parametrize("name", ["cv", "*", "^g.*$", "", "row", "k0"])
def test_any_column_name_is_just_a_name(make, name):
    folds = chain(make({"y": DATA["y"], name: DATA["g"]}), name)
    assert values(folds, "fold") == EXPECTED
    assert folds.cv.check(drift=True, duplicates=True).ok


def test_a_chain_frees_its_frames_without_the_collector(make):
    gc.disable()
    try:
        frame = make(DATA)
        gone = weakref.ref(frame)
        folds = frame.cv.grouped("g", k=2, stratify="y")
        del frame
        assert gone() is None
        gone = weakref.ref(folds)
        splits = folds.cv.verify(group="g", stratify="y").cv.splits()
        del folds
        assert (gone(), len(splits)) == (None, 2)
    finally:
        gc.enable()


def test_the_typed_accessor_is_the_same_and_refuses_other_things(make):
    assert values(ff.cv(make(DATA)).kfold(), "fold") == values(make(DATA).cv.kfold(), "fold")
    with pytest.raises(ff.FoldframeError, match="of type dict"):
        ff.cv(DATA)


def test_passing_a_column_instead_of_its_name(make):
    frame = make(DATA)
    assert values(frame.cv.grouped(frame["g"], 2), "fold") == values(
        frame.cv.grouped("g", 2), "fold"
    )
