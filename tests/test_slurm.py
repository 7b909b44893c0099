"""Against the real Slurm that tests/with-slurm starts."""

import asyncio
import os
import signal

import psutil
import pytest
from distributed import Security

import nnsweep as nn
from nnsweep.engine.cluster import batch
from nnsweep.engine.cluster.settings import Cluster
from tests.helpers import (
    NNSWEEP,
    ROOT,
    ask,
    assert_closed_to_strangers,
    call,
    listeners,
    wait_until,
)

pytestmark = pytest.mark.skipif(
    not os.environ.get("NNSWEEP_TEST_SLURM"),
    reason="no Slurm for tests: see tests/with-slurm for what it needs",
)
RUN = [*NNSWEEP, "run"]


def jobs(lab, *options):
    """The ids of those that were submitted from the lab."""
    listed = call(["squeue", "--noheader", "--format=%i %Z", *options], ROOT).splitlines()
    return [line.split()[0] for line in listed if line.endswith(f" {lab.folder}")]


def test_cancelled_workers_are_replaced_and_the_result_is_the_local_one(lab, client):
    lab.configure(kind="slurm", cores=2, jobs=2, queue="main")
    with lab.stalling(RUN) as run:
        workers = [psutil.Process(pid) for pid in lab.stalled()]
        (keys,) = lab.folder.glob(".nnsweep/tls-*")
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
    wait_until(lambda: not jobs(lab), seconds=20)


def test_a_stop_cancels_the_jobs(lab):
    lab.configure(kind="slurm")
    with lab.stalling(RUN) as run:
        assert jobs(lab)
        os.kill(run.pid, signal.SIGTERM)
        assert run.wait(30) != 0
        assert not jobs(lab, "--states=PENDING,RUNNING")
    assert nn.load(lab.store).computed.any()


def test_jobs_follow_the_work_that_is_left(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    held = Cluster(kind="slurm", jobs=5, cores=2, directives=["--hold"])
    with batch.batch_jobs(held) as queue:
        for workers, expected in [(1, 1), (5, 3), (1000, 5), (6, 5), (1, 2)]:
            queue.scale(workers)
            assert len(jobs(lab)) == expected
    assert not jobs(lab)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"queue": "nowhere"}, "sbatch did not take.*partition"),
        ({"setup": ["exit 1"]}, "keep ending"),
    ],
)
def test_jobs_that_cannot_work_stop_the_run(lab, monkeypatch, fault, cause):
    monkeypatch.chdir(lab.folder)
    monkeypatch.setattr(batch, "FALSE_STARTS", 2)
    with pytest.raises(nn.ExperimentError, match=f"(?s){cause}"):
        lab.sweep(cluster={"kind": "slurm"} | fault)
    assert not jobs(lab, "--states=PENDING,RUNNING")


def test_snakemakes_executor_gives_the_local_result(lab, client):
    lab.configure(kind="snakemake", cores=3, memory="6GB", walltime="00:07:00", queue="main")
    with lab.stalling(RUN) as run:
        (job,) = jobs(lab)
        assert call(["squeue", "-h", f"--job={job}", "--format=%c %l"], ROOT).split() == [
            "3",
            "7:00",
        ]
        lab.stall.unlink()
        printed = run.communicate(timeout=200)[0]
        assert run.returncode == 0, printed
    lab.assert_equals_a_clean_run(client)
    assert (lab.folder / "results/report.html").exists()
