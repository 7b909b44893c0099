"""What the dynamics needs of a network. It need not be an N × N matrix."""

from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Update = Literal["parallel", "sequential"]


class Memory(Protocol):
    """States have shape (cues, N). A tally is what a memory keeps for each, to find its fields.

    A spin takes the sign of its field less its threshold, and a tie keeps it. Flips are entered in
    the tally. At zero temperature `thresholds` has no rows.
    """

    def tally(self, states: NDArray[np.int8], update: Update) -> NDArray: ...

    def step(self, states: NDArray[np.int8], tally: NDArray, thresholds: NDArray) -> None:
        """Update all spins together. `thresholds` has the shape of the states."""

    def sweep(
        self, states: NDArray[np.int8], tally: NDArray, order: NDArray, thresholds: NDArray
    ) -> None:
        """Update one spin after another, in `order`. `thresholds` has a row for each turn."""

    def energies(self, states: NDArray[np.int8]) -> NDArray[np.float64]: ...

    @property
    def couplings(self) -> NDArray[np.float64]: ...

    @property
    def has_inputs(self) -> NDArray[np.bool_]:
        """For each neuron, whether anything can move it."""

    def stabilities(self, patterns: NDArray[np.int8]) -> NDArray[np.float64]:
        """Δ for each stored pattern at each neuron; 0 where a neuron has no couplings."""

    def symmetry(self) -> float:
        """Σ J_ij J_ji / Σ J_ij²."""


def aligned(patterns: NDArray, fields: NDArray, norms: NDArray) -> NDArray[np.float64]:
    """Stabilities, from the fields on the patterns and the lengths of the rows of J."""
    return patterns * fields / np.where(norms > 0, norms, np.inf)


def read_only(view: NDArray) -> NDArray:
    view.setflags(write=False)
    return view
