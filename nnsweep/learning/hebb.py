"""Rules that sum products of input and output."""

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.hebbian import HebbMemory
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import dot
from nnsweep.learning.neuron import Neuron


def hebb(inputs: NDArray, outputs: NDArray) -> Neuron:
    """J = Σ output·input / N."""
    return centered_hebb(inputs, outputs, m=0.0)


def hebb_network(patterns: PackedSpins) -> Network:
    return Network(patterns, HebbMemory(patterns))


def centered_hebb(inputs: NDArray, outputs: NDArray, *, m: float | None = None) -> Neuron:
    """J = Σ (output − m)(input − m) / N, for biased patterns; m defaults to the inputs' mean."""
    J = _covariance(inputs, outputs, m)
    return Neuron.along(J, outputs * (inputs @ J))


def centered_hebb_network(patterns: PackedSpins, *, m: float | None = None) -> Network:
    xi = patterns.unpack()
    return Network(patterns, MatrixMemory(_covariance(xi, xi, m) / patterns.N))


def _covariance(inputs: NDArray, outputs: NDArray, m: float | None) -> NDArray[np.float64]:
    bias = inputs.mean() if m is None else float(m)
    return (outputs - bias).T @ (inputs - bias)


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
    h = np.zeros(N)
    for xi in patterns:
        for i in range(N):
            h[i] = dot(J[i], xi, N) - xi[i] / 2
        for i in range(N):
            spin, field = xi[i], h[i]
            for j in range(N):
                # h_ij is the whole field less J_ij ξ_j, which gives the term in J itself.
                J[i, j] += (2 * J[i, j] - spin * h[j] - field * xi[j]) / N
            J[i, i] = 0
