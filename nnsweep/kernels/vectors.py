"""The inner loops of most kernels. Unlike BLAS they mix types and are inlined."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner
from nnsweep.kernels.lanes import add_up, multiply_pairs

LANES = 32  # Rows are padded to a multiple of this, so that no inner loop has a remainder.
LN_2 = float(np.log(2))
ROOT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))


def padded(n: int) -> int:
    return -(-n // LANES) * LANES


@inner
def dot(x: NDArray, y: NDArray, n: int) -> float:
    """The product of the first n entries of x and y."""
    total = 0.0
    for j in range(n):
        total += x[j] * y[j]
    return total


@inner
def single_dot(x: NDArray, y: NDArray) -> np.float32:
    """The product of x and y in single precision, which is twice as quick."""
    total = np.float32(0)
    for j in range(len(x)):
        total += x[j] * y[j]
    return total


@inner
def add_multiple(y: NDArray, factor: float, x: NDArray, n: int) -> None:
    """y += factor·x on the first n entries."""
    for j in range(n):
        y[j] += factor * x[j]


@inner
def quick_exp(x: np.float32) -> np.float32:
    """exp(x) for x ≤ 0, to single precision but at least 1e-19. Unlike libm's it vectorises."""
    x = x if x > np.float32(-44) else np.float32(-44)
    twos = np.floor(x * np.float32(1 / LN_2) + np.float32(0.5))
    rest, series = x - twos * np.float32(LN_2), np.float32(1)
    for k in (6, 5, 4, 3, 2, 1):
        series = np.float32(1) + rest * np.float32(1 / k) * series
    return series * np.int32(np.int32(twos) + 127 << 23).view(np.float32)


@inner
def quick_log(x: np.float32) -> np.float32:
    """ln x for a normal x > 0, to single precision. Unlike libm's it vectorises."""
    bits = np.float32(x).view(np.int32)
    twos = np.int32(bits - ROOT_HALF_BITS) >> 23
    near_one = np.int32(bits - (twos << 23)).view(np.float32)
    z, series = (near_one - np.float32(1)) / (near_one + np.float32(1)), np.float32(0)
    for k in (7, 5, 3, 1):  # This is the series of ln = 2 artanh z.
        series = np.float32(2 / k) + z * z * series
    return z * series + np.float32(np.int32(twos)) * np.float32(LN_2)


@intrinsic(prefer_literal=True)
def integer_dots(_typing_context: Any, x: Any, rows: Any, first: Any, count: Any) -> Any:
    """In a kernel, the products of x with `count` rows from `first` on. All are padded integers.

    The products must stay below 2³¹ if the rows are int16, and below 2³⁴ if they are int32. LLVM
    would vectorise a plain loop at only half the width that `multiply_pairs` reaches.
    """
    total = ir.IntType(2 * rows.dtype.bitwidth)
    returned = numba.types.UniTuple(numba.intp, count.literal_value)
    pairs = ir.VectorType(ir.IntType(32), LANES // 2)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def block(kind: Any, array: Any, index: Any) -> Any:
            pointer = ir.VectorType(ir.IntType(kind.dtype.bitwidth), LANES).as_pointer()
            data = builder.bitcast(context.make_array(kind)(context, builder, array).data, pointer)
            return builder.load(builder.gep(data, [index]), align=1)

        length = context.make_array(x)(context, builder, arguments[0]).nitems
        blocks = builder.udiv(length, length.type(LANES))
        every = [cgutils.alloca_once_value(builder, pairs(None)) for _ in returned]
        with cgutils.for_range(builder, blocks) as loop:
            left = block(x, arguments[0], loop.index)
            for k, sums in enumerate(every):
                start = builder.mul(builder.add(arguments[2], length.type(k)), blocks)
                right = block(rows, arguments[1], builder.add(start, loop.index))
                products = multiply_pairs(builder, left, right)
                builder.store(builder.add(builder.load(sums), products), sums)
        totals = [add_up(builder, builder.load(sums), total) for sums in every]
        return context.make_tuple(builder, returned, [builder.sext(t, length.type) for t in totals])

    return returned(x, rows, numba.intp, count), generate
