import pytest

import recsieve
from tests.service.conftest import reader, second, service, start, variant  # noqa: F401


@pytest.fixture(scope="session")
def model(artifact):
    return recsieve.load(artifact)
