"""The work that is left, cut into tasks of about equal length."""

import math
from collections import defaultdict, deque
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nnsweep.declarations import Point
from nnsweep.engine.grid import point_key
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.tasks import Batch

Task = list[tuple[int, Batch]]
"""Batches, each with the number of the job that it was cut from."""


class Backlog:
    """A job is a set of points with one disorder, and the replicas that all of them lack.

    Jobs take turns, so each one's cost is soon known and the time left can be told.
    """

    def __init__(self, sweep: Sweep, done: NDArray[np.bool_]) -> None:
        jobs = _jobs(sweep, done)
        self._queue = deque(enumerate(jobs))
        self._points = np.array([len(job.points) for job in jobs])
        self._replicas_left = np.array([len(job.replicas) for job in jobs])
        self._cost = np.full(len(jobs), np.nan)  # seconds per replica, as last measured
        self._latest_cost = math.inf

    def __bool__(self) -> bool:
        """Whether there is work to hand out."""
        return bool(self._queue)

    @property
    def results_left(self) -> int:
        return int(self._points @ self._replicas_left)

    @property
    def seconds_left(self) -> float:
        """On one core; infinite until a first task is back."""
        cost = np.where(np.isnan(self._cost), self._latest_cost, self._cost)
        return float(cost @ self._replicas_left)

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
            self._replicas_left[job] -= finished
            self._put_back(job, batch, finished)
            if finished:
                self._cost[job] = self._latest_cost = max(seconds / finished, 1e-6)

    def _put_back(self, job: int, batch: Batch, taken: int) -> None:
        if taken < len(batch.replicas):
            self._queue.append((job, replace(batch, replicas=batch.replicas[taken:])))


def _jobs(sweep: Sweep, done: NDArray[np.bool_]) -> list[Batch]:
    """The jobs for what `done`, of shape (points, replicas), lacks; largest parameters first."""
    names = sweep.experiment.disorder
    places = sweep.grid.places
    points = dict(zip(places, sweep.grid.points(), strict=True))
    complete = np.asarray(done.all(axis=1))
    families: dict[str, list[str]] = defaultdict(list)
    # Rising parameters let an experiment carry over what it learnt at a smaller load.
    for key in sorted(points, key=lambda key: _rank(points[key])):
        if not complete[places[key]]:
            shared = None if names is None else {name: points[key][name] for name in names}
            families[key if shared is None else point_key(shared)].append(key)

    jobs = []
    for disorder, keys in reversed(families.items()):
        lacking = ~done[[places[key] for key in keys]]
        for which, replicas in _alike_columns(lacking):
            chosen = {key: points[key] for key, lacks in zip(keys, which, strict=True) if lacks}
            jobs.append(Batch(disorder, chosen, replicas))
    return jobs


def _rank(point: Point) -> list[tuple[str, object]]:
    return sorted(point.items())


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
