"""The exact solution of the problem in `optimal`, by exchanging patterns of its support.

The support is the set of patterns with a weight u > 0. At the optimum they lie on the margin.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import add_multiple, dot
from nnsweep.models.rules.optimal.cholesky import (
    INDEPENDENT,
    factorise,
    remove_row,
    solve_backward,
    solve_forward,
)

# The rows of A have entries of order 1, so these tolerances are absolute.
VIOLATION = 1e-11  # a pattern must lie this far below the margin to enter the support
ZERO_RESIDUAL = 1e-12  # a residual this short counts as zero
ROUNDING = 1e-15  # a Gram matrix cannot resolve an angle whose sin² is smaller
ADDED_PER_ROUND = 8


@kernel
def exchange(
    A: NDArray, N: int, guess: NDArray, support: NDArray, L: NDArray, n: int, max_steps: int
) -> tuple[NDArray, NDArray, NDArray, int]:
    """Minimise ‖r‖, r = Aᵀu − e, over u ≥ 0; return u, r, the slopes A·r and the steps taken.

    This is Lawson and Hanson's active-set method. It starts from the weights `guess` on the rows
    `support[:n]`, whose Gram matrix is in L. Each round adds the patterns that lie below the
    margin, and then descends to the minimum on the support.

    Close to capacity r is far shorter than the terms of Aᵀu, so computing it from u would lose
    digits. It is therefore updated step by step, which keeps it orthogonal to the support.
    """
    p, width = A.shape
    u, r, slopes = np.zeros(p), np.zeros(width), np.zeros(p)
    y, direction = np.zeros(len(L)), np.zeros(len(L))
    n = factorise(L, n)
    r[N] = -1
    for k in range(n):
        i = support[k]
        u[i] = guess[i]
        add_multiple(r, u[i], A[i], width)

    steps = 0
    while True:
        length = np.sqrt(dot(r, r, width))
        support_slope = 0.0
        for i in range(p):
            slopes[i] = dot(A[i], r, width)
            if u[i] > 0:
                support_slope = max(support_slope, abs(slopes[i]))
        if length <= ZERO_RESIDUAL or steps >= max_steps:
            return u, r, slopes, steps

        before = n
        if steps > 0:  # the first round only minimises on the support that it was given
            n = _add_violators(A, u, slopes, VIOLATION * length, support, L, n)
        if steps > 0 and n == before and support_slope <= VIOLATION * length:
            return u, r, slopes, steps

        for k in range(n):
            y[k] = -slopes[support[k]]
        solve_forward(L, n, y)
        n, descents = _descend(A, u, r, support, L, n, y, direction)
        steps += descents


@inner
def _add_violators(
    A: NDArray, u: NDArray, slopes: NDArray, tolerance: float, support: NDArray, L: NDArray, n: int
) -> int:
    """Append the patterns with a negative slope to the support, worst first; return its size."""
    p, width = A.shape
    before = n
    tried = np.zeros(p)
    for k in range(n):
        tried[support[k]] = 1
    for _ in range(ADDED_PER_ROUND):
        worst, lowest = -1, -tolerance
        for i in range(p):
            if slopes[i] < lowest and tried[i] == 0:
                worst, lowest = i, slopes[i]
        if worst < 0 or n == len(L):
            break
        tried[worst] = 1
        row = L[n]
        for k in range(n):
            row[k] = dot(A[support[k]], A[worst], width)
        solve_forward(L, n, row)
        square = dot(A[worst], A[worst], width)
        distance_squared = square - dot(row, row, n)
        # The worst pattern enters even if it is nearly dependent on the support. The descent then
        # drops another pattern in its place.
        if n == before or distance_squared > INDEPENDENT * square:
            row[n] = np.sqrt(max(distance_squared, ROUNDING * square))
            support[n] = worst
            n += 1
    return n


@inner
def _descend(
    A: NDArray,
    u: NDArray,
    r: NDArray,
    support: NDArray,
    L: NDArray,
    n: int,
    y: NDArray,
    direction: NDArray,
) -> tuple[int, int]:
    """Move u and r along the Newton direction L⁻ᵀy, dropping each pattern whose u reaches 0.

    Returns the size of the support and the number of moves.
    """
    p, width = A.shape
    moved = np.zeros(p)
    moves = 0
    while True:
        moves += 1
        for k in range(n):
            direction[k] = y[k]
        solve_backward(L, n, direction)
        fraction, blocking = 1.0, n
        for k in range(n):
            if u[support[k]] + fraction * direction[k] < 0:
                fraction, blocking = -u[support[k]] / direction[k], k
        for k in range(n):
            i = support[k]
            step = -u[i] if k == blocking else max(fraction * direction[k], -u[i])
            u[i] += step
            moved[i] += step
            y[k] *= 1 - fraction
        if blocking == n:
            break
        remove_row(L, n, blocking, y)
        n -= 1
        for k in range(blocking, n):
            support[k] = support[k + 1]

    for i in range(p):
        if moved[i] != 0:
            add_multiple(r, moved[i], A[i], width)
    return n, moves
