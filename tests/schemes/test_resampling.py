"""Exhaustive, Monte Carlo, bootstrap, rebalanced and crossed splits."""

from collections import Counter

import numpy as np
import pytest
from sklearn import model_selection

import foldframe as ff
from tests import oracles
from tests.support import added, dataset, from_counts, pairs, values, where

GROUPS = list("cabbdceed")


@pytest.mark.parametrize(
    ("ours", "peer", "groups"),
    [
        (lambda cv: cv.leave_one_out(), model_selection.LeaveOneOut(), None),
        (lambda cv: cv.leave_p_out(3), model_selection.LeavePOut(3), None),
        (lambda cv: cv.leave_one_out("g"), model_selection.LeaveOneGroupOut(), GROUPS),
        (lambda cv: cv.leave_p_out(2, group="g"), model_selection.LeavePGroupsOut(2), GROUPS),
    ],
)
def test_exhaustive_schemes_equal_scikit_learns(make, ours, peer, groups):
    expected = [(a.tolist(), b.tolist()) for a, b in peer.split(GROUPS, groups=groups)]
    assert pairs(ours(make({"g": GROUPS}).cv)) == expected


def test_too_many_combinations_give_the_count_and_offer_a_sample(make):
    with pytest.raises(ff.LimitError, match=r"75,287,520.*sample="):
        make({"x": range(100)}).cv.leave_p_out(5)


@pytest.mark.parametrize(("n", "p", "sample"), [(100, 5, 50), (6, 2, 15), (9, 7, 10)])
def test_sampled_combinations_are_distinct(make, n, p, sample):
    chosen = {
        tuple(valid) for _, valid in pairs(make({"x": range(n)}).cv.leave_p_out(p, sample=sample))
    }
    assert (len(chosen), set(map(len, chosen))) == (sample, {p})


def test_more_samples_than_combinations_are_refused(make):
    with pytest.raises(ff.FoldframeError, match=r"sample=16.*to 15"):
        make({"x": range(6)}).cv.leave_p_out(2, sample=16)


