"""What annealing and tempering need of the couplings, however those are stored."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from nnsweep.kernels.jit import OPTIONS

SWEEPS_PER_CALL = 1000  # each call sums the fields afresh, so rounding errors cannot build up
SECONDS_PER_CALL = 0.5  # Ctrl-C is heard only between calls
HOTTEST = 1e30  # in the couplings' unit; single precision can still hold the thermal noise

Chains = Any
"""A named tuple of arrays, with the methods `sweep` and `copy_states` that are described below."""


class Couplings:
    """The couplings and outside fields of N spins, with the energy E = −½ sᵀJs − fields·s.

    States have the shape (chains, N).
    """

    fields: NDArray[np.float64]
    unit: float
    """The kernels work in single precision, with fields, energies and temperatures in this unit."""

    @property
    def N(self) -> int:
        return len(self.fields)

    def multiply(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        """J·s for each state."""
        raise NotImplementedError

    def squares(self) -> NDArray[np.float64]:
        """Σ_j J_ij² for each spin i."""
        raise NotImplementedError

    def start(self, states: NDArray[np.int8], free: NDArray[np.bool_]) -> Chains:
        """Chains that start in these states, and in which only the `free` spins can flip."""
        raise NotImplementedError

    def update_seconds(self) -> float:
        """Roughly what the update of one spin in one chain takes."""
        raise NotImplementedError

    def energies(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        return -np.vecdot(states, self.multiply(states) / 2 + self.fields)

    def sweeps_per_call(self, chains: int) -> int:
        affordable = SECONDS_PER_CALL / (chains * self.N * self.update_seconds())
        return max(1, min(SWEEPS_PER_CALL, round(affordable)))

    def in_units(self, temperatures: NDArray) -> NDArray[np.float64]:
        return np.minimum(temperatures / self.unit, HOTTEST)


def unit_for(sum_of_squares: Any, N: int) -> float:
    """The power of two that is nearest to a typical field. Dividing by it rounds nothing."""
    return 2.0 ** round(math.log2(math.sqrt(sum_of_squares / N) or 1.0))


def _method(name: str) -> Callable[..., None]:
    """A function with which a kernel calls a method of a named tuple, which numba cannot do."""

    options = OPTIONS | {"forceinline": True}

    def call(chains: Chains, *arguments: Any) -> None:
        getattr(chains, name)(*arguments)

    def compiled(kind: type) -> Callable[..., None]:
        method = getattr(kind, name)
        return lambda chains, *arguments: method(chains, *arguments)

    overload(call, jit_options=options)(lambda chains, *arguments: compiled(chains.instance_class))
    return call


sweep = _method("sweep")
"""`sweep(chains, temperature, factors, metropolis, energies, rng)` updates each spin in turn.

Chain k is at temperature·factors[k]. Its energy in energies[k] is brought up to date, unless that
array is empty. Both arrays are padded to a multiple of 32 chains.
"""
copy_states = _method("copy_states")
"""`copy_states(chains, order, out)` writes the N spins of chain order[k] to out[k]."""
