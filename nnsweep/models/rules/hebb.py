"""Rules that sum products of input and output."""

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.hebbian import HebbMemory, hebb_couplings
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import dot
from nnsweep.models.neuron import Neuron

SMALL_MATRIX = 1000  # up to this N, a matrix is quicker than N or more patterns


def hebb(inputs: NDArray, outputs: NDArray) -> Neuron:
    """J = Σ output·input / N."""
    return Neuron.of_sum(outputs.astype(float), inputs, outputs)


def hebb_network(patterns: PackedSpins) -> Network:
    if min(len(patterns), SMALL_MATRIX) >= patterns.N:
        return centered_hebb_network(patterns, m=0.0)
    return Network(patterns, HebbMemory(patterns))


def centered_hebb(inputs: NDArray, outputs: NDArray, *, m: float | None = None) -> Neuron:
    """J = Σ (output − m)(input − m) / N, for biased patterns; m defaults to the inputs' mean."""
    bias = float(inputs.mean() if m is None else m)
    weights = (outputs - bias) / max(1, abs(bias))  # so that ‖J‖² stays in range
    return Neuron.of_sum(weights, inputs, outputs, bias)


def centered_hebb_network(patterns: PackedSpins, *, m: float | None = None) -> Network:
    J = hebb_couplings(patterns, patterns.mean() if m is None else float(m))
    return Network(patterns, MatrixMemory(J.T))


def storkey(patterns: PackedSpins) -> Network:
    """Hebb's rule, less what the field already gives; it learns one pattern at a time.

    J_ij gains (ξ_i ξ_j − ξ_i h_ji − h_ij ξ_j)/N, where h_ij = Σ_{k ≠ i, j} J_ik ξ_k (Storkey 1997).
    """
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
