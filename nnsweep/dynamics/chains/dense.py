"""Sweeps for a dense matrix. They keep every field up to date, and pay only for the flips.

The spins are visited in order, a block at a time. A whole block is compared with its thresholds at
once. The fields of the other blocks are updated afterwards, which changes no result.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.chains.base import Couplings, unit_for
from nnsweep.dynamics.sampling import draw_thresholds
from nnsweep.kernels.jit import inner, lowest_bit
from nnsweep.kernels.lanes import aligned_zeros, in_blocks, load, store, total

WIDTH = 32  # the spins in a block
unsigned: Any = np.uint64  # numba does not check whether such an index is negative


class Flips(NamedTuple):
    """The flips of each chain in one block."""

    made: NDArray[np.int64]
    """How many there have been."""
    places: NDArray[np.int64]
    old_spins: NDArray[np.float32]
    pending: NDArray[np.int64]
    """A bit for each spin that is yet to be visited, and would flip in its present field."""
    queue: NDArray[np.int64]
    """The chains that still have work to do."""


class DenseChains(NamedTuple):
    """Spins and fields have the shape (chains, blocks, WIDTH)."""

    tiles: NDArray[np.float32]
    """[a, b, k] is what spin k of block a adds to the fields of block b when it flips from +1."""
    outside: NDArray[np.float32]
    movable: NDArray[np.int64]
    """For each block, a bit for each spin that is free."""
    spins: NDArray[np.float32]
    local: NDArray[np.float32]
    """The whole field on each spin."""
    excess: NDArray[np.float32]
    """For the present block, each field minus its threshold."""
    flips: Flips

    @inner
    def sweep(
        self,
        temperature: float,
        factors: NDArray,
        metropolis: bool,
        energies: NDArray,
        rng: np.random.Generator,
    ) -> None:
        tiles, outside, movable, spins, local, excess, flips = self
        chains, blocks, _ = spins.shape
        for a in range(blocks):
            draw_thresholds(excess.ravel(), temperature, rng.random(), metropolis)
            for chain in range(chains):
                noise = load(excess, (chain,), WIDTH) * factors[chain]
                threshold = noise * load(spins, (chain, a), WIDTH) if metropolis else noise
                store(excess, (chain,), load(local, (chain, a), WIDTH) - threshold)
            _sweep_block(tiles, spins, excess, a, movable[a], flips)
            _update_fields(tiles, local, a, flips)
        for chain in range(chains if len(energies) else 0):
            energy = 0.0
            for b in range(blocks):
                h = load(local, (chain, b), WIDTH) + load(outside, (b,), WIDTH)
                energy -= total(load(spins, (chain, b), WIDTH) * h) / 2
            energies[chain] = energy

    @inner
    def copy_states(self, order: NDArray, out: NDArray) -> None:
        spins = self.spins.reshape(len(self.spins), -1)
        for k in range(len(out)):
            chain = unsigned(order[k])
            for i in range(out.shape[1]):
                out[k, i] = 1 if spins[chain, i] > 0 else -1


class DenseCouplings(Couplings):
    def __init__(self, J: NDArray[np.float64], fields: NDArray[np.float64]) -> None:
        self.J, self.fields = J, fields
        self.unit = unit_for(np.vdot(J, J) + fields @ fields, len(J))

    def multiply(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        return states.astype(np.float64) @ self.J

    def squares(self) -> NDArray[np.float64]:
        return np.vecdot(self.J, self.J)

    def update_seconds(self) -> float:
        return 5e-11 * self.N

    def start(self, states: NDArray[np.int8], free: NDArray[np.bool_]) -> DenseChains:
        per_spin, (made, pending, queue) = (len(states), WIDTH), np.zeros((3, len(states)), int)
        return DenseChains(
            self._tiles,
            in_blocks(self.fields, WIDTH, self.unit),
            in_blocks(free, WIDTH).astype(int) @ (1 << np.arange(WIDTH)),
            in_blocks(states, WIDTH),
            in_blocks(self.multiply(states) + self.fields, WIDTH, self.unit),
            aligned_zeros(per_spin),
            Flips(made, np.zeros(per_spin, int), aligned_zeros(per_spin), pending, queue),
        )

    @cached_property
    def _tiles(self) -> NDArray[np.float32]:
        blocks = -(-self.N // WIDTH)
        tiles = aligned_zeros((blocks, blocks, WIDTH, WIDTH))
        for a in range(blocks):
            rows = in_blocks(self.J[a * WIDTH : (a + 1) * WIDTH], WIDTH, -self.unit / 2)
            tiles[a, :, : len(rows)] = rows.swapaxes(0, 1)
        return tiles


@inner
def _sweep_block(
    tiles: NDArray, spins: NDArray, excess: NDArray, a: int, movable: int, flips: Flips
) -> None:
    """Make the flips in block a.

    Each flip must wait for the one before it, so the chains take turns to keep the processor busy.
    """
    queued = 0
    for chain in range(len(spins)):
        pending = (load(spins, (chain, a), WIDTH) * load(excess, (chain,), WIDTH) < 0) & movable
        flips.made[chain], flips.pending[chain], flips.queue[queued] = 0, pending, chain
        queued += pending != 0
    n = 0
    while queued:
        turns, queued = queued, 0
        for turn in range(turns):
            chain = unsigned(flips.queue[turn])
            k = unsigned(lowest_bit(flips.pending[chain]))
            s, old = load(spins, (chain, a), WIDTH), spins[chain, a, k]
            moved = load(excess, (chain,), WIDTH) + old * load(tiles, (a, a, k), WIDTH)
            store(excess, (chain,), moved)
            flips.places[chain, n], flips.old_spins[chain, n], flips.made[chain] = k, old, n + 1
            pending = (s * moved < 0) & movable & -2 << int(k)
            flips.pending[chain], flips.queue[queued] = pending, chain
            queued += pending != 0
            spins[chain, a, k] = -old
        n += 1


@inner
def _update_fields(tiles: NDArray, local: NDArray, a: int, flips: Flips) -> None:
    """Add the flips in block a to the fields of all blocks."""
    (chains, blocks, _), queued = local.shape, 0
    for chain in range(chains):
        flips.queue[queued] = chain
        queued += flips.made[chain] > 0
    for b in range(0, blocks, 2):  # the processor can work on two sums at the same time
        c = min(b + 1, blocks - 1)
        for turn in range(queued):
            chain = unsigned(flips.queue[turn])
            left, right = load(local, (chain, b), WIDTH), load(local, (chain, c), WIDTH)
            for n in range(flips.made[chain]):
                k, old = flips.places[chain, n], flips.old_spins[chain, n]
                left += old * load(tiles, (a, b, k), WIDTH)
                right += old * load(tiles, (a, c, k), WIDTH)
            store(local, (chain, b), left)
            store(local, (chain, c), right)
