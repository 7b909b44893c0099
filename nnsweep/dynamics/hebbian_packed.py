"""Sequential sweeps of a Hebb memory that is too large to unpack.

Each field is a product of the neuron's packed row with the p overlaps, and reading that row takes
most of the time. On request, a sweep skips the spins whose field cannot plausibly have changed
sign. A flip of spin j moves N·h_i by 2 Σ_μ ξ_i ξ_j. For independent patterns, F flips therefore
move it by at most 2F through the cued pattern, and by a random sum of standard deviation 2√(pF)
through the others. A spin is due again once 2F plus `DEVIATIONS` such deviations reach its field.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.bit_dots import BLOCK, LANE_BITS, LANES, add_spins, four_dots, in_lane_order
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import inner, kernel, popcount
from nnsweep.kernels.lanes import aligned_zeros

DEVIATIONS = 6.0
MAX_PATTERNS = 2**20  # With more, the 32-bit sums of `four_dots` could overflow.

# An overlap is split into HIGH·high + low, so that both parts fit into 16 bits. Only patterns that
# are close to the state have a high part. Flips change the low part, so it is split again in time.
HIGH = 2**14
FLIPS_PER_SPLIT = 2**12

# The spins that are due are listed ahead of their turns, so that their rows can be prefetched.
# A list allows for a few flips, and is made again after those.
LIST_LENGTH, FLIPS_PER_LIST = 128, 8


class PackedSweeps:
    """A state's cache holds its overlaps in lane order, and then what skipping needs.

    That is the number of flips so far and, for each spin, the number at which it is due.
    """

    def __init__(self, by_neuron: PackedSpins) -> None:
        """The rows must be padded to whole blocks."""
        self._words, self._p = by_neuron.words, by_neuron.N
        self._rows = self._words.view(np.int16).reshape(len(by_neuron), -1, LANES)
        self._width = self._rows.shape[1] * BLOCK

    def field_cache(self, overlaps: NDArray, skip_stable: bool) -> NDArray[np.int32]:
        cues, N = len(overlaps), len(self._rows)
        padded = np.pad(overlaps, ((0, 0), (0, self._width - self._p)))
        cache = np.zeros((cues, self._width + (1 + N) * skip_stable), np.int32)
        cache[:, : self._width] = in_lane_order(padded).reshape(cues, self._width)
        return cache

    def sweep(self, states: NDArray, cache: NDArray, order: NDArray, thresholds: NDArray) -> None:
        low, high = aligned_zeros((2, self._rows.shape[1], LANE_BITS, LANES), np.int16)
        memory = self._words, self._rows, self._p, DEVIATIONS, low, high
        for cue, (state, own) in enumerate(zip(states, cache, strict=True)):
            noise = thresholds[:, cue].astype(float) if len(thresholds) else np.zeros(0)
            flips = _sweep(*memory, state, own, order, noise)
            if not flips and len(own) > self._width:
                own[self._width :] = 0  # A fixed point counts only once every spin is checked.
                _sweep(*memory, state, own, order, noise)


@kernel
def _sweep(
    words: NDArray,
    rows: NDArray,
    p: int,
    deviations: float,
    low: NDArray,
    high: NDArray,
    state: NDArray,
    cache: NDArray,
    order: NDArray,
    thresholds: NDArray,
) -> int:
    """Sweep one state, and return how many of its spins have flipped."""
    N, turn, width = len(order), 0, low.size
    overlaps, due = cache[:width], cache[width + 1 :]
    flips = earlier_flips = cache[width] if len(due) else 0
    turns, neurons = np.zeros(LIST_LENGTH, np.int64), np.zeros(LIST_LENGTH + 8, np.int64)
    # Each bit stands for the spin 2·bit − 1, so Σ ξ q = 2 Σ bit·q − Σ q.
    overlap_sum = overlaps.sum()
    while turn < N:
        first, last = _split(overlaps, low, high)
        next_split = flips + FLIPS_PER_SPLIT
        while turn < N and flips < next_split:
            next_list, k = flips + FLIPS_PER_LIST, 0
            listed, turn = _list_due(order, turn, due, next_list, turns, neurons)
            while k < listed and flips < next_list:
                lows = four_dots(rows, neurons[k:], low, 0, len(low))
                highs = four_dots(rows, neurons[k:], high, first, last) if last else (0, 0, 0, 0)
                for j in range(min(4, listed - k)):
                    i, spin = neurons[k], state[neurons[k]]
                    field = 2 * (lows[j] + HIGH * highs[j]) - overlap_sum - p * spin
                    if len(thresholds):
                        field = 2 * (field - int(np.floor(N * thresholds[turns[k]]))) - 1
                    if len(due):
                        due[i] = flips + _safe_flips(abs(field), p, deviations)
                    k += 1
                    if spin * field < 0:
                        state[i], flips = -spin, flips + 1
                        add_spins(low, -2 * spin, rows[i])
                        overlap_sum -= 2 * spin * _sum_of_spins(words[i], p)
                        break  # The other sums of the four are now out of date.
            if flips == next_list:
                turn = turns[k - 1] + 1
        _join(overlaps, low, high, p)
    if len(due):
        cache[width] = flips
    return flips - earlier_flips


@inner
def _list_due(
    order: NDArray, turn: int, due: NDArray, flips: int, turns: NDArray, neurons: NDArray
) -> tuple[int, int]:
    """List the spins from `turn` on that are due by `flips`; return the count and the next turn."""
    listed = 0
    while turn < len(order) and listed < LIST_LENGTH:
        turns[listed], neurons[listed] = turn, order[turn]
        listed += len(due) == 0 or due[np.uint64(order[turn])] <= flips
        turn += 1
    return listed, turn


@inner
def _safe_flips(field: int, p: int, deviations: float) -> int:
    """The F at which 2F + deviations·2√(pF) equals the field."""
    spread = deviations * math.sqrt(p)
    return int((math.sqrt(spread * spread + 2 * field) - spread) ** 2 / 4)


@inner
def _sum_of_spins(words: NDArray, p: int) -> int:
    ups = 0
    for k in range(len(words)):
        ups += popcount(words[k])
    return 2 * ups - p


@inner
def _split(overlaps: NDArray, low: NDArray, high: NDArray) -> tuple[int, int]:
    """Return the range of the blocks that have a high part, or (0, 0)."""
    first = last = 0
    for block in range(len(low)):
        q, lows, highs = overlaps[BLOCK * block :], low[block].ravel(), high[block].ravel()
        used = np.int16(0)
        for k in range(BLOCK):
            highs[k] = np.int32(q[k] + HIGH // 2) // HIGH
            lows[k] = q[k] - HIGH * highs[k]
            used |= highs[k]
        if used:
            first, last = first if last else block, block + 1
    return first, last


@inner
def _join(overlaps: NDArray, low: NDArray, high: NDArray, p: int) -> None:
    lows, highs = low.ravel(), high.ravel()
    for k in range(len(overlaps)):
        overlaps[k] = lows[k] + HIGH * highs[k]
    for mu in range(p, len(overlaps)):  # Flips have also changed the padding.
        block, place = divmod(mu, BLOCK)
        overlaps[BLOCK * block + place % LANE_BITS * LANES + place // LANE_BITS] = 0
