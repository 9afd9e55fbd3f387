"""`apart=` with every scheme and option that takes it, and the quality of its cut."""

import numpy as np
import polars as pl
import pytest

import foldframe as ff
from tests.nearness.cases import case, crossing
from tests.support import MAKERS, added, dataset, partition, quietly, take, values, where

QUAKES = ff.near(lon="long", lat="lat", distance="50km")
TILES = ff.tiles("x0", "x1", size=22)
CALLS = {
    "three sides": lambda cv, rule: cv.holdout(0.2, valid=0.2, apart=rule),
    "three sides of tiles": lambda cv, rule: cv.holdout(0.2, valid=0.2, group=TILES, apart=rule),
    "the latest rows": lambda cv, rule: cv.holdout(0.1, time="row", apart=rule),
    "in order": lambda cv, rule: cv.kfold(9, shuffle=False, apart=rule),
    "repeats": lambda cv, rule: cv.stratified("y", 3, repeats=2, apart=rule),
    "tiles": lambda cv, rule: cv.grouped(TILES, 3, stratify="y", apart=rule),
    "inner": lambda cv, rule: cv.kfold(2, apart=rule).cv.kfold(2, apart=rule, within="split"),
    "nested": lambda cv, rule: cv.nested(3, 2, stratify="y", apart=rule),
    "monte carlo": lambda cv, rule: cv.monte_carlo(3, valid=(0.1, 0.3), stratify="y", apart=rule),
    "each tile": lambda cv, rule: cv.leave_one_out(TILES, apart=rule),
    "pairs of rows": lambda cv, rule: cv.leave_p_out(2, sample=70, apart=rule),
}


@pytest.mark.parametrize("call", CALLS)
def test_no_near_pair_crosses_and_no_row_is_lost_in_vain(call):
    data, rule, near = case("plane")
    with quietly():
        results = [CALLS[call](make(data).cv, rule) for make in MAKERS.values()]
    columns, other = (added(pl.DataFrame(data), result) for result in results)
    assert columns == other
    assert all(result.cv.check(apart=rule).ok for result in results)
    for name, labels in columns.items():
        assert not crossing(near, labels)
        held = [label in ("valid", "test") for label in labels]
        lost = [label is None and not name.startswith("inner") for label in labels]
        assert near[lost][:, held].any(axis=1).all()
    assert len(set(map(tuple, columns.values()))) == len(columns)


def test_near_groups_compose_with_other_keys(make):
    frame = make({"x": [0, 1, 2, 50, 51, 99], "site": list("aabbcd")})
    rule = ff.near("x", distance=1)
    for key, groups in [
        (rule, "aaabbc"),
        ([rule, "site"], "aaaaab"),
        (ff.combined("site", rule), "aabcde"),
    ]:
        folds = frame.cv.leave_one_out(key)
        assert partition(values(folds, "fold")) == partition(groups)
        assert folds.cv.check(group=key).ok


def lost(splits):
    return splits.cv.summary()["left_out"].sum()


@pytest.mark.parametrize("stratify", [None, "strong"])
def test_the_cut_loses_few_rows_and_stays_balanced(make, stratify):
    data = dataset("datasets/quakes", "long", "lat", "mag")
    frame = make(data | {"strong": data["mag"] > 4.6, "row": np.arange(1000)})
    with quietly():
        at_random = lost(frame.cv.grouped("row", apart=QUAKES))
    splits = frame.cv.kfold(apart=QUAKES, stratify=stratify)
    assert lost(splits) < at_random / 20
    assert all(abs(len(where(splits, f"split_{n}", "valid")) - 200) <= 2 for n in range(5))
    if stratify:
        assert splits.cv.check(stratify=stratify, tolerance=0.1).ok
    held = frame.cv.holdout(0.2, valid=0.1, apart=QUAKES, stratify=stratify)
    assert abs(len(where(held, "set", "test")) - 200) <= 10
    assert len(where(held, "set", None)) < 40


