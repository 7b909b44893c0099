"""The workers of one run. They start when they are first needed, and stay until its end."""

import logging
import math
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from threading import Event, current_thread, main_thread

from threadpoolctl import threadpool_limits
lazy from distributed import Client

from nnsweep.engine.backlog import Backlog
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.code.opened import InputFiles
from nnsweep.engine.failures import Failures
from nnsweep.engine.measuring import prepare
from nnsweep.engine.progress import Report
from nnsweep.engine.store.records import Records
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.versions import Snapshot
lazy from nnsweep.engine.cluster import standby
lazy from nnsweep.engine.cluster.pool import Pool
lazy from nnsweep.engine.dispatch import Dispatcher

log = logging.getLogger("nnsweep")


class Workers(ExitStack):
    """Starts a cluster on demand, and computes backlogs on it. Closing it releases the cluster."""

    def __init__(
        self, name: str, cores: int, where: Cluster | Client, stop: Event, keep_seconds: float
    ) -> None:
        """A cluster that we started stays for `keep_seconds` after the run, to serve the next."""
        super().__init__()
        self.keep_seconds = keep_seconds
        self.name, self.cores, self.where, self.stop = name, cores, where, stop
        self.inputs = InputFiles()
        self._pool: Pool | None = None
        self._count, self._payload = 0, b""
        self._shipped: Snapshot | None = None

    @property
    def memory(self) -> float:
        """The bytes of memory that one worker has, as far as that is known before they start."""
        return self.where.worker_memory() if isinstance(self.where, Cluster) else math.inf

    def start(self, sweep: Sweep, useful: int, needed: float) -> Pool:
        """Make sure that suitable workers are running, and return their pool.

        The work can keep `useful` workers busy, and each of them needs `needed` bytes of memory.
        """
        if self._shipped is not sweep.snapshot:
            self._payload = pickle.dumps(prepare(sweep, self.inputs))
            self._shipped = sweep.snapshot
        local = isinstance(self.where, Cluster) and self.where.is_local
        most = max(1, int(min(self.memory / needed, self.cores))) if local else self.cores
        if (count := min(self.cores, useful)) > most:
            log.warning("%s: there is memory for only %d of %d workers", self.name, most, count)
            count = most
        # The running workers may be too few or too many for this work, as after a spot check.
        if self._pool and local and not count <= self._count <= most:
            self.close()
        if self._pool is None:
            self.callback(setattr, self, "_pool", None)
            self.enter_context(_orderly_termination())
            # A worker in this process limits the BLAS threads, and this restores them afterwards.
            self.enter_context(threadpool_limits())
            if isinstance(self.where, Cluster):
                fingerprints = sweep.snapshot.fingerprints.values()
                # A worker remembers what numba has compiled, with the globals of that time. So
                # workers that run the user's numba code are not kept.
                keep = 0 if any(each.uses_numba for each in fingerprints) else self.keep_seconds
                request = standby.Request(self.where, count, most, bool(fingerprints), keep)
                self._pool = self.enter_context(standby.borrow(request))
                self._count = len(self._pool.client.nthreads()) if local else count
            else:
                self._pool = Pool(self.where)
        return self._pool

    def compute(
        self, sweep: Sweep, backlog: Backlog, keep: Callable[[Records], None], report: Report
    ) -> Failures:
        """Compute the backlog, and pass finished results to `keep`. Call `start` first."""

        def with_provenance(records: Records) -> None:
            now = {
                name: origin.with_files(self.inputs.of(sweep.snapshot.sharing_code(name)))
                for name, origin in sweep.snapshot.provenance.items()
            }
            keep(replace(records, provenance=now))

        assert self._pool
        dispatcher = Dispatcher(
            sweep, self._payload, backlog, self._pool, with_provenance, self.inputs
        )
        dispatcher.run(report, self.stop)
        return dispatcher.failures


@contextmanager
def _orderly_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into an orderly exit.

    By default they end the process at once, which leaves results unsaved and batch jobs queued.
    """

    def end(number: int, _frame: object) -> None:
        if signal.SIGHUP in ours:
            # A terminal and its shell each send a SIGHUP, and the second must not interrupt the
            # exit.
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        sys.exit(128 + number)

    endings = (signal.SIGTERM, signal.SIGHUP) if current_thread() is main_thread() else ()
    ours = [number for number in endings if signal.getsignal(number) is signal.SIG_DFL]
    for number in ours:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
