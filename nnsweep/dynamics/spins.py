"""Arrays of spins: checking those that are given, and drawing random ones.

With the same seed, a smaller random set is the first rows of a larger one.
"""

import math
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import kernel

Distribution = Literal["binary", "gaussian"]
Seed = int | np.random.Generator | None

# With ±1 patterns a stability can equal κ exactly. Rounding to these decimals keeps the tie.
DECIMALS = 11
BIAS_DIGITS = 32
WORDS_PER_DRAW = 2**20
MAX_SPINS = 2**36
MAX_SCALE = 1e100  # The squares of larger inputs could overflow.
INT8 = np.dtype(np.int8)


def random_patterns(p: int, N: int, m: float = 0.0, rng: Seed = None) -> NDArray[np.int8]:
    """Draw random patterns of independent ±1 spins, with P(+1) = (1 + m)/2.

    Parameters
    ----------
    p : int
        The number of patterns. With the same seed, a smaller set is the start of a larger one.
    N : int
        The number of spins in each pattern.
    m : float
        The bias, which is the mean of a spin, from −1 to 1.
    rng : int or numpy.random.Generator, optional
        The source of the random numbers.

    Returns
    -------
    array of int8, shape (p, N)

    Examples
    --------
    >>> import nnsweep as nn
    >>> xi = nn.random_patterns(100, 1000, m=0.6, rng=0)
    >>> xi.shape, round(float(xi.mean()), 1)
    ((100, 1000), 0.6)
    """
    return random_packed_patterns(p, N, m, rng).unpack()


def random_packed_patterns(p: int, N: int, m: float = 0.0, rng: Seed = None) -> PackedSpins:
    """The same patterns as `random_patterns`, in an eighth of the memory."""
    for name, size, least in (("p", p, 0), ("N", N, 1)):
        if not isinstance(size, Integral) or size < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {size!r}")
    if int(p) * int(N) > MAX_SPINS:
        raise ValueError(f"{p} patterns of {N} spins are past the limit of {MAX_SPINS:,} spins")
    if not -1 <= m <= 1:
        raise ValueError(f"the bias m is the mean of a spin and lies in [-1, 1], not {m!r}")
    words = _random_bits(p, -(-N // 64), (1 + m) / 2, np.random.default_rng(rng))
    words[:, -1] &= np.uint64(2**64 - 1 >> -int(N) % 64)
    return PackedSpins(words.view(np.int64), int(N))


def random_associations(
    p: int, N: int, m: float, distribution: Distribution, rng: np.random.Generator
) -> tuple[NDArray, NDArray[np.int8]]:
    """Draw p inputs and their ±1 outputs, all independent, with mean m and mean square 1."""
    for_inputs, for_outputs = rng.spawn(2)
    outputs = random_patterns(p, 1, m, for_outputs)[:, 0]
    if distribution == "gaussian":
        return for_inputs.normal(m, np.sqrt(1 - m * m), (p, N)), outputs
    return random_patterns(p, N, m, for_inputs), outputs


def noisy_copies(patterns: NDArray[np.int8], wrong: int, rng: np.random.Generator) -> NDArray:
    """Each pattern with exactly `wrong` of its spins, chosen at random, flipped."""
    signs = np.ones_like(patterns)
    signs[:, :wrong] = -1
    return patterns * (rng.permuted(signs, axis=1) if wrong else signs)


def are_spins(values: NDArray) -> bool:
    if values.dtype is INT8:  # This is the usual case, and a kernel is ten times quicker.
        return _are_spins(values.ravel())
    return not values.size or (abs(values.item(0)) == 1 and bool((np.abs(values) == 1).all()))


def as_spins(values: ArrayLike, name: str) -> NDArray[np.int8]:
    """`values` as int8, if they are all ±1; `name` is for the error message."""
    spins = np.asarray(values)
    if spins.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be the numbers ±1, not {spins.dtype}")
    if are_spins(spins):
        return np.asarray(spins, INT8, "C")
    if np.isin(spins, (0, 1)).all():
        raise ValueError(f"{name} are 0/1, but spins are ±1: convert them with 2 * {name} - 1")
    raise ValueError(f"{name} must be ±1, but one is {spins[np.abs(spins) != 1][0]}")


def as_patterns(values: ArrayLike | PackedSpins) -> PackedSpins:
    if isinstance(values, PackedSpins):
        return values
    spins = as_spins(values, "patterns")
    if spins.ndim != 2 or not spins.size:
        raise ValueError(
            f"patterns must have shape (p, N), with at least one pattern, not {spins.shape}"
        )
    return PackedSpins.of(spins)


def as_associations(inputs: ArrayLike, outputs: ArrayLike) -> tuple[NDArray, NDArray[np.int8]]:
    inputs, outputs = _as_inputs(inputs), as_spins(outputs, "outputs")
    if outputs.shape != inputs.shape[:1]:
        raise ValueError(
            f"outputs must have shape ({len(inputs)},), one for each row of inputs, "
            f"not {outputs.shape}"
        )
    return inputs, outputs


def _as_inputs(values: ArrayLike) -> NDArray:
    inputs = np.asarray(values)
    if inputs.ndim != 2 or inputs.size == 0:
        raise ValueError(f"inputs must have shape (p, N) with p, N ≥ 1, not {inputs.shape}")
    if inputs.dtype.kind not in "biuf":
        raise ValueError(f"inputs must be real numbers, not {inputs.dtype}")
    if are_spins(inputs):
        return np.asarray(inputs, INT8, "C")
    inputs = np.asarray(inputs, np.float64, "C")
    sizes = np.abs(inputs)
    if not math.isfinite(largest := sizes.item(sizes.argmax())):
        raise ValueError("inputs hold NaN or infinity")
    if largest and not 1 / MAX_SCALE <= largest <= MAX_SCALE:
        raise ValueError(f"the largest input is {largest:g}; scale it to between 1e-100 and 1e100")
    if largest == 1 and np.isin(inputs, (0, 1)).all():
        raise ValueError("inputs are 0/1, but spins are ±1: convert them with 2 * inputs - 1")
    return inputs


@kernel
def _are_spins(values: NDArray) -> bool:
    strays = np.int8(0)
    for k in range(len(values)):
        strays = np.int8(strays | values[k] + 1 & ~2)
    return strays == 0


def _random_bits(rows: int, words: int, chance: float, rng: np.random.Generator) -> NDArray:
    """Rows of 64-bit words, each bit set with the given chance.

    OR with a fair word turns a chance c into (1 + c)/2, and AND turns it into c/2. So one
    word for each binary digit of the chance, last digit first, biases 64 bits at a time.
    """
    if chance >= 1 - 2.0**-BIAS_DIGITS:
        return np.full((rows, words), 2**64 - 1, dtype="<u8")
    digits = f"{round(chance * 2**BIAS_DIGITS):0{BIAS_DIGITS}b}".rstrip("0")[::-1]
    bits = np.zeros((rows, words), dtype="<u8")
    rows_per_draw = max(1, WORDS_PER_DRAW // (words * BIAS_DIGITS))
    for start in range(0, rows, rows_per_draw):
        block = bits[start : start + rows_per_draw]
        fair = rng.integers(0, 2**64, (len(block), len(digits), words), np.uint64)
        for digit, word in zip(digits, fair.swapaxes(0, 1).copy(), strict=True):
            (np.bitwise_or if digit == "1" else np.bitwise_and)(block, word, out=block)
    return bits
