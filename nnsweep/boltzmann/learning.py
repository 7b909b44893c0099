"""Learning from p_clamped − p_free, the difference of co-occurrences between two phases.

All weights are one matrix with a column for each unit. Its rows are the inputs, of which the last
is always 1 and carries the biases, and then the units.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnsweep.boltzmann.phases import (
    FREE,
    NEGLIGIBLE,
    Counts,
    Sampler,
    add_chances,
    count_state,
    settle,
    weigh_states,
)
from nnsweep.dynamics.sampling import shuffle
from nnsweep.kernels.jit import inner, kernel

ROUNDING = np.float32(1e-5)  # A smaller difference is a rounding error, and has no sign.


class Settings(NamedTuple):
    by_sign: bool
    batch: int
    settlings: int
    noise_off: float
    noise_on: float
    same_noise: bool
    decay: float


@kernel
def learn(
    weights: NDArray,
    links: NDArray,
    inputs: NDArray,
    patterns: NDArray,
    rates: NDArray,
    settings: Settings,
    classes: int,
    T: float,
    states: NDArray | None,
    sampler: Sampler | None,
    rng: np.random.Generator,
) -> None:
    """Make one cycle through the examples for each of the `rates`.

    The statistics are summed exactly if `states` is given, and sampled if `sampler` is.
    """
    (rows, d), n = inputs.shape, weights.shape[1]
    couplings, order = weights[d:], np.arange(rows)
    batch, pattern = np.empty((settings.batch, d), np.float32), np.empty(patterns.shape[1], np.int8)
    gaps, change = np.empty((settings.batch, n), np.float32), np.empty((d, n), np.float32)
    counts = Counts(np.zeros((settings.batch, n), np.float32), np.zeros((n, n), np.float32))
    if states is not None:
        listed, samples = states.shape[1], 1
        on, log_weights = np.empty((len(states), n), np.float32), np.empty(len(states))
        chances = np.zeros(len(states))
    if sampler is not None:
        listed, samples, unclamped = n, sampler.samples, np.full(len(pattern), FREE, np.int8)

    for rate in rates:
        shuffle(order, rng.random(rows))
        for first in range(0, rows, settings.batch):
            size = min(settings.batch, rows - first)
            for example in range(size):
                row = order[first + example]
                for j in range(d):
                    batch[example, j] = inputs[row, j]
            np.dot(batch, weights[:d], gaps)
            for example in range(size):
                if states is not None:
                    weigh_states(couplings, gaps[example], states, T, on, log_weights)
                for settling in range(settings.settlings):
                    if settling == 0 or not settings.same_noise:
                        _clamp(pattern, patterns[order[first + example]], settings, classes, rng)
                    if states is not None:
                        start, stop = _states_of(pattern, classes, len(states))
                        add_chances(log_weights, start, stop, 1.0, chances)
                        add_chances(log_weights, 0, len(states), -1.0, chances)
                    if sampler is not None:
                        own = gaps[example]
                        settle(couplings, own, pattern, sampler, 1, 1.0, counts, example, rng)
                        settle(couplings, own, unclamped, sampler, 1, -1.0, counts, example, rng)
                if states is not None:
                    for s in range(len(states)):
                        if abs(chances[s]) > NEGLIGIBLE:
                            count_state(on[s], listed, chances[s], counts, example)
                        chances[s] = 0
            np.dot(batch.T, counts.means, change)
            # A short last batch takes a step in proportion, so that every example counts alike.
            scale = 1.0 if settings.by_sign else T * settings.batch * settings.settlings * samples
            step, decay = rate / scale, rate * settings.decay
            _update_weights(weights, links, change, counts, listed, step, decay, settings.by_sign)


@inner
def _clamp(
    out: NDArray, pattern: NDArray, settings: Settings, classes: int, rng: np.random.Generator
) -> None:
    """Write a noisy copy of the pattern. If its class is turned off, a random one is turned on."""
    redrawn = classes > 0 and settings.noise_off > 0 and rng.random() < settings.noise_off
    chosen = int(rng.random() * classes) if redrawn else -1
    for i in range(len(out)):
        chance = settings.noise_off if pattern[i] else settings.noise_on
        flipped = classes == 0 and chance > 0 and rng.random() < chance
        out[i] = i == chosen if redrawn else pattern[i] != flipped


@inner
def _states_of(pattern: NDArray, classes: int, states: int) -> tuple[int, int]:
    """The range of listed states that show this pattern."""
    number = 0
    for i in range(len(pattern)):
        number = number + i * pattern[i] if classes else 2 * number + pattern[i]
    each = states // (classes if classes else 1 << len(pattern))
    return number * each, (number + 1) * each


@inner
def _update_weights(
    weights: NDArray,
    links: NDArray,
    change: NDArray,
    counts: Counts,
    listed: int,
    step: float,
    decay: float,
    by_sign: bool,
) -> None:
    """Change every weight that exists, and clear the counts."""
    (d, n), size, kept = change.shape, np.float32(step), np.float32(1 - decay)
    flat, exists, changes = weights.ravel(), links.ravel(), change.ravel()
    for k in range(d * n):
        flat[k] = kept * flat[k] + size * exists[k] * _direction(changes[k], by_sign)
    for i in range(listed):
        for j in range(i + 1, n):
            push = size * links[d + i, j] * _direction(counts.pairs[i, j], by_sign)
            weights[d + i, j] = weights[d + j, i] = kept * weights[d + i, j] + push
        for j in range(n):
            counts.pairs[i, j] = 0
    counts.means.fill(0)


@inner
def _direction(difference: float, by_sign: bool) -> np.float32:
    sign = int(difference > ROUNDING) - int(difference < -ROUNDING)
    return np.float32(sign) if by_sign else np.float32(difference)
