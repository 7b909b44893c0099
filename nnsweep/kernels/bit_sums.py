"""Sums of packed rows of spins with whole weights, made without unpacking the rows.

A weight is a few powers of two, with signs, and −1 times a row is its complement. So each power
has a list of rows whose bits must be counted, place by place. A full adder of five bitwise
operations takes in two rows at 1,024 places at once, and its carries go to the next power.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import inner, kernel, lowest_bit
from nnsweep.kernels.lanes import bits_of, load, store

WORDS = 16  # This many words of a row are added at once.
POWERS = 64
DIGITS = 17  # A weight below 2³¹ has at most this many signed digits that are not zero.


class BitSums:
    """Rows of spins, ready to be added up."""

    def __init__(self, rows: PackedSpins) -> None:
        self._words = rows.words
        if (width := rows.words.shape[1]) < WORDS:  # A load would run past the last row.
            self._words = np.zeros((len(rows) + WORDS, width), np.int64)
            self._words[: len(rows)] = rows.words

    def add(self, out: NDArray, weights: NDArray, factor: float = 1.0) -> NDArray[np.float64]:
        """out += factor·weights @ rows, for whole weights below 2³¹. Zeros cost next to nothing."""
        _add(self._words, weights, factor, out)
        return out


@kernel
def _add(words: NDArray, weights: NDArray, factor: float, out: NDArray) -> None:
    rows, width = weights.shape[1], words.shape[1]
    # The spare entries are for the last load of 64 digits, and for odd terms among the carries.
    digits, signs = np.zeros(rows + 64, np.int32), np.zeros(rows, np.int32)
    terms, ends = np.empty(DIGITS * rows, np.int64), np.empty(POWERS + 1, np.int64)
    carries, planes = np.empty((rows + 4, WORDS), np.int64), np.empty((POWERS, WORDS), np.int64)
    counts = np.empty(64 * WORDS, np.uint8)
    for k in range(len(out)):
        used = _signed_digits(weights[k], digits, signs)
        powers, most = _list_terms(digits, signs, used, terms, ends)
        if most == 0:
            continue
        for start in range(0, width, WORDS):
            first = max(0, min(start, width - WORDS))  # The last block overlaps the one before.
            _count(words, first, terms, ends, powers, carries, planes)
            sums = out[k, 64 * start : 64 * (start + WORDS)]
            # A spin is twice its bit less 1, so a sum is twice its count less the greatest.
            _add_counts(planes, start - first, powers, counts, 2 * factor, -factor * most, sums)


@inner
def _signed_digits(weights: NDArray, digits: NDArray, signs: NDArray) -> int:
    """Write each weight as a sum of signed powers of two, and return a mask of the powers in use.

    `digits` marks a weight's powers, and `signs` the negative ones. Signs make the powers fewer, as
    in 7 = 8 − 1. They come from subtracting w/2 from 3w/2, bit by bit.
    """
    used = np.int32(0)
    for row in range(len(weights)):
        size = np.int32(abs(weights[row]))
        half = size >> 1
        digits[row] = (size + half) ^ half
        signs[row] = size + half if weights[row] < 0 else half
        used = np.int32(used | digits[row])
    return int(used) & 0xFFFFFFFF


@inner
def _list_terms(
    digits: NDArray, signs: NDArray, used: int, terms: NDArray, ends: NDArray
) -> tuple[int, int]:
    """List the rows that each power needs, as 2·row, plus 1 if the row is subtracted.

    A power's list runs from ends[power] to ends[power + 1]. The result is the number of binary
    digits that a count can have, and the greatest possible count.
    """
    n = power = most = ends[0] = 0
    while (used | most) >> power:
        bit = 1 << power
        if bit & used:
            for start in range(0, len(signs), 64):
                rows = (load(digits, (start,), 64) & bit) == bit
                while rows:
                    row = start + lowest_bit(rows)
                    terms[np.uint64(n)] = 2 * row + (signs[np.uint64(row)] >> power & 1)
                    rows, n = rows & (rows - 1), n + 1
        most += (n - ends[power]) * bit
        power += 1
        ends[power] = n
    return power, most


@inner
def _count(
    words: NDArray,
    first: int,
    terms: NDArray,
    ends: NDArray,
    powers: int,
    carries: NDArray,
    planes: NDArray,
) -> None:
    """Set planes[power] to that binary digit of the count at each place of one block."""
    n = 0
    for power in range(powers):
        begin, end = ends[power], ends[power + 1]
        if (end - begin) % 2:
            store(carries, (n,), _term(words, first, terms, begin))
            begin, n = begin + 1, n + 1
        plane = load(carries, (max(n - 1, 0),), WORDS) & -(n % 2)  # An unpaired carry, or zero.
        n //= 2
        for k in range(n):
            x, y = load(carries, (2 * k,), WORDS), load(carries, (2 * k + 1,), WORDS)
            plane = _full_adder(plane, x, y, carries, k)
        for k in range(begin, end, 2):
            x, y = _term(words, first, terms, k), _term(words, first, terms, k + 1)
            plane = _full_adder(plane, x, y, carries, n)
            n += 1
        store(planes, (power,), plane)


@inner
def _term(words: NDArray, first: int, terms: NDArray, k: int) -> NDArray:
    term = terms[np.uint64(k)]
    return load(words, (term >> 1, first), WORDS) ^ -(term & 1)


@inner
def _full_adder(plane: NDArray, x: NDArray, y: NDArray, carries: NDArray, k: int) -> NDArray:
    store(carries, (k,), (x & y) | (plane & (x ^ y)))
    return plane ^ (x ^ y)


@inner
def _add_counts(
    planes: NDArray,
    skipped: int,
    powers: int,
    counts: NDArray,
    unit: float,
    shift: float,
    out: NDArray,
) -> None:
    """out += unit·count + shift, with the counts read from the planes a byte at a time."""
    for low in range(0, powers, 8):
        for k in range(-(-len(out) // 64)):
            byte = bits_of(0)
            for power in range(min(low + 8, powers) - 1, low - 1, -1):
                byte += byte + bits_of(planes[np.uint64(power), np.uint64(skipped + k)])
            store(counts, (64 * k,), byte)
        for i in range(len(out)):
            out[i] += unit * counts[i] + shift
        unit, shift = 256 * unit, 0.0
