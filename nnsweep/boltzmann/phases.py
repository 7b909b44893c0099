"""How often units are on, alone and in pairs, while some are clamped: sampled, or summed exactly.

Both take the couplings among the units, and the gaps that biases and inputs alone would give.
A pattern holds 1 or 0 for a visible unit that is clamped, and FREE for one that is not.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.sampling import draw_thresholds, sweep
from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import add_multiple, quick_exp

FREE = -1
NEGLIGIBLE = 1e-12


class Sampler(NamedTuple):
    temperatures: NDArray[np.float64]
    """The temperature of each time unit. States are counted in the last `samples` of them."""
    samples: int
    classes: int
    """If this is not 0, exactly one of the first `classes` units is on."""


class Counts(NamedTuple):
    means: NDArray[np.float32]
    """How often each unit was on, with a row for each example."""
    pairs: NDArray[np.float32]
    """How often two units were both on, over all examples. Only the upper triangle is used."""


@kernel
def settle(
    couplings: NDArray,
    gaps: NDArray,
    pattern: NDArray,
    sampler: Sampler,
    reads: int,
    weight: float,
    counts: Counts,
    example: int,
    rng: np.random.Generator,
) -> None:
    """Anneal the free units from a random state, then add what is sampled to the counts.

    With n free units, a time unit is n updates of units that are chosen at random.
    """
    n, classes, steps = len(gaps), sampler.classes, len(sampler.temperatures)
    free, count = np.empty(n, np.int64), 0
    for i in range(classes, n):
        if i >= len(pattern) or pattern[i] == FREE:
            free[count], count = i, count + 1
    choosing = classes > 0 and pattern[0] == FREE
    state, local = np.empty((1, n), np.int8), np.empty((1, n), np.float32)
    ties, on = np.zeros(n, np.float32), np.zeros(n, np.float32)
    probes, noise = np.empty(count, np.int64), np.empty(count, np.float32)
    thresholds = noise.reshape(1, count).T

    for _ in range(reads):
        for i in range(n):
            state[0, i], local[0, i] = 1 if i < len(pattern) and pattern[i] == 1 else -1, gaps[i]
        for turn in range(count):
            state[0, free[turn]] = 1 if rng.random() < 0.5 else -1
        if choosing:
            state[0, int(rng.random() * classes)] = 1
        for i in range(n):
            if state[0, i] > 0:
                add_multiple(local[0], np.float32(1), couplings[i], n)

        for step in range(steps):
            T = sampler.temperatures[step]
            for turn in range(count):
                probes[turn] = free[int(rng.random() * count)]
            # A gap is twice a spin's field.
            draw_thresholds(noise, 2 * T, rng.random(), np.bool_(False))
            sweep(couplings, ties, state, local, probes, thresholds, np.float32(1))
            if choosing:
                _choose_class(couplings, state[0], local[0], classes, T, rng)
            if step >= steps - sampler.samples:
                for i in range(n):
                    on[i] = state[0, i] > 0
                count_state(on, n, weight, counts, example)


@inner
def _choose_class(
    couplings: NDArray,
    state: NDArray,
    gaps: NDArray,
    classes: int,
    T: float,
    rng: np.random.Generator,
) -> None:
    """Draw the class with its Boltzmann weight, as the greatest of gap + T·(Gumbel noise)."""
    old, new, best = 0, 0, -np.inf
    for i in range(classes):
        score = gaps[i] - T * math.log(-math.log(rng.random()))
        old = i if state[i] > 0 else old
        if score > best:
            new, best = i, score
    state[old], state[new] = -1, 1
    for j in range(len(gaps) if new != old else 0):
        gaps[j] += couplings[new, j] - couplings[old, j]


@inner
def count_state(on: NDArray, listed: int, weight: float, counts: Counts, example: int) -> None:
    """Add one state to the counts.

    The first `listed` units are 0 or 1. The others may be chances, if they have no mutual links.
    """
    add_multiple(counts.means[example], np.float32(weight), on, len(on))
    for i in range(listed):
        if on[i]:
            add_multiple(counts.pairs[i], np.float32(weight), on, len(on))


@inner
def weigh_states(
    couplings: NDArray, gaps: NDArray, states: NDArray, T: float, on: NDArray, log_weights: NDArray
) -> None:
    """For each listed state of the first units: ln of its Boltzmann weight, and each unit's mean.

    The other units have no links among them, so each sums to a factor 1 + exp(gap/T).
    """
    n, listed, one = len(gaps), states.shape[1], np.float32(1)
    for s in range(len(states)):
        for j in range(n):
            on[s, j] = gaps[j]
        gain = 0.0
        for i in range(listed):
            if states[s, i]:
                gain += on[s, i]
                add_multiple(on[s], one, couplings[i], n)
        for i in range(listed):
            on[s, i] = states[s, i]
        unlinked, beta, linear, factor = on[s, listed:], np.float32(1 / T), np.float32(0), 1.0
        for j in range(len(unlinked)):
            gap = beta * unlinked[j]
            odds = quick_exp(-abs(gap))
            linear, factor = linear + (gap + abs(gap)), factor * (one + odds)
            unlinked[j] = (one if gap > 0 else odds) / (one + odds)
        log_weights[s] = gain / T + linear / 2 + math.log(factor)


@inner
def add_chances(log_weights: NDArray, start: int, stop: int, sign: float, out: NDArray) -> None:
    """Add ± the Boltzmann distribution over a range of states to `out`."""
    top, total = -np.inf, 0.0
    for s in range(start, stop):
        top = max(top, log_weights[s])
    for s in range(start, stop):
        total += quick_exp(np.float32(log_weights[s] - top))
    for s in range(start, stop):
        out[s] += sign / total * quick_exp(np.float32(log_weights[s] - top))


@kernel
def log_weights_for(couplings: NDArray, gaps: NDArray, states: NDArray, T: float) -> NDArray:
    """`weigh_states` for each row of gaps."""
    on = np.empty((len(states), len(couplings)), np.float32)
    log_weights = np.empty((len(gaps), len(states)))
    for row in range(len(gaps)):
        weigh_states(couplings, gaps[row], states, T, on, log_weights[row])
    return log_weights
