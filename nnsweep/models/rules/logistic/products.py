"""Products with the inputs X, shape (p, N).

For a single neuron the time goes into reading X, so ±1 inputs stay int8. BLAS cannot multiply
int8, which is why there are kernels for it here.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import kernel


def fields_of(J: NDArray, X: NDArray) -> NDArray:
    """J·Xᵀ. If X is int8, J has a single row."""
    return _fields(J, X) if X.dtype.kind == "i" else J @ X.T


def sum_of(weights: NDArray, X: NDArray) -> NDArray:
    """weights·X. If X is int8, the weights have a single row."""
    return _sum(weights, X) if X.dtype.kind == "i" else weights @ X


@kernel
def _fields(J: NDArray, X: NDArray) -> NDArray:
    p, N = X.shape
    fields = np.zeros((1, p + 3), J.dtype)
    for mu in range(0, p, 4):  # four patterns share a pass over J
        a, b, c, d = X[mu], X[min(mu + 1, p - 1)], X[min(mu + 2, p - 1)], X[min(mu + 3, p - 1)]
        first = second = third = fourth = J.dtype.type(0)
        for j in range(N):
            first, second = first + J[0, j] * a[j], second + J[0, j] * b[j]
            third, fourth = third + J[0, j] * c[j], fourth + J[0, j] * d[j]
        fields[0, mu], fields[0, mu + 1] = first, second
        fields[0, mu + 2], fields[0, mu + 3] = third, fourth
    return fields[:, :p]


@kernel
def _sum(weights: NDArray, X: NDArray) -> NDArray:
    p, N = X.shape
    total, whole = np.zeros((1, N), weights.dtype), p - p % 4
    for mu in range(0, whole, 4):  # four patterns share a pass over the total
        a, b, c, d = weights[0, mu], weights[0, mu + 1], weights[0, mu + 2], weights[0, mu + 3]
        block = X[mu:]
        for j in range(N):
            total[0, j] += a * block[0, j] + b * block[1, j] + c * block[2, j] + d * block[3, j]
    for mu in range(whole, p):
        for j in range(N):
            total[0, j] += weights[0, mu] * X[mu, j]
    return total
