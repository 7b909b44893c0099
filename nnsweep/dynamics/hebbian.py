"""The Hebb memory, J_ij = Σ_μ ξ_i ξ_j / N, run from its packed patterns with no matrix.

With the overlaps q_μ = Σ_i ξ_i s_i, the field is N·h_i = Σ_μ ξ_i q_μ − p·s_i: a whole number, so a
tie is exact. For sequential sweeps a state keeps its overlaps, and for parallel steps that sum.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.memory import Update, aligned, read_only
from nnsweep.dynamics.sampling import flip_together
from nnsweep.kernels.bit_sums import BitSums
from nnsweep.kernels.bits import PackedSpins, count_differences, transpose_bits, unpack_row
from nnsweep.kernels.jit import kernel, popcount
from nnsweep.kernels.vectors import integer_dots, padded

CUES_AT_ONCE = 4  # they share the reading of a neuron's spins
COLUMNS_AT_ONCE = 8
UNPACKED_BYTES = 2**24  # patterns that fit in the processor's cache are unpacked just once


class HebbMemory:
    def __init__(self, patterns: PackedSpins) -> None:
        self._patterns, self._by_neuron = patterns, patterns.transposed()
        self._over_patterns, self._over_neurons = BitSums(patterns), BitSums(self._by_neuron)
        # The sums include J_ii. So a spin flips if s·sum < p, as if its tie were −p wide.
        self._ties = np.zeros(patterns.N) - len(patterns)

    @cached_property
    def _spins(self) -> NDArray[np.int8]:
        p, N = len(self._patterns), self._patterns.N
        return self._by_neuron.unpack(slice(N if p * N <= UNPACKED_BYTES else 1), padded(p))

    def tally(self, states: NDArray[np.int8], update: Update) -> NDArray:
        p, N = len(self._patterns), self._patterns.N
        overlaps = PackedSpins.of(states).products(self._patterns)
        if update == "parallel":
            return self._over_patterns.add(np.zeros(states.shape), overlaps.astype(np.float64))
        narrow = N < 2**15 and p * N < 2**31
        tally = np.zeros((len(states), padded(p)), np.int16 if narrow else np.int32)
        tally[:, :p] = overlaps
        return tally

    def step(self, states: NDArray, tally: NDArray, thresholds: NDArray) -> None:
        moves, N = np.empty(states.shape), float(self._patterns.N)
        if flip_together(states, tally, self._ties, thresholds, N, moves):
            gains = self._over_neurons.add(np.zeros((len(states), len(self._patterns))), moves)
            self._over_patterns.add(tally, gains, 2.0)

    def sweep(self, states: NDArray, tally: NDArray, order: NDArray, thresholds: NDArray) -> None:
        p, spins = len(self._patterns), self._spins if len(self._spins) > 1 else self._spins.copy()
        _sweep(self._by_neuron.words, spins, p, states, tally, order, thresholds)

    def energies(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        overlaps = PackedSpins.of(states).products(self._patterns).astype(np.float64)
        return (len(self._patterns) - np.vecdot(overlaps, overlaps) / self._patterns.N) / 2

    @cached_property
    def couplings(self) -> NDArray[np.float64]:
        return read_only(hebb_couplings(self._patterns))

    @cached_property
    def has_inputs(self) -> NDArray[np.bool_]:
        """A row of J is almost never zero, so its first few entries usually settle it."""
        (N, p), words = (self._patterns.N, len(self._patterns)), self._by_neuron.words
        found, first = np.full(N, p % 2 == 1), 0  # a sum of an odd number of ±1 is not zero
        while first < N and len(rows := np.flatnonzero(~found)):
            columns = np.arange(first, min(first + COLUMNS_AT_ONCE, N))
            J = PackedSpins(words[rows], p).products(PackedSpins(words[columns], p))
            found[rows] = ((J != 0) & (rows[:, None] != columns)).any(axis=1)
            first += COLUMNS_AT_ONCE
        return found

    def stabilities(self, patterns: NDArray[np.int8]) -> NDArray[np.float64]:
        xi, p = patterns.astype(np.float64), len(patterns)
        with_diagonal = np.linalg.multi_dot([xi, xi.T, xi])  # through the smaller square
        norms = np.sqrt(np.vecdot(xi.T, with_diagonal.T) - p * p)
        return aligned(xi, with_diagonal - p * xi, norms)

    def symmetry(self) -> float:
        return 1.0


def hebb_couplings(patterns: PackedSpins, m: float = 0.0) -> NDArray[np.float64]:
    """J_ij = Σ_μ (ξ_i − m)(ξ_j − m)/N, with a zero diagonal."""
    J = np.empty((patterns.N, patterns.N))
    _correlate(patterns.words, m, J)
    return J


@kernel
def _correlate(words: NDArray, m: float, J: NDArray) -> None:
    """N·J_ij = Σ ξ_i ξ_j − shift_i − shift_j, with the shift m·Σ_μ (ξ − m/2)."""
    p, N = len(words), len(J)
    bits = np.zeros((-(-p // 64), N), np.int64)
    differing, shifts = np.zeros(N, np.int64), np.zeros(N)
    transpose_bits(words, bits)
    for band in range(len(bits)):
        for i in range(N):
            shifts[i] += m * (2 * popcount(bits[band, i]) - min(64, p - 64 * band) * (1 + m / 2))
    for i in range(N):
        count_differences(bits, i, N, differing)
        for j in range(N):
            J[i, j] = (np.int32(p - 2 * differing[j]) - (shifts[i] + shifts[j])) / N
            differing[j] = 0
        J[i, i] = 0


@kernel
def _sweep(
    packed: NDArray,
    spins: NDArray,
    p: int,
    states: NDArray,
    overlaps: NDArray,
    order: NDArray,
    thresholds: NDArray,
) -> None:
    """`spins` has a row for each neuron, or a single one into which each is unpacked in turn."""
    N, width = len(order), overlaps.shape[1]
    sums, one_row = np.empty(len(states), np.int64), len(spins) == 1
    together = len(states) // CUES_AT_ONCE * CUES_AT_ONCE
    for k in range(N):
        i = np.uint64(order[k])  # unsigned, so that no index is checked for wrapping around
        row = np.uint64(0) if one_row else i
        if one_row:  # once for all cues
            unpack_row(packed[i], p, spins[0])
        for first in range(0, together, CUES_AT_ONCE):
            for cue, total in enumerate(
                integer_dots(spins[row], overlaps, first, CUES_AT_ONCE), first
            ):
                sums[cue] = total
        for cue in range(together, len(states)):
            (sums[cue],) = integer_dots(spins[row], overlaps, cue, 1)
        for cue in range(len(states)):
            spin = states[cue, i]
            field = sums[cue] - p * spin
            if len(thresholds):  # the sign of field − Nθ, without a branch
                field = 2 * (field - int(np.floor(N * thresholds[k, cue]))) - 1
            if spin * field < 0:
                states[cue, i] = -spin
                for mu in range(width):
                    overlaps[cue, mu] -= 2 * spin * spins[row, mu]
