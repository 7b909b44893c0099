"""Let cues evolve, all at once, until they settle or their time is up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.memory import Memory, Update, read_only
from nnsweep.dynamics.sampling import shuffle, thermal_thresholds
from nnsweep.dynamics.spins import Seed
from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import add_multiple

# How long a run is, unless the caller says.
STEPS_TO_SETTLE = 1000
THERMAL_STEPS = 100

_NO_NOISE = np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class Recall:
    """Where k cues have gone."""

    states: NDArray[np.int8]
    """The last states, shape (k, N)."""
    steps: NDArray[np.int64]
    """The sweeps made, not counting the one that finds a fixed point unchanged; shape (k,)."""
    period: NDArray[np.int64]
    """1 for a fixed point, 2 for a 2-cycle, 0 if neither was reached, as always at T > 0."""
    magnetisation: NDArray[np.float32]
    """Each spin's mean, shape (k, N): over the last two states, or at T > 0 over all sweeps."""
    overlaps: NDArray[np.float64] | None = None
    """On request: Σ ξ s / N with each pattern, from the cue on; shape (sweeps + 1, k, p)."""
    energies: NDArray[np.float64] | None = None
    """On request: −½ Σ J s s, shape (sweeps + 1, k)."""


def evolve(
    memory: Memory,
    cues: NDArray[np.int8],
    update: Update,
    temperature: float,
    steps: int,
    settles: bool,
    seed: Seed,
    watch: Callable[[NDArray[np.int8]], None] | None = None,
) -> Recall:
    """Sweep `steps` times or, if the run `settles`, until it has.

    `watch` is shown all states after each sweep.
    """
    (k, N), sequential = cues.shape, update == "sequential"
    # At small N, starting a generator takes longer than a sweep.
    rng = np.random.default_rng(seed) if temperature or sequential else None
    sweep = partial(_sweep, memory, np.arange(N) if sequential else None, temperature, rng)
    final, taken, period = cues.copy(), np.full(k, steps), np.zeros(k, int)
    tally = memory.tally(final, update)

    if steps and not settles:
        summed = np.zeros((k, N), np.float32)
        for _ in range(steps):
            sweep(final, tally)
            _add(summed.ravel(), final.ravel())
            if watch:
                watch(read_only(final.view()))
        summed /= steps
        return Recall(final, taken, period, summed)

    # The cues that still move are kept in the first n rows; `moving` says which they are.
    n, moving, states, past = k, np.arange(k), final.copy(), np.array([final, final])
    mean, tally_bytes = final.astype(np.float32), tally.view(np.int8)
    results = final, mean, taken, period
    for step in range(1, steps + 1):
        sweep(states[:n], tally[:n])
        n = _retire(states[:n], past, tally_bytes, moving, sequential, step, steps, *results)
        if watch:
            final[moving[:n]] = states[:n]
            watch(read_only(final.view()))
        if n == 0:
            break
    return Recall(final, taken, period, mean)


def _sweep(
    memory: Memory,
    order: NDArray | None,
    temperature: float,
    rng: Any,
    states: NDArray[np.int8],
    tally: NDArray,
) -> None:
    """Without an order, all spins at once."""
    if order is None:
        noise = thermal_thresholds(states.shape, temperature, rng) if temperature else _NO_NOISE
        memory.step(states, tally, noise)
    else:
        shuffle(order, rng.random(len(order)))
        noise = thermal_thresholds(states.T.shape, temperature, rng) if temperature else _NO_NOISE
        memory.sweep(states, tally, order, noise)


@kernel
def _add(summed: NDArray, spins: NDArray) -> None:
    """NumPy's += would convert the spins first."""
    add_multiple(summed, np.float32(1), spins, len(spins))


@kernel
def _retire(
    states: NDArray,
    past: NDArray,
    tally: NDArray,
    moving: NDArray,
    sequential: bool,
    step: int,
    steps: int,
    final: NDArray,
    mean: NDArray,
    taken: NDArray,
    period: NDArray,
) -> int:
    """Enter the cues that have settled or are out of time. Close up the rest, and count them.

    `past` holds the last two states in turn. A tally of any type is moved as bytes.
    """
    N, n, before, earlier = states.shape[1], 0, past[1 - step % 2], past[step % 2]
    for k in range(len(states)):
        moved, strayed = np.int8(0), np.int8(sequential)  # in a random order, a return is no cycle
        for i in range(N):
            moved |= states[k, i] ^ before[k, i]
            strayed |= states[k, i] ^ earlier[k, i]
        cue = moving[k]
        if moved and strayed and step < steps:
            _copy(earlier[n], states[k])
            if n < k:
                _copy(states[n], states[k])
                _copy(before[n], before[k])
                _copy(tally[n], tally[k])
            moving[n], n = cue, n + 1
            continue
        if not (moved and strayed):
            taken[cue], period[cue] = (step, 2) if moved else (step - 1, 1)
        for i in range(N):
            final[cue, i], mean[cue, i] = states[k, i], np.int8(states[k, i] + before[k, i] >> 1)
    return n


@inner
def _copy(target: NDArray, source: NDArray) -> None:
    for i in range(len(source)):
        target[i] = source[i]
