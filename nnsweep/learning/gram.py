"""The Gram matrix of ±1 patterns, exactly, from counts of differing bits."""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import kernel, popcount


@kernel
def spin_gram(spins: NDArray, chosen: NDArray, N: int, out: NDArray) -> None:
    """Fill the lower triangle of `out` with the products of the rows `spins[chosen, :N]`."""
    n, words = len(chosen), (N + 63) // 64
    bits = np.zeros((words, n), np.int64)  # a pattern per column: inner loops cross patterns
    for i in range(n):
        for k in range(words):
            row, word = spins[chosen[i], 64 * k :], 0
            for j in range(min(64, N - 64 * k)):
                word |= (row[j] > 0) << j
            bits[k, i] = word

    differing = np.zeros(n, np.int64)
    for i in range(n):
        for k in range(words):
            word = bits[k, i]
            for j in range(i + 1):
                differing[j] += popcount(word ^ bits[k, j])
        for j in range(i + 1):
            out[i, j], differing[j] = np.int32(N - 2 * differing[j]), 0
