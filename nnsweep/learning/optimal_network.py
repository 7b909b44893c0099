"""The optimal couplings of all N neurons from one matrix inverse.

Let C be the patterns' overlaps and x column i of the patterns. Neuron i sees the overlaps
C − xxᵀ, whose inverse is M = C⁻¹ + vvᵀ/(1 − x·v) with v = C⁻¹x. Couplings that put the fields h on
the patterns are J = Σ w·ξ with w = Mh. At the optimum most patterns lie on the margin, h = x, and
the few others have w = 0: a small linear system for each guess of which those are.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import add_multiple
from nnsweep.learning.cholesky import factorise, solve_backward, solve_forward
from nnsweep.learning.optimal import DUALITY_GAP, optimal
from nnsweep.learning.rows import learn_rows

MAX_ROUNDS = 25
SLACK = 1e-11


def optimal_network(patterns: PackedSpins) -> Network:
    """Rows that the shared inverse does not solve with a proof are solved one by one."""
    N = patterns.N
    J, proved, rounds = np.zeros((N, N)), np.zeros(N, bool), 0
    if len(patterns) < N:
        xi = patterns.unpack().astype(np.float64)
        factor, singular = lapack.dpotrf(xi @ xi.T)
        if not singular:
            upper = lapack.dpotri(factor)[0]
            J, proved, rounds = _solve_rows(xi, np.ascontiguousarray(upper + np.triu(upper, 1).T))
    network = learn_rows(optimal, patterns, J, np.flatnonzero(~proved))
    return replace(network, steps=network.steps + rounds)


def _solve_rows(xi: NDArray, inverse: NDArray) -> tuple[NDArray, NDArray[np.bool_], int]:
    """J with rows of length 1, which rows are proved optimal, and the rounds taken."""
    spins = np.ascontiguousarray(xi.T)
    weights = spins @ inverse
    rounds = _pivot(inverse, spins, weights)
    with np.errstate(all="ignore"):  # a row without a solution fails the proof
        embedding = np.maximum(weights * spins, 0)
        J = (embedding * spins) @ xi
        np.fill_diagonal(J, 0)
        lengths = np.sqrt(np.vecdot(J, J))
        J /= lengths[:, None]
        stability, ceiling = (spins * (J @ spins)).min(axis=1), lengths / embedding.sum(axis=1)
        proved = (ceiling - stability <= DUALITY_GAP) & (stability > DUALITY_GAP)
    return J, proved, rounds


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
        for _ in range(MAX_ROUNDS):
            rounds += 1
            n = 0
            for mu in range(p):
                which[n] = mu
                n += above[mu]
            # Lift the fields of those patterns until their weights vanish.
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
                if not above[mu] and x[mu] * w[mu] < -SLACK:
                    above[mu], changes = 1, changes + 1
            for a in range(n):
                if x[which[a]] * lift[a] < -SLACK:
                    above[which[a]], changes = 0, changes + 1
            if changes == 0:
                break
    return rounds
