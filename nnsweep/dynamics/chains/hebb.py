"""Sweeps for Hebb's couplings, J_ij = Σ_μ ξ_i ξ_j / N, which need no matrix.

Each chain keeps its overlaps q_μ = Σ_i ξ_i s_i up to date. Since N·h_i = Σ_μ ξ_i q_μ − p·s_i, an
update costs p operations in place of N. They are done for 32 chains at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.chains.base import Couplings
from nnsweep.dynamics.chains.packed import (
    BLOCK,
    GROUP,
    pack_chains,
    spins_of,
    unpack_chains,
    updated,
)
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.sampling import draw_thresholds
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import inner
from nnsweep.kernels.lanes import aligned_zeros, in_blocks, load, store, zeros

MAX_ENTRIES = 5 * 10**8  # of the patterns, which take four bytes for each spin


class HebbChains(NamedTuple):
    """An odd number of patterns is padded with one that is zero."""

    p: int
    xi: NDArray[np.float32]
    """Shape (N + 1, patterns). The last row is zero."""
    free: NDArray[np.bool_]
    words: NDArray[np.uint32]
    overlaps: NDArray[np.float32]
    """Shape (groups, patterns, GROUP). They are whole numbers, so they gather no rounding error."""
    noise: NDArray[np.float32]

    @inner
    def sweep(
        self,
        temperature: float,
        factors: NDArray,
        metropolis: bool,
        energies: NDArray,
        rng: np.random.Generator,
    ) -> None:
        p, xi, free, words, overlaps, noise = self
        N = len(free)
        for group in range(len(words)):
            row, q, factor = words[group], overlaps[group], load(factors, (GROUP * group,), GROUP)
            # One pass over the overlaps adds the change of the last spin and sums the next field.
            # So there is one pass more than there are spins.
            change, last = zeros(GROUP), xi[N]
            for i in range(N + 1):
                this, even, odd = xi[i], zeros(GROUP), zeros(GROUP)
                for pair in range(len(q) // 2):
                    mu, nu = np.uint64(2 * pair), np.uint64(2 * pair + 1)
                    left = load(q, (mu,), GROUP) + last[mu] * change
                    right = load(q, (nu,), GROUP) + last[nu] * change
                    even += this[mu] * left
                    odd += this[nu] * right
                    store(q, (mu,), left)
                    store(q, (nu,), right)
                if i == N:
                    break
                if i % BLOCK == 0:
                    draw_thresholds(noise[: N - i].ravel(), temperature, rng.random(), metropolis)
                old = spins_of(row[i])
                if free[i]:
                    thresholds = load(noise, (i % BLOCK,), GROUP) * factor
                    row[i] = updated(row[i], even + odd - p * old, thresholds, metropolis)
                change, last = spins_of(row[i]) - old, this
            if len(energies):
                out = energies[GROUP * group :]
                out[:GROUP] = p * N / 2
                for pattern in range(len(q)):
                    for k in range(GROUP):
                        out[k] -= np.float64(q[pattern, k]) ** 2 / 2

    @inner
    def copy_states(self, order: NDArray, out: NDArray) -> None:
        unpack_chains(self.words, order, out)


class HebbCouplings(Couplings):
    def __init__(self, network: Network) -> None:
        self._network, patterns = network, network.patterns
        p, N = len(patterns), patterns.N
        if p * N > MAX_ENTRIES:
            raise ValueError(f"p·N may not exceed {MAX_ENTRIES:,}")
        self.patterns, self.fields, self.unit = patterns, np.zeros(N), 1 / N
        self._xi = np.zeros((N + 1, p + p % 2), np.float32)
        self._xi[:N, :p] = patterns.unpack().T

    def multiply(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        xi = self._xi[:-1].astype(np.float64)
        return (states @ xi @ xi.T - float(len(self.patterns)) * states) / self.N

    def squares(self) -> NDArray[np.float64]:
        xi = self._xi[:-1].astype(np.float64)
        with_diagonal = np.vecdot(np.linalg.multi_dot([xi, xi.T, xi]), xi)
        return (with_diagonal - len(self.patterns) ** 2) / self.N**2

    def energies(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        return self._network.energies(states)

    def update_seconds(self) -> float:
        return 1e-9 + 3e-11 * len(self.patterns)

    def start(self, states: NDArray[np.int8], free: NDArray[np.bool_]) -> HebbChains:
        p, words = len(self.patterns), pack_chains(states)
        overlaps = aligned_zeros((len(words), self._xi.shape[1], GROUP))
        products = self.patterns.products(PackedSpins.of(states))
        overlaps[:, :p] = in_blocks(products, GROUP).swapaxes(0, 1)
        return HebbChains(p, self._xi, free, words, overlaps, aligned_zeros((BLOCK, GROUP)))
