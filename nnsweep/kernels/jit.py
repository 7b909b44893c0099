"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import intrinsic

from nnsweep.kernels.cache import CachedKernel

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
REORDER_SUMS = {"reassoc", "contract", "nsz", "arcp"}
OPTIONS = {"fastmath": REORDER_SUMS, "error_model": "numpy", "no_cfunc_wrapper": True}


def inner(function: Callable[..., Any]) -> Any:
    """A function that only kernels call; it is compiled into them, which is quicker."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use, and keep its machine code."""
    if numba.config.DISABLE_JIT:
        return function
    return CachedKernel(function, {}, {"nopython": True, "nogil": True, **OPTIONS})


@intrinsic
def popcount(_typing_context: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word, inside a kernel."""
    return numba.int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_typing_context: Any, word: Any) -> Any:
    """The place of the lowest set bit in a word that is not zero, inside a kernel."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return numba.int64(word), generate
