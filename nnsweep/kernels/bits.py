"""Spins packed 64 to a word, so that 10⁹ of them fit in memory and overlaps are bit counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, kernel, popcount
from nnsweep.kernels.lanes import aligned_zeros, bits_of, load, store

TILES_AT_ONCE = 16
BANDS_AT_ONCE = 8  # A band is 64 rows, which become one word of each column.


@dataclass(frozen=True, eq=False)
class PackedSpins:
    """Rows of N spins. Bit j of word k is set if spin 64k + j is +1; bits past N are clear."""

    words: NDArray[np.int64]
    N: int

    @classmethod
    def of(cls, spins: NDArray) -> PackedSpins:
        rows, N = spins.shape
        words = np.empty((rows, -(-N // 64)), np.int64)
        _pack(np.asarray(spins, np.int8, "C"), words)
        return cls(words, N)

    def __len__(self) -> int:
        return len(self.words)

    def unpack(self, rows: slice | NDArray = slice(None), width: int = 0) -> NDArray[np.int8]:
        """The chosen rows as ±1, filled up with zeros to `width` if that is given."""
        words = self.words[rows]
        spins = np.zeros((len(words), width or self.N), np.int8)
        _unpack(words, self.N, spins)
        return spins

    def mean(self) -> float:
        ups = int(np.bitwise_count(self.words.view(np.uint64)).sum())
        return 2 * ups / (len(self) * self.N) - 1

    def products(self, other: PackedSpins) -> NDArray[np.int32]:
        """Σ_i s_i t_i for each row s of these and each row t of the others."""
        products = np.empty((len(self), len(other)), np.int32)
        _multiply(self.words, other.words, self.N, products)
        return products

    def transposed(self, padded_to: int = 64) -> PackedSpins:
        """The columns as rows, filled up with clear bits to a multiple of `padded_to` bits."""
        width = -(-len(self) // padded_to) * padded_to // 64
        allocate = np.zeros if padded_to == 64 else aligned_zeros
        words = allocate((self.N, width), np.int64)
        for first in range(0, width, BANDS_AT_ONCE):  # This avoids a third copy of all the spins.
            rows = self.words[64 * first : 64 * (first + BANDS_AT_ONCE)]
            bands = np.empty((-(-len(rows) // 64), self.N), np.int64)
            transpose_bits(rows, bands)
            _set_columns(words, first, bands)
        return PackedSpins(words, len(self))


@inner
def word_of(spins: NDArray, k: int, N: int) -> int:
    """Pack spins 64k to 64k + 63 into a word, leaving out those from N on."""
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
    rest, word = spins[N // 64 * 64 :], words[(N - 1) // 64]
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
    """Set bit i of bands[b, j] to bit j of row 64·b + i. Rows past the last count as zero."""
    (rows, width), N = words.shape, bands.shape[1]
    tiles = np.zeros((64, TILES_AT_ONCE), np.int64)
    for band in range(len(bands)):
        for first in range(0, width, TILES_AT_ONCE):
            count = min(TILES_AT_ONCE, width - first)
            for i in range(64):
                for k in range(count):
                    tiles[i, k] = words[64 * band + i, first + k] if 64 * band + i < rows else 0
            _transpose_tiles(tiles)
            out = bands[band, 64 * first : min(64 * (first + count), N)]
            for j in range(len(out)):
                out[j] = tiles[j & 63, j >> 6]


@inner
def _transpose_tiles(tiles: NDArray) -> None:
    """Transpose each column as a 64 × 64 matrix of bits.

    The two off-diagonal quarters change places, then those of each quarter, and so on.
    """
    size, mask = 32, 0xFFFFFFFF
    while size:
        for i in range(64):
            if not i & size:
                upper = load(tiles, (i,), TILES_AT_ONCE)
                lower = load(tiles, (i + size,), TILES_AT_ONCE)
                differing = (upper >> size ^ lower) & mask
                store(tiles, (i,), upper ^ differing << size)
                store(tiles, (i + size,), lower ^ differing)
        size //= 2
        mask ^= mask << size


@kernel
def _set_columns(words: NDArray, first: int, bands: NDArray) -> None:
    for j in range(len(words)):
        for band in range(len(bands)):
            words[j, first + band] = bands[band, j]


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
