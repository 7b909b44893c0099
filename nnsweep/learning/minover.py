"""Minover, of Krauth and Mézard (1987)."""

import math

import numpy as np
from numpy.typing import NDArray

from nnsweep.bits import PackedSpins
from nnsweep.jit import kernel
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
    if eta.dtype == np.int8 and N < 2**15 and N * math.sqrt((2 * c + 1) * max_steps) < 2**31:
        packed = PackedSpins.of(eta)
        overlaps, fields = packed.products(packed).astype(np.int16), np.zeros(p, np.int32)
    else:
        eta = eta.astype(np.float64)
        overlaps, fields = eta @ eta.T, np.zeros(p)
    counts = np.zeros(p, np.int64)
    converged = _add_the_worst(overlaps, fields, float(c * N), max_steps, counts)
    return Neuron.of_counts(counts, eta, converged)


@kernel
def _add_the_worst(
    overlaps: NDArray, fields: NDArray, goal: float, max_steps: int, counts: NDArray
) -> bool:
    p, worst = len(fields), np.int32(0)
    for _ in range(max_steps):
        counts[worst] += 1
        added = overlaps[worst]
        least = fields.dtype.type(fields[0] + added[0])
        for mu in range(p):
            fields[mu] += added[mu]
            least = min(least, fields[mu])
        if least > goal:
            return True
        # The first pattern with that field. Without a branch, the search vectorises.
        worst = np.int32(p)
        for mu in range(p):
            worst = min(worst, np.int32(mu if fields[mu] == least else p))
    return False
