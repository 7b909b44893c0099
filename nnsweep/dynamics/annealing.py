"""Simulated annealing of ±1 spins with the energy E = −½ sᵀJs − fields·s."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.cooling import WIDTH, cool, tiles_of
from nnsweep.dynamics.schedules import Schedule, geometric_schedule, temperatures_of
from nnsweep.dynamics.spins import Seed, as_spins, random_patterns
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.lanes import in_blocks

MAX_ENTRIES = 10**8  # of the states, or of the trace
SWEEPS_AT_ONCE = 1000  # then fields are recomputed, so that rounding errors cannot build up
WORK_AT_ONCE = 10**10  # and Ctrl-C is heard


@dataclass(frozen=True)
class Annealed:
    """Where each read has ended."""

    states: NDArray[np.int8]
    """Shape (reads, N)."""
    energies: NDArray[np.float64]
    """Shape (reads,)."""
    trace: NDArray[np.float64] | None = None
    """On request: the energies at the start and after each sweep, shape (sweeps + 1, reads)."""


def anneal(
    J: ArrayLike,
    fields: ArrayLike | None = None,
    schedule: Schedule | None = None,
    reads: int = 16,
    rng: Seed = None,
    clamped: Mapping[int, int] | None = None,
    trace: bool = False,
    metropolis: bool = False,
) -> Annealed:
    """Cool `reads` independent copies from random states. J is symmetric, with a zero diagonal.

    A sweep sets each free spin in turn to +1 with the chance 1/(1 + exp(−2h/T)). `schedule`
    lists (temperature, sweeps) stages. By default there are 1,000 sweeps, falling geometrically
    from 1.5 to 0.01 times the typical field. `clamped` maps indices to the spins that they keep.

    With `metropolis`, a spin flips with the chance min(1, exp(−ΔE/T)) instead. That has the same
    equilibrium, and reaches a low energy in about half the sweeps.
    """
    J, fields = _as_problem(J, fields)
    N, rng = len(J), np.random.default_rng(rng)
    typical = math.sqrt((np.vdot(J, J) + fields @ fields) / N) or 1.0
    if schedule is None:
        schedule = geometric_schedule(1.5 * typical, 0.01 * typical, 1000)
    temperatures = temperatures_of(schedule)
    if not isinstance(reads, Integral) or reads < 1:
        raise ValueError(f"reads must be a whole number of at least 1, not {reads!r}")
    if reads * max(N, trace * len(temperatures)) > MAX_ENTRIES:
        raise ValueError(f"reads·N, and reads·sweeps for a trace, may not exceed {MAX_ENTRIES:,}")
    states, free = random_patterns(reads, N, rng=rng), np.ones(N, bool)
    for i, spin in (clamped or {}).items():
        if not isinstance(i, Integral) or not 0 <= int(i) < N:
            raise ValueError(f"clamped: the spins are numbered 0 to {N - 1}, not {i!r}")
        states[:, i], free[i] = as_spins(spin, "clamped spins"), False

    # In single precision, in a unit that divides exactly and keeps every number in range.
    unit = 2.0 ** round(math.log2(typical))
    tiles, outside, spins = (
        tiles_of(J, unit),
        in_blocks(fields, WIDTH, unit),
        in_blocks(states, WIDTH),
    )
    movable = in_blocks(free, WIDTH).astype(int) @ (1 << np.arange(WIDTH))
    energies = [_energies(J, fields, states)[None]] if trace else []
    at_once = max(1, min(SWEEPS_AT_ONCE, WORK_AT_ONCE // (reads * N * N)))
    for first in range(0, len(temperatures), at_once):
        stage = np.minimum(temperatures[first : first + at_once] / unit, 1e30)
        recorded = np.zeros((len(stage) * bool(trace), reads))
        local = in_blocks(states.astype(np.float64) @ J + fields, WIDTH, unit)
        cool(tiles, outside, spins, local, movable, stage, bool(metropolis), recorded, rng)
        states = spins.reshape(reads, -1)[:, :N].astype(np.int8)
        energies.append(unit * recorded)
    return Annealed(states, _energies(J, fields, states), np.vstack(energies) if trace else None)


def _energies(J: NDArray, fields: NDArray, states: NDArray) -> NDArray[np.float64]:
    return -np.vecdot(states, states.astype(np.float64) @ J / 2 + fields)


def _as_problem(couplings: ArrayLike, outside: ArrayLike | None) -> tuple[NDArray, NDArray]:
    J = np.asarray(couplings, dtype=np.float64)
    if J.ndim != 2 or not 0 < len(J) == J.shape[1]:
        raise ValueError(f"J must have shape (N, N), not {J.shape}")
    fields = np.zeros(len(J)) if outside is None else np.asarray(outside, dtype=np.float64)
    if fields.shape != (len(J),):
        raise ValueError(f"fields must have shape ({len(J)},), not {fields.shape}")
    if not np.isfinite(size := np.vdot(J, J) + fields @ fields):
        raise ValueError("J or fields hold NaN, infinity or a number beyond 1e150")
    if J.diagonal().any():
        raise ValueError("J must have a zero diagonal: np.fill_diagonal(J, 0)")
    if _asymmetry(J) > 1e-7 * math.sqrt(size / len(J)):
        raise ValueError("J must be symmetric; if it holds each coupling once, pass J + J.T")
    return J, fields


@kernel
def _asymmetry(J: NDArray) -> float:
    worst = 0.0
    for left in range(0, len(J), 8):  # in strips, so that the transpose is read by cache lines
        for i in range(left, len(J)):
            for j in range(left, min(left + 8, i)):
                worst = max(worst, abs(J[i, j] - J[j, i]))
    return worst
