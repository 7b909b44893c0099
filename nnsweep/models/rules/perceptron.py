"""Rules that add a pattern whenever its stability is too low."""

import numpy as np
from numpy.typing import NDArray
from pydantic import FiniteFloat

from nnsweep.dynamics.graphs import Graph
from nnsweep.dynamics.matrix import TIE, MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import add_multiple, dot
from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.papers import GARDNER
from nnsweep.models.rules.additive import AdditiveRule
from nnsweep.models.rules.masking import dilute, two_way_mask
from nnsweep.models.rules.optimal.rule import spherical_capacity


class Perceptron(AdditiveRule):
    """From J = 0, go through the patterns in turn and add each whose stability is ≤ κ.

    It ends if and only if some J has a stability above κ ≥ 0.
    """

    name = "perceptron"
    papers = ("Rosenblatt, Psychol. Rev. 65, 386 (1958)", GARDNER)
    formulas = {"capacity": spherical_capacity}

    kappa: FiniteFloat = 0.0
    """The stability to reach."""

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        eta = signed(inputs, outputs).astype(np.result_type(inputs, np.float32))
        counts = np.zeros(len(eta), np.int64)
        target = self.kappa + TIE if self.kappa else 0.0  # only κ‖J‖ has rounding errors
        converged = _cycle(eta, target, self.step_limit(len(eta)), counts)
        return Neuron.of_counts(counts, inputs, outputs, converged)


class SymmetricPerceptron(AdditiveRule):
    """The perceptron rule on all neurons at once, with J kept symmetric.

    With ε_i = 1 where a pattern's stability is ≤ κ, J_ij gains (ε_i + ε_j) ξ_i ξ_j. A step is one
    such update. J is scaled so that its rows have a mean square length of 1.
    """

    name = "symmetric_perceptron"
    papers = (GARDNER,)
    needs_two_way_links = True

    kappa: FiniteFloat = 0.0
    """The stability to reach."""

    def train_network(self, patterns: PackedSpins) -> Network:
        return self._learn(patterns, None)

    def train_diluted(self, patterns: PackedSpins, graph: Graph) -> Network:
        return dilute(self._learn(patterns, two_way_mask(graph)), graph)

    def _learn(self, patterns: PackedSpins, linked: NDArray | None) -> Network:
        J, xi = np.zeros((patterns.N, patterns.N)), patterns.unpack().astype(np.float64)
        converged, steps = _cycle_together(
            xi, self.kappa + TIE, self.step_limit(len(xi)), linked, J
        )
        scale = np.sqrt(np.sum(J * J) / patterns.N) or 1.0
        return Network(patterns, MatrixMemory(J / scale), converged, steps)


@kernel
def _cycle(eta: NDArray, kappa: float, max_steps: int, counts: NDArray) -> bool:
    p, N = eta.shape
    J, square, margin = np.zeros(N), 0.0, 0.0
    mu = steps = right_in_a_row = 0
    squares = np.zeros(p)
    for nu in range(p):
        squares[nu] = dot(eta[nu], eta[nu], N)
    while right_in_a_row < p:
        field = dot(eta[mu], J, N)
        if field > margin:
            right_in_a_row += 1
        elif steps == max_steps:
            return False
        else:
            add_multiple(J, 1.0, eta[mu], N)
            square += 2 * field + squares[mu]
            margin = kappa * np.sqrt(max(square, 0.0))
            counts[mu] += 1
            steps, right_in_a_row = steps + 1, 0
        mu = mu + 1 if mu + 1 < p else 0
    return True


@kernel
def _cycle_together(
    patterns: NDArray, kappa: float, max_steps: int, linked: NDArray | None, J: NDArray
) -> tuple:
    p, N = patterns.shape
    norms, errors = np.zeros(N), np.zeros(N)  # errors holds ε·ξ
    mu = steps = right_in_a_row = 0
    while right_in_a_row < p:
        xi, wrong = patterns[mu], 0
        for i in range(N):
            unstable = xi[i] * dot(J[i], xi, N) <= kappa * norms[i]
            errors[i] = xi[i] * unstable
            wrong += unstable
        if wrong == 0:
            right_in_a_row += 1
        elif steps == max_steps:
            return False, steps
        else:
            for i in range(N):
                spin, error = xi[i], errors[i]
                for j in range(N):
                    if linked is None or linked[i, j]:
                        J[i, j] += error * xi[j] + spin * errors[j]
                J[i, i] = 0
                norms[i] = np.sqrt(dot(J[i], J[i], N))
            steps, right_in_a_row = steps + 1, 0
        mu = (mu + 1) % p
    return True, steps
