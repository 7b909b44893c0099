"""Spins packed 64 to a word, so that 10⁹ of them fit in memory and overlaps are bit counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, kernel, popcount
from nnsweep.kernels.lanes import bits_of, load, store


@dataclass(frozen=True, eq=False)
class PackedSpins:
    """Rows of N spins. Bit j of word k is set if spin 64k + j is +1; bits past N are clear."""

    words: NDArray[np.int64]
    N: int

    @classmethod
    def of(cls, spins: NDArray) -> "PackedSpins":
        rows, N = spins.shape
        words = np.empty((rows, -(-N // 64)), np.int64)
        _pack(np.asarray(spins, np.int8, "C"), words)
        return cls(words, N)

    def __len__(self) -> int:
        return len(self.words)

    def unpack(self, rows: slice | NDArray = slice(None), width: int = 0) -> NDArray[np.int8]:
        """Zeros fill the rows up to `width`."""
        words = self.words[rows]
        spins = np.zeros((len(words), width or self.N), np.int8)
        _unpack(words, self.N, spins)
        return spins

    def mean(self) -> float:
        ups = int(np.bitwise_count(self.words.view(np.uint64)).sum())
        return 2 * ups / (len(self) * self.N) - 1

    def products(self, other: "PackedSpins") -> NDArray[np.int32]:
        """Σ_i s_i t_i for each row s of these and each row t of the others."""
        products = np.empty((len(self), len(other)), np.int32)
        _multiply(self.words, other.words, self.N, products)
        return products

    def transposed(self) -> "PackedSpins":
        bands = np.zeros((-(-len(self) // 64), self.N), np.int64)
        transpose_bits(self.words, bands)
        return PackedSpins(np.ascontiguousarray(bands.T), len(self))


@inner
def word_of(spins: NDArray, k: int, N: int) -> int:
    """Word k of the first N spins."""
    if 64 * k + 64 <= N:
        return load(spins, (64 * k,), 64) > 0
    rest, word = spins[64 * k :], 0
    for j in range(N - 64 * k):
        word |= (rest[j] > 0) << j
    return word


@inner
def unpack_row(words: NDArray, N: int, spins: NDArray) -> None:
    for k in range(N // 64):
        store(spins, (64 * k,), 2 * bits_of(words[k]) - 1)
    rest, word = spins[N // 64 * 64 :], words[-1]
    for j in range(N % 64):
        rest[j] = 2 * (word >> j & 1) - 1


@inner
def count_differences(bits: NDArray, i: int, n: int, differing: NDArray) -> None:
    """Add how many bits of column i differ from those of each of the first n columns."""
    for k in range(len(bits)):
        word = bits[k, i]
        for j in range(n):
            differing[j] += popcount(word ^ bits[k, j])


@kernel
def transpose_bits(words: NDArray, bands: NDArray) -> None:
    """Set bit i of bands[b, j], which was zero, to bit j of row 64·b + i."""
    for band in range(len(bands)):
        for k in range(words.shape[1]):
            tile = bands[band][64 * k : 64 * k + 64]
            for i in range(min(64, len(words) - 64 * band)):
                word = words[64 * band + i, k]
                for j in range(len(tile)):
                    tile[j] |= (word >> j & 1) << i


@kernel
def _pack(spins: NDArray, words: NDArray) -> None:
    for i in range(len(words)):
        for k in range(words.shape[1]):
            words[i, k] = word_of(spins[i], k, spins.shape[1])


@kernel
def _unpack(words: NDArray, N: int, spins: NDArray) -> None:
    for i in range(len(words)):
        unpack_row(words[i], N, spins[i])


@kernel
def _multiply(left: NDArray, right: NDArray, N: int, out: NDArray) -> None:
    for j in range(len(right)):
        for i in range(len(left)):
            differing = 0
            for k in range(left.shape[1]):
                differing += popcount(left[i, k] ^ right[j, k])
            out[i, j] = N - 2 * differing


def all_spins(n: int) -> NDArray[np.float64]:
    """The 2^n states of n spins, counting in binary from all −1."""
    return 2.0 * (np.arange(2**n)[:, None] >> np.arange(n)[::-1] & 1) - 1
