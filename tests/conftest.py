import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

from nnsweep.engine.cluster.local import local_client
from tests.helpers import Lab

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


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
