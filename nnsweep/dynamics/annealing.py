"""Simulated annealing of ±1 spins with the energy E = −½ sᵀJs − fields·s."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.chains.base import Chains, Couplings, copy_states, sweep
from nnsweep.dynamics.chains.checks import MAX_ENTRIES, as_couplings
from nnsweep.dynamics.schedules import Schedule, default_schedule, temperatures_of
from nnsweep.dynamics.spins import Seed, as_spins, random_patterns
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import padded

PILOT_READS, PILOT_SWEEPS = 8, 20  # of the quench from which the default schedule is chosen


@dataclass(frozen=True)
class Annealed:
    """What `anneal` returns. A read is one independent run.

    Attributes
    ----------
    states : array of ±1, shape (reads, N)
        Where each read has ended.
    energies : array of shape (reads,)
        The energies of those states.
    trace : array of shape (sweeps + 1, reads), or None
        The energies at the start and after each sweep, if they were asked for.
    """

    states: NDArray[np.int8]
    energies: NDArray[np.float64]
    trace: NDArray[np.float64] | None = None


def anneal(
    J: Any,
    fields: ArrayLike | None = None,
    schedule: Schedule | None = None,
    reads: int = 16,
    rng: Seed = None,
    clamped: Mapping[int, int] | None = None,
    trace: bool = False,
    metropolis: bool = False,
) -> Annealed:
    """Cool ±1 spins from random states, to find a low energy E = −½ sᵀJs − fields·s.

    A sweep sets each free spin in turn to +1 with the chance 1/(1 + exp(−2h/T)), where
    h = Js + fields. The temperature T falls from sweep to sweep.

    Parameters
    ----------
    J : array or scipy.sparse matrix of shape (N, N), or Network
        The couplings, which must be symmetric and have a zero diagonal. With a sparse matrix, time
        and memory grow only with the number of links.
    fields : array of shape (N,), optional
        The outside field on each spin.
    schedule : list of (temperature, sweeps), or str, optional
        The stages of the cooling. The text "2@20 4@10" means 2 sweeps at T = 20 and then 4 at
        T = 10. By default the temperature falls geometrically from the strongest field on a spin
        to well below the weakest, and ends at zero. That takes 1,000 sweeps, or a multiple if the
        two are far apart.
    reads : int
        The number of independent runs.
    rng : int or numpy.random.Generator, optional
    clamped : dict, optional
        For the index of each spin that must not move, its value.
    trace : bool
        Whether to return the energies after each sweep as well.
    metropolis : bool
        Whether to flip a spin with the chance min(1, exp(−ΔE/T)) instead. That rule has the same
        equilibrium, and reaches a low energy in about half the sweeps.

    Returns
    -------
    Annealed
        The final `states`, their `energies`, and the `trace` if it was asked for.

    See Also
    --------
    temper : Averages in equilibrium, at many temperatures.

    Examples
    --------
    Two spins want to be opposite, and a field pushes the first one up.

    >>> import nnsweep as nn
    >>> found = nn.anneal([[0, -1], [-1, 0]], fields=[5, 0], reads=1, rng=0)
    >>> found.states.tolist(), found.energies.tolist()
    ([[1, -1]], [-6.0])
    """
    couplings, rng = as_couplings(J, fields), np.random.default_rng(rng)
    N, clamped = couplings.N, clamped or {}
    if not isinstance(reads, Integral) or reads < 1:
        raise ValueError(f"reads must be a whole number of at least 1, not {reads!r}")
    if reads * N > MAX_ENTRIES:
        raise ValueError(f"reads·N may not exceed {MAX_ENTRIES:,}")
    if schedule is None:
        schedule = _schedule_for(couplings, clamped)
    temperatures = temperatures_of(schedule)
    if trace and reads * len(temperatures) > MAX_ENTRIES:
        raise ValueError(f"for a trace, reads·sweeps may not exceed {MAX_ENTRIES:,}")
    return cool(couplings, temperatures, reads, rng, clamped, bool(trace), bool(metropolis))


def cool(
    couplings: Couplings,
    temperatures: NDArray,
    reads: int,
    rng: np.random.Generator,
    clamped: Mapping[int, int],
    trace: bool = False,
    metropolis: bool = False,
) -> Annealed:
    """Anneal with one sweep at each of the temperatures."""
    N = couplings.N
    states, free = random_patterns(reads, N, rng=rng), np.ones(N, bool)
    for i, spin in clamped.items():
        if not isinstance(i, Integral) or not 0 <= int(i) < N:
            raise ValueError(f"clamped: the spins are numbered 0 to {N - 1}, not {i!r}")
        states[:, i], free[i] = as_spins(spin, "clamped spins"), False

    energies = [couplings.energies(states)[None]] if trace else []
    factors, per_call = np.ones(padded(reads), np.float32), couplings.sweeps_per_call(reads)
    for first in range(0, len(temperatures), per_call):
        stage = couplings.in_units(temperatures[first : first + per_call])
        recorded = np.zeros((len(stage) + 1, len(factors) if trace else 0))
        if trace:
            recorded[0, :reads] = couplings.energies(states) / couplings.unit
        _cool(couplings.start(states, free), stage, factors, metropolis, recorded, states, rng)
        energies.append(couplings.unit * recorded[1:, :reads])
    return Annealed(states, couplings.energies(states), np.vstack(energies) if trace else None)


@kernel
def _cool(
    chains: Chains,
    temperatures: NDArray,
    factors: NDArray,
    metropolis: bool,
    energies: NDArray,
    states: NDArray,
    rng: np.random.Generator,
) -> None:
    """Fill in the last `states`, and a row of `energies` for each sweep. The first row is given."""
    for step in range(len(temperatures)):
        for read in range(energies.shape[1]):
            energies[step + 1, read] = energies[step, read]
        sweep(chains, temperatures[step], factors, metropolis, energies[step + 1], rng)
    copy_states(chains, np.arange(len(states)), states)


def _schedule_for(couplings: Couplings, clamped: Mapping[int, int]) -> Schedule:
    """Large terms can cancel, so the weakest scale is read from the fields in local minima."""
    # The quench has its own seed, so that the schedule depends only on the problem.
    rng = np.random.default_rng(0)
    minima = cool(couplings, np.zeros(PILOT_SWEEPS), PILOT_READS, rng, clamped).states
    free = np.delete(np.arange(couplings.N), list(clamped))
    at_random = np.sqrt(couplings.squares() + couplings.fields**2)
    at_minima = np.abs(couplings.multiply(minima) + couplings.fields)
    return default_schedule(at_random[free], at_minima[:, free])
