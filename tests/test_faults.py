"""Whatever goes wrong, the same command again gives the result of a clean run."""

import errno
import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest

import nnsweep as nn
from nnsweep.engine import dispatch
from nnsweep.engine.cluster import pool
from nnsweep.engine.cluster.local import local_client
from nnsweep.engine.store import generation, parts
from tests.helpers import NNSWEEP, SNAKEMAKE, alive, call, fork, wait_until, write

RUN = [*NNSWEEP, "run", "--cores", "2"]


def test_workers_that_are_killed_are_replaced_while_the_run_is_watched(lab, client):
    lab.configure()
    with lab.stalling(RUN) as run:
        wait_until(lambda: list(lab.store.glob("store/*/*.zip")))
        assert "in use by another run" in call(RUN, lab.folder, succeeds=False)
        status = call([*NNSWEEP, "status"], lab.folder)
        assert re.search(r"(?s)own: \d+ of 80 .* left.*core-hours.* 0\.\d GB", status)
        assert re.search(r"own: partial: \d+ of 80", call([*NNSWEEP, "plot"], lab.folder))
        assert (lab.store / "partial/figures/x.png").exists()
        for worker in lab.stalled():
            os.kill(worker, signal.SIGKILL)
        lab.stall.unlink()
        assert run.wait(60) == 0, run.stdout.read()
    lab.assert_equals_a_clean_run(client)
    assert not (lab.store / "partial").exists()

    # Another cluster is no reason to compute, or even to draw.
    lab.configure(kind="scheduler", scheduler_file="none.json")
    assert "Nothing to be done" in call(RUN, lab.folder)


def test_a_stopped_client_leaves_no_process_and_resumes(lab, client):
    lab.configure()
    stops = [
        (RUN, os.kill, signal.SIGKILL),
        (RUN, os.killpg, signal.SIGINT),
        ([*SNAKEMAKE, "--cores", "2"], os.kill, signal.SIGTERM),
    ]
    done = 0
    for turn, (command, kill, number) in enumerate(stops, 1):
        with lab.stalling(command, env=os.environ | {"STALL_FROM": str(5 * turn)}) as run:
            if number == signal.SIGKILL:  # what is finished must reach the disk by itself
                wait_until(lambda: list(lab.store.glob("store/*/*.zip")), seconds=10)
            descendants = psutil.Process(run.pid).children(recursive=True)
            kill(run.pid, number)
            assert run.wait(30) != 0
            wait_until(lambda processes=descendants: not alive(processes), seconds=30)
            assert f"{80 - done} of 80 results to compute" in run.stdout.read()
        before, done = done, int(nn.load(lab.store).computed.sum())
        assert before < done <= 20 * turn, number.name
    assert f"{80 - done} of 80 results to compute" in call(command, lab.folder)
    lab.assert_equals_a_clean_run(client)


def test_a_terminal_that_closes_stops_the_run_and_its_results_are_saved(lab):
    """All processes get SIGHUP. The run saves only as it ends, so that the signal must do it."""
    lab.configure()
    script = """if True:
        import signal, nnsweep.cli, nnsweep.engine.dispatch
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        nnsweep.engine.dispatch.SAVE_SECONDS = 1e9
        nnsweep.cli.app(["run", "--cores=1"])
    """
    with lab.stalling([sys.executable, "-c", script]) as run:
        descendants = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, signal.SIGHUP)
        assert run.wait(60) == 1
        wait_until(lambda: not alive(descendants), seconds=30)
        assert run.stdout.read().endswith("the same command resumes.\nStopped.\n")
    assert nn.load(lab.store).computed.any()


def sweep_under_nohup():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with local_client(1, processes=False) as client:
        nn.sweep(lambda rng: {"x": os.kill(os.getpid(), signal.SIGHUP) or 1}, {}, 1, client=client)


def test_nohup_keeps_a_sweep_alive():
    assert fork(sweep_under_nohup) == 0


def test_an_output_folder_that_is_removed_is_named_without_a_traceback(lab):
    lab.configure()
    with lab.stalling(RUN) as run:
        (lab.folder / "results").rename(lab.folder / "elsewhere")
        lab.stall.unlink()
        assert run.wait(60) == 1
        *_, cause, end = (printed := run.stdout.read()).splitlines()
    assert re.fullmatch(r"own: results/own/store/\S+ was removed during the run", cause)
    assert end.startswith("The run did not finish")
    assert "Traceback" not in printed


