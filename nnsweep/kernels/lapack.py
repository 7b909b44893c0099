"""SciPy's BLAS and LAPACK, for kernels to call in place.

They store matrices by columns and NumPy by rows, so a routine sees the transpose of our array.
Its upper triangle is our lower one.
"""

from typing import Any

import numba
from llvmlite import ir
from llvmlite.binding import add_symbol
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic


def routine(library: str, name: str, flags: str) -> Any:
    """Make a routine of the library "blas" or "lapack" callable from kernels.

    `flags` are its leading one-letter arguments, such as "U" for the upper triangle. A call passes
    the remaining numbers and arrays, and returns the final value of the last argument, which in
    LAPACK is the status `info`.
    """
    # The routine is called by name, because a kernel that holds an address cannot be cached.
    symbol = f"nnsweep_{name}"
    add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def pointer(kind: Any, value: Any) -> Any:
            if isinstance(kind, numba.types.Array):
                return context.make_array(kind)(context, builder, value).data
            fortran = numba.float64 if isinstance(kind, numba.types.Float) else numba.int32
            return cgutils.alloca_once_value(builder, context.cast(builder, value, kind, fortran))

        pointers = [cgutils.alloca_once_value(builder, cgutils.int8_t(ord(f))) for f in flags]
        pointers += map(
            pointer, signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True
        )
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in pointers])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), pointers)
        return builder.load(pointers[-1])

    @intrinsic
    def call(_typing_context: Any, *kinds: Any) -> Any:
        return numba.int32(numba.types.StarArgTuple.from_types(kinds)), generate

    return call
