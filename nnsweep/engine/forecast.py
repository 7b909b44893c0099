"""What the rest of a sweep should take."""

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
    """Shape (points, replicas)."""
    core_seconds: float
    """NaN if nothing has been timed, and the experiment declares no cost."""
    timed_share: float
    """How much of that is at points that have been timed."""
    worker_bytes: float
    """NaN likewise."""


def forecast(sweep: Sweep, folder: Path) -> Forecast:
    """A point that has not been timed gets its declared cost, scaled to those that have."""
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
    """The bytes that a worker needs at each point, as far as the experiment says."""
    return IDLE_WORKER_BYTES + on_grid(sweep.experiment.memory or (lambda *_: 0.0), sweep)


def check_memory(sweep: Sweep, done: NDArray[np.bool_], available: float) -> float:
    """The most that an unfinished point needs, if a worker has that much."""
    needed = needs(sweep) * ~done.all(axis=1)
    if needed.max() > available:
        point = sweep.grid.point(int(needed.argmax()))
        memory = sweep.experiment.memory or (lambda: 0)
        where = describe({name: point[name] for name in sweep.part_for(memory).values})
        raise ExperimentError(
            f"{where or 'each point'} needs about {needed.max() / 1e9:.2g} GB, "
            f"and a worker has {available / 1e9:.2g} GB"
        )
    return float(needed.max())


def on_grid(formula: Formula, sweep: Sweep) -> NDArray[np.float64]:
    """Its value at each point. It is called only along the axes that it names."""
    grid, part = sweep.grid, sweep.part_for(formula)
    values = np.array([sweep.call(formula, point) for point in part.points()], float)
    shape = [len(each) if name in part.axes else 1 for name, each in grid.axes.items()]
    return np.broadcast_to(values.reshape(shape), grid.shape).ravel()
