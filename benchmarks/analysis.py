"""Theory, and the analysis of a sweep. They have no peer."""

import inspect
import io
from collections.abc import Iterator
from functools import partial
from itertools import groupby

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr

import nnsweep as nn
from benchmarks.timing import Row, alone, seconds_for, show

# Each call gets arguments of its own, so that no cache can answer it.
RANGES = {
    "alpha": (0.02, 0.05),
    "kappa": (0.1, 1),
    "m": (0.1, 0.8),
    "temperature": (0.1, 0.5),
    "cue": (0.3, 0.9),
    "Delta": (0, 5),
    "p": (100, 300),
    "N": (50, 100),
    "connectivity": (0.2, 0.9),
    "penalty": (0.1, 1),
    "stability": (0.5, 2),
    "symmetry": (0, 1),
    "activity": (0.05, 0.2),
    "firing_threshold": (0.3, 0.6),
    "overlap": (0.1, 0.9),
}
CALLS = 10


def theory() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    functions = [each for each in vars(nn.theory).values() if inspect.isfunction(each)]
    for module, group in groupby(functions, lambda each: each.__module__.rpartition(".")[2]):
        times = {}
        for function in group:
            names = [name for name in inspect.signature(function).parameters if name in RANGES]
            arguments = {name: rng.uniform(*RANGES[name], CALLS + 1) for name in names}
            function(**{name: values[0] for name, values in arguments.items()})  # warm up
            rest = {name: values[1:] for name, values in arguments.items()}
            times[function.__name__] = seconds_for(partial(function, **rest)) / CALLS
        listed = ", ".join(f"{name} {show(seconds)}" for name, seconds in times.items())
        yield alone(f"theory, {module}: the slowest value", show(max(times.values())), listed)


def draw(replicas: xr.Dataset) -> None:
    nn.plot(replicas).savefig(io.BytesIO())
    plt.close("all")


def rows() -> Iterator[Row]:
    yield from theory()
    plt.switch_backend("agg")
    small, large = (
        nn.sweep("storage", {"N": [11, 21, 31], "alpha": np.linspace(1, 3, loads)}, replicas)
        for loads, replicas in ((11, 100), (41, 10_000))
    )
    steps = {
        "summarize": nn.summarize,
        "capacity": nn.capacity,
        "scaling": nn.scaling,
        "plot": draw,
    }
    for name, step in steps.items():
        _warm_up, few, many = (seconds_for(partial(step, each)) for each in (small, small, large))
        work = f"`nn.{name}`, {small.stored.size:,} results"
        yield alone(work, show(few), f"{large.stored.size:,} results: {show(many)}")
