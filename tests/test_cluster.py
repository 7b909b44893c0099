"""The `cluster:` section, and that a run's own cluster is closed to everyone else."""

import asyncio
import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from http.client import HTTPConnection

import psutil
import pytest
from distributed import Scheduler, Status, Worker

from nnsweep.engine.cluster.local import local_client
from nnsweep.engine.cluster.settings import KEYS
from nnsweep.pipeline.config import ConfigError, load_config
from tests.batch_helpers import STUCK_IN_C, assert_they_end
from tests.helpers import (
    ROOT,
    SNAKEMAKE,
    alive,
    ask,
    assert_closed_to_strangers,
    call,
    fork,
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


def test_a_script_needs_no_main_guard_and_its_log_gets_nothing_from_dask(tmp_path):
    script = """
        import logging
        import nnsweep as nn
        logging.basicConfig()
        print("started")
        def mine(rng, N):
            return {"x": nn.random_patterns(1, N, rng=rng).size}
        print(nn.sweep(mine, {"N": [3]}, replicas=4, cores=2).x.sum().item())
    """
    assert call([sys.executable, write(tmp_path / "s.py", script)], tmp_path) == "started\n12\n"


def test_a_killed_client_leaves_no_worker_inside_compiled_code(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [sys.executable, write(tmp_path / "s.py", STUCK_IN_C.format(cluster=None))],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(temporary)},
    ) as client:
        wait_until(lambda: (tmp_path / "stuck").exists() or client.poll() is not None)
        started = psutil.Process(client.pid).children(recursive=True)
        assert list(temporary.iterdir())
        client.kill()
    assert_they_end(started)
    assert not list(temporary.iterdir())


def interrupt_the_start(folder, step):
    """Exits with 0 if the signal ends the start, and nothing of the cluster is left."""
    tempfile.tempdir, usual, servers = str(folder), step.start_unsafe, []

    async def interrupted(server):
        servers.append(server)
        os.kill(os.getpid(), signal.SIGTERM)
        await asyncio.sleep(0.3)
        return await usual(server)

    step.start_unsafe = interrupted
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with pytest.raises(SystemExit), local_client(1, processes=False):
        pass
    assert [server.status for server in servers] == [Status.closed]
    assert not listening() and not list(folder.iterdir())


@pytest.mark.parametrize("step", [Scheduler, Worker])
def test_a_signal_while_the_cluster_starts_ends_it(tmp_path, step):
    assert fork(interrupt_the_start, tmp_path, step) == 0


@pytest.mark.parametrize(
    "start",
    [
        "import nnsweep.cli; nnsweep.cli.app(['run'])",
        f"import snakemake.cli; snakemake.cli.main({[*SNAKEMAKE[3:], '--cores=all']})",
    ],
    ids=["nnsweep", "snakemake"],
)
def test_all_cores_are_those_of_a_containers_quota(lab, start):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("showing a quota needs unshare and user namespaces")
    quota = """
        mount -t tmpfs tmpfs /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu,cpuacct &&
        echo 50000 >cpu,cpuacct/cpu.cfs_quota_us && echo 100000 >cpu,cpuacct/cpu.cfs_period_us &&
        cd "$OLDPWD" && exec "$@"
    """
    show_cores = f"""if True:
        import os, nnsweep.pipeline.launch, nnsweep.pipeline.stages

        def show(_file_or_folder, _config_or_name, cores, *_):
            print("cores:", cores, flush=True)
            os._exit(0)

        nnsweep.pipeline.launch.launch = nnsweep.pipeline.stages.Runner = show
        {start}
    """
    lab.configure()
    command = [*private, "sh", "-c", quota, "sh", sys.executable, "-c", show_cores]
    assert "cores: 1\n" in call(command, lab.folder)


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
        ("{kind: slurm, walltime: 1h}", "hours:minutes:seconds"),
        ("{kind: lsf, walltime: '01:30'}", "hours:minutes:seconds"),
        ("{kind: pbs, walltime: 90}", "hours:minutes:seconds"),
        ("{kind: slurm, walltime: 0}", "more than zero"),
        ("{kind: slurm, directives: [--comment=it's]}", "it's cannot be read"),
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


def test_the_example_configurations_are_valid():
    kinds = {load_config(path).cluster.kind for path in ROOT.glob("config/clusters/*.yaml")}
    assert kinds == set(KEYS)
