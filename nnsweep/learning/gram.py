"""A Gram matrix's lower triangle: for ±1 patterns exactly, from counts of differing bits."""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, kernel, popcount, scipy_routine
from nnsweep.kernels.vectors import dot

WORTH_BLAS = 32  # patterns
_dsyrk = scipy_routine("blas", "dsyrk", arguments=10)
_UPPER, _TRANSPOSED = b"UT"  # BLAS stores by columns


@inner
def real_gram(patterns: NDArray, chosen: NDArray, out: NDArray) -> None:
    """Fill `out`, which is zero, with the products of the rows `patterns[chosen]`."""
    if len(chosen) < WORTH_BLAS:
        for i in range(len(chosen)):
            for j in range(i + 1):
                out[i, j] = dot(patterns[chosen[i]], patterns[chosen[j]], patterns.shape[1])
        return
    rows = np.zeros((len(chosen), patterns.shape[1]))
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            rows[i, j] = patterns[chosen[i], j]
    args, one = np.zeros(5, np.int32), np.zeros(1)
    args[0], args[1], args[2], args[3], args[4] = (
        _UPPER,
        _TRANSPOSED,
        len(rows),
        rows.shape[1],
        len(out),
    )
    one[0] = 1
    form, n, width, stride = args[1:].ctypes, args[2:].ctypes, args[3:].ctypes, args[4:].ctypes
    _dsyrk(
        args.ctypes, form, n, width, one.ctypes, rows.ctypes, width, one.ctypes, out.ctypes, stride
    )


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


@kernel
def mirror(gram: NDArray) -> None:
    """Fill in the upper triangle."""
    for i in range(len(gram)):
        for j in range(i + 1, len(gram)):
            gram[np.uint64(i), np.uint64(j)] = gram[np.uint64(j), np.uint64(i)]
