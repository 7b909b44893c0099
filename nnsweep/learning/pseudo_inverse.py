"""The rule that gives every pattern the same field."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack, lstsq

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.learning.neuron import Neuron, signed

NEGLIGIBLE = 1e-10
WELL_CONDITIONED = 1e-6  # then the errors of a Gram matrix's factor are negligible


def pseudo_inverse(inputs: NDArray, outputs: NDArray) -> Neuron:
    """The shortest J with J·input = output, or the least-squares fit where there is none."""
    eta = signed(inputs, outputs).astype(np.float64)
    (p, N), ones = eta.shape, np.ones(len(eta))
    if (L := _gram_factor(eta if p < N else eta.T)) is None:
        J = lstsq(eta, ones, cond=NEGLIGIBLE, lapack_driver="gelsy")[0]
    elif p < N:
        J = lapack.dpotrs(L, ones, lower=True)[0] @ eta
    else:
        J = lapack.dpotrs(L, ones @ eta, lower=True)[0]
    # Where the patterns cancel, rounding errors must not be scaled up into couplings.
    J *= np.abs(eta @ J).max() > NEGLIGIBLE
    return Neuron.along(J, eta @ J)


def pseudo_inverse_network(patterns: PackedSpins) -> Network:
    """The projector on the patterns' span. Less its diagonal, each row is that neuron's own J.

    A neuron that the span leaves free, as all are once it has rank N, would have no couplings.
    Its least-squares fit is −Q_ij/Q_ii, with Q the pseudo-inverse of Σ ξ_i ξ_j.
    """
    xi = patterns.unpack().astype(np.float64)
    if len(xi) < patterns.N and (L := _gram_factor(xi)) is not None:
        basis = lapack.dtrtri(L, lower=True)[0] @ xi
        if (J := basis.T @ basis).diagonal().max() < 1 - WELL_CONDITIONED:
            return _network(patterns, J.T)
    _, lengths, basis = np.linalg.svd(xi, full_matrices=False)
    spanning = lengths > NEGLIGIBLE * lengths[0]
    lengths, basis = lengths[spanning], basis[spanning]
    J = basis.T @ basis
    free = J.diagonal() > 1 - NEGLIGIBLE
    Q = (basis[:, free].T / lengths**2) @ basis
    J[free] = -Q / Q[:, free].diagonal()[:, None]
    return _network(patterns, J)


def _network(patterns: PackedSpins, J: NDArray) -> Network:
    J[(J < NEGLIGIBLE) & (J > -NEGLIGIBLE)] = 0
    return Network(patterns, MatrixMemory(J))


def _gram_factor(rows: NDArray) -> NDArray | None:
    """Cholesky's, several times quicker than a rank-revealing one; None for dependent rows."""
    gram = (rows @ rows.T).T
    L, singular = lapack.dpotrf(gram, lower=True)
    sound = not singular and lapack.dpocon(L, lapack.dlange("1", gram), "L")[0] > WELL_CONDITIONED
    return L if sound else None
