"""Logistic regression, which in a network is pseudo-likelihood learning."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from nnsweep import theory
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.logistic.newton import minimise
from nnsweep.models.rules.rule import Rule

ROWS_AT_ONCE = 128  # enough for quick products of matrices, and few enough to take little memory


class Logistic(Rule):
    """Minimise Σ ln(1 + exp(−J·η/√N)) + penalty·‖J‖²/2, on either side of capacity."""

    name = "logistic"
    formulas = {
        "error_fraction": theory.logistic_error_fraction,
        "teacher_overlap": theory.logistic_teacher_overlap,
    }

    penalty: Annotated[float, Ge(1e-12), Le(1e12)] = 0.01
    """The weight of the penalty on the length of J."""

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        N = inputs.shape[1]
        fit = minimise(inputs, outputs[None], np.ones((1, N), bool), self.penalty * N)
        couplings = math.sqrt(N) * fit.directions[0]
        return Neuron(couplings, fit.stabilities[0], fit.converged, fit.steps)

    def train_network(self, patterns: PackedSpins) -> Network:
        xi, N = patterns.unpack(), patterns.N
        J, converged, steps = np.zeros((N, N), order="F"), True, 0
        for rows in np.array_split(np.arange(N), math.ceil(N / ROWS_AT_ONCE)):
            fit = minimise(xi, xi.T[rows], rows[:, None] != np.arange(N), self.penalty * (N - 1))
            J[rows] = fit.directions
            converged, steps = converged and fit.converged, steps + fit.steps
        return Network(patterns, MatrixMemory(J, np.ones(N)), converged, steps)

    def neuron_seconds(self, p: int, N: int, real_inputs: bool = False) -> float:
        return 1e-3 + 2e-8 * p * N

    def network_seconds(self, p: int, N: int) -> float:
        return 2e-3 + 2e-7 * p * N + 5e-9 * p * N**2
