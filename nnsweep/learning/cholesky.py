"""The Cholesky factor L of a Gram matrix whose patterns come and go.

L fills the lower triangle of the first n rows of a square array; the rest is never read.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, scipy_routine
from nnsweep.kernels.vectors import add_multiple, dot

# A pattern is independent of others if sin² of its angle to their span is above this.
INDEPENDENT = 1e-7

_dpotrf = scipy_routine("lapack", "dpotrf", arguments=5)
_UPPER = ord("U")  # LAPACK stores by columns, so its upper triangle is our lower one


@inner
def factorise(L: NDArray, n: int) -> int:
    """Turn a Gram matrix into its factor, up to the first dependent pattern; return how far."""
    squares = np.zeros(n)
    for i in range(n):
        squares[i] = L[i, i]
    args = np.zeros(4, np.int32)
    triangle, size, stride, failed_at = args[0:], args[1:], args[2:], args[3:]
    triangle[0], size[0], stride[0] = _UPPER, n, len(L)
    _dpotrf(triangle.ctypes, size.ctypes, L.ctypes, stride.ctypes, failed_at.ctypes)
    for i in range(n):
        if i + 1 == failed_at[0] or L[i, i] ** 2 < INDEPENDENT * squares[i]:
            return i
    return n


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

    Without row k each later row sticks out by one column; Givens rotations fold that in.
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
