import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.model_selection import StratifiedGroupKFold

from foldframe.planning.balance import Goal, search
from foldframe.planning.randomness import Stream
from tests import oracles


def random_counts(rng, groups, classes, most=30):
    counts = rng.integers(0, most, (groups, classes))
    counts[:, 0] += 1
    counts[0] += 1
    return counts


@pytest.mark.parametrize("shares", [(1, 1), (1, 1, 1), (1, 1, 1, 1), (4, 1), (3, 1, 1)])
@pytest.mark.parametrize("seed", range(4))
def test_few_groups_reach_the_brute_force_optimum(shares, seed):
    rng = np.random.default_rng(seed)
    counts = random_counts(rng, 6 + (len(shares) < 4) + 4 * (len(shares) == 2), 1 + seed % 3)
    goal = Goal(counts, np.array(shares))
    labels = search(goal, Stream(seed, "fold"))
    best = oracles.least_cost(counts.tolist(), shares)
    assert oracles.cost(counts.tolist(), labels, shares) == pytest.approx(best, abs=1e-12)
    assert goal.least_cost() <= best + 1e-12


@pytest.mark.thorough
def test_twelve_groups_in_four_folds_reach_the_optimum():
    counts = random_counts(np.random.default_rng(1), 12, 2, 200)
    # The first group can stay in fold 0, since the folds are interchangeable.
    placings = np.arange(4**11, dtype=np.int32)
    errors = 0
    for fold in range(4):
        loads = np.outer(np.full(len(placings), fold == 0), counts[0]).astype(np.int16)
        for group in range(1, 12):
            loads += np.outer(
                (placings >> (2 * group - 2)) & 3 == fold, counts[group].astype(np.int16)
            )
        errors += ((4 * loads / counts.sum(axis=0) - 1) ** 2).sum(axis=1)
    labels = search(Goal(counts, np.ones(4)), Stream(0, "fold"))
    assert oracles.cost(counts.tolist(), labels, [1] * 4) == pytest.approx(errors.min())


@pytest.mark.parametrize("shares", [(1, 1, 1, 1, 1), (4, 1), (3, 1, 1)])
@pytest.mark.parametrize(("each", "classes"), [(12, 1), (20, 2), (200, 4)])
def test_a_planted_perfect_split_is_found(shares, each, classes):
    rng = np.random.default_rng(each)
    totals = rng.integers(10 * each, 30 * each, classes)
    counts = np.vstack(
        [
            np.array(
                [1 + rng.multinomial(n - each, rng.dirichlet(np.ones(each))) for n in totals]
            ).T
            for _ in range(sum(shares))
        ]
    )
    labels = search(Goal(counts, np.array(shares)), Stream(0, "fold"))
    assert oracles.cost(counts.tolist(), labels, shares) < 1e-20


def test_equal_sized_groups_are_balanced_by_class():
    positives = np.random.default_rng(0).integers(0, 51, 40)
    positives[0] -= positives.sum() % 4
    counts = np.column_stack((positives, 60 - positives))
    labels = search(Goal(counts, np.ones(4)), Stream(0, "fold"))
    assert oracles.cost(counts.tolist(), labels, [1] * 4) < 1e-20


@pytest.mark.parametrize("groups", [8, 60, 3000])
def test_seeds_give_different_partitions_where_equally_good_ones_exist(groups):
    goal = Goal(np.full((groups, 1), 3), np.ones(4))
    found = {goal.fingerprint(search(goal, Stream(seed, "fold"))) for seed in range(6)}
    assert len(found) >= 5


def test_no_side_is_left_empty_even_where_that_would_balance_better():
    goal = Goal(np.full((20, 1), 100), np.array([998, 1, 1]), are_folds=False)
    assert np.bincount(search(goal, Stream(0, "set"))).tolist() == [18, 1, 1]


def test_sparse_and_dense_counts_give_the_same_placing():
    counts = random_counts(np.random.default_rng(3), 300, 20, 2)
    dense, sparse = (
        search(Goal(c, np.ones(3)), Stream(0, "f")) for c in (counts, csr_array(counts))
    )
    assert (dense == sparse).all()


def test_a_large_group_is_as_likely_to_be_held_out_as_a_small_one():
    counts = np.r_[np.full(10, 40), np.full(200, 3)][:, None]
    goal = Goal(counts, np.array([4, 1]), are_folds=False)
    held = np.mean([search(goal, Stream(seed, "set"))[:10] for seed in range(100)])
    assert 0.13 < held < 0.27


@pytest.mark.parametrize("seed", range(6))
def test_many_skewed_groups_with_rare_classes_beat_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    sizes, mixes = np.minimum(rng.zipf(1.6, 1100), 500), rng.dirichlet([2, 0.1, 0.005], 1100)
    counts = rng.multinomial(sizes, mixes)
    counts[:5] += 1
    groups, classes = np.divmod(np.arange(counts.size).repeat(counts.ravel()), 3)
    theirs = np.empty(len(counts), int)
    for fold, (_, valid) in enumerate(StratifiedGroupKFold(5).split(groups, classes, groups)):
        theirs[groups[valid]] = fold
    ours = search(Goal(counts, np.ones(5)), Stream(0, "fold"))
    costs = [oracles.cost(counts.tolist(), labels, [1] * 5) for labels in (ours, theirs)]
    assert costs[0] <= costs[1] + 1e-12
