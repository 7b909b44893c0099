"""Learning rules: from the associations that a neuron must store to its couplings."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.learning.neuron import Neuron
from nnsweep.learning.optimal import optimal
from nnsweep.patterns import as_spins

# A rule takes η = output·input, shape (p, N): int8 if the inputs are ±1, float64 otherwise.
RULES: dict[str, Callable[[NDArray], Neuron]] = {"optimal": optimal}

MAX_RANK = 20_000  # min(p, N); a float64 matrix of this size takes 3.2 GB


def train_neuron(inputs: ArrayLike, outputs: ArrayLike, rule: str = "optimal") -> Neuron:
    """Find couplings J with sign(J·input) = output for each of p associations.

    `inputs` has shape (p, N) and holds ±1 spins or real numbers; `outputs` holds p spins.
    There is no threshold: to learn one, add an input that is always 1.
    """
    if rule not in RULES:
        raise ValueError(f"there is no rule {rule!r}; the rules are {', '.join(RULES)}")
    inputs, outputs = _as_inputs(inputs), as_spins(outputs, "outputs")
    if outputs.shape != inputs.shape[:1]:
        raise ValueError(
            f"outputs must have shape ({len(inputs)},), one for each row of inputs, "
            f"not {outputs.shape}"
        )
    return RULES[rule](inputs * outputs[:, None])


def _as_inputs(values: ArrayLike) -> NDArray:
    inputs = np.asarray(values)
    if inputs.ndim != 2 or inputs.size == 0:
        raise ValueError(f"inputs must have shape (p, N) with p, N ≥ 1, not {inputs.shape}")
    if inputs.dtype.kind not in "biuf":
        raise ValueError(f"inputs must be real numbers, not {inputs.dtype}")
    if min(inputs.shape) > MAX_RANK:
        raise ValueError(f"p and N cannot both exceed {MAX_RANK:,}; inputs are {inputs.shape}")
    if (np.abs(inputs) == 1).all():
        return inputs.astype(np.int8, copy=False)
    if not np.isfinite(inputs).all():
        raise ValueError("inputs hold NaN or infinity")
    if inputs.max() == 1 and np.isin(inputs, (0, 1)).all():
        raise ValueError("inputs are 0/1, but spins are ±1: convert them with 2 * inputs - 1")
    return inputs.astype(np.float64, copy=False)
