import numpy as np
import pytest
from scipy import stats

from foldframe.arrays import Coded, single
from foldframe.planning.dealing import deal
from foldframe.planning.linking import link
from foldframe.planning.quotas import fold_quotas, side_quotas
from foldframe.planning.randomness import Stream
from foldframe.planning.sampling import Urn


@pytest.mark.parametrize("n", [30, 9_000, 200_001])
@pytest.mark.parametrize(("classes", "k"), [(1, 2), (3, 5), (40, 7), (2, 200)])
def test_a_deal_meets_its_quotas_exactly(n, classes, k):
    codes = np.random.default_rng(n).zipf(1.7, n) % classes
    quotas = fold_quotas(np.bincount(codes, minlength=classes), k, Stream(0, "a"))
    labels = deal(Coded(codes, classes), quotas, Stream(0, "b"))
    found = np.zeros_like(quotas)
    np.add.at(found, (codes, labels), 1)
    assert (found == quotas).all()
    assert np.ptp(found, axis=1).max() <= 1
    assert np.ptp(found.sum(axis=0)) <= 1


@pytest.mark.parametrize("n", [50, 10_000])
def test_rows_are_equally_likely_and_neighbours_independent(n):
    quotas = np.array([[n - n // 5, n // 5]])
    draws = np.array([deal(single(n), quotas, Stream(seed, "x")) for seed in range(600)])
    spread = ((draws.sum(axis=0) - 120) ** 2 / 96).sum()
    assert 0.001 < stats.chi2.cdf(spread, n - 1) < 0.999
    both = (draws[:, 1:] & draws[:, :-1]).mean()
    chance = 0.2 * (n // 5 - 1) / (n - 1)
    assert abs(both - chance) < 4 * np.sqrt(chance / draws.size)


@pytest.mark.parametrize("seed", range(300))
def test_side_quotas_round_every_count_to_a_neighbour(seed):
    rng = np.random.default_rng(seed)
    totals = rng.integers(1, rng.choice([3, 6, 40]), rng.integers(3, 30))
    sides = rng.integers(2, 4)
    sizes = 1 + rng.multinomial(totals.sum() - sides, rng.dirichlet(np.ones(sides)))
    quotas = side_quotas(totals, sizes, Stream(seed, "set"))
    assert (quotas.sum(axis=0) == sizes).all()
    assert (quotas.sum(axis=1) == totals).all()
    assert (np.abs(quotas - np.outer(totals, sizes) / totals.sum()) <= 1).all()
    assert (quotas >= 0).all()


def test_bootstrap_counts_are_binomial():
    urn = Urn(Coded(np.arange(300_000) % 3 // 2, 2))
    draws = urn.resample(Stream(0, "split_0"))
    assert np.bincount(urn.strata.codes, draws).tolist() == [200_000, 100_000]
    shares = np.bincount(draws)[:5] / len(draws)
    assert shares == pytest.approx(stats.poisson.pmf(range(5), 1), abs=0.003)


@pytest.mark.parametrize("seed", range(20))
def test_linking_agrees_with_a_flood_fill(seed):
    rng = np.random.default_rng(seed)
    keys = [np.unique(rng.integers(0, 70, 40), return_inverse=True)[1] for _ in range(3)]
    reached = np.logical_or.reduce([key[:, None] == key for key in keys])
    for _ in range(6):
        reached = reached @ reached
    codes = link([Coded(key, key.max() + 1) for key in keys]).codes
    assert ((codes[:, None] == codes) == reached).all()
