"""The heat bath that recall, annealing and Boltzmann machines share.

A spin takes the sign of its field less a random threshold. Thresholds do not depend on the state,
so they are drawn in bulk, and zero temperature is the case of having none.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.jit import kernel
from nnsweep.vectors import add_multiple, quick_log

LEVELS = 2**24  # float32 holds the odd numbers below this exactly


def thermal_thresholds(
    shape: tuple[int, ...], temperature: float, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Thresholds θ such that a field h exceeds its own with the chance 1/(1 + exp(−2h/T))."""
    thresholds = np.empty(shape, np.float32)
    draw_thresholds(thresholds.ravel(), float(temperature), rng)
    return thresholds


@kernel
def draw_thresholds(out: NDArray, temperature: float, rng: np.random.Generator) -> None:
    """θ = (T/2) ln(u/(1 − u)) for uniform u. One draw has the bits for two."""
    half, n = np.float32(temperature / 2), len(out)
    for k in range(0, n, 2):
        bits = int(rng.random() * LEVELS**2)
        out[k], out[min(k + 1, n - 1)] = bits >> 24 | 1, bits & LEVELS - 1 | 1
    for k in range(n):
        out[k] = half * quick_log(out[k] / (np.float32(LEVELS) - out[k]))


@kernel
def sweep(
    outgoing: NDArray,
    ties: NDArray,
    states: NDArray,
    seen: NDArray,
    fields: NDArray,
    order: NDArray,
    thresholds: NDArray,
    jump: float,
) -> None:
    """Update the spins in `order`, as `Memory.sweep` describes, keeping their fields up to date.

    A unit changes by `jump` when it flips: 2 for a spin, 1 if ±1 stands for on and off.
    A field within its `ties` of the threshold keeps the spin.
    """
    for cue in range(len(states)):
        for turn in range(len(order)):
            i = order[turn]
            threshold = thresholds[turn, cue] if len(thresholds) else np.float32(0)
            if states[cue, i] * (seen[cue, i] - threshold) < -ties[i]:
                states[cue, i] = -states[cue, i]
                add_multiple(fields[cue], jump * states[cue, i], outgoing[i], fields.shape[1])
