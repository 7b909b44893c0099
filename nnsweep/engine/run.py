"""Run a sweep: hand out what the store lacks, and store what comes back."""

import logging
import pickle
import time
from contextlib import nullcontext
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event
from typing import TYPE_CHECKING

import xarray as xr
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from nnsweep.declarations import ExperimentError
from nnsweep.engine.backlog import Backlog, Task
from nnsweep.engine.data import Loaded, load
from nnsweep.engine.dataset import assemble
from nnsweep.engine.grid import describe
from nnsweep.engine.progress import Report, progress
from nnsweep.engine.records import Layout, Records, merge
from nnsweep.engine.shipping import pickled
from nnsweep.engine.store import Generation, generations
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.tasks import Outcome, layout_mismatch, run_task

if TYPE_CHECKING:
    from distributed import Client, Future

TASK_SECONDS = 0.5  # Dask's overhead is a few milliseconds a task
SHORTEST_TASK_SECONDS = 0.05
TASKS_PER_WORKER = 2  # one running, one waiting
SAVE_SECONDS = 5.0

log = logging.getLogger("nnsweep")


def run_sweep(
    sweep: Sweep,
    folder: Path,
    name: str,
    cores: int | None = None,
    client: "Client | None" = None,
    stop: Event | None = None,
) -> xr.Dataset:
    """Complete the sweep in `folder`, on `client` or on a cluster of its own, and return it."""
    generation, earlier = Generation.of(sweep, folder), generations(folder)
    if earlier and generation not in earlier:
        log.warning(
            "%s: the seed or the experiment's code has changed, so generation %s starts afresh; "
            "%s is kept",
            *(name, generation.name, earlier[-1].name),
        )
    description = generation.begin(sweep)
    done = generation.done(sweep.grid, sweep.replicas)
    log.info("%s: %s of %s results to compute", name, f"{(~done).sum():,}", f"{done.size:,}")
    if backlog := Backlog(sweep, done):
        from nnsweep.engine.cluster import local_client  # slow to import

        loaded = load(sweep.experiment, sweep.grid, sweep.files)
        workers = min(cores or CPU_COUNT, backlog.results_left)
        with (
            threadpool_limits(),  # undoes what a worker in this process sets
            nullcontext(client) if client else local_client(workers) as cluster,
            progress(name, done.size) as report,
        ):
            _work_off(
                backlog, sweep, loaded, cluster, _Saver(generation, sweep), report, stop or Event()
            )
    return assemble(generation, description)


def _work_off(
    backlog: Backlog,
    sweep: Sweep,
    loaded: Loaded,
    client: "Client",
    saver: "_Saver",
    report: Report,
    stop: Event,
) -> None:
    from distributed import KilledWorker

    measure = pickled(sweep.experiment)
    # As a task of its own, data are sent once, and are made again if their worker dies.
    data = client.submit(pickle.loads, pickle.dumps(loaded), pure=False) if loaded.data else loaded
    running: dict[Future, Task] = {}
    returned: SimpleQueue[Future] = SimpleQueue()
    try:
        while backlog or running:
            if stop.is_set():
                raise KeyboardInterrupt
            workers = max(1, sum(client.nthreads().values()))
            seconds_left = backlog.seconds_left / workers
            report(backlog.results_left, seconds_left)
            # Shorter tasks towards the end let the workers finish together.
            seconds = min(TASK_SECONDS, max(seconds_left / 4, SHORTEST_TASK_SECONDS))
            while backlog and len(running) < TASKS_PER_WORKER * workers:
                task = backlog.take(seconds)
                work = (measure, data, sweep.seed, [batch for _, batch in task], 2 * seconds)
                future = client.submit(run_task, *work, pure=False)
                running[future] = task
                future.add_done_callback(returned.put)
            try:
                future = returned.get(timeout=0.2)
            except Empty:
                pass
            else:
                try:
                    outcome: Outcome = future.result()
                except KilledWorker:
                    outcome = Outcome(failure=_obituary(running[future]))
                saver.add(outcome)
                backlog.settle(running.pop(future), outcome.progress)
            saver.save_if_due()
        report(0, 0)
    finally:
        saver.save()
        client.cancel(list(running))


def _obituary(task: Task) -> str:
    batch = task[0][1]
    return (
        f"at or after {describe(next(iter(batch.points.values())))}, replica {batch.replicas[0]}: "
        "each worker that tried it died, from a crash or for want of memory"
    )


class _Saver:
    """Gathers results for a few seconds, so that the store gets few files."""

    def __init__(self, generation: Generation, sweep: Sweep) -> None:
        self.generation, self.experiment = generation, sweep.experiment.name
        self.unsaved: list[Records] = []
        self.layout: Layout | None = generation.layout()
        self.last_save = time.monotonic()

    def add(self, outcome: Outcome) -> None:
        """Keep what a task finished, then raise if it failed."""
        if records := outcome.records:
            self.layout = self.layout or records.layout
            if records.layout != self.layout:
                mismatch = layout_mismatch(self.layout, records.layout)
                raise ExperimentError(f"{self.experiment} failed at {records.keys[0]}: {mismatch}")
            self.unsaved.append(records)
        if outcome.failure:
            raise ExperimentError(f"{self.experiment} failed {outcome.failure}")

    def save_if_due(self) -> None:
        if time.monotonic() > self.last_save + SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        if self.unsaved:
            self.generation.add(merge(self.unsaved))
            self.unsaved = []
        self.last_save = time.monotonic()
