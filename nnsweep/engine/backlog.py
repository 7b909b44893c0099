"""The work that is left, cut into tasks of about equal length."""

import math
from collections import defaultdict, deque
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nnsweep.engine.sweep import Sweep
from nnsweep.engine.tasks import Batch

Task = list[tuple[int, Batch]]
"""Batches, each with the number of the job that it was cut from."""


class Backlog:
    """A job is a set of points with one disorder, and the replicas that all of them lack.

    Jobs take turns, so each one's cost is soon known and the time left can be told.
    """

    def __init__(self, jobs: list[Batch]) -> None:
        self._queue = deque(enumerate(jobs))
        self._points = [len(job.points) for job in jobs]
        self._replicas_left = [len(job.replicas) for job in jobs]
        self._cost = [math.nan] * len(jobs)  # seconds per replica, as last measured
        self._latest_cost = math.inf
        # Running totals, since there may be a job for each of a million points.
        self.replicas_left = self._untimed_left = sum(self._replicas_left)
        self.results_left = sum(len(job.points) * len(job.replicas) for job in jobs)
        self._timed_seconds_left = 0.0

    def __bool__(self) -> bool:
        """Whether there is work to hand out."""
        return bool(self._queue)

    @property
    def seconds_left(self) -> float:
        """On one core; infinite until a first task is back."""
        untimed = self._untimed_left and self._untimed_left * self._latest_cost
        return max(self._timed_seconds_left, 0) + untimed

    def take(self, seconds: float) -> Task:
        """Work for about this long. A job of unknown cost is tried on one replica."""
        task: Task = []
        for _ in range(len(self._queue)):
            job, batch = self._queue.popleft()
            known = not math.isnan(cost := self._cost[job])
            count = min(math.ceil(seconds / cost), len(batch.replicas)) if known else 1
            task.append((job, replace(batch, replicas=batch.replicas[:count])))
            self._put_back(job, batch, count)
            seconds -= count * (cost if known else self._latest_cost)
            if seconds <= 0:
                break
        return task

    def settle(self, task: Task, progress: list[tuple[int, float]]) -> None:
        """Learn from a task that is back, and queue again what it did not reach."""
        for k, (job, batch) in enumerate(task):
            finished, seconds = progress[k] if k < len(progress) else (0, 0.0)
            self._put_back(job, batch, finished)
            if finished:
                self._account(job, finished, max(seconds / finished, 1e-6))

    def _account(self, job: int, finished: int, cost: float) -> None:
        before = self._replicas_left[job]
        if math.isnan(self._cost[job]):
            self._untimed_left -= before
        else:
            self._timed_seconds_left -= before * self._cost[job]
        self._timed_seconds_left += (before - finished) * cost
        self._cost[job] = self._latest_cost = cost
        self._replicas_left[job] -= finished
        self.replicas_left -= finished
        self.results_left -= finished * self._points[job]

    def _put_back(self, job: int, batch: Batch, taken: int) -> None:
        if taken < len(batch.replicas):
            self._queue.append((job, replace(batch, replicas=batch.replicas[taken:])))


def jobs_for(sweep: Sweep, done: NDArray[np.bool_]) -> list[Batch]:
    """The jobs for what `done`, of shape (points, replicas), lacks; largest parameters first."""
    places, pairs = sweep.grid.places, zip(sweep.grid.points(), done.all(axis=1), strict=True)  # type: ignore[arg-type]
    points = {sweep.grid.keys[k]: point for k, (point, whole) in enumerate(pairs) if not whole}
    families: dict[str, list[str]] = defaultdict(list)
    for key in sorted(points, key=lambda key: sweep.rank(points[key])):
        paired = sweep.models or sweep.experiment.disorder is not None
        families[sweep.disorder(points[key]) if paired else key].append(key)

    jobs = []
    for disorder, keys in reversed(families.items()):
        lacking = ~done[[places[key] for key in keys]]
        for which, replicas in _alike_columns(lacking):
            chosen = {key: points[key] for key, lacks in zip(keys, which, strict=True) if lacks}
            jobs.append(Batch(disorder, chosen, replicas))
    return jobs


def _alike_columns(lacking: NDArray[np.bool_]) -> list[tuple[NDArray, NDArray[np.int32]]]:
    """Each distinct column that lacks something, with the places where it stands."""
    groups = []
    unplaced = lacking.any(axis=0)
    while unplaced.any():
        column = lacking[:, unplaced.argmax()]
        alike = (lacking == column[:, None]).all(axis=0)
        groups.append((column, np.flatnonzero(alike).astype(np.int32)))
        unplaced &= ~alike
    return groups
