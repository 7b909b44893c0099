"""The Dask cluster that a run starts for itself.

Whoever reaches an open Dask port can run code, and login nodes are shared. So every port is on
loopback, work needs a certificate that exists only for this run, and HTTP has no routes.
"""

import asyncio
import logging
import signal
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask
import numpy as np
from distributed import Client, LocalCluster, Nanny, Status

from nnsweep.engine.cluster import orphans
from nnsweep.engine.cluster.cleanup import temporary_folder
from nnsweep.engine.cluster.forkserver import as_plain_main, restoring_environment, start_forkserver
from nnsweep.engine.cluster.tls import clear_errors_on_close

LOOPBACK = "127.0.0.1"
CLOSING_SECONDS = 30
SETTINGS = {
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    # An experiment that holds the GIL for minutes is busy, not dead.
    "distributed.scheduler.worker-ttl": None,
    # Dask would restart a task from its beginning when its worker dies. We retry it ourselves,
    # because we know how far it had come.
    "distributed.scheduler.allowed-failures": 0,
    "distributed.admin.tick.limit": "7 days",
    # At Dask's own rates, watching its health takes several per cent of a core in each process.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.disk": False,
    "distributed.worker.multiprocessing-method": "forkserver",
}


@contextmanager
def local_client(
    cores: int, processes: bool = True, dashboard: int | None = None
) -> Iterator[Client]:
    """Start a local cluster with a worker for each core.

    A worker is a process, or else a thread of this process. A thread cannot be interrupted.
    """
    if processes:
        start_forkserver()
    with own_cluster(
        dashboard,
        n_workers=cores,
        processes=processes,
        preload=[__name__, orphans.__name__] if processes else [],
        host=LOOPBACK,
        security=True,
    ) as client:
        yield client


@contextmanager
def own_cluster(dashboard: int | None, **options: Any) -> Iterator[Client]:
    """Start a `LocalCluster` with these options, yield its client, and close both afterwards."""
    clear_errors_on_close()
    with temporary_folder(prefix="nnsweep-") as scratch, ExitStack() as started:
        routes: dict[str, Any] = {} if dashboard else {"distributed.scheduler.http.routes": []}
        # If a signal interrupted the start, the start would go on in Dask's thread, and we would
        # have no handle to close the cluster with. Signals reach only the main thread, so another
        # thread starts the cluster.
        with (
            dask_settings(),
            dask.config.set(routes, temporary_directory=scratch),
            ThreadPoolExecutor(1) as thread,
        ):
            client = thread.submit(_start, started, dashboard, options).result()
        try:
            yield client
        finally:
            with _quiet_dask():
                started.close()


@contextmanager
def dask_settings() -> Iterator[None]:
    """Apply the settings that a cluster needs in this process while it starts or restarts workers.

    These settings are global, so they do not stay in force while the user's own code runs.
    """
    with (
        dask.config.set(SETTINGS),
        # Dask sets the workers' environment variables in this process, and does not undo that.
        restoring_environment(),
        _quiet_dask(),
        as_plain_main(),
    ):
        yield


def set_restarting(client: Client, restarting: bool) -> None:
    """Set whether a local worker that dies is replaced, which is safe only in `dask_settings`."""
    for nanny in client.cluster.workers.values() if client.cluster else ():
        if nanny.status in (Status.running, Status.closing_gracefully):
            nanny.status = Status.running if restarting else Status.closing_gracefully


def _start(started: ExitStack, dashboard: int | None, options: dict[str, Any]) -> Client:
    cluster = LocalCluster(
        threads_per_worker=1,
        memory_limit=0,
        scheduler_port=0,
        dashboard_address=f"{LOOPBACK}:{dashboard or 0}",
        scheduler_kwargs={"dashboard": bool(dashboard)},
        silence_logs=logging.CRITICAL,
        **options,
    )
    started.callback(_close, cluster)
    return started.enter_context(Client(cluster, set_as_default=False))


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Silence Dask's logger, since `silence_logs` misses handlers that the user has installed."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _close(cluster: LocalCluster) -> None:
    with suppress(TimeoutError):
        cluster.sync(_close_workers, [*cluster.workers.values()], callback_timeout=CLOSING_SECONDS)
    with suppress(AssertionError, TimeoutError):
        cluster.close(CLOSING_SECONDS)
        return
    # Dask has no call to give up on closing, and a second `close` would wait for ever while the
    # status is "closing". So the status is set by hand.
    cluster.status = Status.closed
    cluster.close(CLOSING_SECONDS)


async def _close_workers(workers: list[Any]) -> None:
    """Close all workers. Dask's own way leaves a restarting worker alive, and then breaks off."""
    processes = [each.process for each in workers if isinstance(each, Nanny) and each.process]
    await asyncio.gather(*(each.close() for each in workers), return_exceptions=True)
    await asyncio.gather(*(each.kill() for each in processes), return_exceptions=True)


def dask_setup(_worker: object) -> None:
    """Dask calls this in each new worker process."""
    # On Ctrl-C the client stops its workers, so they ignore the signal themselves.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    np.random.seed()  # noqa: NPY002 (forked workers would share the legacy generator's numbers)
