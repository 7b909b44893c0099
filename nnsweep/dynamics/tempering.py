"""Parallel tempering: the equilibrium of ±1 spins with the energy E = −½ sᵀJs − fields·s."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.chains.checks import MAX_ENTRIES, as_couplings
from nnsweep.dynamics.equilibrium import BLOCKS, disagreements, standard_errors
from nnsweep.dynamics.exchange import COPIES, Samples, sample_ladder
from nnsweep.dynamics.free_energy import READS, log_partition_function, log_ratios
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.spins import Seed, as_patterns
from nnsweep.kernels.bits import PackedSpins

MAX_TEMPERATURES = 500
MIN_SWEEPS, USUAL_SWEEPS, MAX_SWEEPS = 2 * BLOCKS, 10_000, 10**9
# The annealing that measures Z at the hottest temperature takes this share of the sweeps.
ANNEALED_SHARE, MAX_ANNEALED_SWEEPS = 1 / 20, 10**5
MIN_ROUND_TRIPS = 1  # for each chain, on average
ROUNDING = 1e-5  # single precision blurs a series by up to this share of its size

PerTemperature = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Tempered:
    """What `temper` returns. Arrays have one entry for each temperature, in the given order.

    Energies, the specific heat and the entropy are those of all N spins together. The overlap
    q = Σ s t / N is between the states s and t of two independent copies.

    Attributes
    ----------
    equilibrated : bool
        Whether the run has passed every test of equilibrium. No test can prove it.
    failed_tests : tuple of str
        What is wrong with a run that has not.
    temperatures : array
    energy, energy_error : arrays
        The mean energy ⟨E⟩, and its standard error.
    specific_heat : array
        (⟨E²⟩ − ⟨E⟩²)/T².
    free_energy, entropy : arrays
        F = −T ln Z, and (⟨E⟩ − F)/T.
    q2, q4, binder : arrays
        ⟨q²⟩, ⟨q⁴⟩ and Binder's ratio (3 − ⟨q⁴⟩/⟨q²⟩²)/2.
    overlap_distribution : array of shape (temperatures, N + 1)
        The chance of each value of q, from −1 to 1 in steps of 2/N.
    pattern_overlaps : array of shape (temperatures, samples), or None
        For each sampled state, the largest size of its overlap with any of the patterns.
    exchange_rates : array
        The share of accepted exchanges with the next higher temperature; NaN for the highest.
    round_trips : float
        How often a chain has gone from the lowest temperature to the highest and back, on average,
        in the measured half of the run. It is NaN if there is only one temperature.
    lowest_energy : float
        The lowest energy of any sampled state.
    lowest_state : array of ±1, shape (N,)
        The state that has it.
    states : array of ±1, shape (temperatures, 2, N)
        The last states of the two copies.
    """

    equilibrated: bool
    failed_tests: tuple[str, ...]
    temperatures: PerTemperature
    energy: PerTemperature
    energy_error: PerTemperature
    specific_heat: PerTemperature
    free_energy: PerTemperature
    entropy: PerTemperature
    q2: PerTemperature
    q4: PerTemperature
    binder: PerTemperature
    overlap_distribution: NDArray[np.float64] = field(repr=False)
    pattern_overlaps: NDArray[np.float64] | None = field(repr=False)
    exchange_rates: PerTemperature
    round_trips: float
    lowest_energy: float
    lowest_state: NDArray[np.int8] = field(repr=False)
    states: NDArray[np.int8] = field(repr=False)

    def retrieval_weight(self, threshold: float = 0.8) -> PerTemperature:
        """The share of the Boltzmann weight that lies in retrieval states.

        Parameters
        ----------
        threshold : float
            A state counts if its overlap with a pattern, or a reversed one, is at least this.

        Returns
        -------
        array
            The share at each temperature.

        Examples
        --------
        >>> import nnsweep as nn
        >>> network = nn.train_network(nn.random_patterns(1, 100, rng=0))
        >>> found = nn.temper(network, temperatures=[0.3, 0.6, 0.9, 1.2, 2], rng=0)
        >>> found.retrieval_weight()[[0, -1]].tolist()
        [1.0, 0.0]
        """
        if self.pattern_overlaps is None:
            raise ValueError("there are no patterns; give `temper` a network, or `patterns`")
        return np.mean(self.pattern_overlaps >= threshold - 1e-12, axis=1)


def temper(
    J: Any,
    fields: ArrayLike | None = None,
    temperatures: ArrayLike = (),
    sweeps: int = USUAL_SWEEPS,
    rng: Seed = None,
    patterns: ArrayLike | PackedSpins | None = None,
) -> Tempered:
    """Sample the Boltzmann distribution exp(−E/T)/Z of ±1 spins, by parallel tempering.

    The energy is E = −½ sᵀJs − fields·s. One chain of states runs at each temperature, with the
    sweeps of `anneal`. After each sweep, neighbouring chains exchange their temperatures with the
    chance min(1, exp(Δ(1/T)·ΔE)). A chain that is trapped at a low temperature can thus warm up,
    escape and return. All of this is done twice, in two independent copies.

    Parameters
    ----------
    J : array or scipy.sparse matrix of shape (N, N), or Network
        The couplings, which must be symmetric and have a zero diagonal. A Hebb network is run from
        its patterns, with no matrix.
    fields : array of shape (N,), optional
        The outside field on each spin.
    temperatures : array of positive numbers
        They are required, and may be in any order. The highest must let the spins move freely.
        Neighbours should be so close that at least a fifth of their exchanges are accepted.
    sweeps : int
        The length of the run. Its first half is discarded, and its second half is measured.
    rng : int or numpy.random.Generator, optional
    patterns : array of ±1, shape (p, N), optional
        The states whose retrieval is measured; by default those of a network. The second copy
        starts in them and the first at random, so that a trapped copy disagrees with the other.

    Returns
    -------
    Tempered
        The `energy` and other averages at each temperature, and whether the run has
        `equilibrated`.

    References
    ----------
    Hukushima and Nemoto, J. Phys. Soc. Jpn. 65, 1604 (1996).

    Examples
    --------
    Two coupled spins have the mean energy −tanh(1/T), which is −0.96, −0.76 and −0.46 here.

    >>> import nnsweep as nn
    >>> found = nn.temper([[0, 1], [1, 0]], temperatures=[0.5, 1, 2], sweeps=100_000, rng=0)
    >>> found.energy.round(1).tolist(), found.equilibrated
    ([-1.0, -0.8, -0.5], True)
    """
    couplings, T = as_couplings(J, fields), as_temperatures(temperatures)
    N, rng = couplings.N, np.random.default_rng(rng)
    check_size(N, len(T), sweeps)
    if patterns is None and isinstance(J, Network):
        patterns = J.patterns
    packed = None if patterns is None else as_patterns(patterns)
    if packed is not None and packed.N != N:
        raise ValueError(f"the patterns must have {N} spins, as J has, not {packed.N}")

    ladder, given = np.sort(T), np.argsort(np.argsort(T, kind="stable"))
    samples = sample_ladder(couplings, ladder, int(sweeps), packed, rng)
    E, q = samples.energies.reshape(-1, len(T)), samples.products / N
    steps = min(round(ANNEALED_SHARE * sweeps), MAX_ANNEALED_SWEEPS)
    log_Z = log_partition_function(couplings, ladder[-1], steps, rng) + log_ratios(E, ladder)
    energy, q2, q4 = E.mean(axis=0), np.mean(q**2, axis=0), np.mean((q**2) ** 2, axis=0)
    counts = [np.bincount((N + each) // 2, minlength=N + 1) for each in samples.products.T]
    overlaps = samples.pattern_overlaps
    by_rung: dict[str, NDArray] = dict(
        energy=energy,
        energy_error=standard_errors(samples.energies),
        specific_heat=(E.std(axis=0) / ladder) ** 2,
        free_energy=-ladder * log_Z,
        entropy=log_Z + energy / ladder,
        q2=q2,
        q4=q4,
        binder=(3 - q4 / np.where(q2 > 0, q2**2, np.nan)) / 2,
        overlap_distribution=np.divide(counts, len(q)),
        exchange_rates=np.append(samples.exchange_rates, np.nan),
        states=samples.last_states.swapaxes(0, 1),
    )
    failed = _failed_tests(samples, q, ladder)
    return Tempered(
        equilibrated=not failed,
        failed_tests=failed,
        temperatures=T,
        pattern_overlaps=None if overlaps is None else overlaps.reshape(E.shape).T[given],
        round_trips=float(samples.round_trips.mean()) if len(T) > 1 else np.nan,
        lowest_energy=float(couplings.energies(samples.lowest_state[None])[0]),
        lowest_state=samples.lowest_state,
        **{name: values[given] for name, values in by_rung.items()},
    )


def as_temperatures(values: Any) -> NDArray[np.float64]:
    try:
        T = np.array(values, dtype=np.float64, ndmin=1)
    except TypeError, ValueError:
        raise ValueError(f"temperatures must be a list of numbers, not {values!r:.100}") from None
    if T.ndim > 1 or not 1 <= len(T) <= MAX_TEMPERATURES:
        raise ValueError(
            f"temperatures must be a list of 1 to {MAX_TEMPERATURES} numbers, "
            f"such as np.linspace(0.3, 1.5, 16), not of shape {T.shape}"
        )
    if not (possible := np.isfinite(T) & (T > 0)).all():
        raise ValueError(f"temperatures must be finite and above 0, not {T[~possible][0]:g}")
    return T


def check_size(N: int, temperatures: int, sweeps: int) -> None:
    if not isinstance(sweeps, Integral) or not MIN_SWEEPS <= int(sweeps) <= MAX_SWEEPS:
        raise ValueError(
            f"sweeps must be a whole number from {MIN_SWEEPS} to {MAX_SWEEPS:,}, not {sweeps!r}"
        )
    if (chains := max(COPIES * temperatures, READS)) * N > MAX_ENTRIES:
        raise ValueError(
            f"with {temperatures} temperatures, N may not exceed {MAX_ENTRIES // chains:,}"
        )


def _failed_tests(samples: Samples, q: NDArray, ladder: NDArray) -> tuple[str, ...]:
    failed = []
    if len(ladder) > 1 and (trips := samples.round_trips.min()) < MIN_ROUND_TRIPS:
        worst = samples.exchange_rates.argmin()
        failed.append(
            f"the chains of one copy have made only {trips:.2g} round trips each; the lowest "
            f"exchange rate is {samples.exchange_rates[worst]:.2g}, between T = {ladder[worst]:g} "
            f"and {ladder[worst + 1]:g}"
        )
    measured = {"the energy": samples.energies, "q²": q[:, None] ** 2}
    if samples.pattern_overlaps is not None:
        measured["the overlap with the patterns"] = samples.pattern_overlaps
    for name, series in measured.items():
        found = disagreements(series, ROUNDING * abs(series).max())
        for fault, where in zip(("still drifts", "differs between the copies"), found, strict=True):
            if where.any():
                failed.append(f"{name} {fault} at T = {ladder[where].max():g}")
    return tuple(failed)
