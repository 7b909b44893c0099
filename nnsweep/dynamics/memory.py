"""What the dynamics needs of a network. It need not be an N × N matrix."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Memory(Protocol):
    """States have shape (cues, N). A tally is what a memory keeps for each, to find its fields."""

    def tally(self, states: NDArray[np.int8]) -> NDArray: ...

    def sweep(
        self,
        states: NDArray[np.int8],
        seen: NDArray,
        tally: NDArray,
        order: NDArray[np.int64],
        thresholds: NDArray[np.float32],
    ) -> None:
        """Set each spin, in `order`, to the sign of its field less its threshold; a tie keeps it.

        Fields are read from the tally `seen`, and flips are entered in `tally`. So the update
        is sequential if the two are one array, and parallel if `seen` is a copy.
        `thresholds` has a row for each turn and a column for each cue; no rows at zero temperature.
        """

    def energies(self, states: NDArray[np.int8], tally: NDArray) -> NDArray[np.float64]: ...

    def couplings(self) -> NDArray[np.float64]: ...

    def stabilities(self, patterns: NDArray[np.int8]) -> NDArray[np.float64]:
        """Δ for each stored pattern at each neuron; 0 where a neuron has no couplings."""

    def symmetry(self) -> float:
        """Σ J_ij J_ji / Σ J_ij²."""


def aligned(patterns: NDArray, fields: NDArray, norms: NDArray) -> NDArray[np.float64]:
    """Stabilities, from the fields on the patterns and the lengths of the rows of J."""
    return patterns * fields / np.where(norms > 0, norms, np.inf)
