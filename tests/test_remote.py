"""An existing Dask scheduler, whose workers are processes of their own."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import dask
import pytest
from distributed import Security

import nnsweep as nn
from tests.helpers import NNSWEEP, ROOT, call, wait_until, write

PRIVATE = ["unshare", "--map-root-user", "--mount"]
ON_LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


class Site:
    """A scheduler that speaks TLS, in a folder of its own."""

    def __init__(self, folder, stack):
        self.folder, self.stack, self.file = folder, stack, folder / "scheduler.json"
        parts = Security.temporary().get_tls_config_for_role("client")
        self.tls = {
            f"tls_{name}": str(write(folder / name, parts[name]))
            for name in ("ca_file", "cert", "key")
        }
        self.cluster = {"kind": "scheduler", "scheduler_file": str(self.file), **self.tls}
        self.scheduler = self.start("scheduler", "--port=0", "--protocol=tls")
        wait_until(self.file.exists)

    def start(self, role, *options, before=(), **environment):
        tls = [f"--{name.replace('_', '-')}={path}" for name, path in self.tls.items()]
        command = [sys.executable, "-P", "-m", f"distributed.cli.dask_{role}", *ON_LOOPBACK, *tls]
        process = subprocess.Popen(
            [*before, *command, f"--scheduler-file={self.file}", *options],
            cwd=self.folder,
            env=os.environ | environment,
            stderr=subprocess.DEVNULL,
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def worker(self, name, **options):
        return self.start(
            "worker", f"--name={name}", "--no-nanny", "--nthreads=1", "--protocol=tls", **options
        )


@pytest.fixture
def site(tmp_path_factory):
    with ExitStack() as stack:
        yield Site(tmp_path_factory.mktemp("site"), stack)


def test_workers_that_see_none_of_our_files_give_the_local_result(site, lab, client):
    if not shutil.which("unshare") or subprocess.run([*PRIVATE, "true"]).returncode:
        pytest.skip("hiding a folder needs unshare and user namespaces")
    hidden = [*PRIVATE, "sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"', lab.folder]
    assert call([*hidden, "ls", lab.folder], site.folder) == ""
    site.worker("blind", before=hidden)
    lab.configure(**site.cluster)
    call([*NNSWEEP, "run"], lab.folder)
    lab.assert_equals_a_clean_run(client)

    rows = (f"{k * 0.37 % 1:.2f},{'ab'[k * 0.37 % 1 > 0.5]}" for k in range(5000))
    grid = {"dataset": str(write(lab.folder / "t.csv", "\n".join(rows))), "cycles": 1}
    there = nn.sweep("classification", grid, 2, cluster=site.cluster)
    assert there.identical(nn.sweep("classification", grid, 2, client=client))


def test_strangers_silence_other_code_and_a_dead_scheduler_each_stop_a_run(site, lab, tmp_path):
    with pytest.raises(nn.ExperimentError, match="no scheduler file"):
        lab.sweep(cluster=site.cluster | {"scheduler_file": "none.json"})
    with pytest.raises(nn.ExperimentError, match="TLS files"):
        lab.sweep(cluster={"kind": "scheduler", "scheduler_file": site.file})
    with pytest.raises(nn.ExperimentError, match="no worker for 1 s"):
        lab.sweep(cluster=site.cluster | {"patience": 1})

    copy = shutil.copytree(ROOT / "nnsweep", tmp_path / "old" / "nnsweep")
    edited = copy / "engine/streams.py"
    edited.write_text(edited.read_text() + "EDITED = True\n")
    stale = site.worker("node7", PYTHONPATH=str(copy.parent))
    with pytest.raises(nn.ExperimentError, match=r"worker node7 .* other nnsweep code"):
        lab.sweep(cluster=site.cluster, store=lab.store)
    assert not list(lab.store.glob("store/*/*.zip"))

    stale.kill()
    site.worker("node8")
    lab.stall.touch()
    with (
        ThreadPoolExecutor() as threads,
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
    ):
        run = threads.submit(lab.sweep, cluster=site.cluster, store=lab.store)
        wait_until(lambda: lab.stalled() or run.done())
        site.scheduler.kill()
        with pytest.raises(nn.ExperimentError, match="scheduler is gone"):
            run.result(60)
    assert nn.load(lab.store).computed.any()