def sweep_until_a_signal(lab, step, number):
    dispatch.SAVE_SECONDS, dispatch.TASK_SECONDS, generation.MAX_SMALL_PARTS = 0, 1e-4, 3
    dispatch.TASKS_PER_SECOND = 1e6
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    usual, calls = getattr(Path, step), []

    def interrupted(path, *more, **options):
        if str((path, *more)[-1]).endswith(".zip"):
            calls.append(path)
            if len(calls) == 2:
                os.kill(os.getpid(), number)
        return usual(path, *more, **options)

    setattr(Path, step, interrupted)
    with local_client(1, processes=False) as client:
        lab.sweep(store=lab.store, client=client)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize("step", ["replace", "unlink"], ids=["write", "compaction"])
def test_a_signal_in_the_middle_of(lab, client, step, number):
    assert fork(sweep_until_a_signal, lab, step, number)
    assert 0 < nn.load(lab.store).computed.sum() < lab.RESULTS
    for draft in lab.store.glob("store/*/.*.draft"):
        os.utime(draft, (time.time() - 2 * parts.STALE_SECONDS,) * 2)
    lab.assert_equals_a_clean_run(client, lab.sweep(store=lab.store, client=client))
    assert not list(lab.store.glob("store/*/.*"))


def test_the_last_worker_dies_with_a_result_that_is_not_yet_fetched(monkeypatch):
    """The run must go on polling its pool, which is what replaces workers or gives up."""
    monkeypatch.setattr("nnsweep.engine.workers.Pool", partial(pool.Pool, patience=1))
    with ThreadPoolExecutor() as threads, local_client(1, processes=False) as client:
        (worker,) = client.cluster.workers.values()

        async def die(comm, **_):
            comm.abort()
            await worker.close()

        worker.handlers["get_data"] = die
        run = threads.submit(nn.sweep, lambda rng: {"x": 1}, {}, 1, client=client)
        with pytest.raises(nn.ExperimentError, match="no worker for 1 s"):
            run.result(20)


def test_a_full_disk(lab, client, monkeypatch):
    """A limit on the size of files makes real writes fail half way."""
    nn.sweep(lab.experiment, lab.GRID, 5, store=lab.store, client=client)
    script = f"""
        import resource, nnsweep as nn
        from nnsweep.engine.cluster.local import local_client

        with local_client(1, processes=False) as client:
            nn.sweep({lab.experiment!r}, {lab.GRID}, 1, client=client)  # compiles
            resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))
            nn.sweep({lab.experiment!r}, {lab.GRID}, 20, store="results/own", client=client)
    """
    printed = call([sys.executable, write(lab.folder / "script.py", script)], lab.folder, False)
    assert os.strerror(errno.EFBIG) in printed
    assert nn.load(lab.store).computed.sum() == 20
    assert not list(lab.store.glob("store/*/.*"))
    lab.assert_equals_a_clean_run(client, lab.sweep(store=lab.store, client=client))


def test_a_part_that_is_damaged_during_a_run(lab, client, monkeypatch):
    written = []

    def write_badly_once(folder, records):
        written.append(path := parts.write_part(folder, records))
        if len(written) == 1:
            path.write_bytes(path.read_bytes()[:-5])
        return path

    monkeypatch.setattr(generation, "write_part", write_badly_once)
    lab.assert_equals_a_clean_run(client, lab.sweep(store=lab.store, client=client))
    assert len(list(lab.store.glob("store/*/*.damaged"))) == 1


def test_two_runs_on_one_store_need_no_lock(lab, client, monkeypatch):
    monkeypatch.setattr(dispatch, "SAVE_SECONDS", 0)
    monkeypatch.setattr(dispatch, "TASK_SECONDS", 1e-3)
    monkeypatch.setattr(dispatch, "TASKS_PER_SECOND", 1e6)
    monkeypatch.setattr(generation, "MAX_SMALL_PARTS", 2)
    clean = lab.sweep(client=client)
    with ThreadPoolExecutor() as threads:
        runs = [
            threads.submit(
                nn.sweep, lab.experiment, lab.GRID, replicas, store=lab.store, client=client
            )
            for replicas in (20, 15)
        ]
    assert runs[0].result().identical(clean)
    assert runs[1].result().identical(clean.isel(replica=slice(15)))
