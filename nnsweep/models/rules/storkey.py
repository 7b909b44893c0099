"""Storkey's rule."""

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import dot
from nnsweep.models.rules.rule import Rule


class Storkey(Rule):
    """Hebb's rule with a correction for the local fields, which learns one pattern at a time.

    J_ij gains (ξ_i ξ_j − ξ_i h_ji − h_ij ξ_j)/N, where h_ij = Σ_{k ≠ i, j} J_ik ξ_k.
    """

    name = "storkey"
    papers = ("Storkey, Proc. ICANN 97, 451 (1997)",)

    def train_network(self, patterns: PackedSpins) -> Network:
        J = np.zeros((patterns.N, patterns.N))
        _learn_in_turn(patterns.unpack().astype(np.float64), J)
        return Network(patterns, MatrixMemory(J))


@kernel
def _learn_in_turn(patterns: NDArray, J: NDArray) -> None:
    N = len(J)
    h, next_h = np.zeros(N), np.zeros(N)
    for mu in range(len(patterns)):
        xi, following = patterns[mu], patterns[(mu + 1) % len(patterns)]
        for i in range(N):
            h[i] = next_h[i] - xi[i] / 2
        for i in range(N):
            row, spin, field = J[i], xi[i] / N, h[i] / N
            for j in range(N):
                # h_ij is the whole field less J_ij ξ_j, which gives the term in J itself.
                row[j] = (1 + 2 / N) * row[j] - (spin * h[j] + field * xi[j])
            row[i] = 0
            next_h[i] = dot(row, following, N)  # while the row is in the cache
