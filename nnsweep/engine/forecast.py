"""Estimates of the time and the memory that the rest of a sweep needs."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nnsweep.declarations import ExperimentError, Formula
from nnsweep.engine.grid import describe
from nnsweep.engine.store import reuse
from nnsweep.engine.sweep import Sweep

IDLE_WORKER_BYTES = 250 * 10**6


@dataclass(frozen=True)
class Forecast:
    done: NDArray[np.bool_]
    """Which results need no computing, with the shape (points, replicas)."""
    core_seconds: float
    """The time for the rest; NaN if nothing has been timed and the experiment declares no cost."""
    timed_share: float
    """The fraction of `core_seconds` that belongs to points which have been timed."""
    worker_bytes: float
    """The memory that a worker needs; NaN if it has been neither declared nor measured."""


def forecast(sweep: Sweep, folder: Path) -> Forecast:
    """Estimate what the rest of a sweep needs, from the timings in its store.

    A point that has not been timed gets its declared cost, scaled by the ratio of measured to
    declared cost at the points that have been timed.
    """
    done = reuse.done_anywhere(sweep, folder)
    seconds, results, peak = reuse.current(sweep, folder).costs(sweep)
    left, timed = sweep.replicas - done.sum(axis=1), results > 0
    declared = on_grid(sweep.experiment.cost or (lambda *_: 1.0), sweep)
    scale = 1.0 if sweep.experiment.cost else math.nan
    if timed.any():
        scale = seconds.sum() / (declared @ results)
    rest = left * np.where(timed, seconds / results.clip(1), scale * declared)
    total = float(rest.sum())
    memory = needs(sweep)[left > 0].max(initial=0) if sweep.experiment.memory else peak or math.nan
    return Forecast(done, total, rest[timed].sum() / (total or 1), memory)


def needs(sweep: Sweep) -> NDArray[np.float64]:
    """Return the bytes that a worker needs at each point, as far as the experiment declares."""
    return IDLE_WORKER_BYTES + on_grid(sweep.experiment.memory or (lambda *_: 0.0), sweep)


def check_memory(sweep: Sweep, done: NDArray[np.bool_], available: float) -> float:
    """Return the most bytes that an unfinished point needs. Raise if that exceeds `available`."""
    needed = needs(sweep) * ~done.all(axis=1)
    if needed.max() > available:
        point = sweep.grid.point(int(needed.argmax()))
        memory = sweep.experiment.memory or (lambda: 0)
        where = describe({name: point[name] for name in sweep.subgrid_for(memory).values})
        raise ExperimentError(
            f"{where or 'each point'} needs about {needed.max() / 1e9:.2g} GB, "
            f"and a worker has {available / 1e9:.2g} GB"
        )
    return float(needed.max())


def on_grid(formula: Formula, sweep: Sweep) -> NDArray[np.float64]:
    """Return a formula's value at each point, calling it only along the axes that it depends on."""
    grid, part = sweep.grid, sweep.subgrid_for(formula)
    values = np.array([sweep.call(formula, point) for point in part.points()], float)
    shape = [len(each) if name in part.axes else 1 for name, each in grid.axes.items()]
    return np.broadcast_to(values.reshape(shape), grid.shape).ravel()
