import gc

import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

import nnsweep as nn
from nnsweep.engine.cluster.local import local_client
from nnsweep.engine.cluster.standby import close_idle
from tests.helpers import Lab

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
plt.switch_backend("agg")
gc.set_threshold(100_000)  # with so many libraries loaded, each search is long


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    """While the processes collect their tests, compile what all of them would compile at once."""
    if session.config.pluginmanager.has_plugin("dsession"):
        for distribution in ("binary", "gaussian"):
            nn.replay("storage", {"N": 2, "p": 2, "distribution": distribution})


def pytest_collection_modifyitems(items):
    """Files that run whole commands go first, so that the quick ones fill the gaps at the end."""
    items.sort(key=lambda item: not hasattr(item.module, "NNSWEEP"))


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


@pytest.fixture(autouse=True)
def close_idle_workers():
    """So that no test sees the ports or the processes of another."""
    yield
    close_idle()
