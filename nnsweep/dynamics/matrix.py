"""A memory that is a matrix of couplings. It keeps each state's fields up to date."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.memory import aligned
from nnsweep.dynamics.sampling import sweep

# A field this small beside the length of its row is a zero with rounding errors. A rule that
# adds whole numbers has no other field near it.
TIE = 1e-10


class MatrixMemory:
    def __init__(self, J: NDArray, norms: NDArray | None = None) -> None:
        """It takes J over, and copies none that is stored by columns, as a transpose is.

        `norms` turn fields into stabilities; by default they are the lengths of the rows.
        """
        self._outgoing = np.ascontiguousarray(J.T)  # what a flip of one spin changes
        self._outgoing.flat[:: len(J) + 1] = 0
        if norms is not None:
            self._norms = norms

    @cached_property
    def _norms(self) -> NDArray[np.float64]:
        return np.sqrt(np.einsum("ij,ij->j", self._outgoing, self._outgoing))

    def tally(self, states: NDArray[np.int8]) -> NDArray:
        return states.astype(np.float64) @ self._outgoing

    def sweep(
        self, states: NDArray, seen: NDArray, tally: NDArray, order: NDArray, thresholds: NDArray
    ) -> None:
        sweep(self._outgoing, TIE * self._norms, states, seen, tally, order, thresholds, 2.0)

    def energies(self, states: NDArray[np.int8], tally: NDArray) -> NDArray[np.float64]:
        return -np.vecdot(states, tally) / 2

    def couplings(self) -> NDArray[np.float64]:
        J = self._outgoing.T
        J.flags.writeable = False
        return J

    def stabilities(self, patterns: NDArray[np.int8]) -> NDArray[np.float64]:
        stabilities = aligned(patterns, self.tally(patterns), self._norms)
        stabilities[np.abs(stabilities) <= TIE] = 0
        return stabilities

    def symmetry(self) -> float:
        J = self._outgoing
        return float(np.sum(J * J.T) / np.sum(J * J)) if J.any() else 1.0
