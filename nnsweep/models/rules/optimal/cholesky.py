"""The Cholesky factor L of a Gram matrix, kept up to date as patterns are added and removed.

L fills the lower triangle of the first n rows of a square array; the rest is never read.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.lapack import routine
from nnsweep.kernels.vectors import add_multiple, dot

# A pattern is independent of others if sin² of its angle to their span is above this.
INDEPENDENT = 1e-7
WELL_CONDITIONED = 1e-6  # above this reciprocal condition number, rounding is negligible

_dpotrf = routine("lapack", "dpotrf", "U")


@inner
def factorise(L: NDArray, n: int) -> int:
    """Factorise a Gram matrix in place, up to its first dependent row; return the rows done."""
    squares = np.zeros(n)
    for i in range(n):
        squares[i] = L[i, i]
    failed_at = _dpotrf(n, L, len(L), 0)
    for i in range(n):
        if i + 1 == failed_at or L[i, i] ** 2 < INDEPENDENT * squares[i]:
            return i
    return n


@kernel
def factorise_if_well_conditioned(L: NDArray) -> bool:
    """Factorise a whole Gram matrix G; return whether its rows are safely independent.

    For a pseudo-random z, ‖L⁻¹z‖² estimates the trace of G⁻¹ far more quickly than LAPACK's dpocon.
    """
    n, z, largest = len(L), np.zeros(len(L)), 0.0
    for i in range(n):
        z[i], largest = np.sin(1.0 + i * i), max(largest, L[i, i])
    if factorise(L, n) < n:
        return False
    solve_forward(L, n, z)
    return dot(z, z, n) * largest < 1 / WELL_CONDITIONED


@inner
def solve_forward(L: NDArray, n: int, x: NDArray) -> None:
    """Replace x by L⁻¹x."""
    for i in range(n):
        x[i] = (x[i] - dot(L[i], x, i)) / L[i, i]


@inner
def solve_backward(L: NDArray, n: int, x: NDArray) -> None:
    """Replace x by L⁻ᵀx."""
    for i in range(n - 1, -1, -1):
        x[i] /= L[i, i]
        add_multiple(x, -x[i], L[i], i)


@inner
def remove_row(L: NDArray, n: int, k: int, y: NDArray) -> None:
    """Remove pattern k from L, and from a solution y = L⁻¹b, in O((n − k)·n).

    Once row k is gone, each later row has an entry above the diagonal. Givens rotations clear it.
    """
    for i in range(k, n - 1):
        row, below = L[i], L[i + 1]
        for j in range(i + 2):
            row[j] = below[j]
    for j in range(k, n - 1):
        length = np.sqrt(L[j, j] ** 2 + L[j, j + 1] ** 2)
        cos, sin = L[j, j] / length, L[j, j + 1] / length
        for i in range(j, n - 1):
            left, right = L[i, j], L[i, j + 1]
            L[i, j], L[i, j + 1] = cos * left + sin * right, cos * right - sin * left
        y[j], y[j + 1] = cos * y[j] + sin * y[j + 1], cos * y[j + 1] - sin * y[j]
