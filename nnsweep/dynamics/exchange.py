"""The run of parallel tempering: sweeps, and exchanges between neighbouring temperatures.

The ladder is the list of temperatures from cold to hot, and a rung is a place in it. There are two
independent copies of the ladder, and each has one chain on every rung. An exchange swaps the rungs
of two chains, so no spins are moved. The even pairs of rungs are tried after one sweep and the odd
pairs after the next, which carries a chain along the ladder faster than a random choice of pairs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.chains.base import Chains, Couplings, copy_states, sweep
from nnsweep.dynamics.equilibrium import BLOCKS
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import padded

COPIES = 2
SWEEPS_PER_SAMPLE = 4  # samples that are closer together say little that is new
MAX_SAMPLES = 2**15  # a longer run spreads this many more thinly
SPINS_PER_CALL = 2**24  # of the sampled states that one call of the kernel hands back
COLDEST = 1e-30  # in the couplings' unit; single precision can still hold it
UNSEEN, RISING, FALLING = 0, 1, 2


class Ladder(NamedTuple):
    temperatures: NDArray[np.float64]
    """In the couplings' unit."""
    chains: NDArray[np.int64]
    """The chain on each rung, shape (copies, rungs)."""
    directions: NDArray[np.int64]
    """For each chain: UNSEEN until it reaches the coldest rung, then RISING until it reaches the
    hottest, and then FALLING until it is back."""
    round_trips: NDArray[np.int64]
    """How many the chains of each copy have completed."""
    accepted: NDArray[np.int64]
    """For each rung but the hottest, the exchanges with the next one."""
    tried: NDArray[np.int64]


@dataclass(frozen=True)
class Samples:
    """What the second half of a run has seen. The last axis goes over the rungs."""

    energies: NDArray[np.float64]
    """Shape (samples, copies, rungs)."""
    products: NDArray[np.int32]
    """Σ_i s_i t_i for the states s and t of the two copies, shape (samples, rungs)."""
    pattern_overlaps: NDArray[np.float64] | None
    """The largest size of the overlap with any pattern, shaped like the energies."""
    exchange_rates: NDArray[np.float64]
    round_trips: NDArray[np.float64]
    """For each copy, the mean over its chains."""
    lowest_state: NDArray[np.int8]
    last_states: NDArray[np.int8]
    """Shape (copies, rungs, N)."""


