import pytest
from hypothesis import HealthCheck, settings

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


@pytest.fixture(params=MAKERS, scope="session")
def make(request):
    """Builds a frame from a dict of columns, once for each library."""
    return MAKERS[request.param]
