"""NumPy's global generator, from which a model without a seed draws."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

# For these, `random_state=None` stands for a fixed seed.
_SEEDED_ANYWAY = ("catboost", "lightgbm", "xgboost")


@contextmanager
def drawing_from(state: Any) -> Iterator[None]:
    """Draw from an earlier state, and then leave the generator as it was found."""
    before = np.random.get_state()
    np.random.set_state(state)
    try:
        yield
    finally:
        np.random.set_state(before)


@contextmanager
def rewound_on_error() -> Iterator[None]:
    before = np.random.get_state()
    try:
        yield
    except BaseException:
        np.random.set_state(before)
        raise


def seed_for_thread() -> int | None:
    """Threads draw out of turn, so a fit on one can be repeated only from a seed of its own."""
    is_main = threading.current_thread() is threading.main_thread()
    return None if is_main else int(np.random.randint(2**30))


def seeds_for(estimator: Any, seed: int) -> dict[str, int]:
    """A value for every `random_state` in a model that is None."""
    params, unseeded = estimator.get_params(), []
    for name, value in params.items():
        path, _, own = name.rpartition("__")
        owner = type(params.get(path, estimator)).__module__
        if own == "random_state" and value is None and not owner.startswith(_SEEDED_ANYWAY):
            unseeded.append(name)
    return {name: seed + place for place, name in enumerate(unseeded)}
