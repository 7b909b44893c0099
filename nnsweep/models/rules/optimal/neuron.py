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

from nnsweep.kernels.gram import real_gram, spin_gram
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import dot, padded
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.optimal import signs
from nnsweep.models.rules.optimal.active_set import exchange
from nnsweep.models.rules.optimal.adatron import adatron

STEPS_PER_INPUT = 50
# These two are in units of the inputs' root mean square.
DUALITY_GAP = 1e-9
LEAST_STABILITY = 1e-10


def optimal(inputs: NDArray, outputs: NDArray, positive: bool = False) -> Neuron:
    """Maximise the least stability exactly, over couplings of any real value, or only J ≥ 0.

    Each step is a kernel of its own. One kernel for all would save some microseconds a call, but
    take seconds longer to compile.
    """
    (p, N), flat = inputs.shape, inputs.ravel()
    are_spins = flat.dtype.kind == "i"
    scale = 1.0 if are_spins else blas.dnrm2(flat) / math.sqrt(len(flat)) or 1.0
    A = single_precision = np.zeros((p + N * positive, padded(N + 1)), np.float32)
    _fill_rows(single_precision, flat, outputs, N, scale)
    if not are_spins:  # spins are exact in single precision
        A = np.zeros(single_precision.shape)
        _fill_rows(A, flat, outputs, N, scale)

    guess, sweeps = adatron(single_precision[:p], N, positive)
    if positive:
        signs.append_bounds(A, p, N)
        guess = signs.guess_bounds(A, p, N, guess)
    support, n = _sorted_support(guess, N + 1)
    gram = np.zeros((len(support), len(support)))
    if are_spins:
        spin_gram(A, support[:n], N + 1, gram)
        if positive:
            signs.correct_gram(A, p, support[:n], gram)
    else:
        real_gram(A, support[:n], gram)
    u, r, slopes, exchanges = exchange(A, N, guess, support, gram, n, STEPS_PER_INPUT * (N + 10))
    if positive:
        signs.apply_bounds(A, p, N, u, r, slopes)
    u, slopes = u[:p], slopes[:p]
    ceiling, converged = _normalise(u, r, slopes, N, scale)
    return Neuron(r[:N], slopes, converged, sweeps + exchanges, u, ceiling)


def _compile_exchange() -> None:
    A = np.zeros((1, 1), np.float32)
    exchange(A, 0, A[0], np.zeros(1, np.int64), np.zeros((1, 1)), 0, 0)


adatron.while_waiting = _compile_exchange  # so that two cores compile the two largest steps


@kernel
def _fill_rows(A: NDArray, inputs: NDArray, outputs: NDArray, N: int, scale: float) -> None:
    for mu in range(len(outputs)):
        row, given, factor = A[mu], inputs[mu * N :], outputs[mu] / scale
        for j in range(N):
            row[j] = factor * given[j]
        row[N] = 1


@kernel
def _sorted_support(guess: NDArray, max_size: int) -> tuple[NDArray, int]:
    """Return the patterns with a positive weight, the largest first, and their number.

    Those with small weights are the likeliest to leave, and last rows are the cheapest to remove.
    """
    p, n = len(guess), 0
    support, ties = np.zeros(p, np.int64), np.zeros(p, np.int64)
    for mu in range(p):
        if guess[mu] > 0:
            rank = 0  # counting vectorises, and compiles far more quickly than a sort
            for nu in range(p):
                rank += guess[nu] > guess[mu]
            support[rank + ties[rank]] = mu
            ties[rank], n = ties[rank] + 1, n + 1
    return support[:max_size], min(n, max_size)


@kernel
def _normalise(u: NDArray, r: NDArray, slopes: NDArray, N: int, scale: float) -> tuple[float, bool]:
    """Turn u, r and the slopes into the embedding, the couplings and the stabilities, in place.

    Returns the upper bound on the stability, and whether the answer is proved.
    """
    length, total, least = math.sqrt(dot(r, r, N)), 0.0, np.inf
    for mu in range(len(u)):
        total, least = total + u[mu], min(least, slopes[mu] - r[N])
    ceiling = length / total
    separable = ceiling > LEAST_STABILITY
    for mu in range(len(u)):
        u[mu] /= total
        slopes[mu] = (slopes[mu] - r[N]) * (scale / length) if separable else np.nan
    for j in range(N):
        r[j] = r[j] * (math.sqrt(N) / length) if separable else 0.0
    met = ceiling - least / length <= min(DUALITY_GAP, ceiling / 2)
    return ceiling * scale, met or ceiling <= LEAST_STABILITY  # both are false for a NaN
