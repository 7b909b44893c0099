"""Hand out the backlog to the workers, a few tasks at a time, and store what comes back."""

import math
import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event
from uuid import uuid4

from distributed import Future, KilledWorker

from nnsweep.declarations import ExperimentError
from nnsweep.engine.attempts import Attempt, UnrecoverableError
from nnsweep.engine.backlog import Backlog, rest_of
from nnsweep.engine.cluster.channel import ClientEnd
from nnsweep.engine.cluster.pool import Pool
from nnsweep.engine.code.opened import InputFiles
from nnsweep.engine.code.shipping import guarded_task
from nnsweep.engine.failures import Failures
from nnsweep.engine.outbox import Failure, Outcome
from nnsweep.engine.progress import Report
from nnsweep.engine.store.provenance import labels_at
from nnsweep.engine.store.records import Layout, Records, merge_compatible
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.table import layout_mismatch
from nnsweep.engine.tasks import TaskRequest

TASK_SECONDS, SHORTEST_TASK_SECONDS = 0.5, 0.05
# Dask can schedule several times this many tasks. To keep to it, more workers get longer tasks.
TASKS_PER_SECOND = 50
SECONDS_PER_WORKER = 30  # Starting a batch job pays only if each worker gets this much work.
# A result waits first in its worker and then in the client, and must be on disk within 5 s.
MESSAGE_SECONDS, SAVE_SECONDS = 1.0, 3.0
MESSAGES_PER_SECOND = 200  # To keep to this rate, each worker sends less often when there are many.
POLL_SECONDS = 1.0
SAVE_BYTES = 2**25
SMALL_BYTES = 2**16

Answer = bytes | str | Exception
"""A task answers with a pickled outcome, a worker's reason to refuse it, or Dask's exception."""


