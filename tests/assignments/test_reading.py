"""Reading other people's columns, and joining their separate frames."""

import datetime as dt

import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from tests.support import finding, pairs, values


@pytest.mark.parametrize(
    "labels",
    [
        [1.0, 10.0, 2.0, None],
        ["Fold1", "fold10 ", "FOLD2", ""],
        ["A", "C", "b", "NA"],
        ["1", "10.0", " 2", None],
    ],
)
def test_any_values_are_fold_labels_once_the_column_is_named(make, labels):
    assert pairs(make({"cv": labels}), "cv") == [([1, 2], [0]), ([0, 1], [2]), ([0, 2], [1])]


def test_minus_one_always_trains(make):
    assert pairs(make({"fold": [-1, 0, 1]})) == [([0, 2], [1]), ([0, 1], [2])]


def test_role_words_in_any_case_and_padding_with_nulls_counted(make):
    frame = make({"id": range(6), "split": ["train", "Test", "test ", None, "DEV", "Training"]})
    assert values(frame.cv.side("test"), "id") == [1, 2]
    assert pairs(frame) == [([0, 5], [4])]
    structure = finding(frame.cv.check(group="id"), "structure")
    assert structure.counts["rows_on_no_side"] == 1
    assert "1 row on no side" in structure.message


@pytest.mark.parametrize(
    ("labels", "roles"),
    [
        ([False, True], {True: "test", False: "train"}),
        (["False", "TRUE"], {True: "test", False: "train"}),
        (["train", "lockbox"], {"lockbox": "test"}),
        ([0, 1], {True: "test", False: "train"}),
    ],
)
def test_unclear_labels_ask_for_roles(make, labels, roles):
    frame = make({"id": [1, 2], "part": labels})
    with pytest.raises(ff.FoldframeError, match="roles="):
        frame.cv.check("part", group="id")
    assert frame.cv.check("part", group="id", roles=roles).ok
    assert values(frame.cv.side("test", "part", roles=roles), "id") == [2]
    assert values(frame.cv.summary("part", roles=roles), "side") == ["train", "test"]


def test_roles_can_turn_a_named_fold_column_into_sides(make):
    frame = make({"fold": [0, 1, 2, 2]})
    splits = frame.cv.splits("fold", roles={0: "valid", 1: None, 2: "train"})
    assert [side.tolist() for side in splits[0]] == [[2, 3], [0]]


def test_lookalike_columns_are_data(make):
    frame = make(
        {
            "id": [1, 2],
            "set": ["first", "second"],
            "fold": ["helix", "sheet"],
            "split_1": [9.5, 9.7],
        }
    )
    with pytest.raises(ff.FoldframeError, match=r"no assignment.*'set', 'fold', 'split_1'"):
        frame.cv.check(group="id")


def test_families_go_by_number_and_can_be_listed(make):
    frame = make({f"split_{n}": ["train"] * n + ["valid"] + [None] * (10 - n) for n in (10, 2, 1)})
    assert [valid for _, valid in pairs(frame)] == [[1], [2], [10]]
    assert [valid for _, valid in pairs(frame, ["split_10", "split_1"])] == [[10], [1]]


def test_a_colleagues_split_can_stand_beside_our_family(make):
    frame = make({"x": range(10), "split": ["train"] * 8 + ["test"] * 2}).cv.monte_carlo(2)
    assert frame.cv.check(group="x").assignments == ("split", "split_*")
    assert pairs(frame) == pairs(frame, "split_*")


def test_several_cross_validations_must_be_told_apart(make):
    frame = make({"x": range(10)}).cv.kfold().cv.kfold(2, prefix="site")
    with pytest.raises(ff.FoldframeError, match=r"several.*'fold', 'site_fold'"):
        frame.cv.splits()
    with pytest.raises(ff.FoldframeError, match="Did you mean 'site_fold'"):
        frame.cv.splits("site_folds")


@pytest.mark.parametrize(
    "other", [["2", "0003", "9007199254740993"], [2.0, 3.0, None], [2.0, 3.0, 0.5]]
)
def test_stack_matches_ids_of_different_types_without_losing_digits(make, other):
    both = ff.stack(train=make({"id": [1, 2, 3, 2**53]}), test=make({"id": other}))
    assert values(both, "set") == ["train"] * 4 + ["test"] * 3
    assert finding(both.cv.check(group="id"), "group").counts["keys"] == 2
    assert int(values(both, "id")[3]) == 2**53


def test_stack_fills_a_missing_column_with_nulls_and_keeps_integers(make):
    both = ff.stack(test=make({"x": [1]}), train=make({"x": [2], "id": [2**60 + 1]}))
    assert (values(both, "id"), list(both.columns)) == ([2**60 + 1, None], ["x", "id", "set"])


def test_stack_reconciles_dates_with_datetimes_and_text(make):
    frames = {
        "train": make({"t": [dt.date(2024, 1, 1)]}),
        "valid": make({"t": [dt.datetime(2024, 1, 2, 5)]}),
        "test": make({"t": ["2024-01-03"]}),
    }
    assert ff.stack(**frames).cv.check(time="t").ok
    assert ff.stack(train=frames["valid"], test=frames["train"]).cv.check(time="t").failed == {
        "time"
    }


def test_stack_of_an_empty_test_frame_fails_the_check(make):
    train = make({"id": [1, 2]})
    assert ff.stack(train=train, test=train[:0]).cv.check(group="id").failed == {"structure"}


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"ID": [1]}, "'id' where another has 'ID'"),
        ({"id": [1e17]}, "every digit"),
        ({"set": [1]}, "already has"),
    ],
)
def test_stack_refuses_what_would_hide_a_leak(make, test, message):
    with pytest.raises(ff.FoldframeError, match=message):
        ff.stack(train=make({"id": [10**17 + 1]}), test=make(test))


def test_stack_needs_two_roles_of_one_library():
    polars, pandas = pl.DataFrame({"x": [1]}), pd.DataFrame({"x": [1]})
    for frames in (
        {"train": polars},
        {"train": polars, "test": pandas},
        {"train": polars, "tset": polars},
    ):
        with pytest.raises(ff.FoldframeError):
            ff.stack(**frames)
