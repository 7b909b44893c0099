"""Capacity curves and phase diagrams of neural networks, from sweeps over random replicas."""

# Each name is imported on first use, because its libraries are slow to import.
lazy from nnsweep import theory
lazy from nnsweep.api import generations, load, replay, sweep
lazy from nnsweep.boltzmann.classifier import BoltzmannClassifier
lazy from nnsweep.boltzmann.machine import BoltzmannMachine
lazy from nnsweep.declarations import ExperimentError, Replica, Study, Transition, experiment
lazy from nnsweep.dynamics.annealing import anneal
lazy from nnsweep.dynamics.graphs import random_links
lazy from nnsweep.dynamics.schedules import geometric_schedule
lazy from nnsweep.dynamics.spins import random_patterns
lazy from nnsweep.dynamics.tempering import temper
lazy from nnsweep.figures.kinds import Curves
lazy from nnsweep.models.training import (
    Network,
    Neuron,
    count_solutions,
    train_network,
    train_neuron,
)
lazy from nnsweep.pattern_files.reading import read_patterns
lazy from nnsweep.results import (
    capacity,
    latex_table,
    plot,
    plot_all,
    plot_scaling,
    scaling,
    summarize,
)
lazy from nnsweep.tables.reading import read_table

__version__ = "0.2.0.dev0"
__all__ = [
    "BoltzmannClassifier",
    "BoltzmannMachine",
    "Curves",
    "ExperimentError",
    "Network",
    "Neuron",
    "Replica",
    "Study",
    "Transition",
    "anneal",
    "capacity",
    "count_solutions",
    "experiment",
    "generations",
    "geometric_schedule",
    "latex_table",
    "load",
    "plot",
    "plot_all",
    "plot_scaling",
    "random_links",
    "random_patterns",
    "read_patterns",
    "read_table",
    "replay",
    "scaling",
    "summarize",
    "sweep",
    "temper",
    "theory",
    "train_network",
    "train_neuron",
]
