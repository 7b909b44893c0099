"""Workers as batch jobs: keep as many as the work is worth, on a site that does not always answer.

dask-jobqueue's own clusters do not notice a job that ends in the queue or fails as it starts, and
wait for ever for a command that hangs.
"""

import itertools
import logging
import math
import os
import secrets
import shutil
import socket
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from distributed import Client, Security

from nnsweep.declarations import ExperimentError
from nnsweep.engine.cluster import systems
from nnsweep.engine.cluster.cleanup import if_killed, temporary_folder
from nnsweep.engine.cluster.directives import read_directives
from nnsweep.engine.cluster.local import own_cluster
from nnsweep.engine.cluster.script import FOLDER, LOGS, job_script
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.cluster.systems import SYSTEMS, BatchSystem, CommandError, Job

FALSE_STARTS = 3
FIRST_TRIES = 7  # about three minutes, for a site that has never answered
SUBMISSIONS_AT_ONCE = 20
SHORTEST_PAUSE, LONGEST_PAUSE = 2, 60  # seconds, between listings and after a refusal

log = logging.getLogger("nnsweep")
_ever_accepted: set[str] = set()
"""The settings that a site has taken a job with. The next sweep of a run starts from that."""


class BatchJobs:
    """The jobs of one sweep. A thread deals with the batch system, so that results keep flowing."""

    def __init__(
        self, cluster: Cluster, client: Client, system: BatchSystem, script: Callable[[str], str]
    ) -> None:
        """`script` writes a job, given the name of its workers."""
        self.cluster, self.client, self.system, self.script = cluster, client, system, script
        self.jobs: dict[Job, str] = {}  # with the name of their workers
        self.trouble = ""  # what has gone wrong since a new worker last connected
        self._names = (f"job{k}" for k in itertools.count())
        self._have_worked: frozenset[str] = frozenset()
        self._working: set[str] = set()
        self._mentioned: set[str] = set()
        self._false_starts = self._failures = 0
        self._last_change = self._last_listing = self._submit_at = time.monotonic()
        self._thread, self._closing = ThreadPoolExecutor(1), False
        self._update: Future[None] | None = None

    def scale(self, workers: int) -> None:
        """Replace the jobs that have ended, and follow the work that is left. Returns at once."""
        names = {
            address: str(worker["name"]).partition("-")[0]
            for address, worker in self.client.scheduler_info(n_workers=-1)["workers"].items()
        }
        working = set(names.values())
        if working - self._have_worked:
            self._have_worked |= working
            self._false_starts, self.trouble = 0, ""
        if working != self._working:
            self._working, self._last_change = working, time.monotonic()
        if self._update:
            if not self._update.done():
                return
            self._update.result()
        wanted = min(math.ceil(workers / self.cluster.cores), self.cluster.jobs)
        if surplus := self._surplus(wanted, names):
            self._update = self._thread.submit(self._cancel, surplus)
        else:
            self._update = self._thread.submit(self._replenish, wanted, working)

    def close(self) -> None:
        self._closing = True
        self._thread.shutdown()  # a submission that is under way may still make a job
        self.system.cancel_all(self.jobs)

    def _surplus(self, wanted: int, names: dict[str, str]) -> list[Job]:
        """Up to twice the wanted jobs stay, because estimates waver and queues are slow."""
        if (count := len(self.jobs) - 2 * wanted) <= 0:
            return []
        busy = {names.get(address) for address, tasks in self.client.processing().items() if tasks}
        return [job for job, name in reversed(self.jobs.items()) if name not in busy][:count]

    def _cancel(self, jobs: list[Job]) -> None:
        """If that fails, the next listing shows them as jobs that we do not know."""
        self.system.cancel(jobs)
        for job in jobs:
            self.jobs.pop(job, None)

    def _replenish(self, wanted: int, working: set[str]) -> None:
        now = time.monotonic()
        missing = wanted - len(self.jobs) if now >= self._submit_at else 0
        # The batch system is asked less often the longer nothing happens.
        all_work = set(self.jobs.values()) <= working
        pause = LONGEST_PAUSE if all_work else SHORTEST_PAUSE + (now - self._last_change) / 10
        due = now - self._last_listing > min(pause, LONGEST_PAUSE) and now >= self._submit_at
        if due or (missing > 0 and self._failures):  # a failed submission may have made a job
            try:
                self._compare_with_listing(working)
            except CommandError as error:
                return self._fail(f"the jobs cannot be listed: {error}", FIRST_TRIES)
        for _ in range(min(missing, SUBMISSIONS_AT_ONCE)):
            if self._closing or time.monotonic() < self._submit_at:
                break
            self._submit()

    def _compare_with_listing(self, working: set[str]) -> None:
        """Forget the jobs that have ended. Cancel those that are stuck, or that we do not know."""
        self._last_listing = time.monotonic()
        listed = self.system.jobs()
        lost = [
            job
            for job, name in self.jobs.items()
            if name not in working and (job not in listed or listed[job])
        ]
        failed = [job for job in lost if self.jobs[job] not in self._have_worked]
        unknown = [job for job in listed if job not in self.jobs]
        self._cancel([*lost, *unknown])
        if unknown:
            _ever_accepted.add(repr(self.cluster))
        if failed:
            self._false_start(max(listed.get(job, "") for job in failed), bool(working))

    def _false_start(self, reason: str, others_work: bool) -> None:
        self._false_starts += 1
        self.trouble = (
            f"batch jobs cannot start ({reason})"
            if reason
            else "batch jobs keep ending before their workers reach "
            f"{self.client.scheduler.address}; see {LOGS}, and check `interface` and `setup`"
        )
        if self._false_starts >= FALSE_STARTS:
            if not others_work:
                raise ExperimentError(self.trouble)
            # One broken node is no reason to stop healthy jobs.
            self._back_off(self.trouble, self._false_starts)

    def _submit(self) -> None:
        name = next(self._names)
        try:
            self.jobs[self.system.submit(self.script(name))] = name
        except CommandError as error:
            # A second try comes only after a listing, so the site is up and means what it says.
            self._fail(f"{self.system.SUBMIT} did not take the job: {error}", first_tries=2)
        else:
            _ever_accepted.add(repr(self.cluster))
            self._failures, self._last_change = 0, time.monotonic()

    def _fail(self, trouble: str, first_tries: int) -> None:
        """Once a job has been accepted the settings are right, and any failure is waited out."""
        self._failures += 1
        if self._failures >= first_tries and repr(self.cluster) not in _ever_accepted:
            raise ExperimentError(trouble)
        self._back_off(trouble, self._failures)

    def _back_off(self, trouble: str, times: int) -> None:
        if trouble not in self._mentioned:
            log.warning("%s; trying again", trouble)
            self._mentioned.add(trouble)
        pause = min(SHORTEST_PAUSE * 2 ** min(times - 1, 30), LONGEST_PAUSE)
        self._submit_at, self.trouble = time.monotonic() + pause, trouble


