"""The couplings that give every pattern the same field, as nearly as they can."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack, lstsq

from nnsweep.kernels.gram import gram_of
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.optimal.cholesky import factorise_if_well_conditioned

NEGLIGIBLE = 1e-10


def least_squares(inputs: NDArray, outputs: NDArray) -> Neuron:
    """The shortest J with J·input = output, or the least-squares fit where there is none."""
    p, N = inputs.shape
    # Cholesky's factor is several times quicker than a rank-revealing one.
    sound = factorise_if_well_conditioned(L := gram_of(inputs if p < N else inputs.T))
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
