"""The optimal couplings J = ±1. Finding them is NP-hard."""

import math

import numpy as np
from numpy.typing import NDArray

from nnsweep import theory
from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.papers import KRAUTH_MEZARD_1989
from nnsweep.models.rules.binary.belief_propagation import BeliefPropagation
from nnsweep.models.rules.binary.branch_and_bound import search
from nnsweep.models.rules.rule import CALL_SECONDS, Rule, StepLimit

BISECTIONS = 10
MAX_SIZE = 2000  # beyond about N = 70 the search gives its best couplings without a proof


class Binary(Rule):
    """The greatest stability with J = ±1, negative or not, proved by branch and bound.

    If nine tenths of `max_steps` do not settle it, the rest is spent on lowering `ceiling`.
    """

    name = "binary"
    papers = ("Krauth and Opper, J. Phys. A 22, L519 (1989)", KRAUTH_MEZARD_1989)
    exact = discrete = True
    formulas = {"capacity": theory.binary_capacity, "stability": theory.binary_stability}

    max_steps: StepLimit = 200_000_000
    """The most bounds to compute, counted in blocks of 64 × 64 inputs."""

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        return _solve(inputs, outputs, self.max_steps)

    def check(self, p: int, N: int, kappa: float, network: bool) -> None:
        super().check(p, N, kappa, network)
        if max(p, N) > MAX_SIZE:
            raise ValueError(
                f"p and N may not exceed {MAX_SIZE:,} for {self.name}; try {BeliefPropagation.name}"
            )

    def neuron_seconds(self, p: int, N: int, real_inputs: bool = False) -> float:
        exponent = 0.45 * N + 2 if real_inputs else 0.28 * N
        return CALL_SECONDS + 1.4e-7 * min(2 ** min(exponent, 60), self.max_steps)


def _solve(inputs: NDArray, outputs: NDArray, max_steps: int) -> Neuron:
    eta = signed(inputs, outputs).astype(np.float64)
    problem, root_N = _Problem(eta), math.sqrt(eta.shape[1])
    ceiling = np.abs(problem.eta).sum(axis=1).min()
    proved = problem.search_above(problem.best, max_steps - max_steps // 10)

    if not proved:  # at large N the search hardly leaves its first branch
        guess = BeliefPropagation(max_steps=min(max_steps, 2000)).train_neuron(inputs, outputs)
        problem.keep_if_better(guess.couplings)

    # Without a proof, bisection finds a field that no couplings exceed, which is the ceiling.
    unproved = problem.best
    for _ in range(0 if proved else BISECTIONS):
        floor = problem.round_down((max(unproved, problem.best) + ceiling) / 2)
        if problem.search_above(floor, max_steps // 10 // BISECTIONS):
            ceiling = max(floor, problem.best)
        else:
            unproved = floor

    proved, stabilities = bool(proved or ceiling <= problem.best), eta @ problem.J / root_N
    ceiling = stabilities.min() if proved else ceiling * problem.unit / root_N
    return Neuron(problem.J, stabilities, proved, problem.steps, ceiling=float(ceiling))


class _Problem:
    """The patterns scaled to order 1, the best couplings J so far, and their least field `best`."""

    def __init__(self, eta: NDArray[np.float64]) -> None:
        sizes = np.abs(eta)
        self.unit = float(sizes.max()) or 1.0
        if (sizes == self.unit).all():
            # A flip moves every field by ±2, so modulo 4 the fields depend only on whether the
            # number of J = −1 is even. In each case half the patterns must exceed the least field
            # by 2, so a search for each case prunes far more than a single search for both.
            self.modulus, shifts = 4, [0, 2]
        elif (sizes[sizes > 0] == self.unit).all():
            self.modulus, shifts = 2, [0]
        else:  # the unit is a power of two, so that dividing by it causes no rounding
            spread = self.unit * math.sqrt(np.mean((sizes / self.unit) ** 2))
            self.modulus, shifts, self.unit = 0, [0], 2.0 ** round(math.log2(spread))
        self.eta, self.steps = eta / self.unit, 0
        self.classes = [self.eta.sum(axis=1) + shift for shift in shifts]
        self.best = -math.inf
        self.keep_if_better(np.where(self.eta.sum(axis=0) < 0, -1.0, 1.0))  # clipped Hebb

    def round_down(self, field: float) -> float:
        return math.floor(field) if self.modulus else field

    def search_above(self, floor: float, budget: int) -> bool:
        """Look for a least field above the floor, and say whether the search was complete."""
        complete, end = True, self.steps + budget
        for k, residues in enumerate(self.classes):
            share = (end - self.steps) // (len(self.classes) - k)
            J, steps, proved = search(
                self.eta, max(floor, self.best), residues, self.modulus, share
            )
            self.steps, complete = self.steps + steps, complete and proved
            if J is not None:
                self.keep_if_better(J)
        return complete

    def keep_if_better(self, J: NDArray) -> None:
        if (least := float((self.eta @ J).min())) > self.best:
            self.J, self.best = J, least
