"""Long columns are ranked by a packed sort, which must agree with NumPy's."""

import numpy as np
import pytest

from foldframe.arrays import rank

N = 70_000
COLUMNS = {
    "floats": lambda rng: np.r_[rng.normal(size=N), -0.0, 0.0, np.inf, -np.inf],
    "close floats": lambda rng: np.r_[1 + rng.integers(0, 999, N) * 2.0**-52, -1e300],
    "all of int64": lambda rng: rng.integers(-(2**63), 2**63 - 1, N // 2).repeat(2),
    "digests": lambda rng: rng.integers(0, 2**64 - 1, N, np.uint64),
    "small numbers": lambda rng: rng.integers(-50, 50, 2 * N)[::2],
}


@pytest.mark.parametrize("name", COLUMNS)
def test_ranks_equal_numpys(name):
    values = COLUMNS[name](np.random.default_rng(0))
    before = values.copy()
    assert np.array_equal(rank(values).codes, np.unique(values, return_inverse=True)[1])
    assert np.array_equal(values, before)
