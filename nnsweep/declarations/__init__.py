"""What the engine and the analysis are told: experiments, the parts of a model, and studies.

They read these declarations and hold no special cases.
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
