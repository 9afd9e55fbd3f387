"""A group's or row's chance of being held out does not depend on its size or its classes."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GroupShuffleSplit

import foldframe as ff
from tests import oracles
from tests.support import dataset, from_counts, quietly, values, where


def chances(labelled, key, side):
    """For each group, the share of the splits in which it is on this side."""
    keys, first = np.unique(key, return_index=True)
    return keys, np.mean([np.array(labels)[first] == side for labels in labelled], axis=0)


def splits_of(frame):
    return [values(frame, name) for name in frame.columns if str(name).startswith("split_")]


def assert_even(found, chance, draws):
    """Within what chance allows a fair draw, for every group."""
    assert np.abs(found - chance).max() < 4.5 * np.sqrt(chance * (1 - chance) / draws)


@pytest.mark.thorough
def test_large_and_small_neighbourhoods_validate_equally_often(make):
    data = dataset("modeldata/ames", "Neighborhood")
    splits = splits_of(make(data).cv.monte_carlo(1000, group="Neighborhood"))
    assert_even(chances(splits, data["Neighborhood"], "valid")[1], 0.2, 1000)
    assert len(set(map(tuple, splits))) > 900


def test_patients_with_few_visits_are_held_out_as_often_as_the_others(make):
    data = dataset("survival/pbcseq", "id")
    frame = make(data)
    sets = [values(frame.cv.holdout(0.2, group="id", seed=seed), "set") for seed in range(100)]
    found, visits = chances(sets, data["id"], "test")[1], np.unique_counts(data["id"]).counts
    for n in (1, 2, 5, 10):
        assert found[visits == n].mean() == pytest.approx(0.2, abs=0.03)


@settings(max_examples=12)
@given(
    st.integers(0, 2**32),
    st.sampled_from([0.04, 0.1, 0.17, 0.25, 0.3, 1 / 3, 0.45, 0.5, 0.7]),
    st.sampled_from([None, "y"]),
)
@pytest.mark.thorough
def test_any_share_of_any_groups_is_drawn_evenly(make, seed, share, stratify):
    rng = np.random.default_rng(seed)
    sizes = rng.zipf(1.5, 70).clip(max=9 if share < 0.1 else 25)
    data = from_counts(rng.multinomial(sizes, rng.dirichlet([1, 0.3], 70)))
    with quietly():
        drawn = make(data).cv.monte_carlo(240, valid=share, group="g", stratify=stratify)
    found = chances(splits_of(drawn), data["g"], "valid")[1]
    fits = sizes <= share * sizes.sum() + 0.5
    assert not found[~fits].any()
    chance = share * sizes.sum() / sizes[fits].sum()
    assert_even(found[fits], chance, 240)
    for quarter in np.array_split(np.argsort(sizes[fits]), 4):
        assert found[fits][quarter].mean() == pytest.approx(chance, abs=max(0.012, chance / 10))


@pytest.mark.thorough
def test_three_sides_are_drawn_evenly(make):
    sizes = np.array([1] * 12 + [3] * 8 + [8] * 4 + [12] * 2)
    data = from_counts(sizes[:, None])
    frame = make(data)
    with quietly():
        sets = [
            values(frame.cv.holdout(0.3, valid=0.15, group="g", seed=seed), "set")
            for seed in range(200)
        ]
    for side, share in (("test", 0.3), ("valid", 0.15)):
        found = chances(sets, data["g"], side)[1]
        assert_even(found, share, 200)
        assert found[sizes == 1].mean() == pytest.approx(share, abs=0.03)


@pytest.mark.thorough
def test_new_groups_beside_kept_ones_are_drawn_evenly(make):
    sizes = np.array([10] * 5 + [1] * 20 + [10] * 8)
    data = from_counts(sizes[:, None])
    old = make({"g": range(5), "set": ["test"] + ["train"] * 4})
    frame = make(data)
    sets = [values(frame.cv.holdout(group="g", keep=old, seed=s), "set") for s in range(150)]
    found = chances(sets, data["g"], "test")[1]
    assert found[:5].tolist() == [1, 0, 0, 0, 0]
    assert [found[5:25].mean(), found[25:].mean()] == pytest.approx([0.2, 0.2], abs=0.035)


@pytest.mark.thorough
def test_rows_with_rare_classes_are_held_out_as_often_as_the_others(make):
    labels = {"common": [0, 1] * 30, "rare": [f"c{min(row // 2, 8)}" for row in range(60)]}
    drawn = make(labels).cv.monte_carlo(200, valid=0.3, stratify=list(labels))
    valid = np.array(splits_of(drawn)) == "valid"
    assert set(valid.sum(axis=1)) == {18}
    assert_even(valid.mean(axis=0), 0.3, 200)
    assert valid[:, :16].mean() == pytest.approx(0.3, abs=0.03)


def test_fair_holdouts_are_ten_times_better_balanced_than_shuffled_groups(make):
    data = dataset("COUNT/medpar", "provnum", "died")
    cells = Counter(zip(data["provnum"].tolist(), data["died"].tolist(), strict=True))
    keys, first = np.unique(data["provnum"], return_index=True)
    counts = [[cells[key, 0], cells[key, 1]] for key in keys.tolist()]
    for share in (0.2, 0.27):
        ours, theirs = [], []
        peer = GroupShuffleSplit(8, test_size=share, random_state=0).split(keys, groups=keys)
        for seed, (_, test) in enumerate(peer):
            sets = make(data).cv.holdout(share, group="provnum", stratify="died", seed=seed)
            held = np.array(values(sets, "set"))[first] == "test"
            ours.append(oracles.cost(counts, held, [1 - share, share]) ** 0.5)
            held = np.isin(range(len(keys)), test)
            theirs.append(oracles.cost(counts, held, [1 - share, share]) ** 0.5)
        assert 10 * np.mean(ours) < np.mean(theirs)


@pytest.mark.parametrize("size", [1, 2, 23, 97, 0.03, 0.37, 0.5, 0.81])
def test_equal_groups_fill_a_side_exactly(make, size):
    wanted = size if size >= 1 else int(Fraction(str(size)) * 199 + Fraction(1, 2))
    frame = make({"g": range(199), "y": [row % 3 == 0 for row in range(199)]})
    for seed in range(5):
        with quietly():
            sets = frame.cv.holdout(size, group="g", stratify="y", seed=seed)
        assert len(where(sets, "set", "test")) == wanted


def test_a_group_larger_than_the_side_trains_and_is_named(make):
    frame = make({"g": ["big"] * 30 + [f"g{n}" for n in range(70)]})
    for seed in range(10):
        with pytest.warns(ff.BalanceWarning, match="'big' holds 30%.*always trains"):
            sets = frame.cv.holdout(0.2, group="g", seed=seed)
        assert len(where(sets, "set", "test")) == 20
        assert set(values(sets, "set")[:30]) == {"train"}


@pytest.mark.parametrize(
    "sizes", [(5, 5, 5), (90, 5, 5), (40, 30, 30), (26, 26, 26, 22), (50, 49, 1)]
)
def test_very_few_groups_still_fill_every_side(make, sizes):
    frame = make(from_counts([[n] for n in sizes]))
    for seed in range(6):
        with quietly():
            sets = values(frame.cv.holdout(0.2, valid=0.2, group="g", seed=seed), "set")
        assert set(sets) == {"train", "valid", "test"}
        assert not oracles.crossing_rows(sets, values(frame, "g"))
