"""The Hebb memory, J_ij = Σ_μ ξ_i ξ_j / N, run from its packed patterns with no matrix.

Each state keeps its p overlaps q_μ = Σ_i ξ_i s_i. Then N·h_i = Σ_μ ξ_i q_μ − p·s_i, a whole
number, so a tie is exact.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.bits import PackedSpins
from nnsweep.dynamics.memory import aligned, flips
from nnsweep.jit import kernel

# The eight spins of each byte, as int8, in one word.
_SPINS_OF_BYTE = PackedSpins(np.arange(256)[:, None], 8).unpack().view(np.int64).ravel()
PADDING = 32  # whole vector registers; the overlaps there stay 0


class HebbMemory:
    def __init__(self, patterns: PackedSpins) -> None:
        self._patterns = patterns
        self._by_neuron = patterns.transposed().words.view(np.uint8)
        p, N = len(patterns), patterns.N
        # The narrowest types that cannot overflow: they decide the speed.
        self._overlap_type = np.int16 if N < 2**15 else np.int32
        self._zero_field = np.int32(0) if p * N < 2**31 else np.int64(0)

    def tally(self, states: NDArray[np.int8]) -> NDArray:
        p = len(self._patterns)
        overlaps = np.zeros((len(states), -(-p // PADDING) * PADDING), self._overlap_type)
        overlaps[:, :p] = PackedSpins.of(states).products(self._patterns)
        return overlaps

    def sweep(
        self, states: NDArray, seen: NDArray, tally: NDArray, order: NDArray, thresholds: NDArray
    ) -> None:
        p = len(self._patterns)
        _sweep(self._by_neuron, p, self._zero_field, states, seen, tally, order, thresholds)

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
        norms = np.sqrt(np.vecdot(xi, with_diagonal, axis=0) - p * p)
        return aligned(xi, with_diagonal - p * xi, norms)

    def symmetry(self) -> float:
        return 1.0


@kernel
def _sweep(
    by_neuron: NDArray,
    p: int,
    zero: np.integer,
    states: NDArray,
    seen: NDArray,
    overlaps: NDArray,
    order: NDArray,
    thresholds: NDArray,
) -> None:
    N, width = len(order), overlaps.shape[1]
    unpacked = np.zeros(width // 8, np.int64)
    xi = unpacked.view(np.int8)
    for i in order:
        for k in range(width // 8):  # once for all cues
            unpacked[k] = _SPINS_OF_BYTE[by_neuron[i, k]]
        for cue in range(len(states)):
            total, spin = zero, states[cue, i]
            for mu in range(width):
                total = type(zero)(total + xi[mu] * seen[cue, mu])
            threshold = thresholds[i, cue] if len(thresholds) else 0.0
            if flips(spin, total - p * spin - N * threshold, 0.0):
                states[cue, i] = -spin
                for mu in range(p):
                    overlaps[cue, mu] -= 2 * spin * xi[mu]
