"""Hand out the backlog through a bounded window, and store what comes back."""

import math
import pickle
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event
from uuid import uuid4

from distributed import Future, KilledWorker

from nnsweep.declarations import ExperimentError
from nnsweep.engine.backlog import Backlog, Task
from nnsweep.engine.cluster.pool import Pool
from nnsweep.engine.code.opened import InputFiles
from nnsweep.engine.code.shipping import guarded_task
from nnsweep.engine.failures import Failures
from nnsweep.engine.grid import describe
from nnsweep.engine.progress import Report
from nnsweep.engine.store.provenance import labels_at
from nnsweep.engine.store.records import Layout, Records, merge_alike
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.table import layout_mismatch
from nnsweep.engine.tasks import Order, Outcome

TASK_SECONDS, SHORTEST_TASK_SECONDS = 0.5, 0.05
TASKS_PER_SECOND = 50  # a fraction of what Dask can schedule; more workers get longer tasks
SECONDS_PER_WORKER = 30  # of work, to be worth a batch job's start
SAVE_SECONDS, TEND_SECONDS = 5.0, 1.0
DYING_SECONDS = 10.0  # for all the workers of one allocation to go
SAVE_BYTES = 2**25
SMALL_BYTES = 2**16

Answer = bytes | str | Exception
"""A pickled outcome, a worker's refusal, or what Dask raised."""


class Dispatcher:
    def __init__(
        self,
        sweep: Sweep,
        experiment: bytes,
        backlog: Backlog,
        pool: Pool,
        keep: Callable[[Records], None],
        inputs: InputFiles,
    ) -> None:
        self.sweep, self.backlog, self.pool = sweep, backlog, pool
        self.keep, self.inputs = keep, inputs
        # As a task of its own it is sent once, and is made again if its worker dies.
        small = len(experiment) < SMALL_BYTES
        self.experiment = experiment if small else pool.client.submit(bytes, experiment, pure=False)
        self.failures, self.layouts = Failures(sweep), dict[tuple, Layout]()
        self.running: dict[Future, Task] = {}
        self.returned: SimpleQueue[tuple[Future, Answer]] = SimpleQueue()
        self.orphaned: dict[tuple[int, int], float] = {}  # when, by job and first replica
        self.unsaved: list[Records] = []
        self.unsaved_bytes = 0
        self.slots, self.waited = 0, 0.0

    def run(self, report: Report, stop: Event) -> None:
        tend_at, save_at = 0.0, time.monotonic() + SAVE_SECONDS
        try:
            while self.backlog or self.running:
                if stop.is_set():
                    raise KeyboardInterrupt
                if time.monotonic() > save_at or self.unsaved_bytes > SAVE_BYTES:
                    save_at = time.monotonic() + SAVE_SECONDS
                    self._save()
                if time.monotonic() > tend_at:
                    self._tend(report)
                    tend_at = time.monotonic() + TEND_SECONDS
                self._hand_out()
                self._collect()
            report(0, 0)
        finally:
            self._save()
            if self.pool.client.status == "running":
                self.pool.client.cancel(list(self.running))

    def _tend(self, report: Report) -> None:
        seconds, replicas = self.backlog.seconds_left, self.backlog.replicas_left
        # Until a first replica is back, each is known to take at least as long as it has so far.
        self.waited += TEND_SECONDS * bool(self.slots)
        at_least = seconds if math.isfinite(seconds) else replicas * self.waited
        try:
            self.slots = self.pool.tend(min(1 + int(at_least / SECONDS_PER_WORKER), replicas))
        except (AttributeError, CancelledError, OSError, RuntimeError) as error:
            if isinstance(error, ExperimentError):
                raise
            raise ExperimentError(f"the scheduler is gone ({error})") from error
        report(self.backlog.results_left, seconds / self.slots if self.slots else math.inf)

    def _hand_out(self) -> None:
        slots = max(self.slots, 1)
        # A second task for each worker hides the round trip, but may wait behind a long one while
        # another worker idles. That is worth it only for short tasks, and not at the start or end.
        short = slots <= TASK_SECONDS * TASKS_PER_SECOND and self.backlog.seconds_left < math.inf
        depth = 2 if short and self.backlog.replicas_left > 4 * slots else 1
        while self.backlog and len(self.running) < depth * slots:
            # Shorter tasks towards the end let the workers finish together.
            longest = max(TASK_SECONDS, slots / TASKS_PER_SECOND)
            shortest = max(SHORTEST_TASK_SECONDS, slots / TASKS_PER_SECOND / 4)
            seconds = min(longest, max(self.backlog.seconds_left / slots / 4, shortest))
            task = self.backlog.take(seconds)
            order = Order(
                self.sweep.seed, [batch for _, batch in task], 2 * seconds, self.failures.broken
            )
            work = guarded_task(), self.experiment, pickle.dumps(order)
            future = self.pool.client.submit(*work, key=f"replicas-{uuid4().hex}")
            self.running[future] = task
            self.pool.client.loop.add_callback(self._fetch, future)  # type: ignore[union-attr]
            if self.backlog.seconds_left == math.inf and not self.returned.empty():
                return

    async def _fetch(self, future: Future) -> None:
        """On Dask's own thread. If the worker has just died, this waits for us to start one."""
        try:
            self.returned.put((future, await future))
        except Exception as error:
            self.returned.put((future, error))

    def _collect(self) -> None:
        back = []
        with suppress(Empty):
            back.append(self.returned.get(timeout=0.2))
            back += [self.returned.get() for _ in range(self.returned.qsize())]
        # Results first, since a fault ends the run.
        for future, answer in sorted(back, key=lambda each: not isinstance(each[1], bytes)):
            self._take_back(self.running.pop(future), answer)

    def _take_back(self, task: Task, answer: Answer) -> None:
        if isinstance(answer, KilledWorker):
            return self._try_again(task)
        if isinstance(answer, CancelledError | OSError):
            raise ExperimentError(f"the scheduler is gone, or has cancelled the work ({answer})")
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, str):
            raise ExperimentError(answer)
        outcome: Outcome = pickle.loads(answer)
        snapshot, opened = self.sweep.snapshot, outcome.opened
        self.inputs.written |= opened.written
        for key, read in opened.read.items():
            own = snapshot.prints.keys() & labels_at(key, snapshot.provenance)
            self.inputs.add(own, read)
        for variant, records in outcome.records.items():
            if records.layout != self.layouts.setdefault(variant, records.layout):
                mismatch = layout_mismatch(self.layouts[variant], records.layout)
                raise ExperimentError(
                    f"{self.sweep.experiment.name} failed at {records.keys[0]}: {mismatch}"
                )
            self.unsaved.append(records)
        self.unsaved_bytes += len(answer)
        self.backlog.settle(task, outcome.progress)
        self.failures.add(outcome.failures)

    def _try_again(self, task: Task) -> None:
        """Dask gives a task up after four of its workers. Jobs that end together do that too."""
        (job, batch), now = task[0], time.monotonic()
        if now > self.orphaned.setdefault((job, batch.replicas[0]), now) + DYING_SECONDS:
            raise ExperimentError(
                f"{self.sweep.experiment.name} failed at or after "
                f"{describe(next(iter(batch.points.values())))}, replica {batch.replicas[0]}: each "
                "worker that tried it died, from a crash, for want of memory or at its wall time"
            )
        self.backlog.settle(task, [])

    def _save(self) -> None:
        """Results are gathered for a few seconds, so that the store gets few files."""
        for records in merge_alike(self.unsaved):
            self.keep(records)
        self.unsaved, self.unsaved_bytes = [], 0
