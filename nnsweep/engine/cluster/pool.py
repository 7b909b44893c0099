"""The workers of one run, wherever they are."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec

from distributed import Client, Security

from nnsweep.declarations import ExperimentError
from nnsweep.engine.cluster.local import local_client
from nnsweep.engine.cluster.settings import BATCH_SYSTEMS, Cluster
lazy from nnsweep.engine.cluster.batch import batch_jobs

PATIENCE = {"local": 60, "scheduler": 600, **dict.fromkeys(BATCH_SYSTEMS, 24 * 3600)}
WARN_AFTER_SECONDS = 10

log = logging.getLogger("nnsweep")


@dataclass
class Pool:
    """A Dask client, with the means to ask for workers and to notice that none come."""

    client: Client
    patience: float = PATIENCE["scheduler"]
    """The seconds without any worker after which the run stops."""
    scale: Callable[[int], None] = lambda _workers: None
    trouble: Callable[[], str] = str
    """A function that says why there may be no worker, if that is known."""
    wall_time: float = math.inf
    """The seconds that a batch job may run."""
    new_workers: list[str] = field(default_factory=list)
    """The addresses of the workers that have joined between the last two calls of `poll`."""
    _threads: dict[str, int] = field(default_factory=dict)
    _alone_since: float = field(default_factory=time.monotonic)
    _mentioned: bool = False

    def poll(self, wanted: int) -> int:
        """Ask for `wanted` workers, and return the number of tasks that can run at once now."""
        self.scale(wanted)
        before, self._threads = self._threads, self.client.nthreads()
        self.new_workers = [address for address in self._threads if address not in before]
        slots, now = sum(self._threads.values()), time.monotonic()
        if slots:
            self.reset_patience()
        elif now > self._alone_since + self.patience:
            waited = f"there has been no worker for {self.patience:g} s"
            raise ExperimentError("; ".join(filter(None, [waited, self.trouble()])))
        elif now > self._alone_since + WARN_AFTER_SECONDS and not self._mentioned:
            log.warning("waiting for a worker, for up to %g s", self.patience)
            self._mentioned = True
        return slots

    def reset_patience(self) -> None:
        self._alone_since, self._mentioned = time.monotonic(), False

    def memory(self) -> float:
        """Return the smallest memory limit that any worker reports, in bytes."""
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        return min((each["memory_limit"] or math.inf for each in workers), default=math.inf)


@contextmanager
def open_pool(cluster: Cluster, local_workers: int) -> Iterator[Pool]:
    """Start or connect to the cluster that the settings describe, for the length of the block."""
    if cluster.dashboard and not find_spec("bokeh"):
        raise ExperimentError("the dashboard needs Bokeh: pip install bokeh")
    kind = "local" if cluster.is_local else cluster.kind
    patience = cluster.patience or PATIENCE[kind]
    with ExitStack() as stack:
        if kind == "local":
            client = stack.enter_context(local_client(local_workers, dashboard=cluster.dashboard))
            pool = Pool(client, patience)
        elif kind == "scheduler":
            pool = Pool(stack.enter_context(_connect(cluster)), patience)
        else:
            jobs = stack.enter_context(batch_jobs(cluster))
            pool = Pool(jobs.client, patience, jobs.scale, lambda: jobs.trouble, cluster.wall_time)
        if cluster.dashboard:
            log.warning("dashboard: %s", pool.client.dashboard_link)
        yield pool


def _connect(cluster: Cluster) -> Client:
    """Connect to an existing scheduler. Without TLS files, Dask's own configuration applies."""
    if cluster.scheduler_file and not cluster.scheduler_file.is_file():  # Dask would wait for ever
        raise ExperimentError(f"there is no scheduler file {cluster.scheduler_file}")
    files = {
        "tls_ca_file": cluster.tls_ca_file,
        "tls_client_cert": cluster.tls_cert,
        "tls_client_key": cluster.tls_key,
    }
    given = {name: str(path) for name, path in files.items() if path}
    try:
        return Client(
            cluster.address,
            scheduler_file=cluster.scheduler_file and str(cluster.scheduler_file),
            security=Security(require_encryption=True, **given) if given else Security(),
            set_as_default=False,
        )
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        where = cluster.address or cluster.scheduler_file
        raise ExperimentError(
            f"cannot reach the scheduler at {where}; check its address and TLS files ({error})"
        ) from error
