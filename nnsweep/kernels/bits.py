"""Spins packed 64 to a word, so that 10⁹ of them fit in memory and overlaps are bit counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import kernel, popcount


@dataclass(frozen=True)
class PackedSpins:
    """Rows of N spins. Bit j of word k is set if spin 64k + j is +1; bits past N are clear."""

    words: NDArray[np.int64]
    N: int

    @classmethod
    def of(cls, spins: NDArray) -> "PackedSpins":
        rows, N = spins.shape
        packed = np.zeros((rows, -(-N // 64) * 8), np.uint8)
        packed[:, : -(-N // 8)] = np.packbits(spins > 0, axis=1, bitorder="little")
        return cls(packed.view(np.int64), N)

    def __len__(self) -> int:
        return len(self.words)

    def unpack(self, rows: slice | NDArray = slice(None)) -> NDArray[np.int8]:
        packed = self.words[rows].view(np.uint8)
        spins = np.unpackbits(packed, axis=1, count=self.N, bitorder="little").view(np.int8)
        spins *= 2
        spins -= 1
        return spins

    def products(self, other: "PackedSpins") -> NDArray[np.int32]:
        """Σ_i s_i t_i for each row s of these and each row t of the others."""
        products = np.empty((len(self), len(other)), np.int32)
        _multiply(self.words, other.words, self.N, products)
        return products

    def transposed(self) -> "PackedSpins":
        words = np.zeros((64 * self.words.shape[1], -(-len(self) // 64)), np.int64)
        _transpose(self.words, words)
        return PackedSpins(words[: self.N], len(self))


@kernel
def _multiply(left: NDArray, right: NDArray, N: int, out: NDArray) -> None:
    for j in range(len(right)):
        for i in range(len(left)):
            differing = 0
            for k in range(left.shape[1]):
                differing += popcount(left[i, k] ^ right[j, k])
            out[i, j] = N - 2 * differing


@kernel
def _transpose(words: NDArray, out: NDArray) -> None:
    """In tiles of 64 × 64 bits."""
    tile = np.zeros(64, np.int64)
    for band in range(out.shape[1]):
        for k in range(words.shape[1]):
            for i in range(min(64, len(words) - 64 * band)):
                word = words[64 * band + i, k]
                for j in range(len(tile)):
                    tile[j] |= ((word >> j) & 1) << i
            for j in range(64):
                out[64 * k + j, band], tile[j] = tile[j], 0


def all_spins(n: int) -> NDArray[np.float64]:
    """The 2^n states of n spins, counting in binary from all −1."""
    return 2.0 * (np.arange(2**n)[:, None] >> np.arange(n)[::-1] & 1) - 1
