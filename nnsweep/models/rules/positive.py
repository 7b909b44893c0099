"""The greatest stability with excitatory couplings alone."""

import math

import scipy
from numpy.typing import NDArray

from nnsweep import theory
from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.rules.optimal.neuron import optimal
from nnsweep.models.rules.optimal.rule import separable_share
from nnsweep.models.rules.rule import Rule

MAX_INPUTS = 10_000  # each bound is a row of N numbers, and may enter the Cholesky factor


class Positive(Rule):
    """Maximise the least stability exactly, over couplings J ≥ 0."""

    name = "positive"
    papers = ("Amit, Campbell and Wong, J. Phys. A 22, 4687 (1989)",)
    exact = convex = True
    formulas = {
        "capacity": lambda kappa: theory.positive_capacity(kappa) if kappa >= 0 else math.nan,
        "stability": theory.positive_stability,
        # The N bounds count as N more patterns.
        "stored": lambda N, alpha, kappa: separable_share(N, alpha + 1, kappa),
    }

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        return optimal(inputs, outputs, positive=True)

    def best_fit(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        """Least squares, among the couplings J ≥ 0."""
        J = scipy.optimize.nnls(inputs, outputs, maxiter=50 * inputs.shape[1])[0]
        return Neuron.along(J, signed(inputs, outputs) @ J)

    def check(self, p: int, N: int, kappa: float, network: bool) -> None:
        super().check(p, N, kappa, network)
        if N > MAX_INPUTS:
            raise ValueError(f"N may not exceed {MAX_INPUTS:,} for {self.name}")

    def neuron_seconds(self, p: int, N: int, real_inputs: bool = False) -> float:
        return super().neuron_seconds(p + N, N, real_inputs)
