"""The couplings of greatest stability, or a proof that no couplings store the set.

With η = output·input, the greatest stability is the distance from the origin to the convex
hull of the η, and the set is separable exactly when that distance is not zero. Append a 1 to
each η to make the rows of A, and let e = (0, …, 0, 1). Then

    minimise ‖Aᵀu − e‖ over u ≥ 0

has a solution on both sides of capacity, and J ∝ Σ u·η points to the hull's nearest point.
`adatron` guesses where u > 0, one Cholesky factorisation solves the problem there, and
`exchange` corrects the guess. J bounds the optimum from below and u from above; they must meet.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

from nnsweep.kernels.vectors import padded
from nnsweep.learning.active_set import exchange
from nnsweep.learning.adatron import adatron
from nnsweep.learning.gram import spin_gram
from nnsweep.learning.neuron import Neuron, signed

STEPS_PER_INPUT = 50
# In units of the inputs' root mean square.
DUALITY_GAP = 1e-9
LEAST_STABILITY = 1e-10


def optimal(inputs: NDArray, outputs: NDArray) -> Neuron:
    """Maximise the least stability exactly, over couplings of any real value."""
    eta = signed(inputs, outputs)
    p, N = eta.shape
    spins = eta.dtype == np.int8
    scale = 1.0 if spins else blas.dnrm2(eta.ravel()) / math.sqrt(eta.size) or 1.0
    A = np.zeros((p, padded(N + 1)), "f4" if spins else "f8")
    A[:, :N] = eta if spins else eta / scale
    A[:, N] = 1

    guess, sweeps = adatron(A.astype("f4", copy=False), N)
    # Weakest last: those are the likeliest to leave, and the last rows are cheapest to remove.
    support = (-guess).argsort()[: N + 1]
    n = min(np.count_nonzero(guess), N + 1)
    gram = np.empty((len(support), len(support)))
    if spins:
        spin_gram(A, support[:n], N + 1, gram)
    else:
        rows = A[support[:n]]
        np.matmul(rows, rows.T, out=gram[:n, :n])
    u, r, slopes, exchanges = exchange(A, N, guess, support, gram, n, STEPS_PER_INPUT * (N + 10))

    length, total, steps = blas.dnrm2(r[:N]), blas.dasum(u), sweeps + exchanges
    ceiling = length / total
    if ceiling <= LEAST_STABILITY:
        return Neuron(np.zeros(N), np.full(p, np.nan), True, steps, u / total, ceiling * scale)
    stabilities = (slopes - r[N]) * (scale / length)
    converged = bool(ceiling - stabilities.min() / scale <= min(DUALITY_GAP, ceiling / 2))
    couplings = r[:N] * (math.sqrt(N) / length)
    return Neuron(couplings, stabilities, converged, steps, u / total, ceiling * scale)