class Dispatcher:
    """The client's loop, which submits tasks, collects their results and passes them to `keep`."""

    def __init__(
        self,
        sweep: Sweep,
        payload: bytes,
        backlog: Backlog,
        pool: Pool,
        keep: Callable[[Records], None],
        inputs: InputFiles,
    ) -> None:
        self.sweep, self.backlog, self.pool = sweep, backlog, pool
        self.keep, self.inputs = keep, inputs
        self.payload = payload
        self._shipped: Future | None = None
        self.failures, self.layouts = Failures(sweep), dict[tuple, Layout]()
        self.running: dict[str, tuple[Future, Attempt]] = {}  # by the keys of the futures
        self.returned: SimpleQueue[tuple[Future, Answer]] = SimpleQueue()
        self.retries: list[Attempt] = []
        self.unsaved: list[Records] = []
        self.unsaved_bytes = 0
        self.slots, self.waited = 0, 0.0
        with _needing_scheduler():
            self.channel = ClientEnd(pool.client)

    def run(self, report: Report, stop: Event) -> None:
        """Compute the whole backlog. Finished results are saved even if the run is interrupted."""
        poll_at, save_at = 0.0, time.monotonic() + SAVE_SECONDS
        try:
            while self.backlog or self.running or self.retries:
                if stop.is_set():
                    raise KeyboardInterrupt
                if time.monotonic() > save_at or self.unsaved_bytes > SAVE_BYTES:
                    save_at = time.monotonic() + SAVE_SECONDS
                    self._save()
                if time.monotonic() > poll_at:
                    self._poll(report)
                    poll_at = time.monotonic() + POLL_SECONDS
                self._hand_out()
                self._collect()
            report(0, 0)
        finally:
            try:
                self._save()
            finally:
                self._cancel_tasks()

    def _cancel_tasks(self) -> None:
        if self.pool.client.status == "running":
            self.channel.close()  # A long task ends when it finds the channel closed.
            self.pool.client.cancel([future for future, _ in self.running.values()])

    def _poll(self, report: Report) -> None:
        """Ask for as many workers as the work is worth, find work for idle ones, and report."""
        seconds, results = self.backlog.seconds_left, self.backlog.results_left
        # Until a first result is back, all that is known is that a replica takes at least as long
        # as we have waited.
        self.waited += POLL_SECONDS * bool(self.slots)
        at_least = seconds if math.isfinite(seconds) else self.backlog.replicas_left * self.waited
        wanted = min(1 + int(at_least / SECONDS_PER_WORKER), results)
        if waiting := [each for each in self.retries if each.needs_new_job]:
            # These attempts need a whole wall time, so an idle old job is of no use to them.
            wanted = max(wanted, self.slots + len(waiting))
        with _needing_scheduler():
            self.slots = self.pool.poll(wanted)
            self.channel.ask_to_share(self._longest_tasks())
        for attempt, worker in zip(waiting, self.pool.new_workers, strict=False):
            self._retry(attempt, worker)
        report(results, seconds / self.slots if self.slots else math.inf)

    def _longest_tasks(self) -> list[str]:
        """Return the keys of the tasks with the most results left, one for each idle worker."""
        if self.backlog or (idle := self.slots - len(self.running)) <= 0:
            return []
        return sorted(self.running, key=lambda key: -self.running[key][1].left)[:idle]

    def _hand_out(self) -> None:
        slots = max(self.slots, 1)
        ready = [each for each in self.retries if not each.needs_new_job]
        for attempt in ready[: max(slots - len(self.running), 0)]:
            self._retry(attempt)
        # A second task for each worker hides the round trip, but may wait behind a long one while
        # another worker idles. That is worth it only for short tasks, and not at the start or end.
        short = slots <= TASK_SECONDS * TASKS_PER_SECOND and self.backlog.seconds_left < math.inf
        depth = 2 if short and self.backlog.replicas_left > 4 * slots and not self.retries else 1
        while self.backlog and len(self.running) < depth * slots:
            self._submit(Attempt(self.backlog.take(self._task_seconds())))
            if self.backlog.seconds_left == math.inf and not self.returned.empty():
                return

    def _task_seconds(self) -> float:
        """Return the length of a task. It shrinks near the end, so workers finish together."""
        slots = max(self.slots, 1)
        longest = max(TASK_SECONDS, slots / TASKS_PER_SECOND)
        shortest = max(SHORTEST_TASK_SECONDS, slots / TASKS_PER_SECOND / 4)
        return min(longest, max(self.backlog.seconds_left / slots / 4, shortest))

    def _retry(self, attempt: Attempt, worker: str | None = None) -> None:
        self.retries.remove(attempt)
        self._submit(attempt, worker)

    def _submit(self, attempt: Attempt, worker: str | None = None) -> None:
        request = TaskRequest(
            self.sweep.seed,
            [batch for _, batch in attempt.task],
            2 * self._task_seconds(),
            self.failures.broken,
            self.channel.name,
            max(MESSAGE_SECONDS, self.slots / MESSAGES_PER_SECOND),
            attempt.step,
            self.sweep.timeout,
        )
        key, client = f"replicas-{uuid4().hex}", self.pool.client
        work = guarded_task(), self._payload_or_future(), pickle.dumps(request)
        future = client.submit(*work, key=key, workers=worker, allow_other_workers=bool(worker))
        self.running[key] = future, attempt
        client.loop.add_callback(self._fetch, future)  # type: ignore[union-attr]

    def _payload_or_future(self) -> bytes | Future:
        """Return the pickled payload, or a future that holds it.

        A large payload becomes a task of its own, so that the client sends it only once. It is
        submitted again if that task has failed, as when its worker has died.
        """
        if len(self.payload) < SMALL_BYTES:
            return self.payload
        if self._shipped is None or self._shipped.status == "error":
            self._shipped = self.pool.client.submit(bytes, self.payload, pure=False)
        return self._shipped

    async def _fetch(self, future: Future) -> None:
        """Wait for a task's answer, and put it into `returned`.

        If the task's worker has just died, the wait lasts until the main loop has started another.
        So this runs on Dask's own thread.
        """
        try:
            self.returned.put((future, await future))
        except Exception as error:
            self.returned.put((future, error))

    def _collect(self) -> None:
        back = []
        with suppress(Empty):
            back.append(self.returned.get(timeout=0.2))
            back += [self.returned.get() for _ in range(self.returned.qsize())]
        with _needing_scheduler():
            # The messages are read after the answers, so no task in `back` has a message still to
            # come.
            messages = self.channel.receive()
        for key, message in messages:
            if key in self.running:
                self._handle_message(self.running[key][1], message)
        # An error ends the run, so the results are processed before the errors.
        for future, answer in sorted(back, key=lambda each: not isinstance(each[1], bytes)):
            self._handle_answer(self.running.pop(str(future.key))[1], answer)

    def _handle_answer(self, attempt: Attempt, answer: Answer) -> None:
        if isinstance(answer, KilledWorker):
            return self._after_death(attempt)
        if isinstance(answer, CancelledError | OSError):
            raise ExperimentError(f"the scheduler is gone, or has cancelled the work ({answer})")
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, str):
            raise ExperimentError(answer)
        outcome = self._handle_message(attempt, answer)
        # A task that has stopped to share its work is cut into as many pieces as its share of the
        # workers.
        share = max(math.ceil(self.slots / (len(self.running) + 1)), 2)
        pieces = min(outcome.pieces, share) if outcome.progress == attempt.progress else 1
        self.backlog.put_back(rest_of(attempt.task, attempt.tried), pieces)

    def _handle_message(self, attempt: Attempt, message: bytes) -> Outcome:
        outcome: Outcome = pickle.loads(message)
        attempt.heard_at, attempt.job_seconds = time.monotonic(), outcome.job_seconds
        # A scheduler that we did not start restarts a task after a death, and the task then repeats
        # its results. So only a message with new progress counts.
        if sum(count for count, _ in outcome.progress) > attempt.tried:
            self._gather(outcome)
            self.unsaved_bytes += len(message)
            self.backlog.advance(attempt.task, attempt.progress, outcome.progress)
            attempt.progress = outcome.progress
            self.failures.add(outcome.failures)
        return outcome

    def _gather(self, outcome: Outcome) -> None:
        snapshot, opened = self.sweep.snapshot, outcome.opened
        self.inputs.written |= opened.written
        for key, read in opened.read.items():
            own = snapshot.fingerprints.keys() & labels_at(key, snapshot.provenance)
            self.inputs.add(own, read)
        for variant, records in outcome.records.items():
            if records.layout != self.layouts.setdefault(variant, records.layout):
                mismatch = layout_mismatch(self.layouts[variant], records.layout)
                raise ExperimentError(
                    f"{self.sweep.experiment.name} failed at {records.keys[0]}: {mismatch}"
                )
            self.unsaved.append(records)

    def _after_death(self, attempt: Attempt) -> None:
        if not attempt.left:
            return
        try:
            sequel = attempt.after_death(self.sweep.timeout or math.inf, self.pool.wall_time)
        except UnrecoverableError as error:
            failure = attempt.failure(str(error))
            raise ExperimentError(f"{self.failures.place(failure)}: {error}") from None
        if isinstance(sequel, Failure):
            rest = rest_of(attempt.task, attempt.tried)
            self.backlog.count_failure(job=rest[0][0])
            self.backlog.put_back(rest_of(rest, 1))
            self.failures.add([sequel])
        else:
            self.retries.append(sequel)

    def _save(self) -> None:
        """Save the results of the last few seconds together, so that the store gets few files."""
        for records in merge_compatible(self.unsaved):
            self.keep(records)
        self.unsaved, self.unsaved_bytes = [], 0


@contextmanager
def _needing_scheduler() -> Iterator[None]:
    """Turn the various errors that Dask raises without a scheduler into one clear error."""
    try:
        yield
    except ExperimentError:
        raise
    except (AttributeError, CancelledError, OSError, RuntimeError) as error:
        raise ExperimentError(f"the scheduler is gone ({error})") from error
