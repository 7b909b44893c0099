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
    Sampler,
    Tally,
    add_chances,
    count_state,
    settle,
    weigh_states,
)
from nnsweep.dynamics.sampling import shuffle
from nnsweep.kernels.jit import inner, kernel

ROUNDING = np.float32(1e-5)  # a smaller difference has no sign


class Plan(NamedTuple):
    by_sign: bool
    batch: int
    settlings: int
    noise_off: float
    noise_on: float
    decay: float


@kernel
def learn(
    weights: NDArray,
    links: NDArray,
    inputs: NDArray,
    patterns: NDArray,
    rates: NDArray,
    plan: Plan,
    classes: int,
    T: float,
    states: NDArray | None,
    sampler: Sampler | None,
    rng: np.random.Generator,
) -> None:
    """A cycle through the examples for each rate; exact with `states`, or else by the `sampler`."""
    (rows, d), n = inputs.shape, weights.shape[1]
    couplings, order = weights[d:], np.arange(rows)
    batch, pattern = np.empty((plan.batch, d), np.float32), np.empty(patterns.shape[1], np.int8)
    gaps, change = np.empty((plan.batch, n), np.float32), np.empty((d, n), np.float32)
    tally = Tally(np.zeros((plan.batch, n), np.float32), np.zeros((n, n), np.float32))
    if states is not None:
        listed, samples = states.shape[1], 1
        on, log_weights = np.empty((len(states), n), np.float32), np.empty(len(states))
        chances = np.zeros(len(states))
    if sampler is not None:
        listed, samples, unclamped = n, sampler.samples, np.full(len(pattern), FREE, np.int8)

    for rate in rates:
        shuffle(order, rng.random(rows))
        for first in range(0, rows, plan.batch):
            size = min(plan.batch, rows - first)
            for example in range(size):
                row = order[first + example]
                for j in range(d):
                    batch[example, j] = inputs[row, j]
            np.dot(batch, weights[:d], gaps)
            for example in range(size):
                if states is not None:
                    weigh_states(couplings, gaps[example], states, T, on, log_weights)
                for _ in range(plan.settlings):
                    _clamp(pattern, patterns[order[first + example]], plan, classes, rng)
                    if states is not None:
                        start, stop = _states_of(pattern, classes, len(states))
                        add_chances(log_weights, start, stop, 1.0, chances)
                        add_chances(log_weights, 0, len(states), -1.0, chances)
                    if sampler is not None:
                        own = gaps[example]
                        settle(couplings, own, pattern, sampler, 1, 1.0, tally, example, rng)
                        settle(couplings, own, unclamped, sampler, 1, -1.0, tally, example, rng)
                if states is not None:
                    for s in range(len(states)):
                        if abs(chances[s]) > NEGLIGIBLE:
                            count_state(on[s], listed, chances[s], tally, example)
                        chances[s] = 0
            np.dot(batch.T, tally.means, change)
            # A short last batch takes a step in proportion, so that every example counts alike.
            step = rate if plan.by_sign else rate / (T * plan.batch * plan.settlings * samples)
            _move(weights, links, change, tally, listed, step, rate * plan.decay, plan.by_sign)


@inner
def _clamp(
    out: NDArray, pattern: NDArray, plan: Plan, classes: int, rng: np.random.Generator
) -> None:
    """The pattern with its noise. A class that is turned off gives way to a random one."""
    redrawn = classes > 0 and plan.noise_off > 0 and rng.random() < plan.noise_off
    chosen = int(rng.random() * classes) if redrawn else -1
    for i in range(len(out)):
        chance = plan.noise_off if pattern[i] else plan.noise_on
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
def _move(
    weights: NDArray,
    links: NDArray,
    change: NDArray,
    tally: Tally,
    listed: int,
    step: float,
    decay: float,
    by_sign: bool,
) -> None:
    """Change every weight that exists, and clear the tally."""
    (d, n), size, kept = change.shape, np.float32(step), np.float32(1 - decay)
    flat, exists, changes = weights.ravel(), links.ravel(), change.ravel()
    for k in range(d * n):
        flat[k] = kept * flat[k] + size * exists[k] * _shaped(changes[k], by_sign)
    for i in range(listed):
        for j in range(i + 1, n):
            push = size * links[d + i, j] * _shaped(tally.pairs[i, j], by_sign)
            weights[d + i, j] = weights[d + j, i] = kept * weights[d + i, j] + push
        for j in range(n):
            tally.pairs[i, j] = 0
    tally.means.fill(0)


@inner
def _shaped(difference: float, by_sign: bool) -> np.float32:
    sign = int(difference > ROUNDING) - int(difference < -ROUNDING)
    return np.float32(sign) if by_sign else np.float32(difference)
