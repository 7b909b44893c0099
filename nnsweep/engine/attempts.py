"""A task on its way, and what follows when its worker dies.

A worker that dies cannot say at which result. So what the task had left is tried again with more
messages, and then with one before each result. From then on, a death points to a single result.
"""

import math
import time
from dataclasses import dataclass, field
from datetime import timedelta

from nnsweep.engine.backlog import Task, rest_of
from nnsweep.engine.outbox import Failure, Progress
from nnsweep.engine.tasks import MOST_STEPS

MOST_DEATHS = 3  # at one result; a single one may be a cancelled job or a broken node
MOST_SILENT_DEATHS = 20  # in a row, before the task has begun


class HopelessError(Exception):
    """The run cannot finish with these settings."""


@dataclass(eq=False)
class Attempt:
    task: Task
    step: int = 0
    """See `Order.step`."""
    deaths: int = 0
    """Of workers that were at the task's first result."""
    silent_deaths: int = 0
    needs_new_job: bool = False
    progress: Progress = field(default_factory=list)
    heard_at: float = math.nan
    job_seconds: float = math.nan
    """The age of the worker's batch job, when it was last heard."""

    @property
    def tried(self) -> int:
        return sum(count for count, _ in self.progress)

    @property
    def left(self) -> int:
        return sum(batch.size for _, batch in self.task) - self.tried

    def after_death(self, timeout: float, wall_time: float) -> "Attempt | Failure":
        """The next attempt, or the failure of the result that is to blame."""
        rest, seconds = rest_of(self.task, self.tried), time.monotonic() - self.heard_at
        if not self.step:
            return Attempt(rest, math.ceil(self.left / MOST_STEPS))
        if math.isnan(seconds):  # as when a worker gets the task while its job is ending
            if self.silent_deaths >= MOST_SILENT_DEATHS:
                raise HopelessError("workers keep dying before they begin it; they may lack memory")
            return Attempt(rest, self.step, self.deaths, self.silent_deaths + 1, self.needs_new_job)
        if self.step > 1:
            return Attempt(rest, math.ceil(self.step / MOST_STEPS))

        deaths = 1 if self.tried else self.deaths + 1
        # A message arrives a little late, and a job starts a little before its script does.
        if seconds > max(timeout - 1, 0.7 * timeout):
            return self.failure(f"it took longer than the timeout of {timeout:g} s")
        if self.job_seconds + seconds > max(wall_time - 300, 0.9 * wall_time):
            if deaths >= MOST_DEATHS or seconds > 0.9 * wall_time:
                raise HopelessError(
                    f"this one result does not fit into the wall time of {_clock(wall_time)}. Its "
                    f"job ended when it had run for {_clock(seconds)}. Ask for a longer wall time."
                )
            return Attempt(rest, 1, deaths, needs_new_job=True)
        if deaths >= MOST_DEATHS:
            return self.failure(
                f"its worker died each time, last after {seconds:.1f} s. It may crash, or run out "
                "of memory."
            )
        return Attempt(rest, 1, deaths)

    def failure(self, cause: str) -> Failure:
        """That of the first result which is not yet tried."""
        _, batch = rest_of(self.task, self.tried)[0]
        key, point = next(iter(batch.points.items()))
        return Failure(key, point, int(batch.replicas[0]), cause)


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
