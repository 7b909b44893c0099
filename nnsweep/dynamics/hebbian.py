"""The Hebb memory, J_ij = Σ_μ ξ_i ξ_j / N, run from its packed patterns with no matrix.

With the overlaps q_μ = Σ_i ξ_i s_i, the field is N·h_i = Σ_μ ξ_i q_μ − p·s_i: a whole number, so a
tie is exact. A state's cache holds its overlaps for sequential sweeps, and the sums Σ_μ ξ_i q_μ for
parallel steps. The sweeps of a large memory are in `hebbian_packed`.
"""

from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.hebbian_packed import MAX_PATTERNS, PackedSweeps
from nnsweep.dynamics.memory import Update, aligned, read_only
from nnsweep.dynamics.sampling import flip_together
from nnsweep.kernels.bit_dots import BLOCK
from nnsweep.kernels.bit_sums import BitSums
from nnsweep.kernels.bits import PackedSpins, count_differences, transpose_bits, unpack_row
from nnsweep.kernels.jit import kernel, popcount
from nnsweep.kernels.vectors import integer_dots, padded

CUES_AT_ONCE = 4  # These cues share one reading of a neuron's row.
COLUMNS_AT_ONCE = 8
UNPACKED_BYTES = 2**24  # Patterns that fit in the processor's cache are unpacked only once.
MIN_PACKED_PATTERNS = 1024  # Shorter rows are quicker to unpack in turn than to use packed.


class HebbMemory:
    def __init__(self, patterns: PackedSpins) -> None:
        p, N = len(patterns), patterns.N
        large = p * N > UNPACKED_BYTES and MIN_PACKED_PATTERNS <= p <= MAX_PATTERNS
        self._patterns, self._by_neuron = patterns, patterns.transposed(BLOCK if large else 64)
        self._over_patterns, self._over_neurons = BitSums(patterns), BitSums(self._by_neuron)
        self._packed_sweeps = PackedSweeps(self._by_neuron) if large else None
        self._skip_stable = False
        # The sums include the self-coupling p·s, so a spin flips if s·sum < p.
        self._ties = np.zeros(N) - p

    def skipping_stable_spins(self) -> HebbMemory:
        """The same memory, for sweeps at T = 0 that may skip spins with a strong field."""
        memory = copy(self) if self._packed_sweeps else self
        memory._skip_stable = True
        return memory

    @cached_property
    def _spins(self) -> NDArray[np.int8]:
        p, N = len(self._patterns), self._patterns.N
        return self._by_neuron.unpack(slice(N if p * N <= UNPACKED_BYTES else 1), padded(p))

    def field_cache(self, states: NDArray[np.int8], update: Update) -> NDArray:
        p, N = len(self._patterns), self._patterns.N
        overlaps = PackedSpins.of(states).products(self._patterns)
        if update == "parallel":
            return self._over_patterns.add(np.zeros(states.shape), overlaps.astype(np.float64))
        if self._packed_sweeps:
            return self._packed_sweeps.field_cache(overlaps, self._skip_stable)
        narrow = N < 2**15 and p * N < 2**31
        cache = np.zeros((len(states), padded(p)), np.int16 if narrow else np.int32)
        cache[:, :p] = overlaps
        return cache

    def step(self, states: NDArray, cache: NDArray, thresholds: NDArray) -> None:
        moves, N = np.empty(states.shape), float(self._patterns.N)
        if flip_together(states, cache, self._ties, thresholds, N, moves):
            gains = self._over_neurons.add(np.zeros((len(states), len(self._patterns))), moves)
            self._over_patterns.add(cache, gains, 2.0)

    def sweep(self, states: NDArray, cache: NDArray, order: NDArray, thresholds: NDArray) -> None:
        if self._packed_sweeps:
            self._packed_sweeps.sweep(states, cache, order, thresholds)
            return
        p, spins = len(self._patterns), self._spins if len(self._spins) > 1 else self._spins.copy()
        _sweep(self._by_neuron.words, spins, p, states, cache, order, thresholds)

    def energies(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        overlaps = PackedSpins.of(states).products(self._patterns).astype(np.float64)
        return (len(self._patterns) - np.vecdot(overlaps, overlaps) / self._patterns.N) / 2

    @cached_property
    def couplings(self) -> NDArray[np.float64]:
        return read_only(hebb_couplings(self._patterns))

    @cached_property
    def has_inputs(self) -> NDArray[np.bool_]:
        """Whether each row of J has an entry other than zero. The first few usually tell."""
        (N, p), words = (self._patterns.N, len(self._patterns)), self._by_neuron.words
        found, first = np.full(N, p % 2 == 1), 0  # An odd number of ±1 cannot sum to zero.
        while first < N and len(rows := np.flatnonzero(~found)):
            columns = np.arange(first, min(first + COLUMNS_AT_ONCE, N))
            open_rows = words if len(rows) == N else words[rows]  # A copy of all could be huge.
            J = PackedSpins(open_rows, p).products(PackedSpins(words[columns], p))
            found[rows] = ((J != 0) & (rows[:, None] != columns)).any(axis=1)
            first += COLUMNS_AT_ONCE
        return found

    def stabilities(self, patterns: NDArray[np.int8]) -> NDArray[np.float64]:
        xi, p = patterns.astype(np.float64), len(patterns)
        with_diagonal = np.linalg.multi_dot([xi, xi.T, xi])  # It picks the cheaper order.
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
    """`spins` holds the unpacked row of each neuron, or room to unpack one row at a time."""
    N, width = len(order), overlaps.shape[1]
    sums, one_row = np.empty(len(states), np.int64), len(spins) == 1
    together = len(states) // CUES_AT_ONCE * CUES_AT_ONCE
    for k in range(N):
        i = np.uint64(order[k])  # An unsigned index needs no check for negative values.
        row = np.uint64(0) if one_row else i
        if one_row:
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
            if len(thresholds):  # This has the sign of field − Nθ, and needs no branch.
                field = 2 * (field - int(np.floor(N * thresholds[k, cue]))) - 1
            if spin * field < 0:
                states[cue, i] = -spin
                for mu in range(width):
                    overlaps[cue, mu] -= 2 * spin * spins[row, mu]
