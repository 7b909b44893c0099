"""What a worker does: run batches of replicas for a limited time."""

import os
import pickle
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from nnsweep.declarations import ExperimentError, Point
from nnsweep.engine.code.opened import Opened, watching
from nnsweep.engine.measuring import Measurer, Payload
from nnsweep.engine.outbox import Failure, Outbox
from nnsweep.engine.replica import SharedWork
lazy from nnsweep.engine.cluster.channel import JOB_START, TaskEnd
lazy from nnsweep.engine.timeout import Timeout

MESSAGE_BYTES = 2**23
# Each step costs a message, so a task starts no further replica after this many steps.
MAX_STEPS = 100
SHORTEST_PIECE_SECONDS = 0.5

Measure = Callable[[str, Point, SharedWork], Mapping[str, Any]]


@dataclass(frozen=True)
class Batch:
    """Some replicas of the points that share one disorder."""

    disorder: str
    points: dict[str, Point]
    """The points, by their keys."""
    replicas: NDArray[np.int32]

    @property
    def size(self) -> int:
        """The number of results. They are computed replica by replica."""
        return len(self.points) * len(self.replicas)


@dataclass(frozen=True)
class TaskRequest:
    """What one task is to compute, and when it is to report and to stop."""

    seed: int
    batches: list[Batch]
    seconds: float
    """No replica is started after this time, so a wrong estimate of the cost does little harm."""
    skipped: frozenset[str]
    """The keys of the points that keep failing, and are left out."""
    channel: str
    message_seconds: float
    """Finished results are sent after this time, even if the task goes on."""
    step: int
    """If this is not 0, a message is also sent at the start, and after every `step` results."""
    timeout: float | None


def run_task(payload: bytes, pickled_request: bytes) -> bytes | str:
    """Run a pickled `TaskRequest` with a pickled `Payload`.

    The result is a pickled `Outcome`, or a text that says why this worker cannot run the task.
    """
    request: TaskRequest = pickle.loads(pickled_request)
    channel = TaskEnd(request.channel)
    outbox = Outbox(channel.send, Opened(), float(os.getenv(JOB_START, "nan")))
    if request.step:
        outbox.send()
    try:
        measurer, is_users = _unpack(payload)
        measure = _with_timeout(measurer, request.timeout) if request.timeout else measurer
    except ExperimentError as error:
        return str(error)
    # BLAS rounds differently on more than one thread.
    _thread_pools(len(sys.modules)).limit(limits=1)
    with (
        outbox.sending_after(request.message_seconds),
        watching() if is_users else nullcontext(Opened()) as outbox.opened,
    ):
        pieces = _run_batches(request, measure, measurer.variant, outbox, channel.is_asked_to_share)
    return outbox.pickled(pieces)


def _run_batches(
    request: TaskRequest,
    measure: Measure,
    variant_of: Callable[[Point], tuple],
    outbox: Outbox,
    is_asked_to_share: Callable[[], bool],
) -> int:
    """Compute results until the time is up, and return the value for `Outcome.pieces`.

    The points of one replica share their work, so a task normally ends between two replicas. It
    ends within a replica only to give the rest to idle workers.
    """
    now, seconds_left, step = time.perf_counter(), request.seconds, request.step
    due = now + request.message_seconds
    for batch in request.batches:
        points = [(key, point, variant_of(point)) for key, point in batch.points.items()]
        outbox.begin_batch()
        for number in batch.replicas.tolist():
            work, times = SharedWork(request.seed, batch.disorder, number), []
            for key, point, variant in points:
                before = now
                if key in request.skipped:
                    outbox.skip()
                else:
                    outbox.opened.key = key
                    try:
                        result = measure(key, point, work)
                        now = time.perf_counter()
                        outbox.add(variant, key, number, point, result, now - before)
                    except (Exception, SystemExit) as error:
                        now, failure = time.perf_counter(), (key, point, number, _explain(error))
                        outbox.skip(Failure(*failure), seconds=now - before)
                        # The task ends after this replica, because the next task is told whether to
                        # leave this point out.
                        seconds_left, work = 0, SharedWork(request.seed, batch.disorder, number)
                times.append(now - before)
                large = outbox.size > MESSAGE_BYTES
                if now > due or large or (step and outbox.tried % step == 0):
                    if large and len(times) == len(points):
                        # Large results go back as the task's return value, which need not pass
                        # through the scheduler.
                        return 1
                    # Results are sent even at the end of a task, because the next task may hold the
                    # GIL and delay the return value.
                    outbox.send()
                    if not outbox.connected:
                        return 1
                    if now > due:
                        due, pieces = now + request.message_seconds, _pieces(times, len(points))
                        if pieces > 1 and is_asked_to_share():
                            return pieces
                    now = time.perf_counter()
            seconds_left -= sum(times)
            if seconds_left <= 0 or (step and outbox.tried >= MAX_STEPS * step):
                return 1
    return 1


def _pieces(times: list[float], points: int) -> int:
    """Return the number of pieces into which it pays to cut the rest of a replica.

    Each piece must do the shared work again, so no piece may be shorter than that work. Its length
    is estimated from `times`, as the amount by which the first result took longer than the others.
    """
    if len(times) < 2:
        return 1
    first, usual, left = times[0], sum(times[1:]) / (len(times) - 1), points - len(times)
    shortest = max(first - usual, 0) + SHORTEST_PIECE_SECONDS
    return max(min(int(usual * left / shortest), left), 1)


def _with_timeout(measurer: Measurer, seconds: float) -> Measure:
    return Timeout(measurer, seconds)


@lru_cache(maxsize=1)
def _unpack(pickled: bytes) -> tuple[Measurer, bool]:
    """Unpack once on each worker, so that what the function compiles or caches outlives a task."""
    payload: Payload = pickle.loads(pickled)
    return payload.unpack(), payload.is_users


def forget_payload() -> None:
    """Drop the code and the data that this process has unpacked."""
    _unpack.cache_clear()


@lru_cache(maxsize=1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Find the libraries' thread pools.

    That takes milliseconds, so it is repeated only when the number of imported modules changes.
    """
    return ThreadpoolController()


def _explain(error: BaseException) -> str:
    """Return an error's message or its traceback, without the engine's own frames at the top."""
    if isinstance(error, ExperimentError):
        return str(error)
    inside = error.__traceback__
    while inside and inside.tb_next and _is_engine(inside.tb_frame.f_code.co_filename):
        inside = inside.tb_next
    return "\n" + "".join(traceback.format_exception(type(error), error, inside)).rstrip()


def _is_engine(file: str) -> bool:
    return Path(file).parent == Path(__file__).parent
