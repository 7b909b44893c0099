"""The exact number of couplings J = ±1 that store a set.

J is cut into three parts. For each pattern, the 2^k settings of the first part are sorted by their
field. Once the other two parts are given, the settings that store a pattern are those from some
rank on, and are looked up as a set of bits. The solutions are the intersection of these sets.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.bits import all_spins
from nnsweep.kernels.jit import kernel, popcount

MAX_N, MAX_PATTERNS = 40, 1000
TIE = 1e-12  # a field within this share of Σ|η| from the threshold counts as equal to it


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
    # above[μ, r] is the set of the first part's settings that have rank r or higher for pattern μ.
    above = np.zeros((p, settings + 1, words), np.int64)
    for mu in range(p):
        for rank in range(settings - 1, -1, -1):
            for w in range(words):
                above[mu, rank, w] = above[mu, rank + 1, w]
            above[mu, rank, order[mu, rank] // 64] |= 1 << order[mu, rank] % 64

    n, found = second.shape[1], 0
    survivors, sets = np.zeros(n, np.int64), np.zeros((n, words), np.int64)
    ranks = np.zeros(n, np.int64)
    for third in range(needed.shape[1]):
        left = n
        for i in range(n):
            survivors[i] = i
            for w in range(words):
                sets[i, w] = -1
        for mu in range(p):
            # All the bisections advance together, so that the processor can overlap their loads.
            for i in range(left):
                ranks[i] = 0
            stride = settings
            while stride:
                stride //= 2
                for i in range(left):
                    level = levels[mu, ranks[i] + max(stride - 1, 0)]
                    too_low = level + second[mu, survivors[i]] <= needed[mu, third]
                    ranks[i] += max(stride, 1) * too_low
            before, left = left, 0
            for i in range(before):
                setting, rank, any_left = survivors[i], ranks[i], 0
                for w in range(words):
                    sets[setting, w] &= above[mu, rank, w]
                    any_left |= sets[setting, w]
                survivors[left] = setting
                left += any_left != 0
        for i in range(left):
            for w in range(words):
                found += popcount(sets[survivors[i], w])
    return found
