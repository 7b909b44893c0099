"""The lower triangle of a Gram matrix, which holds the products of all pairs of patterns.

For ±1 patterns it is computed exactly, by counting the bits in which they differ.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.bits import count_differences, word_of
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.lapack import routine
from nnsweep.kernels.vectors import dot

MIN_ROWS_FOR_BLAS = 32  # for fewer, a plain loop is quicker
_dsyrk = routine("blas", "dsyrk", "UT")


def gram_of(rows: NDArray) -> NDArray[np.float64]:
    """The Gram matrix of int8 spins or of real numbers. Read only its lower triangle."""
    if rows.dtype.kind == "f":
        return rows @ rows.T
    gram = np.zeros((len(rows), len(rows)))
    spin_gram(np.ascontiguousarray(rows), np.arange(len(rows)), rows.shape[1], gram)
    return gram


@kernel
def real_gram(patterns: NDArray, chosen: NDArray, out: NDArray) -> None:
    """Fill the lower triangle of `out`, which is zero, with the products of `patterns[chosen]`."""
    if len(chosen) < MIN_ROWS_FOR_BLAS:
        for i in range(len(chosen)):
            for j in range(i + 1):
                out[i, j] = dot(patterns[chosen[i]], patterns[chosen[j]], patterns.shape[1])
        return
    rows = np.zeros((len(chosen), patterns.shape[1]))
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            rows[i, j] = patterns[chosen[i], j]
    n, width = rows.shape
    _dsyrk(n, width, 1.0, rows, width, 1.0, out, len(out))


@kernel
def spin_gram(spins: NDArray, chosen: NDArray, N: int, out: NDArray) -> None:
    """Fill the lower triangle of `out` with the products of the rows `spins[chosen, :N]`."""
    n, words = len(chosen), (N + 63) // 64
    # Each pattern is a column, so that the inner loops run over patterns and vectorise.
    bits = np.zeros((words, n), np.int64)
    for i in range(n):
        for k in range(words):
            bits[k, i] = word_of(spins[chosen[i]], k, N)

    differing = np.zeros(n, np.int64)
    for i in range(n):
        count_differences(bits, i, i + 1, differing)
        for j in range(i + 1):
            out[i, j], differing[j] = np.int32(N - 2 * differing[j]), 0


@kernel
def mirror(gram: NDArray) -> None:
    """Copy the lower triangle to the upper one."""
    for i in range(len(gram)):
        for j in range(i + 1, len(gram)):
            gram[np.uint64(i), np.uint64(j)] = gram[np.uint64(j), np.uint64(i)]
