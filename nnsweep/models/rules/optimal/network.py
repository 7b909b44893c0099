"""The optimal couplings of all N neurons from one matrix inverse.

Let C be the patterns' overlaps and x column i of the patterns. Neuron i sees the overlaps
C − xxᵀ, whose inverse is M = C⁻¹ + vvᵀ/(1 − x·v) with v = C⁻¹x. Couplings that put the fields h on
the patterns are J = Σ w·ξ with w = Mh. At the optimum most patterns lie on the margin, h = x, and
the few others have w = 0. Each guess of which those are leads to a small linear system.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.gram import gram_of, mirror
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import add_multiple, dot
from nnsweep.models.rules.optimal.cholesky import (
    INDEPENDENT,
    factorise,
    solve_backward,
    solve_forward,
)
from nnsweep.models.rules.optimal.neuron import DUALITY_GAP, optimal
from nnsweep.models.rules.rows import learn_rows

MAX_ROUNDS = 25
TOLERANCE = 1e-11
MIN_PROVABLE_STABILITY = 1e-3  # a smaller one loses too many digits to cancellation


def optimal_network(patterns: PackedSpins) -> Network:
    """Rows that the shared inverse does not solve with a proof are solved one by one."""
    N = patterns.N
    solved = _solve_rows(patterns) if len(patterns) < N else None
    J, proved, rounds = solved or (np.zeros((N, N), order="F"), np.zeros(N, bool), 0)
    return learn_rows(optimal, patterns, J, np.flatnonzero(~proved), rounds)


def _solve_rows(patterns: PackedSpins) -> tuple[NDArray, NDArray[np.bool_], int] | None:
    """Return J with rows of length 1, which rows are proved optimal, and the rounds of pivoting.

    The result is None if C has no inverse.
    """
    overlaps = gram_of(patterns.unpack())
    factor, singular = lapack.dpotrf(overlaps.T)
    # Rounding can leave a tiny positive pivot where the patterns are linearly dependent.
    if singular or factor.diagonal().min() ** 2 < INDEPENDENT * patterns.N:
        return None
    inverse = lapack.dpotri(factor, overwrite_c=True)[0].T
    mirror(inverse)
    mirror(overlaps)
    spins = patterns.transposed().unpack().astype(np.float64)
    weights = spins @ inverse
    rounds = _pivot(inverse, spins, weights)
    proved = np.zeros(patterns.N, bool)
    _normalise_and_certify(spins, weights, weights @ overlaps, proved)
    return (spins @ weights.T).T, proved, rounds


@kernel
def _normalise_and_certify(
    spins: NDArray, weights: NDArray, fields: NDArray, proved: NDArray
) -> None:
    """Scale each w so that its row of J has length 1, and check the row's proof of optimality.

    A row is proved if its stability equals the upper bound 1/Σ x·w, and is set to 0 otherwise.
    `fields` are Cw, from which the self-coupling's part x(x·w) has yet to be subtracted.
    """
    p = spins.shape[1]
    for i in range(len(spins)):
        x, w, h = spins[i], weights[i], fields[i]
        total, least = dot(x, w, p), np.inf
        length = np.sqrt(dot(w, h, p) - total * total)
        for mu in range(p):
            least = min(least, x[mu] * h[mu] - total)
        ceiling = length / total
        proved[i] = (
            ceiling > MIN_PROVABLE_STABILITY and abs(ceiling - least / length) <= DUALITY_GAP
        )
        for mu in range(p):
            w[mu] = w[mu] / length if proved[i] else 0.0


@kernel
def _pivot(inverse: NDArray, spins: NDArray, weights: NDArray) -> int:
    """Turn each row of `weights` from v into w, by block pivoting; return the rounds taken."""
    N, p = spins.shape
    L, v, lift = np.zeros((p, p)), np.zeros(p), np.zeros(p)
    above, which = np.zeros(p, np.int32), np.zeros(p, np.int32)  # the patterns above the margin
    rounds = 0
    for i in range(N):
        x, w, remainder = spins[i], weights[i], 1.0
        for mu in range(p):
            v[mu], above[mu] = w[mu], x[mu] * w[mu] < 0
            remainder -= x[mu] * v[mu]
        if remainder < INDEPENDENT:  # the other spins are linearly dependent, so there is no M
            for mu in range(p):
                w[mu] = 0.0
            continue
        for _ in range(MAX_ROUNDS):
            rounds += 1
            n = 0
            for mu in range(p):
                which[n] = mu
                n += above[mu]
            # Raise the fields of the patterns above the margin until their weights vanish.
            for a in range(n):
                row, share = inverse[which[a]], v[which[a]] / remainder
                for b in range(a + 1):
                    L[a, b] = row[which[b]] + share * v[which[b]]
                lift[a] = -share
            if factorise(L, n) < n:
                break
            solve_forward(L, n, lift)
            solve_backward(L, n, lift)

            along_v = 1.0
            for a in range(n):
                along_v += lift[a] * v[which[a]]
            for mu in range(p):
                w[mu] = along_v / remainder * v[mu]
            for a in range(n):
                add_multiple(w, lift[a], inverse[which[a]], p)

            changes = 0
            for mu in range(p):
                if not above[mu] and x[mu] * w[mu] < -TOLERANCE:
                    above[mu], changes = 1, changes + 1
            for a in range(n):
                if x[which[a]] * lift[a] < -TOLERANCE:
                    above[which[a]], changes = 0, changes + 1
            if changes == 0:
                break
        for mu in range(p):
            w[mu] = w[mu] if x[mu] * w[mu] > 0 else 0.0  # the ceiling holds only for x·w ≥ 0
    return rounds
