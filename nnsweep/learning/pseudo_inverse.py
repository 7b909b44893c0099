"""The rule that gives every pattern the same field."""

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.learning.neuron import Neuron, signed

NEGLIGIBLE = 1e-10


def pseudo_inverse(inputs: NDArray, outputs: NDArray) -> Neuron:
    """The shortest J with J·input = output, or the least-squares fit where there is none."""
    eta = signed(inputs, outputs).astype(np.float64)
    J = scipy.linalg.lstsq(eta, np.ones(len(eta)), cond=NEGLIGIBLE, lapack_driver="gelsy")[0]
    # Where the patterns cancel, rounding errors must not be scaled up into couplings.
    J *= np.abs(eta @ J).max() > NEGLIGIBLE
    return Neuron.along(J, eta @ J)


def pseudo_inverse_network(patterns: PackedSpins) -> Network:
    """The projector on the patterns' span. Less its diagonal, each row is that neuron's own J.

    A neuron that the span leaves free, as all are once it has rank N, would have no couplings.
    Its least-squares fit is −Q_ij/Q_ii, with Q the pseudo-inverse of Σ ξ_i ξ_j.
    """
    _, lengths, basis = np.linalg.svd(patterns.unpack().astype(np.float64), full_matrices=False)
    spanning = lengths > NEGLIGIBLE * lengths[0]
    lengths, basis = lengths[spanning], basis[spanning]
    J = basis.T @ basis
    free = J.diagonal() > 1 - NEGLIGIBLE
    Q = (basis[:, free].T / lengths**2) @ basis
    J[free] = -Q / Q[:, free].diagonal()[:, None]
    J[np.abs(J) < NEGLIGIBLE] = 0
    return Network(patterns, MatrixMemory(J))
