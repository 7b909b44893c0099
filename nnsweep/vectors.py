"""The two inner loops of most kernels. Unlike BLAS they mix types and are inlined."""

from numpy.typing import NDArray

from nnsweep.jit import kernel


@kernel
def dot(x: NDArray, y: NDArray, n: int) -> float:
    """The product of the first n entries of x and y."""
    total = 0.0
    for j in range(n):
        total += x[j] * y[j]
    return total


@kernel
def add_multiple(y: NDArray, factor: float, x: NDArray, n: int) -> None:
    """y += factor·x on the first n entries."""
    for j in range(n):
        y[j] += factor * x[j]
