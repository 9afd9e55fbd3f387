"""What a call returns and the frame that it was given never change each other."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import foldframe as ff
from tests.schemes.catalogue import SCHEMES, table
from tests.support import as_dict, quietly, values


def scramble(frame):
    """Every kind of edit in place that the library has."""
    if isinstance(frame, pl.DataFrame):
        for name in frame.columns:
            frame[0, name] = frame[-1, name]
        frame.extend(frame.reverse())
        frame.drop_in_place(frame.columns[0])
        return
    for place in range(frame.shape[1]):
        frame.iloc[:, place] = frame.iloc[::-1, place].array.copy()
    frame.sort_values(frame.columns[1], inplace=True)
    frame.drop(columns=frame.columns[0], inplace=True)


@pytest.fixture
def frame(make):
    return make(table()).cv.holdout(group="g").cv.grouped("g", k=3)


@pytest.mark.parametrize("name", SCHEMES)
def test_a_scheme_shares_no_edits_with_its_frame(make, name):
    frame = make(table())
    with quietly():
        edited, kept = SCHEMES[name](frame.cv), SCHEMES[name](frame.cv)
    before = as_dict(kept)
    scramble(edited)
    assert as_dict(frame) == table()
    scramble(frame)
    assert as_dict(kept) == before


def test_sides_and_stacks_share_no_edits_with_their_frames(make):
    frame = make(table() | {"set": ["train"] * 240})
    scramble(frame.cv.side("train"))
    assert as_dict(frame.cv.side("train")) == table()
    one = make(table())
    scramble(ff.stack(train=one, test=one))
    assert as_dict(one) == table()


def test_frames_and_splits_keep_the_data_of_the_call(frame):
    for folds in ("fold", "set"):
        own = frame.clone() if isinstance(frame, pl.DataFrame) else frame.copy()
        frames, splits = own.cv.frames(folds), own.cv.splits(folds)
        before = [as_dict(side) for pair in frames for side in pair], np.concatenate(splits[0])
        scramble(frames[0][0])
        scramble(own)
        assert [as_dict(side) for pair in frames for side in pair] == before[0]
        assert (np.concatenate(splits[0]) == before[1]).all()


def test_a_report_keeps_the_data_of_the_call(frame):
    checks = {"group": "item", "stratify": "price", "time": "t", "duplicates": ["y", "site"]}
    expected, report = frame.cv.check(**checks), frame.cv.check(**checks)
    names = ("structure", "group", "balance", "time", "duplicates")
    before = [as_dict(expected.rows(check)) for check in names]
    scramble(frame)
    assert [as_dict(report.rows(check)) for check in names] == before


def test_scores_keep_the_data_of_the_call(make):
    folds = make(table()).cv.kfold()
    expected, scores = (folds.cv.evaluate(Ridge(), "price", features=["row"]) for _ in range(2))
    slope, predictions = expected.model.coef_, as_dict(expected.predictions)
    scramble(folds)
    assert (scores.model.coef_, as_dict(scores.predictions)) == (slope, predictions)


def test_a_pandas_column_called_cv_can_be_set_as_an_attribute():
    frame = pd.DataFrame({"cv": [1, 2]})
    frame.cv = [3, 4]
    assert values(frame.cv.kfold(2), "cv") == [3, 4]
    for other in (pd.DataFrame({"x": [1]}), pl.DataFrame({"cv": [1]})):
        with pytest.raises(ff.FoldframeError, match="accessor"):
            other.cv = [3]