@pytest.mark.thorough
def test_leave_one_out_of_many_rows_is_one_column_that_can_be_checked(make):
    rows = np.arange(100_000)
    folds = make({"x": rows, "g": rows // 2, "y": rows % 3}).cv.leave_one_out()
    splits = folds.cv.splits()
    assert (len(splits), splits[-1][1].tolist()) == (100_000, [99_999])
    assert folds.cv.check(group="x", stratify="y", duplicates=True, drift=True).ok
    report = folds.cv.check(group="g", time="x")
    assert report.failed == {"group", "time"}
    assert len(str(report).splitlines()) < 40


@pytest.mark.parametrize("scheme", ["monte_carlo", "bootstrap"])
def test_rows_validate_equally_often_and_independently(make, scheme):
    frame = getattr(make({"x": range(200)}).cv, scheme)(400)
    valid = np.array([np.array(values(frame, f"split_{i}")) == "valid" for i in range(400)])
    chance = 0.2 if scheme == "monte_carlo" else 0.368
    assert valid.mean() == pytest.approx(chance, abs=0.005)
    assert np.abs(valid.mean(axis=0) - chance).max() < 4.5 * np.sqrt(chance * (1 - chance) / 400)
    assert abs(np.corrcoef(valid[:, 1:].ravel(), valid[:, :-1].ravel())[0, 1]) < 0.02


def test_monte_carlo_can_draw_its_sizes(make):
    sizes = [
        len(v) for _, v in pairs(make({"x": range(100)}).cv.monte_carlo(200, valid=(0.1, 0.3)))
    ]
    assert set(sizes) == set(range(10, 31))


def test_monte_carlo_of_few_groups_does_not_repeat_its_one_best_split(make):
    frame = make(from_counts([[n] for n in (20, 21, 23, 26, 19, 17, 22, 25, 18, 24)]))
    splits = added(frame, frame.cv.monte_carlo(8, group="g")).values()
    assert len(set(map(tuple, splits))) == 8
    assert not any(oracles.crossing_rows(labels, values(frame, "g")) for labels in splits)


def test_monte_carlo_repeats_itself_once_every_split_is_used(make):
    splits = pairs(make({"g": list("aabbcc")}).cv.monte_carlo(6, valid=2, group="g"))
    assert set(Counter(tuple(valid) for _, valid in splits).values()) == {2}


def test_bootstrap_trains_on_its_draws_and_validates_out_of_bag(make):
    frame = make({"y": [0] * 90 + [1] * 10}).cv.bootstrap(3, stratify="y")
    for index, (train, valid) in enumerate(pairs(frame)):
        assert np.bincount(train, minlength=100).tolist() == values(frame, f"split_{index}_draws")
        assert (len(train), sum(row >= 90 for row in train)) == (100, 10)
        assert valid == sorted(set(range(100)) - set(train))
    assert frame.cv.check(stratify="y").ok


def test_bootstrap_draws_whole_groups_within_their_class(make):
    frame = make(from_counts([[n, 0] for n in range(1, 9)] + [[0, 2]] * 4))
    drawn = frame.cv.bootstrap(1, group="g", stratify="y")
    by_group = sorted(set(zip(values(drawn, "g"), values(drawn, "split_0_draws"), strict=True)))
    draws = [n for _, n in by_group]
    assert (len(draws), sum(draws[:8]), sum(draws[8:])) == (12, 8, 4)


def test_a_tiny_bootstrap_always_has_a_row_out_of_bag(make):
    assert all(valid for _, valid in pairs(make({"x": [1, 2]}).cv.bootstrap(20)))
    with pytest.raises(ff.FoldframeError, match="out of bag"):
        make({"y": list("ab")}).cv.bootstrap(stratify="y")


def test_rebalance_restores_the_ratio_on_both_sides(make):
    target = [1] * 5 + [0] * 45 + [1] * 15 + [0] * 35
    folds = make({"fold": [0] * 50 + [1] * 50, "y": target})
    assert not folds.cv.check(stratify="y", tolerance=0.1)
    drawn = folds.cv.rebalance("y")
    assert min(values(drawn, "fold_draws")) == 1
    assert drawn.cv.check(stratify="y", tolerance=0.1)
    for side in (side for split in drawn.cv.frames() for side in split):
        assert np.mean(values(side, "y")) == pytest.approx(0.2, abs=0.005)


def test_rebalance_skips_held_out_rows_and_serves_repeats(make):
    frame = make({"y": [0, 0, 1] * 30}).cv.holdout().cv.kfold(2, repeats=2).cv.rebalance("y")
    assert where(frame, "fold_1_draws", None) == where(frame, "set", "test")


def test_rebalance_refuses_a_fold_without_a_class(make):
    with pytest.raises(ff.FoldframeError, match="fold=1 has no row of class 'b'"):
        make({"fold": [0, 0, 1, 1], "y": list("abaa")}).cv.rebalance("y")


def test_crossed_validation_shares_no_student_and_no_lecturer(make):
    data = dataset("lme4/InstEval", "s", "d")
    frame = make(data).cv.crossed(["s", "d"], k=3)
    for train, valid in frame.cv.splits():
        assert not any(set(keys[train]) & set(keys[valid]) for keys in data.values())
        assert len(valid) / len(frame) == pytest.approx(1 / 9, abs=0.02)
        assert len(train) / len(frame) == pytest.approx(4 / 9, abs=0.02)


@pytest.mark.parametrize(
    ("groups", "message"), [("a", "two or more"), (["a", "same"], "'same' has only 1")]
)
def test_crossed_refuses_keys_that_cannot_cross(make, groups, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make({"a": range(9), "same": [0] * 9}).cv.crossed(groups)
