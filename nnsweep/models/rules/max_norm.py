"""The best stability in a box: Krauth and Mézard's (1987) linear programme."""

import math

import numpy as np
import scipy
from numpy.typing import NDArray

from nnsweep import theory
from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.papers import KRAUTH_MEZARD_1987
from nnsweep.models.rules.optimal.neuron import optimal
from nnsweep.models.rules.optimal.rule import separable_share
from nnsweep.models.rules.rule import Rule

DUALITY_GAP = 1e-7  # of the inputs' root mean square; HiGHS works to about that


class MaxNorm(Rule):
    """The greatest κ with J·η ≥ κ√N and every |J| ≤ 1, exactly, by HiGHS.

    One step then corrects any cue with fewer than `radius` = κ√N/2 wrong inputs.
    """

    name = "max_norm"
    papers = (KRAUTH_MEZARD_1987,)
    exact = convex = True
    formulas = {
        "capacity": lambda kappa: theory.box_capacity(kappa) if kappa >= 0 else math.nan,
        "stored": separable_share,
        "stability": theory.box_stability,
    }

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        return _solve(inputs, outputs)

    def neuron_seconds(self, p: int, N: int, real_inputs: bool = False) -> float:
        return 3e-3 + 7e-9 * p * N**2


def _solve(inputs: NDArray, outputs: NDArray) -> Neuron:
    # J = 0 is always feasible, so the programme itself cannot tell that a set is not separable.
    if (spherical := optimal(inputs, outputs)).inseparable:
        return spherical
    eta = signed(inputs, outputs).astype(np.float64)
    (p, N), scale = eta.shape, math.sqrt(np.vdot(eta, eta) / eta.size)
    rows, bounds = np.ones((p, N + 1)), np.full((N + 1, 2), (-1.0, 1.0))
    rows[:, :N], bounds[N] = eta / -scale, (0, math.inf)  # the last unknown is κ√N
    solved = scipy.optimize.linprog(
        c=-np.eye(1, N + 1, N)[0],
        A_ub=rows,
        b_ub=np.zeros(p),
        bounds=bounds,
        options={"presolve": False},
    )
    if not solved.success:
        J = spherical.couplings / np.abs(spherical.couplings).max()
        return Neuron(J, eta @ J / math.sqrt(N), False, solved.nit)
    J, weights = solved.x[:N].clip(-1, 1), (-solved.ineqlin.marginals).clip(0)
    stabilities = eta @ J / math.sqrt(N)
    best_possible = np.abs(weights @ eta).sum() / weights.sum() / math.sqrt(N)
    converged = bool(0 < stabilities.min() >= best_possible - DUALITY_GAP * scale)
    return Neuron(J, stabilities, converged, solved.nit)
