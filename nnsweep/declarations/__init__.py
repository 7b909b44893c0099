"""The classes that declare experiments, the parts of a model, and studies.

The engine and the analysis only read these declarations, and have no special cases for any model.
"""

from nnsweep.declarations.experiment import (
    Experiment,
    ExperimentError,
    Measurement,
    Replica,
    Seed,
    experiment,
)
from nnsweep.declarations.study import Scaling, Study, Transition
from nnsweep.declarations.values import Formula, Point, Value, arguments_for

__all__ = [
    "Experiment",
    "ExperimentError",
    "Formula",
    "Measurement",
    "Point",
    "Replica",
    "Scaling",
    "Seed",
    "Study",
    "Transition",
    "Value",
    "arguments_for",
    "experiment",
]
