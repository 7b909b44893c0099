"""Against the real Slurm that tests/with-slurm starts, which sees an ordinary user."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest
from distributed import Security

import nnsweep as nn
from nnsweep.engine.cluster import batch
from nnsweep.engine.cluster.settings import Cluster
from tests import pages
from tests.batch_helpers import STUCK_IN_C, assert_they_end, logged, scale_for, scale_until
from tests.helpers import (
    NNSWEEP,
    ROOT,
    Lab,
    ask,
    assert_closed_to_strangers,
    call,
    listeners,
    wait_until,
    write,
)

pytestmark = pytest.mark.skipif(
    not os.environ.get("NNSWEEP_TEST_SLURM"),
    reason="no Slurm for tests: see tests/with-slurm for what it needs",
)
SITE = Path("/etc/slurm")
AS_USER = str(SITE / "as-user")
RUN = [AS_USER, *NNSWEEP, "run"]
# What a user's shell may have set, and would hide waiting jobs or keep them from being cancelled.
FILTERS = {"SQUEUE_STATES": "R", "SQUEUE_PARTITION": "main", "SCANCEL_STATE": "RUNNING"}
HELD = {"kind": "slurm", "queue": "hidden", "directives": ["--hold"]}


class PlainLab(Lab):
    """The user's home is new, so any kernel would have to be compiled."""

    SOURCE = Lab.SOURCE.replace(
        "nn.train_neuron(inputs, [1] * len(inputs)).stability", "inputs.sum()"
    )


@pytest.fixture
def lab():
    with TemporaryDirectory() as folder:
        shutil.chown(folder, "physicist")
        yield PlainLab(Path(folder))


