"""The engine at its limits: ten million replicas, a hundred thousand points, many workers."""

import asyncio
import logging
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import dask
import numpy as np
import psutil
from distributed import Security, Worker

import nnsweep as nn
from benchmarks.commands import NNSWEEP, configure
from benchmarks.timing import Row, alone, show
from nnsweep.engine.cluster.local import LOOPBACK, SETTINGS, own_cluster

EXPERIMENT = """
def mine(rng, N, alpha):
    x = rng.random()
    return {"stability": x, "stored": x + 0.5 > alpha, "steps": N}
"""
SLEEP_SECONDS, REPLICAS_PER_WORKER = 1.0, 60
WORKERS_PER_PROCESS = 100  # Each has two threads, and many more would only fight for Python's lock.


def watched(folder: str, stop_at_first_part: bool) -> float:
    """Run the workflow. Returns the most bytes that one of its processes held."""
    command = [*NNSWEEP, "run", "--cores=2"]
    run, peak = (
        psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
        0,
    )
    while run.poll() is None:
        for process in [run, *run.children(recursive=True)]:
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max(peak, 1024 * int(status.split("VmHWM:")[1].split()[0]))
        if stop_at_first_part and any(Path(folder).glob("results/*/store/*/*.zip")):
            run.send_signal(signal.SIGKILL)
        time.sleep(0.1)
    assert stop_at_first_part or run.returncode == 0
    return peak


def whole_run(sizes: int, loads: int, replicas: int) -> tuple[float, float, int]:
    """Run a sweep, kill it and resume it; return the seconds, peak bytes and number of files."""
    grid = {"N": list(range(10, 10 + sizes)), "alpha": np.linspace(0.5, 1.5, loads).tolist()}
    with TemporaryDirectory() as folder:
        Path(folder, "mine.py").write_text(EXPERIMENT)
        configure(folder, "mine.py:mine", grid, replicas)
        started = time.perf_counter()
        peak = max(watched(folder, stop) for stop in (True, False))
        files = sum(len(names) for _, _, names in os.walk(Path(folder, "results")))
        return time.perf_counter() - started, peak, files


def growth(work: str, tenth: tuple[int, int, int], full: tuple[int, int, int]) -> Row:
    (before, _, _), (seconds, peak, files) = whole_run(*tenth), whole_run(*full)
    also = f"{peak / 1e6:.0f} MB, {files} files, {seconds / before:.1f}× the time of a tenth"
    return alone(work, show(seconds), also)


def sleeper(rng: np.random.Generator) -> dict:
    started = time.time()
    time.sleep(SLEEP_SECONDS)
    return {"started": started}


def serve_workers(address: str, security: Security, count: int) -> None:
    """Run many workers in one process, which is enough for workers that only sleep."""

    async def serve() -> None:
        options = dict(nthreads=1, memory_limit=0, dashboard_address=f"{LOOPBACK}:0", host=LOOPBACK)
        for _ in range(count):
            worker = await Worker(address, security=security, **options)
            # On real nodes the workers' own monitors would not compete for the client's cores.
            for name in set(worker.periodic_callbacks) - {"heartbeat", "keep-alive"}:
                worker.periodic_callbacks[name].stop()
        await asyncio.Event().wait()

    with dask.config.set(SETTINGS):
        logging.disable(logging.WARNING)
        asyncio.run(serve())


def utilisation(workers: int) -> Row:
    """The share of their time that workers spend in the experiment, in the middle of the run."""
    with own_cluster(None, n_workers=0, host=LOOPBACK, security=True) as client:
        where = client.scheduler.address, client.security, WORKERS_PER_PROCESS
        processes = [
            get_context("spawn").Process(target=serve_workers, args=where)
            for _ in range(workers // WORKERS_PER_PROCESS)
        ]
        for process in processes:
            process.start()
        try:
            client.wait_for_workers(workers)
            replicas = workers * REPLICAS_PER_WORKER
            starts = nn.sweep(sleeper, {}, replicas, client=client).started.values
        finally:
            for process in processes:
                process.kill()
    ideal, (first, third) = REPLICAS_PER_WORKER * SLEEP_SECONDS, np.quantile(starts, [0.25, 0.75])
    steady, overall = ideal / 2 / (third - first), ideal / (np.ptp(starts) + SLEEP_SECONDS)
    also = f"{overall:.0%} with the start and the end"
    return alone(f"{workers:,} workers that sleep", f"{steady:.0%} busy", also)


def rows() -> Iterator[Row]:
    yield growth("10⁷ replicas", (2, 10, 50_000), (2, 10, 500_000))
    yield growth("10⁵ points of 10 replicas", (100, 100, 10), (100, 1000, 10))
    yield from map(utilisation, (500, 1000))
