"""On a first run, compile the kernels of later sweeps on a spare core, before they are needed."""

from contextlib import suppress

import numpy as np

from nnsweep.declarations import Point
from nnsweep.engine.forecast import on_grid
from nnsweep.engine.measuring import measure_here
from nnsweep.engine.sweep import Sweep, plan_sweep
from nnsweep.experiments import BUILT_IN

QUICK_SECONDS = 0.2


def samples(sweep: Sweep) -> list[tuple[str, Point]]:
    """The cheapest point of each model in a sweep that uses only built-in code and no files."""
    experiment = sweep.experiment
    if sweep.snapshot.fingerprints or sweep.choices.files or experiment.load or not experiment.cost:
        return []
    costs, found = on_grid(experiment.cost, sweep), dict[tuple, Point]()
    for place in np.argsort(costs, kind="stable")[: (costs < QUICK_SECONDS).sum()]:
        point = sweep.grid.point(int(place))
        found.setdefault(sweep.models.choices(point) if sweep.models else (), point)
    return [(experiment.name, point) for point in found.values()]


def precompile(points: list[tuple[str, Point]]) -> None:
    """A kernel is compiled for the types that it meets, so the way to get one is to run it."""
    for name, point in points:
        with suppress(Exception):  # the sweep itself will report it
            measure_here(plan_sweep(BUILT_IN[name], point, 1, 1), replica=0)
