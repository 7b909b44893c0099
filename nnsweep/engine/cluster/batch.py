"""Workers as batch jobs. dask-jobqueue writes, submits and cancels them; this keeps count.

Its own clusters do not notice a job that ends in the queue, or fails as it starts.
"""

import itertools
import math
import re
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from distributed import Client, Security

from nnsweep.declarations import ExperimentError
from nnsweep.engine.cluster.forkserver import ENVIRONMENT
from nnsweep.engine.cluster.local import LOOPBACK, own_cluster
from nnsweep.engine.cluster.settings import Cluster

with patch("signal.signal"):  # on import it would make Ctrl-C a silent exit, and fail in a thread
    from dask_jobqueue import lsf, pbs, sge, slurm

# For each system: its jobs, its word for an account, and what lists the user's jobs.
SYSTEMS = {
    "slurm": (slurm.SLURMJob, "account", "squeue --me --noheader --format=%i"),
    "pbs": (pbs.PBSJob, "account", "qstat"),
    "sge": (sge.SGEJob, "project", "qstat"),
    "lsf": (lsf.LSFJob, "project", "bjobs"),
}
FOLDER = Path(".nnsweep")  # relative, because a batch directive cannot quote a path
LOGS = FOLDER / "logs"
FALSE_STARTS = 3
SUBMISSIONS_AT_ONCE = 20


def new_job(cluster: Cluster, scheduler: str, name: str, keys: Path) -> Any:
    """`keys` is the folder of the workers' TLS files."""
    job_type, account, _ = SYSTEMS[cluster.kind]
    arguments = [f"--tls-{part}={keys / part}" for part in ("ca-file", "cert", "key")]
    # Near a memory limit Dask would pause a worker, perhaps for good.
    arguments += ["--memory-limit=0", "--no-dashboard", f"--dashboard-address={LOOPBACK}:0"]
    exports = ENVIRONMENT | {"DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]"}
    hours, minutes = divmod(cluster.minutes, 60)
    return job_type(
        scheduler,
        name=name,
        job_name="nnsweep",
        cores=cluster.cores,
        processes=cluster.cores,
        memory=f"{cluster.job_memory}B",
        walltime=f"{hours:02}:{minutes:02}" if cluster.kind == "lsf" else cluster.walltime,
        queue=cluster.queue,
        interface=cluster.interface,
        python=shlex.quote(sys.executable),
        worker_extra_args=[shlex.quote(each) for each in arguments],
        job_extra_directives=cluster.directives,
        job_script_prologue=[
            *cluster.setup,
            f"export {shlex.join(map('='.join, exports.items()))}",
        ],
        log_directory=str(LOGS),
        **{account: cluster.account},
    )


class BatchJobs:
    def __init__(self, cluster: Cluster, client: Client, keys: Path) -> None:
        self.cluster, self.client, self.keys = cluster, client, keys
        self.jobs: dict[str, Any] = {}
        self._names = (f"job{k}" for k in itertools.count())
        self._have_worked: set[str] = set()
        self._false_starts = 0
        self._last_change = self._last_listing = time.monotonic()

    def scale(self, workers: int) -> None:
        """Replace the jobs that have ended, and follow the work that is left."""
        names = {
            address: str(worker["name"]).partition("-")[0]
            for address, worker in self.client.scheduler_info(n_workers=-1)["workers"].items()
        }
        working = set(names.values())
        if working - self._have_worked:
            self._have_worked |= working
            self._false_starts, self._last_change = 0, time.monotonic()
        self._forget_ended(set(self.jobs) - working)

        wanted = min(math.ceil(workers / self.cluster.cores), self.cluster.jobs)
        for _ in range(min(wanted - len(self.jobs), SUBMISSIONS_AT_ONCE)):
            self._submit()
        if (surplus := len(self.jobs) - 2 * wanted) > 0:  # estimates waver, and queues are slow
            busy = {
                names.get(address) for address, tasks in self.client.processing().items() if tasks
            }
            self.cancel([name for name in reversed(self.jobs) if name not in busy][:surplus])

    def cancel(self, names: list[str]) -> None:
        for name in names:
            self.client.sync(self.jobs[name].close)
            del self.jobs[name]

    def _submit(self) -> None:
        name = next(self._names)
        job = self.jobs[name] = new_job(
            self.cluster, self.client.scheduler.address, name, self.keys
        )
        try:
            self.client.sync(job.start)
        except (OSError, RuntimeError, ValueError) as error:
            cause = str(error).rpartition("stderr:")[-1].strip()
            raise ExperimentError(f"{job.submit_command} did not take the job: {cause}") from error
        self._last_change = self._last_listing = time.monotonic()

    def _forget_ended(self, silent: set[str]) -> None:
        """The batch system is asked less often the longer nothing happens."""
        now = time.monotonic()
        if not silent or now - self._last_listing < min(3 + (now - self._last_change) / 10, 60):
            return
        self._last_listing = now
        with suppress(subprocess.SubprocessError):  # a busy system is asked again later
            command = SYSTEMS[self.cluster.kind][2].split()
            listing = subprocess.run(
                command, capture_output=True, text=True, check=True, timeout=30
            )
            alive = set(re.findall(r"^\s*(\d+)", listing.stdout, re.MULTILINE))
            ended = {name for name in silent if self.jobs[name].job_id not in alive}
            self.cancel(list(ended))
            self._false_starts += bool(ended - self._have_worked)
        if self._false_starts >= FALSE_STARTS:
            raise ExperimentError(
                "batch jobs keep ending before their workers reach "
                f"{self.client.scheduler.address}; see {LOGS}, and check `interface` and `setup`"
            )


@contextmanager
def batch_jobs(cluster: Cluster) -> Iterator[BatchJobs]:
    """A scheduler here, which other machines can reach but only this run's certificate can use."""
    security = Security.temporary()
    place = (
        {"interface": cluster.interface} if cluster.interface else {"host": socket.gethostname()}
    )
    FOLDER.mkdir(exist_ok=True)
    with (
        TemporaryDirectory(prefix="tls-", dir=FOLDER.resolve()) as keys,  # for this user alone
        own_cluster(cluster.dashboard, n_workers=0, security=security, **place) as client,
    ):
        for part, text in security.get_tls_config_for_role("worker").items():
            if part != "ciphers":
                Path(keys, part.replace("_", "-")).write_text(text)
        jobs = BatchJobs(cluster, client, Path(keys))
        try:
            yield jobs
        finally:
            jobs.cancel(list(jobs.jobs))
