import asyncio
import json
import multiprocessing
import os
import signal
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent
from typing import ClassVar

import pandas as pd
import psutil
import pytest
import xarray as xr
from distributed import Security
from distributed.core import rpc

import nnsweep as nn
from nnsweep.engine.cluster.forkserver import as_plain_main, start_forkserver
from nnsweep.figures.draw import draw
from nnsweep.results import _read

ROOT = Path(__file__).parent.parent
NNSWEEP = [sys.executable, "-m", "nnsweep"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]


def reference(name):
    return pd.read_csv(ROOT / "tests" / "reference" / f"{name}.csv")


def figure_data(replicas, name):
    """What the workflow would write into the CSV of one of a sweep's figures."""
    return next(draw(_read(replicas, None, None), name)).chart.data()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text), encoding="utf-8")
    return path


def call(command, folder, succeeds=True, **options):
    """Run a command in `folder`, and return all that it printed."""
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, **options
    )
    printed = done.stdout + done.stderr
    assert (done.returncode == 0) == succeeds, printed
    return printed


def fork(function, *arguments):
    """Call it in a process of its own, sooner than a new Python could; return the exit code."""
    start_forkserver()
    process = multiprocessing.get_context("forkserver").Process(target=function, args=arguments)
    with as_plain_main():
        process.start()
    process.join(300)
    return process.exitcode


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def alive(processes):
    def runs(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return any(map(runs, processes))


def listeners(processes):
    connections = [each for process in processes for each in process.net_connections("inet")]
    return {each.laddr for each in connections if each.status == psutil.CONN_LISTEN}


async def ask(address, **options):
    async with rpc(address, timeout=0.3, connection_args=options) as peer:
        return await asyncio.wait_for(peer.identity(), 5)


def assert_closed_to_strangers(address):
    stranger = Security.temporary().get_connection_args("client")
    stranger["ssl_context"].verify_mode = ssl.CERT_NONE
    for attempt in (ask(address.replace("tls", "tcp")), ask(address, **stranger)):
        with pytest.raises(OSError):
            asyncio.run(attempt)


class Lab:
    """A user's own sweep, whose later replicas wait for as long as the file `stall` exists."""

    GRID: ClassVar = {"N": [20, 30], "alpha": [1.0, 2.0]}
    REPLICAS, RESULTS = 20, 80
    SOURCE = """
        import os, time
        import nnsweep as nn

        def mine(rng, N, alpha, replica):
            first = int(os.getenv("stall_from".upper(), 10))  # a name that no fingerprint sees
            while replica.number >= first and os.path.exists({stall!r}):
                open({stall!r} + f"ed-{{os.getpid()}}", "w").close()
                time.sleep(0.05)
            inputs = rng.normal(size=(round(alpha * N), N))
            return {{"x": nn.train_neuron(inputs, [1] * len(inputs)).stability}}
    """

    def __init__(self, folder):
        self.folder, self.stall, self.store = folder, folder / "stall", folder / "results/own"
        source = write(folder / "own.py", self.SOURCE.format(stall=str(self.stall)))
        self.experiment = f"{source}:mine"

    def sweep(self, **options):
        return nn.sweep(self.experiment, self.GRID, self.REPLICAS, **options)

    def configure(self, **cluster):
        sweep = {"experiment": "own.py:mine", "replicas": self.REPLICAS, "grid": self.GRID}
        write(
            self.folder / "config/config.yaml",
            json.dumps({"cluster": cluster, "sweeps": {"own": sweep}}),
        )

    def stalled(self):
        """The ids of the workers that have come to wait."""
        return {int(path.name.partition("-")[2]) for path in self.folder.glob("stalled-*")}

    @contextmanager
    def stalling(self, command, **options):
        """Run the command until a worker waits. On leaving, it may go on."""
        self.stall.touch()
        for path in self.folder.glob("stalled-*"):
            path.unlink()
        with subprocess.Popen(
            command,
            cwd=self.folder,
            start_new_session=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        ) as run:
            try:
                wait_until(lambda: self.stalled() or run.poll() is not None)
                assert run.poll() is None, run.stdout.read()
                yield run
            finally:
                self.stall.unlink(missing_ok=True)
                if run.poll() is None:
                    os.killpg(run.pid, signal.SIGKILL)

    def assert_equals_a_clean_run(self, client, found=None):
        found = xr.open_zarr(self.store / "replicas.zarr") if found is None else found
        xr.testing.assert_identical(found, self.sweep(client=client))
