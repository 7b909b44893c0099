"""The results that a task has finished but has not yet sent to the client."""

import pickle
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from nnsweep.declarations import Point
from nnsweep.engine.code.opened import Opened
from nnsweep.engine.store.records import Records
from nnsweep.engine.table import Table

Progress = list[tuple[int, float]]
"""For each batch that a task has begun: how many results were tried, and the seconds they took."""


class Failure(NamedTuple):
    """A result that could not be computed, and the reason."""

    key: str
    point: Point
    replica: int
    cause: str


@dataclass(frozen=True)
class Outcome:
    """A task's report. A task returns one at its end, and a long task also sends some earlier."""

    records: dict[tuple, Records]
    """The results since the last outcome, by their variants; see `Measurer.variant`."""
    failures: list[Failure]
    progress: Progress
    opened: Opened
    job_seconds: float
    """The age of the worker's batch job; NaN if it has none."""
    pieces: int
    """The most pieces into which it pays to cut the rest of an unfinished replica."""


class Outbox:
    """Collects a task's results. A lock guards them, because a second thread may send them."""

    def __init__(self, send: Callable[[bytes], bool], opened: Opened, job_start: float) -> None:
        self._send, self.opened, self._job_start = send, opened, job_start
        # `tried` counts all results so far, and `size` is the bytes in the unsent ones.
        self.tried = self.size = 0
        self.connected = True
        self._tables, self._failures = defaultdict[tuple, Table](Table), list[Failure]()
        self._tried: list[int] = []
        self._seconds: list[float] = []
        self._lock, self._sent_at, self._sent = threading.Lock(), time.monotonic(), 0

    def begin_batch(self) -> None:
        with self._lock:
            self._tried.append(0)
            self._seconds.append(0.0)

    def add(
        self,
        variant: tuple,
        key: str,
        replica: int,
        point: Point,
        result: Mapping[str, Any],
        seconds: float,
    ) -> None:
        with self._lock:
            self.size += self._tables[variant].add(key, replica, point, result, seconds)
            self._count(seconds)

    def skip(self, *failures: Failure, seconds: float = 0) -> None:
        """Count one result as tried, although it has failed or was left out."""
        with self._lock:
            self._failures += failures
            self._count(seconds)

    def _count(self, seconds: float) -> None:
        self.tried += 1
        self._tried[-1] += 1
        self._seconds[-1] += seconds

    def send(self) -> None:
        """Send the unsent results. If that fails, they are kept for the task's return value."""
        with self._lock:
            self.connected = self.connected and self._send(self.pickled())
            if self.connected:
                self._tables.clear()
                self._failures, self.size = [], 0
            self._sent_at, self._sent = time.monotonic(), self.tried

    def pickled(self, pieces: int = 1) -> bytes:
        records = {variant: each.records() for variant, each in self._tables.items() if each.rows}
        progress = list(zip(self._tried, self._seconds, strict=True))
        age = time.time() - self._job_start
        return pickle.dumps(Outcome(records, self._failures, progress, self.opened, age, pieces))

    @contextmanager
    def sending_after(self, seconds: float) -> Iterator[None]:
        """Let a thread send finished results, so that they need not wait for a slow one."""

        def watch() -> None:
            while not done.wait(seconds / 4):
                if self.tried > self._sent and time.monotonic() > self._sent_at + seconds:
                    self.send()

        done, thread = threading.Event(), threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
