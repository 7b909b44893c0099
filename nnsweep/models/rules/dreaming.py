"""The rule that passes from Hebb's to the pseudo-inverse."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.rules.rule import Rule


class Dreaming(Rule):
    """J = ξᵀ(1 + t)(1 + tC)⁻¹ξ/N, with C = ξξᵀ/N and t = `sleep`.

    It is Hebb's rule at t = 0, and tends to the pseudo-inverse for p < N.
    """

    name = "dreaming"
    papers = ("Fachechi, Agliari and Barra, Neural Networks 112, 24 (2019)",)

    sleep: Annotated[float, Ge(0), Le(1e6)] = 10.0
    """The sleeping time t."""

    def train_network(self, patterns: PackedSpins) -> Network:
        xi, t = patterns.unpack().astype(np.float64), self.sleep
        p, N = xi.shape
        if p <= N:
            J = xi.T @ np.linalg.solve(N * np.eye(p) + t * (xi @ xi.T), xi)
        else:  # the same J, from an N × N system, which is now the smaller one
            hebb = xi.T @ xi
            J = np.linalg.solve(N * np.eye(N) + t * hebb, hebb)
        J = (1 + t) / 2 * (J + J.T)
        J[np.abs(J) < 1e-12 * J.max()] = 0  # rounding errors must not give a neuron inputs
        return Network(patterns, MatrixMemory(J.T))
