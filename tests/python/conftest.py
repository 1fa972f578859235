from collections.abc import Iterator

import pytest
from hypothesis import HealthCheck, settings

import ricci

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _restore_threads() -> Iterator[None]:
    yield
    ricci.set_num_threads(0)
