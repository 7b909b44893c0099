from . import theory
from .api import generations, load, replay, sweep
from .boltzmann.classifier import BoltzmannClassifier
from .boltzmann.machine import BoltzmannMachine
from .declarations import ExperimentError, Replica, Study, Transition, experiment
from .dynamics.annealing import anneal
from .dynamics.graphs import random_links
from .dynamics.schedules import geometric_schedule
from .dynamics.spins import random_patterns
from .dynamics.tempering import temper
from .figures.kinds import Curves
from .models.training import Network, Neuron, count_solutions, train_network, train_neuron
from .pattern_files.reading import read_patterns
from .results import capacity, latex_table, plot, plot_all, plot_scaling, scaling, summarize
from .tables.reading import read_table

__version__: str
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