def test_small_clusters_are_not_cut_for_a_trifle_of_balance(make):
    splits = make({"x": np.arange(1000) // 10 * 100 + np.arange(1000) % 10}).cv.kfold(
        3, apart=ff.near("x", distance=1)
    )
    assert lost(splits) == 0


def test_dense_and_lonely_rows_are_held_out_alike(make):
    x = np.concatenate((np.arange(300) // 30 * 1000 + np.arange(300) % 30, np.arange(300) * -9 - 9))
    splits = make({"x": x}).cv.monte_carlo(40, apart=ff.near("x", distance=2))
    shares = np.mean([np.equal(values(splits, f"split_{n}"), "valid") for n in range(40)], axis=0)
    assert abs(shares[:300].mean() - 0.2) < 0.04


def test_a_giant_component_points_to_apart(make):
    frame = make(dataset("datasets/quakes", "long", "lat"))
    rule = ff.near(lon="long", lat="lat", distance="100km")
    for call in (frame.cv.kfold, frame.cv.holdout, frame.cv.monte_carlo):
        with pytest.raises(ff.FoldframeError, match="Pass it as apart="):
            call(group=rule)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cv, rule: cv.kfold(apart=["x", rule]), "joins nearness with another key"),
        (lambda cv, rule: cv.kfold(apart=ff.combined("x", rule)), "joins nearness"),
        (lambda cv, rule: cv.stratified(rule), "for group= and apart="),
        (lambda cv, rule: cv.hashed(rule), "cannot be hashed"),
        (lambda cv, rule: cv.grouped(rule, keep=cv.grouped(rule)), "new rows could link"),
        (lambda cv, rule: cv.grouped("x", apart=rule, keep=cv.grouped("x")), "no column 'split_0'"),
        (lambda cv, rule: cv.grouped("x", apart=ff.near("x", distance=99)), "would take all"),
        (lambda cv, rule: cv.kfold(apart=ff.near("x", distance=999)), "only 1 set of rows"),
    ],
)
def test_refusals(make, call, message):
    with pytest.raises(ff.FoldframeError, match=message):
        call(make({"x": range(0, 100, 2)}).cv, ff.near("x", distance=1))


def test_a_costly_buffer_and_a_lopsided_cut_warn(make):
    with pytest.warns(ff.BalanceWarning, match="leave group= out"):
        make({"x": range(200)}).cv.grouped("x", apart=ff.near("x", distance=3))
    with pytest.warns(ff.BalanceWarning, match="lopsided"):
        make({"x": [0] * 90 + list(range(10, 110, 10))}).cv.kfold(2, apart=ff.near("x", distance=1))


def test_nearness_needs_memory():
    with pytest.raises(ff.FoldframeError, match="needs a frame in memory"):
        pl.LazyFrame({"x": range(9)}).cv.grouped(ff.near("x", distance=1))


@pytest.mark.parametrize("options", [{"by": "s"}, {"by": "s", "train": 0.5}, {"train": 0.3}])
def test_a_holdout_with_apart_does_not_depend_on_row_order(make, options):
    rng = np.random.default_rng(0)
    frame = make({"x": rng.integers(0, 3000, 400), "s": rng.integers(0, 5, 400), "row": range(400)})
    results = (
        each.cv.holdout(0.2, apart=ff.near("x", distance=2), **options)
        for each in (frame, take(frame, rng.permutation(400)))
    )
    first, second = (dict(zip(values(r, "row"), values(r, "set"), strict=True)) for r in results)
    assert first == second
    assert 70 < [*first.values()].count("test") < 90


@pytest.mark.parametrize("options", [{}, {"group": TILES}, {"group": TILES, "train_only": "extra"}])
def test_nested_is_kfold_inside_kfold(make, options):
    data, rule, _ = case("plane")
    frame, options = make(data | {"extra": data["row"] % 9 == 0}), options | {"apart": rule}
    with quietly():
        stepwise = frame.cv.kfold(3, **options).cv.kfold(2, within="split", **options)
        assert added(frame, frame.cv.nested(3, 2, **options)) == added(frame, stepwise)
