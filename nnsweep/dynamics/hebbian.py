"""The Hebb memory, J_ij = Σ_μ ξ_i ξ_j / N, run from its packed patterns with no matrix.

Each state keeps its p overlaps q_μ = Σ_i ξ_i s_i. Then N·h_i = Σ_μ ξ_i q_μ − p·s_i, a whole
number, so a tie is exact.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.memory import aligned
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import integer_dots, padded

# The eight spins of each byte, as int8, in one word.
_SPINS_OF_BYTE = PackedSpins(np.arange(256)[:, None], 8).unpack().view(np.int64).ravel()
CUES_AT_ONCE = 4  # they share the reading of a neuron's spins
UNPACKED_BYTES = 2**24  # patterns that fit in the processor's cache are unpacked just once


class HebbMemory:
    def __init__(self, patterns: PackedSpins) -> None:
        self._patterns = patterns
        p, N = len(patterns), patterns.N
        by_neuron = patterns.transposed()
        self._bytes = by_neuron.words.view(np.uint8)
        self._spins = np.zeros((N if p * N <= UNPACKED_BYTES else 1, padded(p)), np.int8)
        self._spins[:, :p] = by_neuron.unpack(slice(len(self._spins)))

    def tally(self, states: NDArray[np.int8]) -> NDArray:
        p, N = len(self._patterns), self._patterns.N
        narrow = N < 2**15 and p * N < 2**31
        overlaps = np.zeros((len(states), padded(p)), np.int16 if narrow else np.int32)
        overlaps[:, :p] = PackedSpins.of(states).products(self._patterns)
        return overlaps

    def sweep(
        self, states: NDArray, seen: NDArray, tally: NDArray, order: NDArray, thresholds: NDArray
    ) -> None:
        p, spins = len(self._patterns), self._spins if len(self._spins) > 1 else self._spins.copy()
        _sweep(self._bytes, spins, p, states, seen, tally, order, thresholds)

    def energies(self, states: NDArray[np.int8], tally: NDArray) -> NDArray[np.float64]:
        overlaps = tally.astype(np.float64)
        return (len(self._patterns) - np.vecdot(overlaps, overlaps) / self._patterns.N) / 2

    def couplings(self) -> NDArray[np.float64]:
        xi = self._patterns.unpack().astype(np.float64)
        J = xi.T @ xi
        np.fill_diagonal(J, 0)
        J /= self._patterns.N
        return J

    def stabilities(self, patterns: NDArray[np.int8]) -> NDArray[np.float64]:
        xi, p = patterns.astype(np.float64), len(patterns)
        with_diagonal = np.linalg.multi_dot([xi, xi.T, xi])  # through the smaller square
        norms = np.sqrt(np.vecdot(xi.T, with_diagonal.T) - p * p)
        return aligned(xi, with_diagonal - p * xi, norms)

    def symmetry(self) -> float:
        return 1.0


@kernel
def _sweep(
    packed: NDArray,
    spins: NDArray,
    p: int,
    states: NDArray,
    seen: NDArray,
    overlaps: NDArray,
    order: NDArray,
    thresholds: NDArray,
) -> None:
    """`spins` has a row for each neuron, or a single one into which each is unpacked in turn."""
    N, width = len(order), overlaps.shape[1]
    sums, words, one_row = np.empty(len(states), np.int64), spins.view(np.int64), len(spins) == 1
    together = len(states) // CUES_AT_ONCE * CUES_AT_ONCE
    for k in range(N):
        i = np.uint64(order[k])  # unsigned, so that no index is checked for wrapping around
        row = np.uint64(0) if one_row else i
        if one_row:  # once for all cues
            for byte in range(width // 8):
                words[0, byte] = _SPINS_OF_BYTE[packed[i, byte]]
            for mu in range(p, width):
                spins[0, mu] = 0
        for first in range(0, together, CUES_AT_ONCE):
            for cue, total in enumerate(integer_dots(spins[row], seen, first, CUES_AT_ONCE), first):
                sums[cue] = total
        for cue in range(together, len(states)):
            (sums[cue],) = integer_dots(spins[row], seen, cue, 1)
        for cue in range(len(states)):
            spin = states[cue, i]
            field = sums[cue] - p * spin
            if len(thresholds):  # the sign of field − Nθ, without a branch
                field = 2 * (field - int(np.floor(N * thresholds[k, cue]))) - 1
            if spin * field < 0:
                states[cue, i] = -spin
                for mu in range(width):
                    overlaps[cue, mu] -= 2 * spin * spins[row, mu]
