"""Replicas that take long, that crash, or that hang."""

import ctypes
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby

import dask
import numba
import numpy as np
import pytest
import xarray as xr

import nnsweep as nn
from nnsweep.engine import dispatch
from nnsweep.engine.cluster import local
from nnsweep.engine.store.generation import generations
from nnsweep.pipeline.config import ConfigError, load_config
from tests.helpers import wait_until, write


@pytest.fixture(scope="module")
def processes():
    """Two workers that may die, and are started again."""
    with local.local_client(2) as shared:
        yield shared


@pytest.fixture
def hurried(monkeypatch):
    for name in ("MESSAGE_SECONDS", "SAVE_SECONDS", "POLL_SECONDS"):
        monkeypatch.setattr(dispatch, name, 0.05)


def stored(store):
    with suppress(ValueError):  # there is nothing yet
        return int(nn.load(store).computed.sum())
    return 0


def missing(store):
    return np.argwhere(~nn.load(store).computed.values).tolist()


def test_the_delays_of_a_finished_result_add_up_to_less_than_five_seconds():
    assert 1.25 * dispatch.MESSAGE_SECONDS + dispatch.SAVE_SECONDS < 4.5


@pytest.mark.parametrize("holds_gil", [False, True])
def test_results_are_saved_and_shown_in_the_middle_of_a_replica(
    processes, hurried, tmp_path, monkeypatch, capsys, holds_gil
):
    monkeypatch.setattr("nnsweep.engine.progress.LINE_SECONDS", 0)
    store, go, printed = tmp_path / "store", tmp_path / "go", []
    wait = f"until [ -e '{go}' ]; do sleep 0.05; done".encode()

    @nn.experiment(disorder=[])
    def paired(rng, a, replica):
        library = (ctypes.PyDLL if holds_gil else ctypes.CDLL)(None)
        if a == 2 and holds_gil:
            library.usleep(100_000)
        if a == 3:
            library.system(wait)
        replica.cache[a] = True
        return {"shared": len(replica.cache)}

    def is_shown():
        printed.append(capsys.readouterr().err)
        return "3 of 4 results done" in "".join(printed)

    with ThreadPoolExecutor() as threads:
        run = threads.submit(nn.sweep, paired, {"a": range(4)}, 1, store=store, client=processes)
        try:
            wait_until(lambda: is_shown() and stored(store) == 3)
        finally:
            go.touch()
    assert run.result().shared.values.ravel().tolist() == [1, 2, 3, 4]


def test_the_points_of_one_replica_go_to_all_workers_in_runs(client, hurried):
    @nn.experiment(disorder=[], unchecked=["pid"])
    def paired(rng, a, replica):
        time.sleep(0.05 * (os.getpid() != here))
        return {"x": rng.random() + replica.noise.random(), "pid": os.getpid()}

    here, grid = os.getpid(), {"a": range(80)}
    found = nn.sweep(paired, grid, 1, cores=2)
    runs = [pid for pid, _ in groupby(found.pid.values.ravel())]
    assert len(set(runs)) == 2
    assert len(runs) < 10
    xr.testing.assert_identical(found.x, nn.sweep(paired, grid, 1, client=client).x)


def test_a_crash_is_named_and_all_the_rest_is_finished(processes, client, tmp_path):
    large = np.zeros(dispatch.SMALL_BYTES)  # so that the experiment travels as a task of its own

    @nn.experiment(disorder=[])
    def fragile(rng, a, replica):
        if (a, replica.number) == (2, 150) and os.getpid() != here:
            ctypes.string_at(0)
        return {"x": rng.random() + large[a]}

    here, grid = os.getpid(), {"a": [1, 2, 3]}
    with pytest.raises(nn.ExperimentError, match=r"(?s)a = 2, replica 150: .* died.*replay"):
        nn.sweep(fragile, grid, 200, store=tmp_path, client=processes)
    assert missing(tmp_path) == [[1, 150]]
    clean = nn.sweep(fragile, grid, 200, client=client).x
    xr.testing.assert_equal(nn.load(tmp_path).x.fillna(clean), clean)


def test_a_scheduler_that_repeats_tasks_stores_nothing_twice(tmp_path, monkeypatch, hurried):
    monkeypatch.delitem(local.SETTINGS, "distributed.scheduler.allowed-failures")

    @nn.experiment(disorder=[])
    def dies_once(rng, a):
        time.sleep(0.1)
        if a == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return {"x": a}

    with dask.config.set({"distributed.scheduler.allowed-failures": 3}):
        found = nn.sweep(dies_once, {"a": range(4)}, 1, store=tmp_path / "store", cores=1)
    assert found.x.values.ravel().tolist() == [0, 1, 2, 3]
    (generation,) = generations(tmp_path / "store")
    assert sum(len(header.point) for header in generation.headers()) == 4


def test_a_hang_in_compiled_code_is_named_and_all_the_rest_is_finished(processes, tmp_path):
    def hangs(rng, a, replica):
        if (a, replica.number) == (2, 3):
            ctypes.PyDLL(None).sleep(1000)
        return {"x": a}

    with pytest.raises(nn.ExperimentError, match=r"a = 2, replica 3: .* the timeout of 1.5 s"):
        nn.sweep(hangs, {"a": [1, 2]}, 20, store=tmp_path, client=processes, timeout=1.5)
    assert missing(tmp_path) == [[1, 3]]


def test_the_alarm_of_a_timeout_stands_still_while_numba_compiles(processes):
    def compiles(rng):
        from signal import ITIMER_REAL, getitimer

        def left():
            return getitimer(ITIMER_REAL)[0]

        def kernel():
            pass

        seen = []
        numba.extending.overload(kernel)(lambda: seen.append(left()) or (lambda: 1))
        numba.njit(lambda: kernel())()
        return {"during": max(seen), "after": left()}

    found = nn.sweep(compiles, {}, 1, client=processes, timeout=1000)
    assert found.during.item() == 0
    assert 0 < found.after.item() < 1000


def test_a_timeout_never_ends_the_users_own_process(client):
    with pytest.raises(nn.ExperimentError, match=r"timeout: .* a process of its own"):
        nn.sweep(lambda rng: {"x": 1}, {}, 1, client=client, timeout=100)


def test_a_timeout_in_a_configuration(tmp_path):
    def load(timeout):
        text = f"sweeps:\n  s: {{experiment: storage, replicas: 1, timeout: {timeout}, {grid}}}"
        return load_config(write(tmp_path / "c.yaml", text)).sweeps["s"].timeout

    grid = "grid: {N: 5, p: 5}"
    assert (load("90"), load("1e3"), load("null")) == (90, 1000, None)
    for wrong in ("0", "-1", "true", ".inf", ".nan", "10min", "00:10:00", "[1]"):
        with pytest.raises(ConfigError, match=r"sweeps\.s\.timeout: must be a number of seconds"):
            load(wrong)
