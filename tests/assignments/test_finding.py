"""Which columns are assignments, and that held-out rows stay out under any name."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

import foldframe as ff
from tests.scoring.test_evaluate import Spy
from tests.support import pairs, through_csv, values, where

ROWS = {"row": list(range(24)), "z": [float(row % 5) for row in range(24)]}
HELD = [row >= 18 for row in range(24)]


def labelled(train, test):
    return [test if held else train for held in HELD]


# The column's values, and what the first call must be told of them.
HOLDOUTS = [
    (labelled("train", "test"), None),
    (labelled(" Training", "HOLDOUT"), None),
    (labelled("train", "eval"), None),
    (labelled("train", "validate"), None),
    (labelled(False, True), {True: "test", False: "train"}),
    (labelled(1, 0), {True: "train", False: "test"}),
    (labelled("A", "B"), {"A": "train", "B": "test"}),
    (labelled("train", None), {None: "test"}),
]


@settings(max_examples=60)
@given(
    st.sampled_from(["partition", "subset", "Usage", "set", "split", "my_split", "is_test", "a b"]),
    st.sampled_from(HOLDOUTS),
    st.sampled_from(["kfold", "nested", "monte_carlo", "bootstrap", "hashed"]),
    st.booleans(),
)
def test_nothing_held_out_is_ever_fitted_on(make, name, holdout, scheme, saved):
    labels, roles = holdout
    told = {"within": name, "roles": roles} if roles else {}
    arguments = {"nested": (2, 2), "hashed": ("row", 2)}.get(scheme, (2,))
    folds = getattr(make(ROWS | {name: labels}).cv, scheme)(*arguments, **told)
    folds = through_csv(folds) if saved else folds
    Spy.log.clear()
    scores = folds.cv.evaluate(Spy(), "z", features=["row"], grid={"level": [0, 1]})
    assert scores.model.seen_ == set(range(18))
    assert all(max(seen) < 18 for seen, _ in Spy.log)
    with pytest.raises(ff.FoldframeError, match="held out"):
        GridSearchCV(Ridge(), {}, cv=folds.cv.splits()).fit(folds[["row"]], folds["z"])


def test_a_holdout_that_needs_roles_is_written_as_set_once(make):
    told = {"within": "is_test", "roles": {True: "test", False: "train"}}
    folds = make(ROWS | {"is_test": HELD}).cv.kfold(2, **told)
    assert values(folds, "set") == labelled("train", "test")
    assert list(folds.cv.kfold(3, prefix="b", **told).columns)[3:] == ["set", "fold", "b_fold"]
    sets = make(ROWS | {"is_test": HELD}).cv.holdout(**told)
    assert values(sets, "is_test_set") == labelled("train", "test")


@pytest.mark.parametrize("names", [["set", None], ["source", "n"], None])
def test_an_index_level_of_role_words_is_a_holdout(names):
    frame = pd.DataFrame(ROWS)
    both = pd.concat({"train": frame[:18], "test": frame[18:]}, names=names)
    folds = both.cv.kfold(3)
    assert where(folds, "fold", None) == list(range(18, 24))
    assert folds.cv.check(group="row").ok
    assert folds.cv.side("test").index.tolist() == list(range(18, 24))


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("skin_fold", [12, 30, 7, 12]),
        ("skin_fold_1", [1, 3, 4, 9]),
        ("ab_split", ["test", "control"] * 2),
        ("ab_split", [0, 1] * 2),
        ("vehicle_split", ["train", "bus", "car", "bus"]),
        ("vehicle", ["train", "test", "car", "bus"]),
        ("vehicle", ["train"] * 4),
    ],
)
def test_lookalikes_are_data(make, name, labels):
    folds = make({"x": range(4), name: labels}).cv.holdout(1).cv.kfold(3)
    assert folds.cv.check(group="x").assignments == ("set", "fold")
    assert values(folds, "fold").count(None) == 1


@pytest.mark.parametrize("name", ["kfold", "Folds", "site_fold", "cv_split"])
def test_other_names_of_folds(make, name):
    assert [valid for _, valid in pairs(make({name: [1, 2, 3, -1]}))] == [[0], [1], [2]]


def test_prefixed_folds_with_a_hole_are_known_by_their_inner_columns(make):
    nested = make({"x": range(24)}).cv.nested(3, 2, prefix="a")
    assert nested.cv.frames()[1][0].cv.check(group="x").assignments == ("a_fold", "a_inner")


def test_ignore_hides_a_column_from_every_call(make):
    frame = make(ROWS | {"phase": labelled("train", "test")})
    folds = frame.cv.kfold(2, ignore=["phase"])
    assert None not in values(folds, "fold")
    assert len(folds.cv.splits(ignore="phase")) == len(folds.cv.frames(ignore="phase")) == 2
    assert sum(values(folds.cv.summary(ignore="phase"), "rows")) == 48
    assert folds.cv.check(duplicates=True, ignore=["phase", "row"]).failed == {"duplicates"}
    assert len(folds.cv.evaluate(Spy(), "z", features=["row"], ignore="phase").model.seen_) == 24
    with pytest.raises(ff.FoldframeError, match="Did you mean 'phase'"):
        frame.cv.kfold(ignore="phaze")


MIXED = [
    (["0", "1", "2", "test"], None),
    ([0, 1, 2, -1], {-1: "test"}),
    ([0, 1, 2, None], {None: "test"}),
]


@pytest.mark.parametrize(("labels", "roles"), MIXED)
@pytest.mark.parametrize(("name", "folds"), [("fold", None), ("fold", "fold"), ("cv", "cv")])
def test_a_column_may_mix_folds_with_a_test_set(make, labels, roles, name, folds):
    frame, told = make(ROWS | {name: labels * 6}), {"folds": folds, "roles": roles}
    test = list(range(3, 24, 4))
    assert [len(train) for train, _ in frame.cv.splits(**told)] == [12] * 3
    assert values(frame.cv.side("test", **told), "row") == test
    assert len(pairs(frame.cv.side("train", **told), folds)) == 3
    scores = frame.cv.evaluate(Spy(), "z", features=["row"], **told)
    assert scores.test is not None
    assert scores.model.seen_.isdisjoint(test)
    leaky = make({"id": ["a", "b", "c", "a"], name: labels})
    assert values(leaky.cv.check(group="id", **told).rows("group"), "id") == ["a", "a"]


@pytest.mark.parametrize("labels", [["0", "1", "2", "test"], ["train"] * 3 + ["test"]])
def test_new_folds_never_overwrite_a_test_set(make, labels):
    with pytest.raises(ff.FoldframeError, match="marks held-out rows"):
        make(ROWS | {"fold": labels * 6}).cv.kfold(overwrite=True)


@pytest.mark.parametrize(
    "roles", [{"lockbox": "test"}, {True: "test", False: "train"}, {7: "test"}]
)
def test_roles_that_fit_nothing_are_refused(make, roles):
    with pytest.raises(ff.FoldframeError, match="matches no value"):
        make(ROWS).cv.kfold(2).cv.splits(roles=roles)


def test_numbers_in_roles_leave_other_folds_alone(make):
    frame = make({"set": [0, 0, 0, 0, 1], "fold": [0, 1, 2, 1, None]})
    splits = frame.cv.splits("fold", roles={0: "train", 1: "test"})
    assert [valid.tolist() for _, valid in splits] == [[0], [1, 3], [2]]


def with_marks(make, name, marks):
    return make(
        {"x": np.arange(400.0), "y": np.arange(400.0), name: [*np.repeat(marks, 400 // len(marks))]}
    )


UNCLEAR = [
    ("subset", ["train", "train", "test", "unlabeled"], {"unlabeled": None}),
    ("subset", ["fit", "fit", "test", "test"], {"fit": "train"}),
    ("part", ["Train", "train", "test", "test_a"], {"test_a": "test"}),
    ("part", ["train", "train", "test", "misc"], {"misc": None}),
    ("Usage", ["Training", "Training", "PublicTest", "PublicTest"], {"PublicTest": "test"}),
    ("is_test", [False, False, True, True], {True: "test", False: "train"}),
    ("is_train", [1, 1, 0, 0], {1: "train", 0: "test"}),
    ("isHoldout", ["no", "no", "yes", "yes"], {"yes": "test", "no": "train"}),
    ("train", [True, True, False, False], {True: "train", False: "test"}),
]


@pytest.mark.parametrize(("name", "marks", "roles"), UNCLEAR)
def test_a_holdout_that_cannot_be_read_is_refused_until_it_is_explained(make, name, marks, roles):
    frame = with_marks(make, name, np.array(marks, object))
    dealt = frame.cv.kfold(ignore=name)
    for call in (
        frame.cv.kfold,
        frame.cv.holdout,
        lambda: frame.cv.hashed("x"),
        lambda: frame.cv.expanding("x"),
        dealt.cv.splits,
        lambda: dealt.cv.evaluate(Ridge(), "y", features=["x"]),
    ):
        with pytest.raises(ff.FoldframeError, match=f"'{name}' holds .*roles=.*ignore="):
            call()
    folds = frame.cv.kfold(roles=roles)
    assert [fold is None for fold in values(folds, "fold")] == [False] * 200 + [True] * 200
    assert folds.cv.evaluate(Ridge(), "y", features=["x"]).test > 0.99


def test_an_engine_refuses_such_a_holdout_too(load):
    for name, marks in [
        ("subset", ["unlabeled", "train", "test", "test"]),
        ("is_test", [False, True]),
    ]:
        frame = load(pl.DataFrame({"x": range(400), name: np.repeat(marks, 400 // len(marks))}))
        with pytest.raises(ff.FoldframeError, match="role is not known"):
            ff.cv(frame).grouped("x")


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("test", [0, 1]),
        ("train", [0, 1]),
        ("is_valid", [True, True, True, False]),
        ("is_test", [False]),
        ("is_test", [0, 1, 2, 3]),
        ("stage", ["dev", "test", "prod", "prod"]),
        ("job", ["trainee", "tester"]),
    ],
)
def test_data_under_like_names_is_dealt(make, name, marks):
    assert None not in values(with_marks(make, name, np.array(marks, object)).cv.kfold(), "fold")
