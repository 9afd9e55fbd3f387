import gc
from collections import defaultdict

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from tests.support import MAKERS

pytest_plugins = ["tests.backends.engines"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The quick run takes the first and the last case of each test."""
    by_test = defaultdict(list)
    for item in items:
        by_test[item.function].append(item)
    for cases in by_test.values():
        for case in cases[1:-1]:
            case.add_marker("thorough")


def pytest_collection_finish():
    # The libraries and the collected tests are most of the heap, and are never garbage.
    gc.freeze()
    gc.set_threshold(20_000)
    # Two workers already fill a small machine, and waiting threads spin.
    threadpool_limits(1)


@pytest.fixture(params=MAKERS, scope="session")
def make(request):
    """Builds a frame from a dict of columns, once for each library."""
    return MAKERS[request.param]
