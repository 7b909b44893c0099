"""Products of packed rows of bits with a vector of whole numbers, made without unpacking the rows.

A row is read in blocks of 512 bits, as 32 lanes of 16 bits. A shift and a mask pick the same bit
of every lane, and one multiply-add instruction weighs those 32 bits. The vector is stored in the
matching order, with the shape (blocks, 16, 32).
"""

from numpy.typing import NDArray

from nnsweep.kernels.jit import inner
from nnsweep.kernels.lanes import load, pair_products, prefetch, store, total

LANES, LANE_BITS = 32, 16
BLOCK = LANES * LANE_BITS


def in_lane_order(values: NDArray) -> NDArray:
    """A view of values, of shape (..., blocks·512), in the order in which bits are picked."""
    return values.reshape(*values.shape[:-1], -1, LANES, LANE_BITS).swapaxes(-1, -2)


@inner
def four_dots(rows: NDArray, chosen: NDArray, x: NDArray, start: int, stop: int) -> tuple:
    """Σ bit·x over the blocks from `start` to `stop`, for the first four of the `chosen` rows.

    The four share the reading of x. Rows in a random order defeat the processor's own prefetching,
    so the next four of `chosen` are requested from memory meanwhile.
    """
    a = b = c = d = pair_products(load(x, (0,), LANES) & 0, load(x, (0,), LANES))
    for block in range(start, stop):
        for k in range(4, 8):
            prefetch(rows, (chosen[k], block))
        A, B = load(rows, (chosen[0], block), LANES), load(rows, (chosen[1], block), LANES)
        C, D = load(rows, (chosen[2], block), LANES), load(rows, (chosen[3], block), LANES)
        for bit in range(LANE_BITS):
            weights = load(x, (block, bit), LANES)
            a += pair_products(A & 1, weights)
            b += pair_products(B & 1, weights)
            c += pair_products(C & 1, weights)
            d += pair_products(D & 1, weights)
            A, B, C, D = A >> 1, B >> 1, C >> 1, D >> 1
    return total(a), total(b), total(c), total(d)


@inner
def add_spins(x: NDArray, factor: int, row: NDArray) -> None:
    """x += factor·(2·bit − 1) for each bit of the row."""
    for block in range(len(x)):
        bits = load(row, (block,), LANES)
        for bit in range(LANE_BITS):
            store(x, (block, bit), load(x, (block, bit), LANES) + factor * (2 * (bits & 1) - 1))
            bits = bits >> 1
