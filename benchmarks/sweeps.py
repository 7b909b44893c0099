"""What the engine costs on top of the experiment."""

import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np

import nnsweep as nn
from benchmarks.timing import Row, show
from nnsweep.declarations import Replica
from nnsweep.experiments import BUILT_IN

STORAGE = BUILT_IN["storage"]
GRID = {"N": [200, 400], "alpha": {"start": 0.2, "stop": 3, "step": 0.2}, "m": [0, 0.4]}


@nn.experiment(disorder=STORAGE.disorder)
def timed_storage(
    rng: np.random.Generator,
    N: int,
    alpha: float,
    m: float,
    replica: Replica,
    distribution: str = "binary",
) -> dict:
    started = time.perf_counter()
    found = STORAGE(rng, N, alpha, m, replica=replica)
    return {**found, "seconds": time.perf_counter() - started}


def trivial(rng: np.random.Generator, k: int) -> dict:
    return {"x": rng.random()}


LARGE = """
import resource, nnsweep as nn
from nnsweep.engine.cluster import local_client
with local_client(1, processes=False) as client:  # so that this one process holds everything
    nn.sweep("retrieval", {"N": 100_000, "alpha": 0.14, "steps": 10}, 1, client=client)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def large_network() -> Row:
    started = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", LARGE]))
    megabytes = peak / 1e6 * (1 if sys.platform == "darwin" else 1024)
    cost = f"{show(time.perf_counter() - started)}, {megabytes:.0f} MB"
    return "`retrieval`, N = 100,000, α = 0.14, 16 cues, 10 sweeps", cost, "", "", ""


def rows() -> Iterator[Row]:
    trial = nn.sweep(timed_storage, GRID, 16, cores=2)
    replicas = round(2 * 60 / trial.seconds.median("replica").sum().item())
    started = time.perf_counter()
    ideal = nn.sweep(timed_storage, GRID, replicas, cores=2).seconds.sum().item() / 2
    wall = time.perf_counter() - started
    yield (
        "a long sweep on 2 cores",
        show(wall),
        f"kernel time ÷ 2: {show(ideal)}",
        f"{ideal / wall:.2f}×",
        "",
    )

    started = time.perf_counter()
    count = nn.sweep(trivial, {"k": range(20)}, 100_000, cores=2).x.size
    yield "a trivial replica on 2 cores", show((time.perf_counter() - started) / count), "", "", ""
    yield large_network()
