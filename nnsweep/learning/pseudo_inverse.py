"""The rule that gives every pattern the same field."""

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from nnsweep.bits import PackedSpins
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.learning.neuron import Neuron, signed

NEGLIGIBLE = 1e-10


def pseudo_inverse(inputs: NDArray, outputs: NDArray) -> Neuron:
    """The shortest J with J·input = output, or the least-squares fit where there is none."""
    eta = signed(inputs, outputs).astype(np.float64)
    J = scipy.linalg.lstsq(eta, np.ones(len(eta)), cond=NEGLIGIBLE, lapack_driver="gelsy")[0]
    # Where the patterns cancel, rounding errors must not be scaled up into couplings.
    return Neuron.along(J * (np.abs(eta @ J).max() > NEGLIGIBLE), eta)


def pseudo_inverse_network(patterns: PackedSpins) -> Network:
    """The projector on the patterns' span. Less its diagonal, each row is that neuron's own J.

    A neuron that the span leaves free, as all are from p = N on, has no couplings.
    """
    basis = scipy.linalg.orth(patterns.unpack().T.astype(np.float64), rcond=NEGLIGIBLE)
    projector = basis @ basis.T
    free = projector.diagonal() > 1 - NEGLIGIBLE
    projector[free], projector[:, free] = 0, 0
    return Network(patterns, MatrixMemory(projector))
