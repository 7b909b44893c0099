"""The `cluster:` section, and that a run's own cluster is closed to everyone else."""

import asyncio
import gc
import os
import shlex
import socket
import sys
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest

from nnsweep.engine.cluster.batch import new_job
from nnsweep.engine.cluster.local import local_client
from nnsweep.engine.cluster.settings import KEYS, Cluster
from nnsweep.pipeline.config import ConfigError, load_config
from tests.helpers import (
    ROOT,
    alive,
    ask,
    assert_closed_to_strangers,
    call,
    listeners,
    wait_until,
    write,
)


def listening():
    return listeners([psutil.Process(), *psutil.Process().children(recursive=True)])


@pytest.mark.parametrize("cores", [1, 2])
def test_ports_are_on_loopback_and_need_the_certificate(cores):
    before, environment = listening(), dict(os.environ)
    with local_client(cores, processes=cores > 1) as client:
        opened = listening() - before
        assert {each.ip for each in opened} == {"127.0.0.1"}
        assert sum(client.nthreads().values()) == cores
        assert all(client.run(gc.isenabled).values())  # the fork server turns it off for itself

        workers = client.scheduler_info()["workers"]
        addresses = [client.scheduler.address, *workers, *(w["nanny"] for w in workers.values())]
        for address in filter(None, addresses):
            assert asyncio.run(ask(address, **client.security.get_connection_args("client")))
            assert_closed_to_strangers(address)

        for port in {
            each.port for each in opened if f"tls://127.0.0.1:{each.port}" not in addresses
        }:
            for route in ("/json/identity.json", "/status"):
                page = HTTPConnection("127.0.0.1", port, timeout=5)
                page.request("GET", route)
                assert page.getresponse().status == 404
                page.close()
    assert listening() == before
    assert dict(os.environ) == environment


def test_a_worker_that_is_restarted_while_the_cluster_closes_is_closed_again():
    with local_client(1) as client:
        (nanny,) = client.cluster.workers.values()
        worker = psutil.Process(nanny.pid)

        async def comes_back():
            del nanny.close

        nanny.close = comes_back
    wait_until(lambda: not alive([worker]), seconds=10)


def test_a_worker_that_starts_after_its_nanny_has_closed_is_ended():
    with local_client(1) as client:
        (nanny,) = client.cluster.workers.values()
        process, latecomers = nanny.process, []

        async def closes_too_soon():
            del nanny.close
            await nanny.close()
            await process.start()
            latecomers.append(psutil.Process(process.pid))

        nanny.close = closes_too_soon
    assert latecomers and not alive(latecomers)


def test_a_script_needs_no_main_guard(tmp_path):
    script = """
        import nnsweep as nn
        print("started")
        def mine(rng, N):
            return {"x": nn.random_patterns(1, N, rng=rng).size}
        print(nn.sweep(mine, {"N": [3]}, replicas=4, cores=2).x.sum().item())
    """
    assert call([sys.executable, write(tmp_path / "s.py", script)], tmp_path) == "started\n12\n"


def test_the_dashboard_is_served_on_loopback():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    before = listening()
    with local_client(1, processes=False, dashboard=port):
        assert {each.ip for each in listening() - before} == {"127.0.0.1"}
        page = HTTPConnection("127.0.0.1", port, timeout=30)
        page.request("GET", "/status")
        assert b"Dask Diagnostic" in page.getresponse().read()
        page.close()


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ("{kind: Slurm}", "'local', 'scheduler', 'slurm'"),
        ("{queue: short}", "kind: local has no use for queue"),
        ("{kind: slurm, wall_time: 5}", "did you mean walltime"),
        ("{kind: slurm, walltime: 90}", "hours:minutes:seconds"),
        ("{kind: slurm, memory: 4}", "needs a unit"),
        ("{kind: slurm, queue: 'a; b'}", "single word"),
        ('{kind: pbs, directives: ["-V\\nls"]}', "single line"),
        ("{kind: scheduler}", "either address or scheduler_file"),
        ("{kind: scheduler, address: x, tls_cert: none.pem}", "tls_cert: Path does not point"),
    ],
)
def test_a_fault_in_the_cluster_section_is_named(tmp_path, section, cause):
    text = (
        f"cluster: {section}\nsweeps: {{s: {{experiment: annealing, replicas: 1, grid: {{N: 4}}}}}}"
    )
    with pytest.raises(ConfigError, match=f"cluster.*{cause}"):
        load_config(write(tmp_path / "c.yaml", text))


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        (
            "slurm",
            [
                "#SBATCH -p long",
                "#SBATCH -A lab",
                "#SBATCH --cpus-per-task=4",
                "#SBATCH --mem=8G",
                "#SBATCH -t 02:30:00",
            ],
        ),
        (
            "pbs",
            [
                "#PBS -q long",
                "#PBS -A lab",
                "#PBS -l select=1:ncpus=4:mem=8192MB",
                "#PBS -l walltime=02:30:00",
            ],
        ),
        ("sge", ["#$ -q long", "#$ -P lab", "#$ -l h_rt=02:30:00", "#$ -cwd"]),
        ("lsf", ["#BSUB -q long", '#BSUB -P "lab"', "#BSUB -n 4", "#BSUB -W 02:30"]),
    ],
)
def test_job_scripts(tmp_path, monkeypatch, kind, lines):
    monkeypatch.chdir(tmp_path)
    job = dict(cores=4, memory="8GiB", walltime="02:30:00", queue="long", account="lab")
    cluster = Cluster(kind=kind, directives=["-x y"], setup=["module load python"], **job)
    script = new_job(cluster, "tls://head:1", "job0", Path("/a b;c")).job_script()
    *header, setup, exports, command = filter(None, script.splitlines())
    assert {*lines, f"{lines[0].split()[0]} -x y"} <= set(header)
    assert (setup, "OPENBLAS_NUM_THREADS=1" in exports.split()) == ("module load python", True)
    words = shlex.split(command)
    assert words[:4] == [sys.executable, "-m", "distributed.cli.dask_worker", "tls://head:1"]
    assert {"--tls-key=/a b;c/key", "--dashboard-address=127.0.0.1:0"} < set(words)
    assert "--nthreads 1" in command and "--nworkers 4" in command
    call(["bash", "-n", write(tmp_path / "job.sh", script)], tmp_path)


def test_the_example_configurations_are_valid():
    kinds = {load_config(path).cluster.kind for path in ROOT.glob("config/clusters/*.yaml")}
    assert kinds == set(KEYS)
