"""The work that is left, cut into tasks of about equal length."""

import math
from collections import defaultdict, deque
from dataclasses import replace
from itertools import pairwise, zip_longest

import numpy as np
from numpy.typing import NDArray

from nnsweep.engine.outbox import Progress
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.tasks import Batch

Task = list[tuple[int, Batch]]
"""A task is a list of batches, each with the number of the job that it was cut from."""


class Backlog:
    """A queue of jobs, from which tasks are cut.

    A job is a set of points with one disorder, and the replicas that all of those points lack. The
    jobs take turns, so that the cost of each is soon known and the time left can be estimated.
    """

    def __init__(self, jobs: list[Batch]) -> None:
        self._queue = deque(enumerate(jobs))
        self._points = [len(job.points) for job in jobs]
        self._left = [job.size for job in jobs]
        self._cost = [math.nan] * len(jobs)  # seconds per result, as last measured
        self._latest_cost = math.inf
        # There may be a job for each of a million points, so the totals are kept up to date instead
        # of being summed anew.
        self.results_left = self._untimed_left = sum(self._left)
        self.replicas_left: float = sum(len(job.replicas) for job in jobs)
        self._timed_seconds_left = 0.0

    def __bool__(self) -> bool:
        """Whether there is work to hand out."""
        return bool(self._queue)

    @property
    def seconds_left(self) -> float:
        """The time that the rest needs on one core. It is infinite until a first result is back."""
        untimed = self._untimed_left and self._untimed_left * self._latest_cost
        return max(self._timed_seconds_left, 0) + untimed

    def take(self, seconds: float) -> Task:
        """Cut off a task of about this length. A job of unknown cost contributes one replica."""
        task: Task = []
        for _ in range(len(self._queue)):
            job, batch = self._queue.popleft()
            known = not math.isnan(cost := self._cost[job])
            each = len(batch.points) * (cost if known else self._latest_cost)
            count = min(math.ceil(seconds / each), len(batch.replicas)) if known else 1
            task.append((job, replace(batch, replicas=batch.replicas[:count])))
            self.put_back(rest_of([(job, batch)], count * len(batch.points)))
            seconds -= count * each
            if seconds <= 0:
                break
        return task

    def put_back(self, task: Task, pieces: int = 1) -> None:
        """Return unfinished work to the queue, with its first batch cut into `pieces`.

        Neighbouring points share the most work, so each piece holds consecutive points.
        """
        if pieces > 1:
            (job, batch), *others = task
            points = list(batch.points.items())
            runs = pairwise(len(points) * k // pieces for k in range(pieces + 1))
            task = [(job, replace(batch, points=dict(points[a:b]))) for a, b in runs] + others
        self._queue.extend(task)

    def advance(self, task: Task, before: Progress, now: Progress) -> None:
        """Count the results that a task has tried since `before`, and update their jobs' costs."""
        steps = zip_longest(before, now, fillvalue=(0, 0.0))
        for (job, _), ((earlier, _), (tried, seconds)) in zip(task, steps, strict=False):
            if tried > earlier:
                self._account(job, tried - earlier, max(seconds / tried, 1e-6))

    def count_failure(self, job: int) -> None:
        """Count one result of a job as finished, although it has failed."""
        self._account(job, 1, self._cost[job])

    def _account(self, job: int, finished: int, cost: float) -> None:
        self._add_to_totals(job, -self._left[job])
        self._left[job] -= finished
        if not math.isnan(cost):
            self._cost[job] = self._latest_cost = cost
        self._add_to_totals(job, self._left[job])
        self.results_left -= finished
        self.replicas_left -= finished / self._points[job]

    def _add_to_totals(self, job: int, results: int) -> None:
        if math.isnan(self._cost[job]):
            self._untimed_left += results
        else:
            self._timed_seconds_left += results * self._cost[job]


def rest_of(task: Task, tried: int) -> Task:
    """Return the task without its first `tried` results.

    The remaining points of a replica that has been begun become a batch of their own.
    """
    rest: Task = []
    for job, batch in task:
        whole, begun = divmod(min(tried, batch.size), len(batch.points))
        tried = max(tried - batch.size, 0)
        if begun:
            points = dict(list(batch.points.items())[begun:])
            rest.append((job, Batch(batch.disorder, points, batch.replicas[whole : whole + 1])))
        if len(replicas := batch.replicas[whole + bool(begun) :]):
            rest.append((job, replace(batch, replicas=replicas)))
    return rest


def jobs_for(sweep: Sweep, done: NDArray[np.bool_]) -> list[Batch]:
    """Return jobs for the results that are not done, with the largest parameters first.

    `done` has the shape (points, replicas).
    """
    places, pairs = sweep.grid.places, zip(sweep.grid.points(), done.all(axis=1), strict=True)  # type: ignore[arg-type]
    points = {sweep.grid.keys[k]: point for k, (point, whole) in enumerate(pairs) if not whole}
    families: dict[str, list[str]] = defaultdict(list)
    for key in sorted(points, key=lambda key: sweep.rank(points[key])):
        paired = sweep.models or sweep.experiment.disorder is not None
        families[sweep.disorder(points[key]) if paired else key].append(key)

    jobs = []
    for disorder, keys in reversed(families.items()):
        missing = ~done[[places[key] for key in keys]]
        for which, replicas in _group_equal_columns(missing):
            chosen = {key: points[key] for key, lacks in zip(keys, which, strict=True) if lacks}
            jobs.append(Batch(disorder, chosen, replicas))
    return jobs


def _group_equal_columns(missing: NDArray[np.bool_]) -> list[tuple[NDArray, NDArray[np.int32]]]:
    """Group the replicas that lack the same points, as pairs of a mask of points and replicas."""
    groups = []
    unplaced = missing.any(axis=0)
    while unplaced.any():
        column = missing[:, unplaced.argmax()]
        alike = (missing == column[:, None]).all(axis=0)
        groups.append((column, np.flatnonzero(alike).astype(np.int32)))
        unplaced &= ~alike
    return groups
