"""Simulated annealing of ±1 spins with the energy E = −½ sᵀJs − fields·s."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.cooling import WIDTH, cool, tiles_of
from nnsweep.dynamics.schedules import Schedule, default_schedule, temperatures_of
from nnsweep.dynamics.spins import Seed, as_spins, random_patterns
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.lanes import in_blocks

MAX_ENTRIES = 10**8  # of the states, or of the trace
MAX_SPARSE_SPINS = 20_000  # since the matrix is made dense
PILOT_READS, PILOT_SWEEPS = 8, 20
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
    """Cool independent copies of ±1 spins from random states, to lower E = −½ sᵀJs − fields·s.

    A sweep sets each free spin in turn to +1 with the chance 1/(1 + exp(−2h/T)), where
    h = Js + fields.

    Parameters
    ----------
    J
        Symmetric, of shape (N, N), with a zero diagonal. An array or a SciPy sparse matrix.
    fields
        The outside field on each spin.
    schedule
        Stages of (temperature, sweeps). By default the temperature falls geometrically from the
        strongest field on a spin to well below the weakest, and ends at zero. That takes 1,000
        sweeps, or a multiple if the two are far apart.
    reads
        The number of copies.
    rng
        A seed or a `numpy.random.Generator`.
    clamped
        Maps indices to the spins that they keep.
    trace
        Whether to return the energies after each sweep as well.
    metropolis
        Flip a spin with the chance min(1, exp(−ΔE/T)) instead. That has the same equilibrium,
        and reaches a low energy in about half the sweeps.

    Returns
    -------
    Annealed
        The final `states`, their `energies`, and the `trace` if it was asked for.

    Examples
    --------
    >>> anneal([[0, -1], [-1, 0]], fields=[5, 0], reads=1, rng=0).states.tolist()
    [[1, -1]]
    """
    J, fields = _as_problem(J, fields)
    N, rng = len(J), np.random.default_rng(rng)
    typical = math.sqrt((np.vdot(J, J) + fields @ fields) / N) or 1.0
    if schedule is None:
        schedule = _schedule_for(J, fields, clamped or {})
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


def _schedule_for(J: NDArray, fields: NDArray, clamped: Mapping[int, int]) -> Schedule:
    """Large terms can cancel, so the weak scales show only in the fields at a local minimum."""
    # With a seed of its own, so that the schedule depends on the problem alone.
    quenched = anneal(J, fields, [(0, PILOT_SWEEPS)], PILOT_READS, 0, clamped).states
    free = np.delete(np.arange(len(J)), list(clamped))
    at_random = np.sqrt(np.vecdot(J, J) + fields**2)
    return default_schedule(at_random[free], np.abs(quenched @ J + fields)[:, free])


def _energies(J: NDArray, fields: NDArray, states: NDArray) -> NDArray[np.float64]:
    return -np.vecdot(states, states.astype(np.float64) @ J / 2 + fields)


def _as_problem(couplings: Any, outside: ArrayLike | None) -> tuple[NDArray, NDArray]:
    if hasattr(couplings, "toarray"):  # sparse; SciPy's own test for that is slow to import
        if max(couplings.shape) > MAX_SPARSE_SPINS:
            raise ValueError(
                f"a sparse J may have {MAX_SPARSE_SPINS:,} spins, not {max(couplings.shape):,}"
            )
        couplings = couplings.toarray()
    if isinstance(couplings, Mapping) or isinstance(outside, Mapping):
        raise ValueError(
            "J and fields are arrays, not dicts. To minimise Σ c[i, j]·sᵢsⱼ + Σ h[i]·sᵢ, with "
            "spins numbered from 0 to N − 1, convert the dicts like this:\n"
            "J, fields = np.zeros((N, N)), -np.array([h.get(i, 0) for i in range(N)])\n"
            "for (i, j), value in c.items(): J[i, j] -= value; J[j, i] -= value"
        )
    J = np.asarray(couplings, dtype=np.float64)
    if J.ndim != 2 or not 0 < len(J) == J.shape[1]:
        raise ValueError(f"J must have shape (N, N), not {J.shape}")
    fields = np.zeros(len(J)) if outside is None else np.asarray(outside, dtype=np.float64)
    if fields.shape != (len(J),):
        raise ValueError(f"fields must have shape ({len(J)},), not {fields.shape}")
    if not np.isfinite(size := np.vdot(J, J) + fields @ fields):
        raise ValueError("J or fields hold NaN, infinity or a number beyond 1e150")
    if J.diagonal().any():
        raise ValueError(
            "J must have a zero diagonal. For spins ±1 a diagonal only shifts the energy, and may "
            "be set to 0. But that of a QUBO, xᵀQx with x = (1 + s)/2, holds its linear terms, "
            "which go into `fields`. With Q as a dense array:\n"
            "J = -(Q + Q.T) / 4; fields = J.sum(axis=1); np.fill_diagonal(J, 0)"
        )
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
