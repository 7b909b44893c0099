"""The couplings of greatest stability with every |J| ≤ 1, as a linear programme.

With η = output·input, the programme is

    maximise t, with |J| ≤ 1 and the slacks s = (J·η − t)/‖η‖ ≥ 0.

Its dual is to minimise ‖Σ u·η‖₁ over weights u ≥ 0 that sum to 1. Any J bounds the optimum from
below and any u from above, so the answer is proved if the two bounds meet.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

from nnsweep.kernels.vectors import padded
from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.rules.max_norm.simplex import maximise
from nnsweep.models.rules.optimal.neuron import STEPS_PER_INPUT, optimal

DUALITY_GAP = 1e-7  # of the inputs' root mean square; random patterns reach about 1e-12
# The first nearly always succeeds. But patterns that are equal to eight digits or more can force
# tiny pivots, which lose precision, and a stronger perturbation steers clear of those.
PERTURBATIONS = (1e-11, 1e-9, 1e-8, 1e-7)


def max_norm(inputs: NDArray, outputs: NDArray) -> Neuron:
    """Maximise the least stability exactly, or prove that no couplings store the set."""
    # J = 0 is always feasible, so the programme itself cannot tell that a set is not separable.
    if (spherical := optimal(inputs, outputs)).inseparable:
        return spherical
    eta = signed(inputs, outputs).astype(np.float64)
    root_N, scale = math.sqrt(eta.shape[1]), blas.dnrm2(eta.ravel()) / math.sqrt(eta.size)
    steps = 0
    for perturbation in PERTURBATIONS:
        J, u, pivots = _solve(eta / scale, perturbation)
        stabilities, steps = eta @ J / root_N, steps + pivots
        best_possible = np.abs(u @ eta).sum() / root_N
        if 0 < stabilities.min() >= best_possible - DUALITY_GAP * scale:
            return Neuron(J, stabilities, True, steps)
    # Rounding hides a stability below about 1e-9. The best couplings on the sphere then stand in.
    J = spherical.couplings / np.abs(spherical.couplings).max()
    return Neuron(J, eta @ J / root_N, False, steps)


def _solve(eta: NDArray, perturbation: float) -> tuple[NDArray, NDArray, int]:
    """Return J, u and the number of pivots.

    The variables are numbered: the N couplings, the p slacks, t, and a zero that pads the rows.
    """
    (p, N), lengths = eta.shape, np.sqrt(np.vecdot(eta, eta))
    slacks, t, zero = slice(N, N + p), N + p, N + p + 1
    lower, upper = np.zeros((2, zero + 1))
    lower[:N], upper[:N] = -1, 1
    upper[slacks] = 2 * math.sqrt(N)  # while t ≥ 0, no slack can exceed half of this
    lower[t], upper[t] = -np.inf, np.inf

    # At the start the shortest pattern lies on the margin, so t takes the row of its slack.
    first = lengths.argmin()
    basic, nonbasic = np.arange(N, N + p), np.full(padded(N + 1), zero)
    basic[first], nonbasic[:N], nonbasic[N] = t, np.arange(N), N + first
    tableau = np.zeros((p + 1, len(nonbasic)))
    tableau[:p, :N], tableau[:p, N] = eta - eta[first], lengths[first]
    tableau[:p] /= lengths[:, None]
    tableau[first, :N], tableau[first, N] = eta[first], -lengths[first]

    # Patterns of ±1 leave many vertices equally good, among which the method could cycle. So it
    # maximises t plus a tiny irregular function of J, while u is read from the row of t itself.
    irregular = np.sin(np.arange(1.0, N + 1) ** 2)
    tableau[p] = tableau[first]
    tableau[p, :N] += perturbation * lengths[first] / math.sqrt(N) * irregular

    x = np.where(tableau[p] > 0, upper[nonbasic], lower[nonbasic])
    pivots = maximise(tableau, basic, nonbasic, lower, upper, x, STEPS_PER_INPUT * (N + 10))

    values, multipliers = np.zeros((2, zero + 1))
    values[basic], values[nonbasic] = tableau[:p] @ x, x
    multipliers[nonbasic] = -tableau[first]
    u = multipliers[slacks].clip(0) / lengths
    return values[:N].clip(-1, 1), u / u.sum(), pivots
