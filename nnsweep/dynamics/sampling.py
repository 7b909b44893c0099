"""The heat bath that recall, annealing, tempering and Boltzmann machines share.

A spin takes the sign of its field minus a random threshold. The thresholds do not depend on the
state, so many are drawn at once. At zero temperature there are none.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import add_multiple, quick_log

LEVELS = 2**24  # float32 holds the odd numbers below this exactly
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # the step of SplitMix64's counter


def thermal_thresholds(
    shape: tuple[int, ...], temperature: float, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Thresholds θ such that a field h exceeds its own with the chance 1/(1 + exp(−2h/T))."""
    thresholds = np.empty(shape, np.float32)
    draw_thresholds(thresholds.ravel(), float(temperature), rng.random(), False)
    return thresholds


@kernel
def draw_thresholds(out: NDArray, temperature: float, draw: float, metropolis: bool) -> None:
    """Fill `out` with the thresholds θ = (T/2) ln(u/(1 − u)), for uniform random numbers u.

    For Metropolis's rule they are θ = −(T/2) ln(1 − u), and a spin flips if s·h < θ.

    A random number from NumPy costs more than the update of a spin. So only one, `draw`, is taken.
    It seeds the generator SplitMix64 (Steele, Lea and Flood 2014), whose loop the compiler can
    vectorise. Each of its 64-bit words gives two u.
    """
    start, n = _mix(np.uint64(draw * 2**53)), len(out)
    first, second = out[: (n + 1) // 2], out[(n + 1) // 2 :]
    for k in range(len(second)):
        bits = _mix(start + np.uint64(k) * GOLDEN)
        first[k], second[k] = _odd(bits >> np.uint64(40)), _odd(bits >> np.uint64(8))
    if n % 2:
        first[-1] = _odd(_mix(start - GOLDEN))
    half = np.float32(temperature / 2)
    for k in range(n):
        out[k] = half * quick_log(
            (np.float32(LEVELS) if metropolis else out[k]) / (np.float32(LEVELS) - out[k])
        )


@inner
def _mix(z: np.uint64) -> np.uint64:
    """SplitMix64's hash, which turns its counter into a random word."""
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


@inner
def _odd(bits: np.uint64) -> np.int32:
    """u·LEVELS. It is odd, so that u is never 0 or 1 and is symmetric about one half."""
    return np.int32(np.int32(bits) & LEVELS - 1 | 1)


@kernel
def shuffle(order: NDArray, uniform: NDArray) -> None:
    """Fisher and Yates's shuffle. NumPy's own would take longer than the sweep that it is for."""
    for i in range(len(order)):
        j = int(uniform[i] * (i + 1))
        order[i], order[j] = order[j], order[i]


@kernel
def sweep(
    outgoing: NDArray,
    ties: NDArray,
    states: NDArray,
    fields: NDArray,
    order: NDArray,
    thresholds: NDArray,
    jump: float,
) -> None:
    """Update the spins in `order`, as `Memory.sweep` describes, keeping their fields up to date.

    A unit changes by `jump` when it flips: 2 for a spin, 1 if ±1 stands for on and off.
    Spin i stays as it is if its field is within ties[i] of its threshold.
    """
    for cue in range(len(states)):
        for turn in range(len(order)):
            i = order[turn]
            threshold = thresholds[turn, cue] if len(thresholds) else np.float32(0)
            if states[cue, i] * (fields[cue, i] - threshold) < -ties[i]:
                states[cue, i] = -states[cue, i]
                add_multiple(fields[cue], jump * states[cue, i], outgoing[i], fields.shape[1])


@kernel
def flip_together(
    states: NDArray,
    fields: NDArray,
    ties: NDArray,
    thresholds: NDArray,
    unit: float,
    moves: NDArray,
) -> int:
    """Update all spins at once, as `Memory.step` describes. Thresholds are multiplied by `unit`.

    The caller must then add 2·J·`moves` to the `fields`. The result is the number of moves that
    are not zero. To keep that small when most spins flip, the old fields are reversed, and the
    moves are those of the few spins that have not flipped.
    """
    N, total = states.shape[1], 0
    for cue in range(len(states)):
        s, h, move, flips = states[cue], fields[cue], moves[cue], 0
        for i in range(N):
            threshold = unit * thresholds[cue, i] if len(thresholds) else 0.0
            move[i] = -s[i] if s[i] * (h[i] - threshold) < -ties[i] else 0.0
        for i in range(N):
            flips += move[i] != 0
            s[i] += 2 * np.int32(move[i])
        if 2 * flips > N:
            for i in range(N):
                h[i], move[i] = -h[i], s[i] - move[i]
        total += min(flips, N - flips)
    return total
