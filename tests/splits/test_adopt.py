import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import model_selection as sk

import foldframe as ff
from tests.support import added, pairs, values

DATA = {"g": [n // 3 for n in range(30)], "y": [n % 2 for n in range(30)]}


@pytest.mark.parametrize(
    ("splitter", "names"),
    [
        (sk.StratifiedKFold(3, shuffle=True, random_state=0), ["fold"]),
        (sk.GroupKFold(4), ["fold"]),
        (sk.LeaveOneOut(), ["fold"]),
        (sk.TimeSeriesSplit(2), ["split_0", "split_1"]),
        (sk.ShuffleSplit(2, random_state=0), ["split_0", "split_1"]),
        (
            sk.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
            [f"split_{n}" for n in range(4)],
        ),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_the_splits_are_the_splitters_own(make, splitter, names):
    frame = make(DATA)
    theirs = list(splitter.split(np.zeros(30), DATA["y"], DATA["g"]))
    for adopted in (
        frame.cv.adopt(splitter, group="g", stratify="y"),
        frame.cv.adopt(iter(theirs)),
    ):
        assert list(added(frame, adopted)) == names
        assert pairs(adopted) == [(sorted(train), sorted(valid)) for train, valid in theirs]


def test_a_splitter_leaves_held_out_rows_alone(make):
    frame = make(DATA).cv.holdout().cv.adopt(sk.KFold(3))
    assert [fold is None for fold in values(frame, "fold")] == [
        side == "test" for side in values(frame, "set")
    ]


def test_a_splitters_own_mistake_shows(make):
    frame = make({"g": ["ann", "Ann ", "bo", "cy"]}).cv.adopt(sk.LeaveOneGroupOut(), group="g")
    assert frame.cv.check(group="g").failed == {"group"}


def test_a_dict_gives_a_hold_out(make):
    frame = make({"x": range(4)}).cv.adopt({"test": [0], "train": np.arange(4) == 1, "val": {3}})
    assert values(frame, "set") == ["test", "train", None, "valid"]


def test_repeated_training_rows_are_kept(make):
    assert pairs(make(DATA).cv.adopt([([0, 0, 2], [1])])) == [([0, 0, 2], [1])]


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ([([0, 1], [1])], "two sides"),
        ([([0], [30])], "from 0 to 29"),
        ([([0], [-1])], "from 0 to 29"),
        ([([0], [1, 1])], "twice"),
        ([([0], [])], "positions"),
        (([0, 1, 2], [3, 4, 5]), "pairs"),
        (iter(()), "only once"),
        ({"train": [0]}, "two or three"),
        (sk.GroupKFold(), "group="),
    ],
)
def test_unsound_splits_are_refused(make, splits, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make(DATA).cv.adopt(splits)


def test_an_assignment_is_replaced_only_on_request(make):
    frame = make(DATA).cv.kfold(3)
    with pytest.raises(ff.FoldframeError, match="overwrite"):
        frame.cv.adopt(sk.KFold(2))
    assert values(frame.cv.adopt(sk.KFold(2), overwrite=True), "fold") == [0] * 15 + [1] * 15
    assert list(added(frame, frame.cv.adopt(sk.KFold(2), prefix="sk"))) == ["sk_fold"]


@pytest.mark.parametrize("labels", [range(30), [f"r{n}" for n in range(30)]])
def test_an_index_is_labels_wherever_the_rows_have_moved(labels):
    frame = pd.DataFrame(DATA, index=labels)
    train, test = frame[:20], frame[20:]
    moved = frame.sort_values(["y", "g"])
    adopted = moved.cv.adopt({"train": train.index, "test": test.index})
    assert set(adopted.index[adopted["set"] == "test"]) == set(test.index)
    assert adopted.cv.check(group="g").failed == {"group"}
    assert moved.cv.adopt([(train.index, test.index)]).loc[test.index, "split_0"].eq("valid").all()


def test_labels_that_name_no_one_row_are_refused():
    frame = pd.DataFrame(DATA)
    sides = {"train": frame.index[:20], "test": frame.index[20:]}
    masks = {"train": frame["g"] < 5, "test": frame["g"] >= 5}
    for other, given, message in [
        (frame[5:], sides, "lacks 5 labels"),
        (pd.concat([frame, frame]), sides, "labels repeat"),
        (pl.DataFrame(DATA), sides, "Polars frame has none"),
        (frame[::-1], masks, "another index"),
    ]:
        with pytest.raises(ff.FoldframeError, match=message):
            other.cv.adopt(given)
