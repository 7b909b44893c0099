"""The rule that gives every pattern the same field."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack, lstsq

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.gram import gram_of, mirror
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.lapack import routine
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.optimal.cholesky import factorise_soundly

NEGLIGIBLE = 1e-10
NEARLY_FREE = 1 - 1e-6  # a neuron with this on the diagonal of the projector

_dtrtri = routine("lapack", "dtrtri", "UN")
_dtrmm, _dsyrk = routine("blas", "dtrmm", "RUNN"), routine("blas", "dsyrk", "UN")


def pseudo_inverse(inputs: NDArray, outputs: NDArray) -> Neuron:
    """The shortest J with J·input = output, or the least-squares fit where there is none."""
    p, N = inputs.shape
    # Cholesky's factor is several times quicker than a rank-revealing one.
    sound = factorise_soundly(L := gram_of(inputs if p < N else inputs.T))
    if sound and p < N:
        return Neuron.of_sum(lapack.dpotrs(L.T, outputs)[0], inputs, outputs)
    reals = inputs.astype(np.float64, copy=False)
    if sound:
        J = lapack.dpotrs(L.T, outputs @ reals)[0]
    else:
        J = lstsq(reals, outputs.astype(np.float64), cond=NEGLIGIBLE, lapack_driver="gelsy")[0]
    # Where the patterns cancel, rounding errors must not be scaled up into couplings.
    if blas.dnrm2(fields := outputs * (reals @ J)) <= NEGLIGIBLE * p**0.5:
        J[:] = fields[:] = 0
    return Neuron.along(J, fields)


def pseudo_inverse_network(patterns: PackedSpins) -> Network:
    """The projector on the patterns' span. Less its diagonal, each row is that neuron's own J.

    A neuron that the span leaves free, as all are once it has rank N, would have no couplings.
    Its least-squares fit is −Q_ij/Q_ii, with Q the pseudo-inverse of Σ ξ_i ξ_j.
    """
    spins = patterns.unpack()
    if len(spins) < patterns.N and factorise_soundly(L := gram_of(spins)):
        J = np.empty((patterns.N, patterns.N))
        if _project(L, spins.astype(np.float64), J) < NEARLY_FREE:
            return Network(patterns, MatrixMemory(J.T))
    _, lengths, basis = np.linalg.svd(spins.astype(np.float64), full_matrices=False)
    spanning = lengths > NEGLIGIBLE * lengths[0]
    lengths, basis = lengths[spanning], basis[spanning]
    J = basis.T @ basis
    free = J.diagonal() > 1 - NEGLIGIBLE
    Q = (basis[:, free].T / lengths**2) @ basis
    J[free] = -Q / Q[:, free].diagonal()[:, None]
    J[np.abs(J) < NEGLIGIBLE] = 0
    return Network(patterns, MatrixMemory(J))


@kernel
def _project(L: NDArray, xi: NDArray, J: NDArray) -> float:
    """Set J = BᵀB for the orthonormal rows B = L⁻¹ξ; return the largest entry of its diagonal."""
    (p, N), largest = xi.shape, 0.0
    _dtrtri(p, L, p, 0)
    _dtrmm(N, p, 1.0, L, p, xi, N)
    _dsyrk(N, p, 1.0, xi, N, 0.0, J, N)
    mirror(J)
    for i in range(N):
        largest = max(largest, J[i, i])
    return largest
