import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

from nnsweep.engine.cluster import local_client

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
plt.switch_backend("agg")


@pytest.fixture(scope="module")
def client():
    with local_client(1, processes=False) as shared:
        yield shared


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