def sample_ladder(
    couplings: Couplings,
    temperatures: NDArray,
    sweeps: int,
    patterns: PackedSpins | None,
    rng: np.random.Generator,
) -> Samples:
    """The temperatures are sorted. If there are patterns, the second copy starts in them."""
    N, rungs = couplings.N, len(temperatures)
    # `random_patterns` would give the very patterns of a network that was made with the same seed.
    states, free = (
        2 * rng.integers(2, size=(COPIES * rungs, N), dtype=np.int8) - 1,
        np.ones(N, bool),
    )
    if patterns is not None:
        states[rungs:] = patterns.unpack(np.arange(rungs) % len(patterns))
    ladder = Ladder(
        couplings.in_units(temperatures).clip(COLDEST),
        np.arange(len(states)).reshape(COPIES, rungs),
        *(np.zeros(n, int) for n in (len(states), COPIES, rungs - 1, rungs - 1)),
    )
    count, interval = _sampling(sweeps)
    per_call = couplings.sweeps_per_call(len(states))
    per_call = min(per_call, interval * max(1, SPINS_PER_CALL // states.size))
    unmeasured = sweeps - count * interval
    starts = [*range(0, unmeasured, per_call), *range(unmeasured, sweeps, per_call)]

    energies, products, overlaps, lowest, lowest_state = [], [], [], np.inf, states[0]
    for first, end in zip(starts, [*starts[1:], sweeps], strict=True):
        if first == unmeasured:
            for counter in (ladder.round_trips, ladder.accepted, ladder.tried):
                counter[:] = 0
        steps = np.arange(first, end)
        is_sampled = (steps >= unmeasured) & ((sweeps - 1 - steps) % interval == 0)
        E = np.empty((is_sampled.sum(), len(states)))
        seen = np.empty((*E.shape, N), np.int8)
        present = np.zeros(padded(len(states)))
        present[: len(states)] = couplings.energies(states) / couplings.unit
        _run(
            couplings.start(states, free), ladder, present, first, is_sampled, E, seen, states, rng
        )
        if not len(E):
            continue
        rows = seen.reshape(-1, N)
        if E.min() < lowest:
            lowest, lowest_state = E.min(), rows[E.argmin()].copy()
        E, packed = E.reshape(-1, COPIES, rungs), PackedSpins.of(rows)
        words = packed.words.view(np.uint64).reshape(*E.shape, -1)
        products.append(N - 2 * np.bitwise_count(words[:, 0] ^ words[:, 1]).sum(-1, np.int32))
        energies.append(couplings.unit * E)
        if patterns is not None:
            overlaps.append(abs(packed.products(patterns)).max(axis=1).reshape(E.shape) / N)
    return Samples(
        np.concatenate(energies),
        np.concatenate(products),
        np.concatenate(overlaps) if overlaps else None,
        ladder.accepted / ladder.tried,
        ladder.round_trips / rungs,
        lowest_state,
        states[ladder.chains],
    )


def _sampling(sweeps: int) -> tuple[int, int]:
    """The number of samples in the second half of a run, and the sweeps from one to the next."""
    half = sweeps // 2
    interval = max(min(SWEEPS_PER_SAMPLE, half // BLOCKS), -(-half // MAX_SAMPLES))
    return half // interval // BLOCKS * BLOCKS, interval


@kernel
def _run(
    chains: Chains,
    ladder: Ladder,
    energies: NDArray,
    first: int,
    is_sampled: NDArray,
    sampled_energies: NDArray,
    sampled_states: NDArray,
    last_states: NDArray,
    rng: np.random.Generator,
) -> None:
    """Make one sweep for each entry of `is_sampled`. The first of them has the number `first`."""
    temperatures, order, sample = np.zeros(len(energies), np.float32), ladder.chains.ravel(), 0
    for step in range(len(is_sampled)):
        for copy in range(COPIES):
            for rung in range(len(ladder.temperatures)):
                temperatures[ladder.chains[copy, rung]] = ladder.temperatures[rung]
        # With Metropolis's rule a spin without a field would flip in every sweep, not at random.
        sweep(chains, 1.0, temperatures, False, energies, rng)
        _exchange(ladder, (first + step) % 2, energies, rng)
        if is_sampled[step]:
            for k in range(len(order)):
                sampled_energies[sample, k] = energies[order[k]]
            copy_states(chains, order, sampled_states[sample])
            sample += 1
    copy_states(chains, np.arange(len(order)), last_states)


@inner
def _exchange(ladder: Ladder, parity: int, energies: NDArray, rng: np.random.Generator) -> None:
    """Two chains swap their rungs with the chance min(1, exp(Δβ·ΔE))."""
    T, chains, directions, round_trips, accepted, tried = ladder
    for copy in range(COPIES):
        for rung in range(parity, len(T) - 1, 2):
            cold, hot = chains[copy, rung], chains[copy, rung + 1]
            gain = (1 / T[rung] - 1 / T[rung + 1]) * (energies[cold] - energies[hot])
            swap = rng.standard_exponential() > -gain
            chains[copy, rung], chains[copy, rung + 1] = (hot, cold) if swap else (cold, hot)
            accepted[rung] += swap
            tried[rung] += 1
        coldest, hottest = chains[copy, 0], chains[copy, -1]
        round_trips[copy] += directions[coldest] == FALLING
        directions[coldest] = RISING
        if directions[hottest] == RISING:
            directions[hottest] = FALLING
