import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict, cross_validate

import foldframe as ff
from tests.support import pairs, take, values


@pytest.fixture
def frame(make):
    rng = np.random.default_rng(0)
    return make({"row": range(60), "x": rng.random(60), "y": rng.random(60)})


def search(cv, frame):
    return GridSearchCV(Ridge(), {"alpha": [0.1, 1]}, cv=cv).fit(frame[["x"]], frame["y"])


def test_splits_serve_scikit_learn(frame):
    train = frame.cv.holdout().cv.kfold(4).cv.side("train")
    X, y, peer = train[["x"]], train["y"], PredefinedSplit(values(train, "fold"))
    ours, theirs = (
        cross_validate(Ridge(), X, y, cv=cv)["test_score"] for cv in (train.cv.splits(), peer)
    )
    assert ours.tolist() == theirs.tolist()
    assert search(train.cv.splits(), train).best_score_ == search(peer, train).best_score_
    assert len(cross_val_predict(Ridge(), X, y, cv=train.cv.splits())) == 48
    assert "set" not in train.columns


def test_splits_can_be_iterated_twice_indexed_and_pickled(frame):
    splits = frame.cv.kfold(3).cv.splits()
    assert len(list(splits)) == len(list(splits)) == len(splits) == splits.get_n_splits() == 3
    assert pickle.loads(pickle.dumps(splits))[2][1].tolist() == splits[-1][1].tolist()
    assert (splits.names[0], repr(splits)) == ("fold=0", "Splits('fold', 3 splits, 60 rows)")


def test_a_search_over_a_frame_with_test_rows_is_refused(frame):
    folds = frame.cv.holdout().cv.kfold()
    with pytest.raises(ff.FoldframeError, match=r"refits on all of X.*side\('train'\)"):
        search(folds.cv.splits(), folds)
    assert {row for split in pairs(folds) for side in split for row in side} == set(
        values(folds.cv.side("train"), "row")
    )


def test_an_x_of_another_length_is_refused(frame):
    with pytest.raises(ff.FoldframeError, match=r"X has 59 rows.*60"):
        search(frame.cv.kfold().cv.splits(), frame[1:])


def test_a_pandas_x_in_another_order_is_refused():
    frame = pd.DataFrame(
        {"x": np.arange(20.0)[::-1], "y": np.arange(20.0)}, index=range(100, 120)
    ).cv.kfold()
    with pytest.raises(ff.FoldframeError, match="another order"):
        search(frame.cv.splits(), frame.sort_values("x"))
    assert search(frame.cv.splits(), frame.reset_index()).n_splits_ == 5


def test_test_rows_validate_only_when_the_holdout_is_named(frame):
    sets = frame.cv.holdout(10)
    with pytest.raises(ff.FoldframeError, match="folds='set'"):
        sets.cv.splits()
    assert pairs(sets, "set")[0][1] == values(sets.cv.side("test"), "row")
    three = frame.cv.holdout(10, valid=5)
    assert pairs(three) == pairs(three, "set")
    assert pairs(three)[0][1] == values(three.cv.side("valid"), "row")
    with pytest.raises(ff.FoldframeError, match="is not 'test'"):
        search(three.cv.splits(), three)


@pytest.mark.parametrize("call", ["splits", "frames"])
def test_a_held_out_row_with_a_fold_is_refused(frame, call):
    with pytest.raises(ff.FoldframeError, match="12 rows held out"):
        getattr(frame.cv.holdout().cv.kfold(within=None).cv, call)()


def test_inner_positions_are_relative_to_the_outer_training_frame(frame):
    nested = frame.cv.nested(3, 2)
    for index, (train, valid) in enumerate(nested.cv.frames()):
        inner = train.cv.splits(f"inner_{index}")
        assert search(inner, train).n_splits_ == 2
        assert sorted(np.concatenate(inner[0])) == list(range(40))
        assert not set(values(train, "row")) & set(values(valid, "row"))
    with pytest.raises(ff.FoldframeError, match="validation rows of fold=0"):
        search(nested.cv.splits("inner_0"), nested)


def test_frames_are_the_rows_at_the_positions(frame):
    drawn = frame.cv.bootstrap(2)
    assert [tuple(values(side, "row") for side in split) for split in drawn.cv.frames()] == pairs(
        drawn
    )


def test_a_split_emptied_by_a_filter_is_refused(frame):
    with pytest.raises(ff.FoldframeError, match="no validation rows"):
        take(frame.cv.expanding("row", k=2), range(30)).cv.splits()


def test_side_errors(frame):
    with pytest.raises(ff.FoldframeError, match="needs a hold-out"):
        frame.cv.side("train")
    with pytest.raises(ff.FoldframeError, match="no valid rows"):
        frame.cv.holdout().cv.side("valid")
    with pytest.raises(ff.FoldframeError, match="Say which"):
        frame.cv.holdout().cv.holdout(prefix="b").cv.side("test")
