"""The partition function Z along a ladder, counted from Z = 2^N at infinite temperature."""

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.annealing import cool
from nnsweep.dynamics.chains.base import Couplings

READS = 32


def log_partition_function(
    couplings: Couplings, temperature: float, steps: int, rng: np.random.Generator
) -> float:
    """ln Z by annealed importance sampling, which is accurate where the spins move freely.

    Random states are cooled to the temperature in equal steps of β = 1/T. Each run gets the weight
    exp(−Σ Δβ·E), with the energies before each step. The mean weight is Z/2^N at any rate of
    cooling, and slow cooling makes the weights nearly equal.
    """
    temperatures = temperature * steps / np.arange(1, steps)
    trace = cool(couplings, temperatures, READS, rng, {}, trace=True).trace
    assert trace is not None
    return couplings.N * np.log(2) + float(_log_mean_exp(-trace.mean(axis=0) / temperature))


def log_ratios(energies: NDArray, temperatures: NDArray) -> NDArray[np.float64]:
    """ln Z(T) − ln Z(hottest), from energies of the shape (samples, rungs), coldest rung first.

    The samples of two neighbouring rungs are each reweighted to the β halfway between them. Both
    then estimate the same Z, which gives the ratio of their own.
    """
    half_steps = -np.diff(1 / temperatures) / 2
    from_hot = _log_mean_exp(-half_steps * energies[:, 1:])
    from_cold = _log_mean_exp(half_steps * energies[:, :-1])
    return np.append(np.cumsum((from_hot - from_cold)[::-1])[::-1], 0)


def _log_mean_exp(x: NDArray) -> NDArray[np.float64]:
    """Along the first axis. SciPy's `logsumexp` takes longer to import than a short run lasts."""
    largest = x.max(axis=0)
    return largest + np.log(np.exp(x - largest).mean(axis=0))
