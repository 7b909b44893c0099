"""What a learning rule returns for one neuron."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

from nnsweep.dynamics.network import one_step_radius
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.vectors import dot


@dataclass(frozen=True, eq=False)
class Neuron:
    """A trained neuron. Pattern μ has the stability Δ = output·(J·input)/√N.

    `train_neuron` returns one. Its arrays are read-only.

    Examples
    --------
    >>> import nnsweep as nn
    >>> neuron = nn.train_neuron([[1, 1, -1, 1], [1, -1, 1, 1]], [1, -1])
    >>> neuron.stabilities.round(3).tolist(), neuron.converged
    ([1.414, 1.414], True)

    No couplings give one input two different outputs, and the default rule proves it:

    >>> nn.train_neuron([[1, -1], [1, -1]], [1, -1]).inseparable
    True
    """

    couplings: NDArray[np.float64]
    """J, shape (N,), with ‖J‖² = N, or |J| ≤ 1 under `max_norm`; zero if proved not separable."""
    stabilities: NDArray[np.float64]
    """Δ for each pattern, shape (p,); NaN if the set is proved not separable."""
    converged: bool = True
    """False if the rule stopped at its step limit, or could not prove its answer."""
    steps: int = 0
    """The work done, in the rule's own unit."""
    embedding: NDArray[np.float64] | None = None
    """Weights u ≥ 0 that sum to 1, shape (p,), from the rules for which J ∝ Σ u·output·input."""
    ceiling: float = math.inf
    """No couplings have a greater stability: ‖Σ u·output·input‖, or among J = ±1 or J ≥ 0."""

    def __post_init__(self) -> None:
        for values in (self.couplings, self.stabilities, self.embedding):
            if values is not None:
                values.setflags(write=False)

    @classmethod
    def along(cls, J: NDArray, fields: NDArray) -> Neuron:
        """The neuron with J normalised. The fields are divided last, so that zeros stay exact."""
        length = blas.dnrm2(J) or 1.0
        return cls(J * (math.sqrt(len(J)) / length), fields / length)

    @classmethod
    def of_sum(cls, weights: NDArray, inputs: NDArray, outputs: NDArray, m: float = 0.0) -> Neuron:
        """The neuron whose couplings point along Σ weight·(input − m)."""
        J, stabilities = np.zeros(inputs.shape[1]), np.empty(len(inputs))
        _add_up(weights, inputs, outputs, m, J, stabilities)
        return cls(J, stabilities)

    @classmethod
    def of_counts(
        cls, counts: NDArray, inputs: NDArray, outputs: NDArray, converged: bool
    ) -> Neuron:
        """The neuron with J = Σ count·output·input, normalised."""
        J, stabilities, steps = np.zeros(inputs.shape[1]), np.empty(len(inputs)), int(counts.sum())
        length = _add_up(
            np.multiply(counts, outputs, dtype=float), inputs, outputs, 0.0, J, stabilities
        )
        return cls(J, stabilities, converged, steps, counts / steps, length / steps)

    @property
    def stability(self) -> float:
        """κ, the least Δ; NaN if the set is proved not separable."""
        return self.stabilities.item(self.stabilities.argmin())  # quicker than min

    @property
    def inseparable(self) -> bool:
        """Whether the rule proved that no couplings store the set."""
        return math.isnan(self.stabilities[0])

    @property
    def radius(self) -> float:
        """The output stays right if fewer than this many ±1 inputs are wrong."""
        if self.inseparable:
            return 0.0
        least_field = self.stability * math.sqrt(len(self.couplings))
        return one_step_radius(np.abs(self.couplings).max(), least_field)


def signed(inputs: NDArray, outputs: NDArray[np.int8]) -> NDArray:
    """η = output·input: the neuron is right on a pattern if J·η > 0."""
    return np.multiply(inputs, outputs[:, None], order="C")


@kernel
def _add_up(
    weights: NDArray, inputs: NDArray, outputs: NDArray, m: float, J: NDArray, stabilities: NDArray
) -> float:
    """Fill J and the stabilities, with no float64 copy of the patterns; return the sum's length."""
    p, N = inputs.shape
    for mu in range(0, p, 2):  # two rows share a pass over J
        nu = min(mu + 1, p - 1)
        a, b = weights[mu], weights[nu] * (nu > mu)
        for j in range(N):
            J[j] += a * (inputs[mu, j] - m) + b * (inputs[np.uint64(nu), j] - m)
    length = math.sqrt(dot(J, J, N))
    for mu in range(p):
        stabilities[mu] = outputs[mu] * dot(inputs[mu], J, N) / (length or 1.0)
    for j in range(N):
        J[j] *= math.sqrt(N) / (length or 1.0)
    return length
