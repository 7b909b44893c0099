"""The problem in `optimal`, with every coupling J ≥ 0.

Each bound J_j ≥ 0 is one more row of A, after the p patterns: a pattern with input j alone, whose
last entry is 0 since it need only reach a margin of 0. At the minimum the bounds' weights cancel
the negative entries of Σ u·η, so J is the positive part of that sum. Its length is the ceiling.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import add_multiple, dot


@kernel
def append_bounds(A: NDArray, p: int, N: int) -> None:
    """Fill the rows from p on. They have a pattern's length, so that all weights are comparable."""
    for j in range(N):
        A[p + j, j] = np.sqrt(N)


@kernel
def guess_bounds(A: NDArray, p: int, N: int, of_patterns: NDArray) -> NDArray:
    """Extend the patterns' weights to the bounds, which cancel the negative entries of Σ u·η."""
    guess, total = np.zeros(len(A), np.float32), np.zeros(N, np.float32)
    for mu in range(p):
        guess[mu] = of_patterns[mu]
        add_multiple(total, guess[mu], A[mu], N)
    for j in range(N):
        guess[p + j] = max(-total[j], 0) / A[p + j, j]
    return guess


@kernel
def correct_gram(A: NDArray, p: int, chosen: NDArray, gram: NDArray) -> None:
    """Correct the products that involve a bound, since `spin_gram` reads every row as ±1."""
    for a in range(len(chosen)):
        j = chosen[a] - p
        if j >= 0:
            for b in range(len(chosen)):
                gram[max(a, b), min(a, b)] = np.float64(A[p + j, j]) * A[chosen[b], j]


@kernel
def apply_bounds(A: NDArray, p: int, N: int, u: NDArray, r: NDArray, slopes: NDArray) -> None:
    """Make r the positive part of Σ u·η, so that a coupling at its bound is exactly 0."""
    for j in range(N):
        r[j] = max(r[j] - u[p + j] * A[p + j, j], 0.0)
    for mu in range(p):
        slopes[mu] = dot(A[mu], r, N + 1)
