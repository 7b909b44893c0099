"""What the engine costs on top of the experiment."""

import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xyzpy

import nnsweep as nn
from benchmarks.timing import Row, alone, race, row, seconds_for, show
from nnsweep.engine.store.generation import generations

GRID = {"N": [200, 400], "alpha": {"start": 0.2, "stop": 3, "step": 0.2}, "m": [0, 0.4]}


def timed_storage(replicas: int) -> tuple[float, float]:
    """The seconds from start to end, and those that the workers spent in the experiment."""
    with TemporaryDirectory() as store:
        wall = seconds_for(partial(nn.sweep, "storage", GRID, replicas, store=store, cores=2))
        return wall, generations(Path(store))[0].seconds()


def trivial(rng: np.random.Generator, k: int) -> dict:
    return {"x": rng.random()}


def in_python(rng: np.random.Generator, N: int) -> dict:
    return {"x": sum(a * a % 7 for a in range(25 * N)) + rng.random()}


def trivial_replicas(points: int = 20, replicas: int = 100_000) -> Row:
    """xyzpy's serial loop is its quickest. Each replica has a generator of its own, as ours do."""
    grid = {"k": range(points)}
    runner = xyzpy.Runner(lambda k, replica: np.random.default_rng([k, replica]).random(), "x")
    solvers = {
        "nnsweep": lambda: nn.sweep(trivial, grid, replicas, cores=2),
        "xyzpy": lambda: runner.run_combos(grid | {"replica": range(replicas)}, verbosity=0),
    }
    return row("a trivial replica on 2 cores", [race(solvers, 1)[0]], per=points * replicas)


def two_workers(work: str, experiment: Any, grid: dict, replicas: int) -> Row:
    nn.sweep(experiment, grid, 1, cores=1)  # compile
    names = {"nnsweep": 2, "one worker": 1}
    runs = {
        name: partial(nn.sweep, experiment, grid, replicas, cores=n) for name, n in names.items()
    }
    return row(f"two workers, {work}", [race(runs, 1)[0]])


LARGE = """
import nnsweep as nn
from nnsweep.engine.cluster.local import local_client
with local_client(1, processes=False) as client:  # so that this one process holds everything
    nn.sweep("retrieval", {"N": 100_000, "alpha": 0.14, "steps": 10}, 1, client=client)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])  # getrusage counts the parent
"""


def large_network() -> Row:
    started = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", LARGE]))
    megabytes = peak * 1024 / 1e6
    work = "`retrieval`, N = 100,000, α = 0.14, 16 cues, 10 sweeps"
    return alone(work, show(time.perf_counter() - started), f"{megabytes:.0f} MB")


def rows() -> Iterator[Row]:
    timed_storage(1)  # compile
    wall, work = timed_storage(round(2 * 60 * 64 / timed_storage(64)[1]))
    yield row("a long sweep on 2 cores", [{"nnsweep": wall, "kernel time ÷ 2:": work / 2}])
    yield trivial_replicas()
    yield two_workers("pure Python, mixed sizes", in_python, {"N": [100, 1000, 4000]}, 4000)
    mixed = {"N": [20, 100, 500, 1500], "alpha": [1.0, 1.8]}
    yield two_workers("`storage`, N = 20 to 1500", "storage", mixed, 400)
    yield large_network()
