from collections import Counter

import numpy as np
import pytest

import foldframe as ff
from tests import oracles
from tests.support import dataset, from_counts, values


def sizes(frame):
    return Counter(values(frame, "set"))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"test": 0.07}, {"train": 93, "test": 7}),
        ({"test": 0.29}, {"train": 71, "test": 29}),
        ({"test": 0.145}, {"train": 85, "test": 15}),
        ({"test": 13}, {"train": 87, "test": 13}),
        ({"test": 0.2, "valid": 0.2}, {"train": 60, "valid": 20, "test": 20}),
        ({"test": 5, "valid": 0.1}, {"train": 85, "valid": 10, "test": 5}),
    ],
)
def test_sizes_are_shares_of_all_rows_or_counts(make, arguments, expected):
    assert sizes(make({"x": range(100)}).cv.holdout(**arguments)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_a_class_of_one_trains(make, seed):
    sets = make({"y": list("aaaabbbbc")}).cv.holdout(1 / 3, stratify="y", seed=seed)
    assert values(sets, "set")[-1] == "train"
    assert sizes(sets)["test"] == 3


def test_rounding_favours_a_class_that_the_test_side_would_lack(make):
    sets = make({"y": ["a"] * 18 + ["b"] * 2}).cv.holdout(0.2, stratify="y")
    assert sorted(values(sets, "set")[18:]) == ["test", "train"]


def test_three_stratified_sides_are_within_a_row_of_their_shares(make):
    target = np.random.default_rng(0).choice(
        list("abcdef"), 997, p=[0.5, 0.2, 0.2, 0.05, 0.04, 0.01]
    )
    sets = make({"y": target}).cv.holdout(0.15, valid=0.1, stratify="y")
    found = Counter(zip(values(sets, "set"), target, strict=True))
    for label, rows in Counter(target).items():
        for side, share in (("train", 0.75), ("valid", 0.1), ("test", 0.15)):
            assert abs(found[side, label] - rows * share) <= 1


@pytest.mark.parametrize("seed", range(8))
def test_pure_groups_are_shared_between_the_sides(make, seed):
    frame = make(from_counts([[5, 0], [5, 0], [0, 5], [0, 5]]))
    sets = frame.cv.holdout(0.5, group="g", stratify="y", seed=seed)
    assert set(Counter(zip(values(sets, "set"), values(sets, "y"), strict=True)).values()) == {5}


@pytest.mark.parametrize("seed", range(6))
def test_a_share_of_lopsided_groups_is_a_share_of_rows(make, seed):
    data = dataset("medicaldata/covid_testing", "clinic_name")
    with pytest.warns(ff.BalanceWarning, match="'clinical lab' holds 48%.*always trains"):
        sets = make(data).cv.holdout(0.2, group="clinic_name", seed=seed)
    assert sizes(sets)["test"] / len(sets) == pytest.approx(0.2, abs=0.01)
    assert not oracles.crossing_rows(values(sets, "set"), data["clinic_name"])


def test_a_list_of_targets_is_balanced_on_both_sides(make):
    sets = make({"a": [0, 1] * 50, "b": [1] * 10 + [0] * 90}).cv.holdout(0.2, stratify=["a", "b"])
    test = sets.cv.side("test")
    assert (len(test), sum(values(test, "a")), sum(values(test, "b"))) == (20, 10, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"test": 0}, "not a size"),
        ({"test": 1.0}, "not a size"),
        ({"test": -0.2}, "not a size"),
        ({"test": True}, "not a size"),
        ({"test": "30d"}, "not a size"),
        ({"test": 0.01}, "less than one row"),
        ({"test": 10}, "none to train on"),
        ({"test": 0.6, "valid": 0.4}, "none to train on"),
        ({"gap": 1}, "without time="),
        ({"time": "x", "stratify": "x"}, "with time="),
        ({"group": "same"}, "only 1"),
    ],
)
def test_bad_arguments_name_the_cause(make, arguments, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make({"x": range(10), "same": [1] * 10}).cv.holdout(**arguments)
