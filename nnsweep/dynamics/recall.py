"""Let cues evolve, all at once, until they settle or their time is up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.memory import Memory
from nnsweep.dynamics.sampling import shuffle, thermal_thresholds
from nnsweep.kernels.jit import kernel

Update = Literal["parallel", "sequential"]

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
    rng: np.random.Generator,
    watch: Callable[[NDArray[np.int8]], None] | None = None,
) -> Recall:
    """Sweep up to `steps` times; `watch` is shown all states after each sweep."""
    k, N = cues.shape
    final, summed = cues.copy(), np.zeros((k, N), np.float32)
    taken, period = np.full(k, steps), np.zeros(k, int)
    # Only cues that still move are swept; `moving` says which those are.
    moving, states, order = np.arange(k), final.copy(), np.arange(N)
    tally, before = memory.tally(states), final.copy()

    for step in range(1, steps + 1):
        earlier, before = before, states.copy()
        if update == "sequential":
            shuffle(order, rng.random(N))
            earlier = before  # in a random order, a return is no cycle
        noise = thermal_thresholds((N, k), temperature, rng) if temperature else _NO_NOISE
        memory.sweep(states, tally.copy() if update == "parallel" else tally, tally, order, noise)
        if watch:
            final[moving] = states
            watch(final)
        if temperature:
            summed += states
            continue
        left = _retire(states, before, earlier, moving, step, final, summed, taken, period)
        if len(left) < len(moving):
            moving, states, before, tally = (
                x.take(left, 0) for x in (moving, states, before, tally)
            )
        if len(left) == 0:
            break

    final[moving] = states
    if not (averaged := bool(temperature and steps)):
        summed[moving] = states + before
    summed /= steps if averaged else 2
    return Recall(final, taken, period, summed)


@kernel
def _retire(
    states: NDArray,
    before: NDArray,
    earlier: NDArray,
    moving: NDArray,
    step: int,
    final: NDArray,
    summed: NDArray,
    taken: NDArray,
    period: NDArray,
) -> NDArray:
    """Enter the cues that are at a fixed point or in a 2-cycle; return the places of the rest."""
    left, n = np.zeros(len(states), np.int64), 0
    for k in range(len(states)):
        moved = strayed = np.int8(0)
        for i in range(states.shape[1]):
            moved |= states[k, i] ^ before[k, i]
            strayed |= states[k, i] ^ earlier[k, i]
        if moved and strayed:
            left[n], n = k, n + 1
            continue
        cue = moving[k]
        taken[cue], period[cue] = (step, 2) if moved else (step - 1, 1)
        for i in range(states.shape[1]):
            final[cue, i], summed[cue, i] = states[k, i], states[k, i] + before[k, i]
    return left[:n]