@contextmanager
def batch_jobs(cluster: Cluster) -> Iterator[BatchJobs]:
    """A scheduler here, which other machines can reach but only this run's certificate can use."""
    system, security = _batch_system(cluster), Security.temporary()
    place = (
        {"interface": cluster.interface} if cluster.interface else {"host": socket.gethostname()}
    )
    cancel_all = [sys.executable, "-P", "-m", systems.__name__, cluster.kind, system.name]
    FOLDER.mkdir(exist_ok=True)
    with (
        temporary_folder(prefix="run-", dir=FOLDER.resolve()) as folder,
        own_cluster(cluster.dashboard, n_workers=0, security=security, **place) as client,
        if_killed(*cancel_all, *system.places),
    ):
        for part, text in security.get_tls_config_for_role("worker").items():
            if part != "ciphers":
                Path(folder, part.replace("_", "-")).write_text(text)
        script = partial(job_script, cluster, client.scheduler.address, folder=Path(folder))
        with closing(BatchJobs(cluster, client, system, script)) as jobs:
            yield jobs


def _batch_system(cluster: Cluster) -> BatchSystem:
    system_type, site = SYSTEMS[cluster.kind], read_directives(cluster.kind, cluster.directives)
    if not shutil.which(system_type.SUBMIT):
        raise ExperimentError(f"kind: {cluster.kind} needs the command {system_type.SUBMIT}")
    places = []
    if cluster.kind == "slurm":  # for sbatch, a variable comes before a directive
        chosen = os.getenv("SLURM_CLUSTERS") or os.getenv("SBATCH_CLUSTERS") or site.get("clusters")
        places = (chosen or "").split(",")
    elif cluster.kind == "pbs":
        places = [site.get("queue", cluster.queue or "").partition("@")[2]]
    # Torque allows a name of 15 characters.
    name = f"{site.get('name', 'nnsweep')}-{secrets.token_hex(4)[:7]}"
    return system_type(name, set(places) - {"", "all"})
