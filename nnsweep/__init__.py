"""Capacity curves and phase diagrams of neural networks, from sweeps over random replicas."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from nnsweep import theory
    from nnsweep.api import (
        capacity,
        generations,
        load,
        plot,
        plot_all,
        plot_scaling,
        replay,
        scaling,
        summarize,
        sweep,
    )
    from nnsweep.boltzmann.classifier import BoltzmannClassifier
    from nnsweep.boltzmann.machine import BoltzmannMachine
    from nnsweep.declarations import ExperimentError, Replica, Transition, experiment
    from nnsweep.drawings import Curves
    from nnsweep.dynamics.annealing import anneal
    from nnsweep.dynamics.schedules import geometric_schedule
    from nnsweep.learning import Network, Neuron, count_solutions, train_network, train_neuron
    from nnsweep.patterns import random_patterns
    from nnsweep.tables.reading import read_table

# Each name is imported on first use, so that `import nnsweep` loads no heavy library.
_HOMES = {
    "api": (
        "capacity",
        "generations",
        "load",
        "plot",
        "plot_all",
        "plot_scaling",
        "replay",
        "scaling",
        "summarize",
        "sweep",
    ),
    "boltzmann.classifier": ("BoltzmannClassifier",),
    "boltzmann.machine": ("BoltzmannMachine",),
    "dynamics.annealing": ("anneal",),
    "dynamics.schedules": ("geometric_schedule",),
    "tables.reading": ("read_table",),
    "drawings": ("Curves",),
    "declarations": ("ExperimentError", "Replica", "Transition", "experiment"),
    "learning": ("Network", "Neuron", "count_solutions", "train_network", "train_neuron"),
    "patterns": ("random_patterns",),
}
__all__ = ["theory", *(name for names in _HOMES.values() for name in names)]


def __getattr__(name: str) -> object:
    if name == "theory":
        return import_module("nnsweep.theory")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"nnsweep.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'nnsweep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
