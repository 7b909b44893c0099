"""What the dynamics needs of a network. It need not be an N × N matrix."""

from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Update = Literal["parallel", "sequential"]


class Memory(Protocol):
    """The couplings of a network, in whichever form makes its fields quickest to find.

    States have the shape (cues, N). An update gives a spin the sign of its field less its
    threshold, and a tie leaves it as it is. At zero temperature `thresholds` has no rows.
    """

    def field_cache(self, states: NDArray[np.int8], update: Update) -> NDArray:
        """A row for each state, from which its fields follow. Updates keep it up to date."""

    def step(self, states: NDArray[np.int8], cache: NDArray, thresholds: NDArray) -> None:
        """Update all spins together. `thresholds` has the shape of the states."""

    def sweep(
        self, states: NDArray[np.int8], cache: NDArray, order: NDArray, thresholds: NDArray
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
    """The stabilities, from the fields on the patterns and the lengths of the rows of J."""
    return patterns * fields / np.where(norms > 0, norms, np.inf)


def read_only(view: NDArray) -> NDArray:
    view.setflags(write=False)
    return view
