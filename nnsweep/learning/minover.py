"""Minover, of Krauth and Mézard (1987)."""

import math

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import padded
from nnsweep.learning.gram import spin_gram
from nnsweep.learning.neuron import STEPS_PER_PATTERN, Neuron, signed


def minover(
    inputs: NDArray, outputs: NDArray, *, c: float = 10.0, max_steps: int | None = None
) -> Neuron:
    """From J = 0, add η/N for the pattern of least J·η, until that exceeds c.

    After M steps no couplings have a stability above `ceiling` = N‖J‖/M. Once the rule stops,
    ceiling/stability ≤ N‖J‖²/(cM) ≤ 2 + 1/c for ±1 inputs; in practice the stability is short of
    the optimum by 0.4/c. On a set that is not separable it runs to its step limit.
    """
    eta = signed(inputs, outputs)
    p, N = eta.shape
    max_steps = max_steps or STEPS_PER_PATTERN * p
    # Everything is kept times N. A step adds at most (2c + 1)N to ‖NJ‖², which bounds the fields.
    whole = eta.dtype == np.int8 and N < 2**15 and N * math.sqrt((2 * c + 1) * max_steps) < 2**31
    overlaps = np.zeros((p, padded(p)), np.int16 if whole else np.float64)
    fields = np.zeros(padded(p), np.int32 if whole else np.float64)
    fields[p:] = np.iinfo(np.int32).max if whole else np.inf
    if whole:
        spin_gram(eta, np.arange(p), N, overlaps)
        overlaps[:, :p] += overlaps[:, :p].T.copy()
        np.fill_diagonal(overlaps, N)
    else:
        eta = eta.astype(np.float64)
        overlaps[:, :p] = eta @ eta.T
    counts, numbers = np.zeros(p, np.int64), np.arange(len(fields), dtype=np.int32)
    converged = _add_the_worst(overlaps, fields, numbers, float(c * N), max_steps, counts)
    return Neuron.of_counts(counts, eta, converged)


@kernel
def _add_the_worst(
    overlaps: NDArray,
    fields: NDArray,
    numbers: NDArray,
    goal: float,
    max_steps: int,
    counts: NDArray,
) -> bool:
    worst, none = np.int32(0), np.int32(len(fields))
    for _ in range(max_steps):
        counts[worst] += 1
        added = overlaps[worst]
        least = fields.dtype.type(fields[0] + added[0])
        for mu in range(len(fields)):
            fields[mu] += added[mu]
            least = min(least, fields[mu])
        if least > goal:
            return True
        # The first pattern with that field. Without a branch, the search vectorises.
        worst = none
        for mu in range(len(fields)):
            number = numbers[mu]
            worst = min(worst, number if fields[mu] == least else none)
    return False
