"""Let cues evolve, all at once, until they settle or their time is up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.memory import Memory
from nnsweep.dynamics.sampling import shuffle, thermal_thresholds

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
    final, taken, period = cues.copy(), np.full(k, steps), np.zeros(k, int)
    summed = np.zeros((k, N), np.float32)
    # Only cues that still move are swept; `moving` says which those are.
    moving, states, order = np.arange(k), final.copy(), np.arange(N)
    tally, before = memory.tally(states), cues

    for step in range(1, steps + 1):
        earlier, before = before, states.copy()
        if update == "sequential":
            shuffle(order, rng.random(N))
        noise = thermal_thresholds((N, k), temperature, rng) if temperature else _NO_NOISE
        memory.sweep(states, tally.copy() if update == "parallel" else tally, tally, order, noise)
        if watch:
            final[moving] = states
            watch(final)
        if temperature:
            summed += states
            continue

        settled = fixed = (states == before).all(axis=1)
        if update == "parallel":
            settled = fixed | (states == earlier).all(axis=1)
        if settled.any():
            done = moving[settled]
            final[done], summed[done] = states[settled], states[settled] + before[settled]
            taken[done], period[done] = step - fixed[settled], 2 - fixed[settled]
            moving, states, before, tally = (x[~settled] for x in (moving, states, before, tally))
            if len(moving) == 0:
                break

    final[moving] = states
    if temperature and steps:
        return Recall(final, taken, period, summed / np.float32(steps))
    summed[moving] = states + before
    return Recall(final, taken, period, summed / np.float32(2))