@pytest.fixture
def user(lab, tmp_path, monkeypatch):
    """Makes this process give Slurm's commands as the ordinary user, and wait less between them."""
    for name in ("sbatch", "squeue", "scancel"):
        wrapper = f'#!/bin/sh\nexec {AS_USER} {shutil.which(name)} "$@"'
        write(tmp_path / name, wrapper).chmod(0o755)
    for name, value in (FILTERS | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(lab.folder)
    monkeypatch.setattr(batch, "SHORTEST_PAUSE", 0.1)
    monkeypatch.setattr(batch, "_ever_accepted", set())


def squeue(*options):
    """As root, and whatever a test has done to the environment."""
    return call(["squeue", "--noheader", *options], ROOT, env={"PATH": os.defpath})


def jobs(lab, states="PENDING,RUNNING"):
    """The ids of those that were submitted from the lab."""
    listed = squeue("--format=%i %Z", f"--states={states}").splitlines()
    return {line.split()[0] for line in listed if line.endswith(f" {lab.folder}")}


def make_commands_impatient(lab, monkeypatch):
    impatient = (SITE / "slurm.conf").read_text() + "MessageTimeout=2\n"
    monkeypatch.setenv("SLURM_CONF", str(write(lab.folder / "slurm.conf", impatient)))


def waits_for(command):
    with suppress(psutil.NoSuchProcess):
        return command in [child.name() for child in psutil.Process().children()]


@contextmanager
def paused_controller():
    controller = psutil.Process(int((SITE / "slurmctld.pid").read_text()))
    controller.suspend()
    try:
        yield
    finally:
        controller.resume()


def test_cancelled_workers_are_replaced_and_the_result_is_the_local_one(lab, client):
    lab.configure(kind="slurm", cores=2, jobs=2, queue="hidden")
    with lab.stalling(RUN, env=os.environ | FILTERS) as run:
        workers = [psutil.Process(pid) for pid in lab.stalled()]
        assert workers[0].username() == "physicist"
        (keys,) = lab.folder.glob(".nnsweep/run-*")
        assert keys.stat().st_mode & 0o077 == 0
        files = {"tls_ca_file": "ca-file", "tls_client_cert": "cert", "tls_client_key": "key"}
        ours = Security(**{name: str(keys / file) for name, file in files.items()})
        # What other machines could reach answers to this run's certificate alone.
        opened = listeners([psutil.Process(run.pid), workers[0], workers[0].parent()])
        exposed = {each.port for each in opened if each.ip != "127.0.0.1"}
        assert exposed
        for address in (f"tls://127.0.0.1:{port}" for port in exposed):
            assert asyncio.run(ask(address, **ours.get_connection_args("client")))
            assert_closed_to_strangers(address)
        call(["scancel", *jobs(lab)], ROOT)
        psutil.wait_procs(workers, 30)
        lab.stall.unlink()
        assert run.wait(120) == 0, run.stdout.read()
    lab.assert_equals_a_clean_run(client)
    assert not keys.exists()
    assert not jobs(lab)


def test_a_result_that_outlasts_its_jobs_stops_the_run_and_the_others_are_kept(lab):
    """Slurm's shortest wall time is a minute, so the experiment ends its job in Slurm's place."""
    script = """
        import os, time
        import nnsweep as nn

        @nn.experiment(disorder=[])
        def endless(rng, a):
            if a == 3:
                time.sleep(2.5)
                os.system("scancel $SLURM_JOB_ID")
                time.sleep(1000)
            return {"x": a}

        cluster = {"kind": "slurm", "jobs": 1, "directives": ["--time=0:01"]}
        nn.sweep(endless, {"a": [1, 2, 3]}, 1, store="store", cluster=cluster)
    """
    command = [AS_USER, sys.executable, write(lab.folder / "s.py", script)]
    printed = call(command, lab.folder, succeeds=False)
    assert "a = 3, replica 0: this one result does not fit into the wall time of 0:00:01" in printed
    assert nn.load(lab.folder / "store").computed.values.ravel().tolist() == [True, True, False]
    wait_until(lambda: not jobs(lab))


def test_a_stop_cancels_the_jobs(lab):
    lab.configure(kind="slurm")
    with lab.stalling(RUN) as run:
        assert jobs(lab)
        os.kill(run.pid, signal.SIGTERM)
        assert run.wait(30) != 0
        assert not jobs(lab)
    assert nn.load(lab.store).computed.any()


def test_a_killed_client_leaves_no_job_and_no_worker_inside_compiled_code(lab):
    """The controller is paused, so it is not Slurm that ends the worker."""
    script = write(lab.folder / "s.py", STUCK_IN_C.format(cluster={"kind": "slurm"}))
    with subprocess.Popen([AS_USER, sys.executable, script], cwd=lab.folder) as client:
        try:
            wait_until(lambda: (lab.folder / "stuck").exists() or client.poll() is not None)
            (name,) = squeue("--format=%j", f"--job={min(jobs(lab))}").split()
            call([AS_USER, "sbatch", "--hold", f"--job-name={name}", "--wrap=true"], lab.folder)
            nanny = next(
                each
                for each in psutil.process_iter(["cmdline"])
                if f"--local-directory {lab.folder}/" in " ".join(each.info["cmdline"] or [])
            )
            workers = [nanny, *nanny.children()]
            with paused_controller():
                client.kill()
                assert_they_end(workers)
        finally:
            client.kill()
    wait_until(lambda: not jobs(lab) and not list(lab.folder.glob(".nnsweep/run-*")))


def test_jobs_that_wait_in_a_hidden_partition_follow_the_work_that_is_left(lab, user):
    with batch.batch_jobs(Cluster(**HELD, jobs=5, cores=2)) as queue:
        for workers, expected in [(1, 1), (5, 3), (1000, 5), (6, 5), (1, 2)]:
            scale_until(queue, workers, lambda count=expected: len(jobs(lab)) == count)
            scale_for(queue, workers, 0.4)
            assert len(jobs(lab)) == expected
        assert not call([AS_USER, "squeue", "--noheader", "--me"], "/", env={"PATH": os.defpath})
    assert not jobs(lab)
    assert len(jobs(lab, "all")) == 5  # none was taken for dead


def test_a_job_whose_submission_timed_out_is_cancelled_and_the_others_stay(lab, user, monkeypatch):
    make_commands_impatient(lab, monkeypatch)
    monkeypatch.setattr(batch, "SHORTEST_PAUSE", 60)  # no listing comes before the submission
    with batch.batch_jobs(Cluster(**HELD)) as queue:
        scale_until(queue, 1, lambda: queue.jobs)
        healthy = jobs(lab)
        with paused_controller():
            scale_until(queue, 2, lambda: waits_for("sbatch"))
            monkeypatch.setattr(batch, "SHORTEST_PAUSE", 0.1)
            scale_until(queue, 2, lambda: queue.trouble)
        assert "sbatch did not take the job" in queue.trouble and "timed out" in queue.trouble
        wait_until(lambda: len(jobs(lab)) == 2)
        (unknown,) = jobs(lab) - healthy
        scale_until(queue, 2, lambda: len(queue.jobs) == 2 and unknown not in jobs(lab))
        assert healthy < jobs(lab) and len(jobs(lab)) == 2
    assert not jobs(lab)


def test_a_run_that_ends_while_the_controller_is_away_leaves_no_job(lab, user, monkeypatch):
    make_commands_impatient(lab, monkeypatch)
    with ThreadPoolExecutor(1) as thread, batch.batch_jobs(Cluster(**HELD)) as queue:
        scale_until(queue, 1, lambda: queue.jobs)
        with paused_controller(), logged() as log:
            closing = thread.submit(queue.close)
            wait_until(lambda: "still trying to cancel" in log.getvalue())
        closing.result()
        assert not jobs(lab)


def test_a_limit_on_submitted_jobs_is_waited_out(lab, user):
    with batch.batch_jobs(Cluster(**HELD)) as queue:
        scale_until(queue, 1, lambda: queue.jobs)
        healthy = jobs(lab)
        (SITE / "full").touch()
        try:
            scale_until(queue, 3, lambda: "job submit limit" in queue.trouble)
            scale_for(queue, 3, 1)
        finally:
            (SITE / "full").unlink()
        assert jobs(lab) == healthy
        scale_until(queue, 3, lambda: len(jobs(lab)) == 3)
        assert healthy < jobs(lab)
    assert not jobs(lab)


def test_slurm_takes_a_sites_directive_and_a_wall_time_in_days(lab, user):
    directives = ["--hold", "--mem-per-cpu=500M"]
    cluster = Cluster(kind="slurm", cores=4, walltime="2-00:00:00", directives=directives)
    with batch.batch_jobs(cluster) as queue:
        scale_until(queue, 1, lambda: queue.jobs)
        (job,) = jobs(lab)
        assert squeue(f"--job={job}", "--format=%m %l %c").split() == ["500M", "2-00:00:00", "4"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"queue": "nowhere"}, "sbatch did not take.*partition"),
        ({"setup": ["exit 1"]}, "keep ending"),
        ({"queue": "hidden", "walltime": "5-0"}, "cannot start.*PartitionTimeLimit"),
    ],
)
def test_jobs_that_cannot_work_stop_the_run(lab, user, monkeypatch, fault, cause):
    monkeypatch.setattr(batch, "FALSE_STARTS", 2)
    with (
        pytest.raises(nn.ExperimentError, match=cause),
        batch.batch_jobs(Cluster(kind="slurm", **fault)) as queue,
    ):
        scale_until(queue, 1, lambda: False)
    assert not jobs(lab)


def test_snakemakes_executor_gives_the_local_result(lab, client):
    lab.configure(kind="snakemake", cores=3, memory="6GB", walltime=7, queue="hidden")
    with lab.stalling(RUN, env=os.environ | FILTERS) as run:
        (job,) = jobs(lab)
        assert squeue(f"--job={job}", "--format=%c %l").split() == ["3", "7:00"]
        lab.stall.unlink()
        printed = run.communicate(timeout=200)[0]
        assert run.returncode == 0, printed
    lab.assert_equals_a_clean_run(client)
    assert (lab.folder / "results/report.html").exists()


def test_the_tutorial(tmp_path):
    pages.check(pages.ON_SLURM, tmp_path)
    assert list(tmp_path.glob(".nnsweep/logs/*"))
