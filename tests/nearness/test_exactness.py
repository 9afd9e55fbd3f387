"""Pairs, groups and buffers equal brute force, for every metric and every way of searching."""

import numpy as np
import pytest

import foldframe as ff
from tests.nearness.cases import CASES, case, components, crossing
from tests.support import added, finding, partition, quietly, take, values

pytestmark = pytest.mark.usefixtures("searching")
each_case = pytest.mark.parametrize("name", CASES)


@each_case
def test_groups(make, name):
    data, rule, near = case(name)
    found = partition(values(make(data).cv.leave_one_out(rule), "fold"))
    assert found == components(near)
    assert 1 < len(found) < len(near)


@each_case
def test_every_pair(make, name):
    data, rule, near = case(name, 1, 100)
    splits = make(data).cv.leave_one_out(apart=rule)
    taken = [[label != "train" for label in values(splits, f"split_{n}")] for n in range(len(near))]
    assert (np.array(taken) == near).all()


@each_case
def test_a_buffer_takes_the_near_training_rows_and_no_other(make, name):
    data, rule, near = case(name)
    with quietly():
        splits = make(data).cv.grouped("row", 3, apart=rule)
    folds = np.array(values(make(data).cv.grouped("row", 3), "fold"))
    for fold in range(3):
        is_lost = near[:, folds == fold].any(axis=1)
        wanted = np.where(folds == fold, "valid", np.where(is_lost, None, "train"))
        assert values(splits, f"split_{fold}") == wanted.tolist()


@each_case
@pytest.mark.parametrize("labels", [[0, 1, 2, 3, 4, None], ["train", "valid", "test", None]])
def test_the_check_finds_every_row_near_another_side(make, name, labels):
    data, rule, near = case(name)
    column = np.random.default_rng(0).choice(np.array(labels, object), len(near)).tolist()
    report = make(data | {"fold" if labels[0] == 0 else "set": column}).cv.check(apart=rule)
    assert values(report.rows("apart"), "row") == crossing(near, column)
    found = finding(report, "apart", "fail")
    assert found.counts["rows"] == len(crossing(near, column))
    assert all(near[a, b] and column[a] != column[b] for a, b in found.example_rows)


@each_case
def test_the_cut_leaks_nothing_and_ignores_row_order(make, name):
    data, rule, near = case(name)
    frame, order = make(data), np.random.default_rng(0).permutation(len(near)).tolist()
    # Linked rows are known by their positions alone.
    order = sorted(order) if "linked" in repr(rule) else order
    with quietly():
        splits, shuffled = (
            each.cv.holdout(0.2, apart=rule).cv.kfold(3, apart=rule, stratify="y")
            for each in (frame, take(frame, order))
        )
    columns = added(frame, splits)
    assert columns == added(frame, take(shuffled, np.argsort(order).tolist()))
    assert not any(crossing(near, labels) for labels in columns.values())
    for row, side in enumerate(columns["set"]):
        assert [columns[f"split_{n}"][row] for n in range(3)].count("valid") == (side == "train")


@pytest.mark.parametrize(
    ("x", "distance"),
    [
        (np.array([6.7, 6.9, 7.1001], np.float32), 0.2),
        (np.array([6.7, 6.9, 7.1001]), 0.2),
        (1_700_000_000_000_000 + np.array([0, 1000, 2001]), 1000),
        (1.7e15 + np.array([0, 1, 3]), 1),
        (1_700_000_000_000_000_000 + np.array([0, 5, 11]), 5),
    ],
)
def test_the_distance_holds_for_the_numbers_as_they_were_written(make, x, distance):
    assert values(make({"x": x}).cv.leave_one_out(ff.near("x", distance=distance)), "fold") == [
        0,
        0,
        1,
    ]
