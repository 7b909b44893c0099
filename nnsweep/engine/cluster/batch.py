"""Keep as many batch jobs as the work is worth, even on a site that does not always answer.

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
# A site that has never answered gets this many tries, which take about three minutes.
FIRST_TRIES = 7
SUBMISSIONS_AT_ONCE = 20
# These bound the seconds between two listings, and the pause after a refusal.
SHORTEST_PAUSE, LONGEST_PAUSE = 2, 60

log = logging.getLogger("nnsweep")
_ever_accepted: set[str] = set()
"""The settings with which a site has accepted a job. Later sweeps of a run rely on them too."""


class BatchJobs:
    """The jobs of one sweep. A thread talks to the batch system, so that results keep flowing."""

    def __init__(
        self, cluster: Cluster, client: Client, system: BatchSystem, script: Callable[[str], str]
    ) -> None:
        """`script` returns the script of a job, given the name of the job's workers."""
        self.cluster, self.client, self.system, self.script = cluster, client, system, script
        self.jobs: dict[Job, str] = {}  # Each job maps to the name of its workers.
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
        """Replace jobs that have ended, and move towards this many workers, without waiting."""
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
        """Return the idle jobs to cancel.

        Estimates waver and queues are slow, so up to twice the wanted number of jobs may stay.
        """
        if (count := len(self.jobs) - 2 * wanted) <= 0:
            return []
        busy = {names.get(address) for address, tasks in self.client.processing().items() if tasks}
        return [job for job, name in reversed(self.jobs.items()) if name not in busy][:count]

    def _cancel(self, jobs: list[Job]) -> None:
        """Cancel jobs and forget them. If any survive, the next listing shows them as unknown."""
        self.system.cancel(jobs)
        for job in jobs:
            self.jobs.pop(job, None)

    def _replenish(self, wanted: int, working: set[str]) -> None:
        """Submit the jobs that are missing, after a look at the queue if one is due."""
        now = time.monotonic()
        missing = wanted - len(self.jobs) if now >= self._submit_at else 0
        # The batch system is asked less often the longer nothing happens.
        all_work = set(self.jobs.values()) <= working
        pause = LONGEST_PAUSE if all_work else SHORTEST_PAUSE + (now - self._last_change) / 10
        due = now - self._last_listing > min(pause, LONGEST_PAUSE) and now >= self._submit_at
        # A submission that seemed to fail may have made a job, so the queue is listed before the
        # next try.
        if due or (missing > 0 and self._failures):
            try:
                self._compare_with_listing(working)
            except CommandError as error:
                return self._fail(f"the jobs cannot be listed: {error}", FIRST_TRIES)
        for _ in range(min(missing, SUBMISSIONS_AT_ONCE)):
            if self._closing or time.monotonic() < self._submit_at:
                break
            self._submit()

    def _compare_with_listing(self, working: set[str]) -> None:
        """Forget the jobs that have ended, and cancel those that are stuck or unknown to us."""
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
        """Count a job that ended before its workers connected, and give up if many do."""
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
            # A second try comes only after a successful listing. The site is then known to be up,
            # so a second refusal is final.
            self._fail(f"{self.system.SUBMIT} did not take the job: {error}", first_tries=2)
        else:
            _ever_accepted.add(repr(self.cluster))
            self._failures, self._last_change = 0, time.monotonic()

    def _fail(self, trouble: str, first_tries: int) -> None:
        """Count a failed command, and either give up or try again later.

        Once the site has accepted a job, the settings are known to be right, so any later failure
        is waited out.
        """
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
    """Start a scheduler that other machines can reach, but only with this run's certificate."""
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
    if cluster.kind == "slurm":  # sbatch prefers an environment variable to a directive.
        chosen = os.getenv("SLURM_CLUSTERS") or os.getenv("SBATCH_CLUSTERS") or site.get("clusters")
        places = (chosen or "").split(",")
    elif cluster.kind == "pbs":
        places = [site.get("queue", cluster.queue or "").partition("@")[2]]
    # Torque allows a name of 15 characters.
    name = f"{site.get('name', 'nnsweep')}-{secrets.token_hex(4)[:7]}"
    return system_type(name, set(places) - {"", "all"})
