"""What a learning rule returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Neuron:
    """A trained neuron. Pattern μ has the stability Δ = output·(J·input)/‖J‖."""

    couplings: NDArray[np.float64]
    """J, shape (N,), with ‖J‖² = N; all zero if the set is not separable."""
    stabilities: NDArray[np.float64]
    """Δ for each pattern, shape (p,); NaN if the set is not separable."""
    converged: bool
    """Whether the answer is proved: the optimum, or that the set is not separable."""
    steps: int
    """The work done, in the rule's own unit."""
    embedding: NDArray[np.float64]
    """The proof: weights u ≥ 0 that sum to 1, shape (p,).

    No couplings can have a stability above ‖Σ u·output·input‖. That length equals
    `stability` at the optimum, and is zero if the set is not separable.
    """

    @property
    def stability(self) -> float:
        """κ, the least Δ; NaN if the set is not separable."""
        return float(self.stabilities.min())
