"""An attempt at a task, and what follows when its worker dies.

A worker that dies cannot say which result it was computing. So the rest of its task is tried again
with more frequent messages, until there is one before each result. From then on, a death points to
a single result.
"""

import math
import time
from dataclasses import dataclass, field
from datetime import timedelta

from nnsweep.engine.backlog import Task, rest_of
from nnsweep.engine.outbox import Failure, Progress
from nnsweep.engine.tasks import MAX_STEPS

# One death may be due to a cancelled job or a broken node, so a result gets several tries.
MAX_DEATHS = 3
MAX_SILENT_DEATHS = 20  # This many workers in a row may die before they have begun the task.


class UnrecoverableError(Exception):
    """The run cannot finish with these settings."""


@dataclass(eq=False)
class Attempt:
    """A task as it was given to one worker, with what that worker has reported so far."""

    task: Task
    step: int = 0
    """The number of results between two messages; see `TaskRequest.step`."""
    deaths: int = 0
    """The number of workers that have died while computing the task's first result."""
    silent_deaths: int = 0
    """The number of workers in a row that have died before they sent any message."""
    needs_new_job: bool = False
    """Whether the task must wait for a new batch job, which has its whole wall time left."""
    progress: Progress = field(default_factory=list)
    heard_at: float = math.nan
    job_seconds: float = math.nan
    """The age of the worker's batch job at the time of its last message."""

    @property
    def tried(self) -> int:
        return sum(count for count, _ in self.progress)

    @property
    def left(self) -> int:
        return sum(batch.size for _, batch in self.task) - self.tried

    def after_death(self, timeout: float, wall_time: float) -> Attempt | Failure:
        """Return the next attempt, or a failure if one result is to blame for the death."""
        rest, seconds = rest_of(self.task, self.tried), time.monotonic() - self.heard_at
        if not self.step:
            return Attempt(rest, math.ceil(self.left / MAX_STEPS))
        # No message has come, as happens when a worker gets the task while its job is ending.
        if math.isnan(seconds):
            if self.silent_deaths >= MAX_SILENT_DEATHS:
                raise UnrecoverableError(
                    "workers keep dying before they begin it; they may lack memory"
                )
            return Attempt(rest, self.step, self.deaths, self.silent_deaths + 1, self.needs_new_job)
        if self.step > 1:
            return Attempt(rest, math.ceil(self.step / MAX_STEPS))

        deaths = 1 if self.tried else self.deaths + 1
        # The limits have margins, because a message arrives a little late, and a job starts a
        # little before its script does.
        if seconds > max(timeout - 1, 0.7 * timeout):
            return self.failure(f"it took longer than the timeout of {timeout:g} s")
        if self.job_seconds + seconds > max(wall_time - 300, 0.9 * wall_time):
            if deaths >= MAX_DEATHS or seconds > 0.9 * wall_time:
                raise UnrecoverableError(
                    f"this one result does not fit into the wall time of {_clock(wall_time)}. Its "
                    f"job ended when it had run for {_clock(seconds)}. Ask for a longer wall time."
                )
            return Attempt(rest, 1, deaths, needs_new_job=True)
        if deaths >= MAX_DEATHS:
            return self.failure(
                f"its worker died each time, last after {seconds:.1f} s. It may crash, or run out "
                "of memory."
            )
        return Attempt(rest, 1, deaths)

    def failure(self, cause: str) -> Failure:
        """Return a failure that blames the first result which has not been tried yet."""
        _, batch = rest_of(self.task, self.tried)[0]
        key, point = next(iter(batch.points.items()))
        return Failure(key, point, int(batch.replicas[0]), cause)


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
