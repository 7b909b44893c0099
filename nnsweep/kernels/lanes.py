"""Short rows of numbers as single values inside a kernel, so that they stay in registers.

Lanes take + − * with each other or with numbers; floats also / and abs, and integers & | ^ and
shifts. A comparison gives a word with one bit for each lane. LLVM chooses the instructions, so
the same code runs on any processor.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.datamodel import default_manager
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

FLOAT, INT32, WORD = ir.FloatType(), ir.IntType(32), ir.IntType(64)
CACHE_LINE = 64  # bytes


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float32) -> NDArray:
    """Zeros that start on a cache line, since a load that straddles two takes twice as long."""
    room: NDArray = np.zeros(math.prod(shape) + CACHE_LINE, dtype)
    start = -room.ctypes.data % CACHE_LINE // room.itemsize
    return room[start : start - CACHE_LINE].reshape(shape)


def in_blocks(values: NDArray, width: int, unit: float = 1.0) -> NDArray[np.float32]:
    """values/unit, with the last axis cut into blocks of `width` and filled up with zeros."""
    *leading, n = values.shape
    blocks = aligned_zeros((*leading, -(-n // width), width))
    np.divide(values, unit, out=blocks.reshape(*leading, -1)[..., :n], dtype=np.float64)
    return blocks


class Lanes(numba.types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        super().__init__(f"Lanes{width}x{dtype}")
        self.dtype, self.width, self.whole = dtype, width, isinstance(dtype, numba.types.Integer)
        self.vector = ir.VectorType(default_manager[dtype].get_value_type(), width)


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


def _address(context: Any, builder: Any, kinds: Any, values: Any, lanes: Lanes) -> Any:
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = cgutils.unpack_tuple(builder, values[1])
    index = [context.cast(builder, *pair, numba.intp) for pair in zip(index, kinds[1], strict=True)]
    index += [WORD(0)] * (kinds[0].ndim - len(index))
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(pointer, lanes.vector.as_pointer())


def _spread(context: Any, builder: Any, kind: Any, value: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    first = builder.insert_element(
        lanes.vector(None), context.cast(builder, value, kind, lanes.dtype), WORD(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.width)(None))


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    name = f"llvm.{name}.v{values[-1].type.count}f32"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, values, fastmath=("reassoc", "nnan", "nsz"))


@intrinsic(prefer_literal=True)
def load(_typing_context: Any, array: Any, index: Any, width: Any) -> Any:
    """Load `width` entries along the last axis, from array[index] on. Missing indices are 0."""
    lanes = Lanes(array.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values, lanes), align=1)

    return (lanes(array, index, width), generate) if array.layout == "C" else None


@intrinsic
def store(_typing_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """array[index] = lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature.args, values, lanes), align=1)

    return numba.void(array, index, lanes), generate


@intrinsic(prefer_literal=True)
def zeros(_typing_context: Any, width: Any) -> Any:
    lanes = Lanes(numba.float32, width.literal_value)
    return lanes(width), lambda *_: lanes.vector(None)


@intrinsic
def bits_of(_typing_context: Any, word: Any) -> Any:
    """The 64 bits of a word, as bytes that are 0 or 1."""
    lanes = Lanes(numba.int8, 64)

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.VectorType(ir.IntType(1), 64))
        return builder.zext(bits, lanes.vector)

    return lanes(numba.int64), generate


@intrinsic
def where(_typing_context: Any, bits: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose lanes by the bits of a word, as np.where does. One choice may be a number."""
    lanes = chosen if isinstance(chosen, Lanes) else otherwise

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = builder.trunc(values[0], ir.IntType(lanes.width))
        mask = builder.bitcast(mask, ir.VectorType(ir.IntType(1), lanes.width))
        choices = (_spread(context, builder, signature.args[k], values[k], lanes) for k in (1, 2))
        return builder.select(mask, *choices)

    return lanes(numba.int64, chosen, otherwise), generate


@intrinsic
def prefetch(_typing_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to bring array[index] into its second-level cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature.args, values, Lanes(numba.int8, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, INT32(0), INT32(2), INT32(1)])  # read, level, data

    return numba.void(array, index), generate


def multiply_pairs(builder: Any, left: Any, right: Any) -> Any:
    """LLVM code for `pair_products`. It is one instruction on processors that have one for it."""
    count = left.type.count
    wide, half = ir.VectorType(INT32, count), ir.VectorType(INT32, count // 2)
    products = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
    masks = (half(list(range(start, count, 2))) for start in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, mask) for mask in masks))


def add_up(builder: Any, vector: Any, kind: Any = WORD) -> Any:
    """LLVM code for the sum of a vector of integers, in the wider integer type `kind`."""
    terms = builder.sext(vector, ir.VectorType(kind, vector.type.count))
    name = f"llvm.vector.reduce.add.v{vector.type.count}{kind}"
    function = ir.FunctionType(kind, [terms.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, function, name), [terms])


@intrinsic
def pair_products(_typing_context: Any, left: Any, right: Any) -> Any:
    """Multiply lanes of 16-bit integers, and add neighbours into half as many lanes of 32 bits."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return multiply_pairs(builder, *values)

    return Lanes(numba.int32, left.width // 2)(left, right), generate


@intrinsic
def total(_typing_context: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        if lanes.whole:
            return add_up(builder, *values)
        return _call(builder, "vector.reduce.fadd", FLOAT, FLOAT(0), *values)

    return (numba.int64 if lanes.whole else numba.float32)(lanes), generate


@intrinsic
def largest(_typing_context: Any, lanes: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return _call(builder, "vector.reduce.fmax", FLOAT, *values)

    return numba.float32(lanes), generate


@type_callable(abs)
def _type_abs(_context: Any) -> Any:
    return lambda value: value if isinstance(value, Lanes) else None


@lower_builtin(abs, Lanes)
def _abs(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return _call(builder, "fabs", values[0].type, *values)


def _define(symbol: Any, emit: Callable[..., Any], returns: Any = None) -> None:
    def lanes_among(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, Lanes)), None)

    @type_callable(symbol)
    def _type(_context: Any) -> Any:
        return lambda left, right: (
            lanes_among(left, right) and (returns or lanes_among(left, right))
        )

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, pairs = lanes_among(*signature.args), zip(signature.args, values, strict=True)
        return emit(
            builder, lanes.whole, *(_spread(context, builder, *pair, lanes) for pair in pairs)
        )

    for kinds in list(product((Lanes, numba.types.Number), repeat=2))[:-1]:
        lower_builtin(symbol, *kinds)(generate)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    def emit(builder: Any, whole: bool, left: Any, right: Any) -> Any:
        if whole:
            return getattr(builder, instruction)(left, right)
        return getattr(builder, f"f{instruction}")(left, right, flags=["contract"])

    return emit


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, whole: bool, left: Any, right: Any) -> Any:
        holds = (builder.icmp_signed if whole else builder.fcmp_ordered)(sign, left, right)
        return builder.zext(builder.bitcast(holds, ir.IntType(left.type.count)), WORD)

    return emit


for _name in ("add", "sub", "mul", "truediv", "and_", "or_", "xor"):
    for _symbol in (_name, f"i{_name.rstrip('_')}"):  # as in a + b, and a += b
        _define(getattr(operator, _symbol), _arithmetic(_name.removeprefix("true")))
_define(operator.rshift, _arithmetic("ashr"))
_define(operator.lshift, _arithmetic("shl"))
for _name, _sign in {"lt": "<", "gt": ">", "eq": "=="}.items():
    _define(getattr(operator, _name), _comparison(_sign), numba.int64)
