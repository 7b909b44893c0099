"""Minover, of Krauth and Mézard (1987)."""

import math

import numpy as np
from numpy.typing import NDArray

from nnsweep import theory
from nnsweep.declarations.values import Positive
from nnsweep.kernels.gram import mirror, spin_gram
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import padded
from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.papers import KRAUTH_MEZARD_1987
from nnsweep.models.rules.additive import AdditiveRule
from nnsweep.models.rules.rule import MAX_SIDE


def _learning_time(N: int, alpha: float, m: float, c: float) -> float:
    """The number of steps for large c (Opper 1988)."""
    kappa = theory.gardner_stability(alpha, m)
    return c * N / kappa**2 if kappa > 0 else math.nan


class Minover(AdditiveRule):
    """From J = 0, add η/N for the pattern of least J·η, until that exceeds c.

    After M steps no couplings have a stability above `ceiling` = N‖J‖/M. Once the rule stops,
    ceiling/stability ≤ N‖J‖²/(cM) ≤ 2 + 1/c for ±1 inputs; in practice the stability is short of
    the optimum by 0.4/c. On a set that is not separable it runs to its step limit.
    """

    name = "minover"
    papers = (KRAUTH_MEZARD_1987,)
    formulas = {"steps": _learning_time}

    c: Positive = 10.0
    """The field that every pattern must exceed. A larger one gets closer to the optimum."""

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        return _learn(inputs, outputs, self.c, self.step_limit(len(inputs)))

    def check(self, p: int, N: int, kappa: float, network: bool) -> None:
        super().check(p, N, kappa, network)
        if p > MAX_SIDE:
            raise ValueError(
                f"p may not exceed {MAX_SIDE:,} for {self.name}, which keeps a p × p matrix"
            )


def _learn(inputs: NDArray, outputs: NDArray, c: float, max_steps: int) -> Neuron:
    eta = signed(inputs, outputs)
    p, N = eta.shape

    def steps_in_int32(factor: int) -> int:
        """The steps for which N·factor·field fits int32. Each adds at most (2c + 1)N to ‖NJ‖²."""
        return int(((2**31 // factor - 2) / N) ** 2 / (2 * c + 1))

    whole = eta.dtype == np.int8 and N < 2**15 and max_steps <= steps_in_int32(1)
    overlaps = np.zeros((p, padded(p)), np.int16 if whole else np.float64)
    fields: NDArray = np.zeros(padded(p), np.int32 if whole else np.float64)
    fields[p:] = np.iinfo(np.int32).max if whole else np.inf
    counts, numbers = np.zeros(p, np.int64), np.arange(len(fields), dtype=np.int32)

    def add(steps: int, factor: int) -> bool:
        goal = float(c * N if factor == 1 else (math.floor(c * N) + 1) * factor - 1)
        return _add(overlaps, fields, numbers, factor, fields.argmin(), goal, steps, counts)

    if not whole:
        eta = eta.astype(np.float64)
        overlaps[:, :p] = eta @ eta.T
        return Neuron.of_counts(counts, inputs, outputs, add(max_steps, 1))
    spin_gram(eta, np.arange(p), N, overlaps)
    mirror(overlaps)
    # While they fit into int32, the fields carry their pattern's index in their low bits. The
    # least field then names its pattern, and no search is needed.
    factor = 1 << p.bit_length()
    fields[:p] = numbers[:p]
    converged = add(early := min(max_steps, steps_in_int32(factor)), factor)
    fields[:p] //= factor
    return Neuron.of_counts(counts, inputs, outputs, converged or add(max_steps - early, 1))


@kernel
def _add(
    overlaps: NDArray,
    fields: NDArray,
    numbers: NDArray,
    factor: int,
    first: int,
    goal: float,
    steps: int,
    counts: NDArray,
) -> bool:
    """Repeatedly add the pattern of least field. The fields are multiplied by `factor`."""
    worst, none = np.int32(first), np.int32(len(fields))
    for _ in range(steps):
        counts[worst] += 1
        added = overlaps[worst]
        least = fields.dtype.type(fields[0] + factor * added[0])
        for mu in range(len(fields)):
            fields[mu] += factor * added[mu]
            least = min(least, fields[mu])
        if least > goal:
            return True
        if factor > 1:
            worst = np.int32(int(least) & factor - 1)
            continue
        # Find the first pattern with that field. The loop has no branch, so that it vectorises.
        worst = none
        for mu in range(len(fields)):
            number = numbers[mu]
            worst = min(worst, number if fields[mu] == least else none)
    return False
