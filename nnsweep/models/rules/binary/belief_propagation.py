"""Couplings J = ±1 by reinforced belief propagation (Braunstein and Zecchina 2006)."""

import math

import numpy as np
from numpy.typing import NDArray
from pydantic import FiniteFloat

from nnsweep import theory
from nnsweep.dynamics.spins import DECIMALS
from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import add_multiple, dot, single_dot
from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.papers import KRAUTH_MEZARD_1989
from nnsweep.models.rules.rule import CALL_SECONDS, Rule, StepLimit

FIRST_RATE = 0.01
RATE_FACTOR = 0.6  # each new run has this multiple of the last one's rate
DAMPING = 0.5


class BeliefPropagation(Rule):
    """J = ±1 with stability above κ by reinforced belief propagation; a failure proves nothing.

    Each coupling has a mean m = tanh h, and each pattern's field is taken to be Gaussian. In
    step t, h keeps the share 1 − (1 − r)^t of its last value, which freezes m to ±1. A run that
    freezes without a solution starts again at a lower rate r.
    """

    name = "binary_bp"
    papers = (
        "Braunstein and Zecchina, Phys. Rev. Lett. 96, 030201 (2006)",
        KRAUTH_MEZARD_1989,
    )
    discrete = True
    formulas = {"solutions_exist_up_to": theory.binary_capacity}

    kappa: FiniteFloat = 0.0
    """The stability to reach."""
    max_steps: StepLimit = 15_000
    """The most iterations for each neuron."""

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        return _solve(inputs, outputs, self.kappa, self.max_steps)

    def neuron_seconds(self, p: int, N: int, real_inputs: bool = False) -> float:
        return CALL_SECONDS + 2e-10 * p * N * min(self.max_steps, 300 if p < 0.72 * N else math.inf)


def _solve(inputs: NDArray, outputs: NDArray, kappa: float, max_steps: int) -> Neuron:
    eta, bias = signed(inputs, outputs), inputs.mean(axis=0, dtype=np.float64)
    N = eta.shape[1]
    needed = (kappa + 10.0**-DECIMALS) * math.sqrt(N)
    spreads = np.sqrt(np.mean((inputs - bias) ** 2, axis=1))
    spreads = spreads.clip(np.abs(bias).max() / 10 or spreads.max() / 10 or 1.0)  # keeps them > 0
    rate, steps, tried = FIRST_RATE, 0, []
    while steps < max_steps:
        J = np.ones(N, np.float32)
        steps += _reinforce(eta, outputs / spreads, bias, needed, rate, max_steps - steps, J)
        fields = eta @ J.astype(np.float64)
        tried.append((fields.min(), J, fields))
        if fields.min() > needed:
            break
        rate *= RATE_FACTOR
    least, J, fields = max(tried, key=lambda attempt: attempt[0])
    return Neuron(J.astype(np.float64), fields / math.sqrt(N), bool(least > needed), steps)


@kernel
def _reinforce(
    eta: NDArray, gains: NDArray, bias: NDArray, needed: float, rate: float, budget: int, J: NDArray
) -> int:
    """Make one run, which leaves its couplings in J; return the number of steps.

    As in the TAP equations, there is one message for each coupling and each pattern, and Onsager's
    reaction term removes a message's effect on itself. That needs uncorrelated inputs. So the part
    M = bias·J that all fields share is a variable of its own, and a Lagrange multiplier ties it to
    the couplings. `gains` are the outputs, each divided by the standard deviation of its input.
    """
    p, N = eta.shape
    h, m, push = np.zeros(N, np.float32), np.zeros(N, np.float32), np.zeros(N, np.float32)
    force, variance = np.zeros(p), float(N)
    M, multiplier, shared, shared_variance = 0.0, 0.0, 0.0, dot(bias, bias, N)
    for step in range(1, budget + 1):
        width, reaction, push_M, reaction_M = math.sqrt(variance), 0.0, 0.0, 0.0
        for mu in range(p):
            mean = abs(gains[mu]) * (single_dot(eta[mu], m) - needed) + gains[mu] * (M - shared)
            z = mean / width - width * force[mu]
            hazard = _hazard(z)
            force[mu] = DAMPING * force[mu] + (1 - DAMPING) * hazard / width
            add_multiple(push, np.float32(force[mu] * abs(gains[mu])), eta[mu], N)
            stiffness = hazard * (hazard + z) / variance
            reaction += stiffness
            push_M += gains[mu] * force[mu]
            reaction_M += gains[mu] ** 2 * stiffness
        cavity = shared - shared_variance * multiplier
        multiplier = (push_M + reaction_M * (M - cavity)) / (1 + reaction_M * shared_variance)
        M = cavity + shared_variance * multiplier

        kept, variance, shared, shared_variance = 1 - (1 - rate) ** step, 0.0, 0.0, 0.0
        for j in range(N):
            h[j] = push[j] + (multiplier - push_M) * bias[j] + reaction * m[j] + kept * h[j]
            m[j], push[j], J[j] = 1 - 2 / (math.exp(2 * h[j]) + 1), 0, -1 if h[j] < 0 else 1
            variance += 1 - m[j] * m[j]
            shared += bias[j] * m[j]
            shared_variance += bias[j] ** 2 * (1 - m[j] * m[j])
        if _stores(eta, J, needed) or variance < 0.5 or kept > 0.999:
            return step
    return budget


@inner
def _hazard(z: float) -> float:
    """The normal density divided by the normal distribution function, φ(z)/Φ(z)."""
    if z < -25:  # both would underflow
        return -z - 1 / z
    return math.sqrt(2 / math.pi) * math.exp(-z * z / 2) / math.erfc(-z / math.sqrt(2))


@inner
def _stores(eta: NDArray, J: NDArray, needed: float) -> bool:
    mu = 0
    while mu < len(eta) and dot(eta[mu], J, len(J)) > needed:
        mu += 1
    return mu == len(eta)
