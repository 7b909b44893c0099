"""The best stability in a box: Krauth and Mézard's (1987) linear programme."""

import math

from numpy.typing import NDArray

from nnsweep import theory
from nnsweep.models.neuron import Neuron
from nnsweep.models.papers import KRAUTH_MEZARD_1987
from nnsweep.models.rules.max_norm.neuron import max_norm
from nnsweep.models.rules.optimal.rule import separable_share
from nnsweep.models.rules.rule import Rule


class MaxNorm(Rule):
    """The greatest κ with J·η ≥ κ√N and every |J| ≤ 1, exactly, by the simplex method.

    One step then corrects any cue with fewer than `radius` = κ√N/2 wrong inputs.
    """

    name = "max_norm"
    revision = 2
    papers = (KRAUTH_MEZARD_1987,)
    exact = convex = True
    formulas = {
        "capacity": lambda kappa: theory.box_capacity(kappa) if kappa >= 0 else math.nan,
        "stored": separable_share,
        "stability": theory.box_stability,
    }

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        return max_norm(inputs, outputs)

    def neuron_seconds(self, p: int, N: int, real_inputs: bool = False) -> float:
        return 2e-4 + 1e-9 * p * N * min(p, N)
