"""Sweeps for a sparse matrix. Each field is summed afresh, for 32 chains at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.chains.base import Couplings, unit_for
from nnsweep.dynamics.chains.packed import (
    BLOCK,
    GROUP,
    pack_chains,
    spins_of,
    unpack_chains,
    updated,
)
from nnsweep.dynamics.sampling import draw_thresholds
from nnsweep.kernels.jit import inner
from nnsweep.kernels.lanes import aligned_zeros, load, store, zeros


class SparseChains(NamedTuple):
    """The first three arrays are J in compressed sparse rows."""

    weights: NDArray[np.float32]
    neighbours: NDArray[np.uint32]
    starts: NDArray[np.uint64]
    outside: NDArray[np.float32]
    free: NDArray[np.bool_]
    words: NDArray[np.uint32]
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
        weights, neighbours, starts, outside, free, words, noise = self
        N = len(free)
        for group in range(len(words)):
            row, factor = words[group], load(factors, (GROUP * group,), GROUP)
            for first in range(0, N, BLOCK):
                size, gain = min(BLOCK, N - first), zeros(GROUP)
                draw_thresholds(noise[:size].ravel(), temperature, rng.random(), metropolis)
                for n in range(size):
                    i = np.uint64(first + n)  # numba does not check whether it is negative
                    if not free[i]:
                        continue
                    field = zeros(GROUP) + outside[i]
                    for k in range(starts[i], starts[i + np.uint64(1)]):
                        field += weights[k] * spins_of(row[neighbours[k]])
                    old = row[i]
                    row[i] = updated(old, field, load(noise, (n,), GROUP) * factor, metropolis)
                    gain += (spins_of(row[i]) - spins_of(old)) * field
                if len(energies):  # the sum over the blocks needs double precision
                    store(noise, (0,), gain)
                    for k in range(GROUP):
                        energies[GROUP * group + k] -= noise[0, k]

    @inner
    def copy_states(self, order: NDArray, out: NDArray) -> None:
        unpack_chains(self.words, order, out)


class SparseCouplings(Couplings):
    def __init__(self, J: Any, fields: NDArray[np.float64]) -> None:
        """J is a `scipy.sparse.csr_array`."""
        self.J, self.fields = J, fields
        self.unit = unit_for(J.data @ J.data + fields @ fields, self.N)
        self._arrays = (
            (J.data / self.unit).astype(np.float32),
            J.indices.astype(np.uint32),
            J.indptr.astype(np.uint64),
            (fields / self.unit).astype(np.float32),
        )

    def multiply(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        return (self.J @ states.T).T

    def squares(self) -> NDArray[np.float64]:
        return self.J.power(2).sum(axis=1)

    def update_seconds(self) -> float:
        return 1e-9 + 5e-11 * self.J.nnz / self.N

    def start(self, states: NDArray[np.int8], free: NDArray[np.bool_]) -> SparseChains:
        return SparseChains(*self._arrays, free, pack_chains(states), aligned_zeros((BLOCK, GROUP)))
