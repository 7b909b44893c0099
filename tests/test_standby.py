"""Sweeps share their workers, and a run shows its results as they come."""

import io
import json
import math
import multiprocessing
import os
import re
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import nnsweep as nn
from nnsweep.engine import progress
from nnsweep.engine.cluster import standby
from nnsweep.engine.store import export
from nnsweep.kernels import cache
from nnsweep.pipeline import processes
from tests.helpers import NNSWEEP, alive, call, wait_until, write


def process_id(rng):
    return {"pid": os.getpid()}


def worker(experiment=process_id):
    return psutil.Process(int(nn.sweep(experiment, {}, 1, cores=1).pid.item()))


def test_sweeps_share_their_workers_until_these_no_longer_suit(tmp_path, monkeypatch):
    environment, main = dict(os.environ), sys.modules["__main__"].__spec__
    first = worker()
    assert worker() == first
    assert dict(os.environ) == environment and sys.modules["__main__"].__spec__ is main

    monkeypatch.chdir(tmp_path)
    second = worker()
    assert not alive([first])
    second.kill()
    wait_until(lambda: not standby._idle[0].pool.client.nthreads())
    third = worker()

    nn.sweep("solutions", {"N": 3, "p": 1}, 1, cores=1)  # built-in code never follows a user's
    assert not alive([third])
    fourth = worker()
    with pytest.raises(nn.ExperimentError, match="ZeroDivisionError"):
        worker(lambda rng: 1 / 0)
    assert not alive([fourth])

    monkeypatch.setattr("nnsweep.api.KEEP_SECONDS", 0.01)
    nn.sweep(process_id, {}, 1, cores=1)
    wait_until(lambda: not standby._idle)


def test_a_kept_worker_forgets_a_module_that_no_fingerprint_sees(tmp_path, monkeypatch):
    def mine(rng):
        return {"x": __import__("kept_" + "module").VALUE}

    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 200):
        write(tmp_path / "kept_module.py", f"VALUE = {value}")
        assert nn.sweep(mine, {}, 1, cores=1).x == value


def test_a_script_ends_in_silence_and_leaves_no_worker(tmp_path):
    script = """
        import os, nnsweep as nn
        print(nn.sweep(lambda rng: {"pid": os.getpid()}, {}, 1, cores=1).pid.item())
    """
    printed = call([sys.executable, write(tmp_path / "script.py", script)], tmp_path)
    printed = re.sub(r".* results done.*\n", "", printed)
    wait_until(lambda: not psutil.pid_exists(int(printed)), seconds=10)


WAITING = """
    import os, subprocess, time

    def f(rng, alpha, after=""):
        while after and "sweep-" + after not in subprocess.getoutput("cat results/report.html"):
            time.sleep(0.1)
        if after:
            subprocess.run(["cp", "results/report.html", f"after-{after}.html"])
        return {"stored": rng.random() > alpha, "pid": os.getpid(), "at": time.time()}
"""


def test_sweeps_run_in_order_on_one_cluster_and_are_reported_meanwhile(tmp_path):
    write(tmp_path / "own.py", WAITING)
    sweep = {"experiment": "own.py:f", "replicas": 4, "grid": {"alpha": [0.0, 1.0]}}
    sweeps = {"z": sweep, "a": sweep, "m": sweep | {"grid": {"alpha": 0.5, "after": "a"}}}
    write(tmp_path / "config/config.yaml", json.dumps({"sweeps": sweeps}))
    printed = call([*NNSWEEP, "run", "--cores=2"], tmp_path)

    z, a, m = (nn.load(tmp_path / "results" / name) for name in sweeps)
    assert z["at"].max() < a["at"].min() and a["at"].max() < m["at"].min()
    assert len({pid for each in (z, a, m) for pid in each.pid.values.flat}) <= 2
    assert "z: finished; figures in results/z/figures" in printed
    assert re.search(r"Not finished yet: (z, )?m\.", (tmp_path / "after-a.html").read_text())
    assert "Not finished" not in (tmp_path / "results/report.html").read_text()
    assert "Warning" not in printed


def test_the_time_left_is_that_of_the_whole_run_and_ignores_compiling(tmp_path, monkeypatch):
    clock, log = [0.0], io.StringIO()
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(progress, "LINE_SECONDS", 0)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(sys, "stderr", log)
    with progress.Progress({"a": 60, "b": 600}) as run, run.sweep("a", 100) as report:
        with cache._turn_to_write(tmp_path / "kernels/one", print):
            report(100, 5000)
        for clock[0], seconds in ((10, 50), (11, 79), (12, 18), (13, math.inf)):
            report(80, seconds)
    first, *later = log.getvalue().splitlines()
    assert first == "a (sweep 1 of 2): 0 of 100 results done, compiling, 0:11:00 left"
    assert len(later) == 4 and all(re.search(r"done, 0:10:[45]\d left", each) for each in later)


@given(
    st.sampled_from(["?", "i1", "u8", "f4", "f8", "U3"]).flatmap(
        lambda dtype: arrays(dtype, st.sampled_from([(), (2,), (2, 3)]))
    )
)
@settings(max_examples=30)
def test_an_export_is_what_xarray_would_have_written(tmp_path_factory, values):
    dims = ["N", "rule"][: values.ndim]
    coords = {"N": [0, 5], "rule": ["a", "é", ""], "m": 0.0, "update": "parallel"}
    data = xr.Dataset({"x y": (dims, values.T.copy().T, {"boolean": 1})}, coords, {"seed": 0})
    ours, theirs = (Path(tmp_path_factory.mktemp("export"), "a.zarr") for _ in range(2))
    export.write_zarr(ours, data, more=data.isel(N=0))
    for name, group in {None: data, "more": data.isel(N=0)}.items():
        group.to_zarr(theirs, group=name, zarr_format=2)
        xr.testing.assert_identical(export.read_zarr(ours, name), export.read_zarr(theirs, name))
    assert export.read_zarr(ours)["x y"].dtype == np.asarray(values).dtype


def test_a_stage_ends_in_silence_if_the_run_has_gone_without_reading_its_answer():
    ours, theirs = multiprocessing.Pipe()
    stage = multiprocessing.get_context("spawn").Process(target=processes._serve, args=(theirs,))
    with theirs:
        stage.start()
    with ours:
        ours.send(("precompile.precompile", ([],)))
        assert ours.poll(60)
    stage.join(60)
    assert stage.exitcode == 0
