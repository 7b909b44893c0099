"""The exact number of couplings J = ±1 that store a set.

J is cut into three parts. For each pattern, the 2^k settings of the first are sorted by their
field, so those that make up any given shortfall are a bit set that can be looked up. For each
setting of the other two parts, the patterns' sets are intersected.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.bits import all_spins
from nnsweep.kernels.jit import kernel, popcount

MAX_N, MAX_PATTERNS = 40, 1000
TIE = 1e-12  # of a pattern's Σ|η|: a field this close to the threshold is on it


def check_countable(p: int, N: int) -> None:
    if N > MAX_N:
        raise ValueError(
            f"N may not exceed {MAX_N} for counting, whose time doubles with each input"
        )
    if p > MAX_PATTERNS:
        raise ValueError(f"p may not exceed {MAX_PATTERNS:,} for counting")


def count(eta: NDArray, kappa: float) -> int:
    """How many J have J·η > κ√N for every row η."""
    eta, N = eta.astype(np.float64), eta.shape[1]
    needed = kappa * math.sqrt(N) + TIE * np.abs(eta).sum(axis=1)
    k = min(N // 3 + 2, 11, N)
    parts = np.split(eta, [k, (k + N + 1) // 2], axis=1)
    first, second, third = (part @ all_spins(part.shape[1]).T for part in parts)
    order = first.argsort(axis=1)
    levels = np.take_along_axis(first, order, axis=1)
    return int(_count(levels, order, second, needed[:, None] - third))


@kernel
def _count(levels: NDArray, order: NDArray, second: NDArray, needed: NDArray) -> int:
    p, settings = levels.shape
    words = -(-settings // 64)
    # above[μ, r] is the set of those from rank r on.
    above = np.zeros((p, settings + 1, words), np.int64)
    for mu in range(p):
        for rank in range(settings - 1, -1, -1):
            for w in range(words):
                above[mu, rank, w] = above[mu, rank + 1, w]
            above[mu, rank, order[mu, rank] // 64] |= 1 << order[mu, rank] % 64

    n, found = second.shape[1], 0
    alive, sets = np.zeros(n, np.int64), np.zeros((n, words), np.int64)
    ranks = np.zeros(n, np.int64)
    for outer in range(needed.shape[1]):
        left = n
        for i in range(n):
            alive[i] = i
            for w in range(words):
                sets[i, w] = -1
        for mu in range(p):
            # All the bisections advance together, which keeps the processor busy.
            for i in range(left):
                ranks[i] = 0
            stride = settings
            while stride:
                stride //= 2
                for i in range(left):
                    level = levels[mu, ranks[i] + max(stride - 1, 0)]
                    ranks[i] += max(stride, 1) * (level + second[mu, alive[i]] <= needed[mu, outer])
            before, left = left, 0
            for i in range(before):
                inner, rank, any_left = alive[i], ranks[i], 0
                for w in range(words):
                    sets[inner, w] &= above[mu, rank, w]
                    any_left |= sets[inner, w]
                alive[left] = inner
                left += any_left != 0
        for i in range(left):
            for w in range(words):
                found += popcount(sets[alive[i], w])
    return found
