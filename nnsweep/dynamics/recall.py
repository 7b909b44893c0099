"""Let cues evolve, all at once, until they settle or their time is up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.memory import Memory, Update, read_only
from nnsweep.dynamics.sampling import shuffle, thermal_thresholds
from nnsweep.dynamics.spins import Seed
from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import add_multiple

# These are the default numbers of sweeps at T = 0 and at T > 0.
STEPS_TO_SETTLE = 1000
THERMAL_STEPS = 100

_NO_NOISE = np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class Recall:
    """The outcome of `Network.recall` for k cues."""

    states: NDArray[np.int8]
    """The last states, shape (k, N)."""
    steps: NDArray[np.int64]
    """The sweeps made, not counting the one that finds a fixed point unchanged; shape (k,)."""
    period: NDArray[np.int64]
    """1 for a fixed point, 2 for a 2-cycle, 0 if neither was reached, as always at T > 0."""
    magnetisation: NDArray[np.float32]
    """Each spin's mean, shape (k, N): over the last two states, or at T > 0 over all sweeps."""
    stopped: NDArray[np.bool_]
    """Whether `stop` ended the cue before it had settled, so that its state is not final."""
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
    stop: Callable[[NDArray[np.int8]], ArrayLike] | None = None,
) -> Recall:
    """Sweep `steps` times or, if the run `settles`, until it has.

    `watch` and `stop` are shown all states after each sweep, as `Network.recall` describes.
    """
    (k, N), sequential = cues.shape, update == "sequential"
    # At small N, starting a generator takes longer than a sweep.
    rng = np.random.default_rng(seed) if temperature or sequential else None
    sweep = partial(_sweep, memory, np.arange(N) if sequential else None, temperature, rng)
    final, taken, period = cues.copy(), np.full(k, steps), np.zeros(k, int)
    cache, stopped = memory.field_cache(final, update), np.zeros(k, bool)

    if steps and not settles:
        summed = np.zeros((k, N), np.float32)
        for _ in range(steps):
            sweep(final, cache)
            _add(summed.ravel(), final.ravel())
            if watch:
                watch(read_only(final.view()))
        summed /= steps
        return Recall(final, taken, period, summed, stopped)

    # The cues that still move are kept in the first n rows; `moving` says which they are.
    n, moving, states, past = k, np.arange(k), final.copy(), np.array([final, final])
    mean, cache_bytes = final.astype(np.float32), cache.view(np.int8)
    results = final, mean, taken, period, stopped
    for step in range(1, steps + 1):
        sweep(states[:n], cache[:n])
        if watch or stop:
            final[moving[:n]] = states[:n]
        if watch:
            watch(read_only(final.view()))
        if stop:
            stopped[moving[:n]] = _one_for_each(stop(read_only(final.view())), k)[moving[:n]]
        n = _collect_finished(
            states[:n], past, cache_bytes, moving, sequential, step, steps, *results
        )
        if n == 0:
            break
    return Recall(final, taken, period, mean, stopped)


def _one_for_each(answer: ArrayLike, cues: int) -> NDArray[np.bool_]:
    flags = np.asarray(answer)
    if flags.shape != (cues,) or flags.dtype != bool:
        raise ValueError(
            f"stop must return true or false for each of the {cues} cues, "
            f"not {flags.dtype} of shape {flags.shape}"
        )
    return flags


def _sweep(
    memory: Memory,
    order: NDArray | None,
    temperature: float,
    rng: Any,
    states: NDArray[np.int8],
    cache: NDArray,
) -> None:
    """Make one sweep in a new random order or, if `order` is None, one parallel step."""
    if order is None:
        noise = thermal_thresholds(states.shape, temperature, rng) if temperature else _NO_NOISE
        memory.step(states, cache, noise)
    else:
        shuffle(order, rng.random(len(order)))
        noise = thermal_thresholds(states.T.shape, temperature, rng) if temperature else _NO_NOISE
        memory.sweep(states, cache, order, noise)


@kernel
def _add(summed: NDArray, spins: NDArray) -> None:
    """Add the spins to `summed`. NumPy's += is slower, since it converts them first."""
    add_multiple(summed, np.float32(1), spins, len(spins))


@kernel
def _collect_finished(
    states: NDArray,
    past: NDArray,
    cache: NDArray,
    moving: NDArray,
    sequential: bool,
    step: int,
    steps: int,
    final: NDArray,
    mean: NDArray,
    taken: NDArray,
    period: NDArray,
    stopped: NDArray,
) -> int:
    """Record the results of the cues that have ended, and return how many others remain.

    The remaining cues are moved to the first rows. The two arrays of `past` take turns to hold the
    previous state and the one before it. The cache is passed as bytes, so that one compiled
    kernel serves every memory.
    """
    N, n, before, earlier = states.shape[1], 0, past[1 - step % 2], past[step % 2]
    for k in range(len(states)):
        # In a random order, a return to the state before last does not make a cycle.
        moved, no_cycle = np.int8(0), np.int8(sequential)
        for i in range(N):
            moved |= states[k, i] ^ before[k, i]
            no_cycle |= states[k, i] ^ earlier[k, i]
        cue = moving[k]
        if moved and no_cycle and step < steps and not stopped[cue]:
            _copy(earlier[n], states[k])
            if n < k:
                _copy(states[n], states[k])
                _copy(before[n], before[k])
                _copy(cache[n], cache[k])
            moving[n], n = cue, n + 1
            continue
        if moved and no_cycle:
            taken[cue] = step
        else:
            taken[cue], period[cue] = (step, 2) if moved else (step - 1, 1)
            stopped[cue] = False
        for i in range(N):
            final[cue, i], mean[cue, i] = states[k, i], np.int8(states[k, i] + before[k, i] >> 1)
    return n


@inner
def _copy(target: NDArray, source: NDArray) -> None:
    for i in range(len(source)):
        target[i] = source[i]
