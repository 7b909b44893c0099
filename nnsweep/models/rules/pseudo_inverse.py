"""The rule that gives every pattern the same field."""

import math

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.gram import gram_of, mirror
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.lapack import routine
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.least_squares import NEGLIGIBLE, least_squares
from nnsweep.models.rules.optimal.cholesky import factorise_if_well_conditioned
from nnsweep.models.rules.rule import Rule
from nnsweep.theory import recall, teacher

NEARLY_FREE = 1 - 1e-6  # a neuron with this on the diagonal of the projector

_dtrtri = routine("lapack", "dtrtri", "UN")
_dtrmm, _dsyrk = routine("blas", "dtrmm", "RUNN"), routine("blas", "dsyrk", "UN")


class PseudoInverse(Rule):
    """The shortest J with J·input = output, or the least-squares fit where there is none."""

    name = "pseudo_inverse"
    papers = ("Personnaz, Guyon and Dreyfus, J. Physique Lett. 46, L359 (1985)",)
    formulas = {
        "capacity": lambda kappa: 1 / (1 + kappa**2) if kappa >= 0 else math.nan,
        "stability": recall.projector_stability,
        "stability_peak": recall.projector_stability,
        "stability_density": lambda Delta, alpha: 0.0 if alpha < 1 else math.nan,
        "first_step_overlap": recall.projector_first_step,
        "teacher_overlap": teacher.pseudo_inverse_teacher_overlap,
    }

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        return least_squares(inputs, outputs)

    def train_network(self, patterns: PackedSpins) -> Network:
        return _projector(patterns)


def _projector(patterns: PackedSpins) -> Network:
    """The projector on the patterns' span. Less its diagonal, each row is that neuron's own J.

    A neuron that the span leaves free, as all are once it has rank N, would have no couplings.
    Its least-squares fit is −Q_ij/Q_ii, with Q the pseudo-inverse of Σ ξ_i ξ_j.
    """
    spins = patterns.unpack()
    if len(spins) < patterns.N and factorise_if_well_conditioned(L := gram_of(spins)):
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
