"""Run a sweep: find what the store lacks, and where to compute it."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Event, current_thread, main_thread
from typing import TYPE_CHECKING

import numpy as np
from dask.system import CPU_COUNT
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from nnsweep.declarations import ExperimentError
from nnsweep.engine.backlog import Backlog
from nnsweep.engine.cluster import Cluster
from nnsweep.engine.forecast import check_memory
from nnsweep.engine.progress import progress
from nnsweep.engine.shipping import packed
from nnsweep.engine.store import Generation, generations
from nnsweep.engine.sweep import Sweep

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger("nnsweep")


def run_sweep(
    sweep: Sweep,
    folder: Path,
    name: str,
    cores: int | None = None,
    where: "Cluster | Client | None" = None,
    stop: Event | None = None,
) -> Generation:
    """Complete the sweep in `folder`. Setting `stop` acts as Ctrl-C does."""
    generation, earlier = Generation.of(sweep, folder), generations(folder)
    if earlier and generation not in earlier:
        log.warning(
            "%s: the seed, the experiment's code or its data have changed, so generation %s "
            "starts afresh; %s is kept",
            *(name, generation.name, earlier[-1].name),
        )
    generation.begin(sweep)
    done = generation.done(sweep.grid, sweep.replicas)
    log.info("%s: %s of %s results to compute", name, f"{(~done).sum():,}", f"{done.size:,}")
    repeats = 0
    while not done.all():  # more than once only if a part is damaged meanwhile
        with _orderly_termination():
            _compute(
                sweep,
                generation,
                done,
                name,
                cores or CPU_COUNT,
                where or Cluster(),
                stop or Event(),
            )
        before, done = done, generation.done(sweep.grid, sweep.replicas)
        repeats += not (done & ~before).any()
        if repeats > 1:
            raise ExperimentError(f"what was written to {generation.folder} cannot be read back")
    return generation


@contextmanager
def _orderly_termination() -> Iterator[None]:
    """By default SIGTERM would end the process at once, with its batch jobs still queued."""
    ours = current_thread() is main_thread() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _compute(
    sweep: Sweep,
    generation: Generation,
    done: NDArray[np.bool_],
    name: str,
    cores: int,
    where: "Cluster | Client",
    stop: Event,
) -> None:
    from nnsweep.engine.dispatch import Dispatcher  # Dask is slow to import
    from nnsweep.engine.pool import Pool, open_pool

    place: AbstractContextManager[Pool]
    backlog = Backlog(sweep, done)
    if isinstance(where, Cluster):
        needed = check_memory(sweep, done, where.worker_memory())
        if where.kind == "local" and (fitting := int(where.worker_memory() / needed)) < cores:
            log.warning("%s: there is memory for only %d of the %d workers", name, fitting, cores)
            cores = fitting
        place = open_pool(where, min(cores, backlog.replicas_left))
    else:
        place = nullcontext(Pool(where))
    experiment = packed(sweep)
    with (
        threadpool_limits(),  # undoes what a worker in this process sets
        place as pool,
        progress(name, done.size) as report,
    ):
        check_memory(sweep, done, pool.memory())
        Dispatcher(sweep, experiment, backlog, pool, generation).run(report, stop)
