"""A network as N neurons, each of which learns its own spin from all the others."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.least_squares import least_squares


def learn_rows(
    train: Callable[[NDArray, NDArray], Neuron],
    patterns: PackedSpins,
    J: NDArray | None = None,
    rows: Iterable[int] | None = None,
    steps: int = 0,
) -> Network:
    """Fill these rows of J, by default all, scaled so that a pattern's field is its stability.

    A row that is proved unable to store the patterns has no couplings of its own, and takes the
    least-squares ones. `steps` is the work that the other rows have taken.
    """
    xi, N = patterns.unpack(), patterns.N
    J = np.zeros((N, N), order="F") if J is None else J
    converged, inseparable = True, []
    for i in range(N) if rows is None else rows:
        inputs, outputs = np.concatenate([xi[:, :i], xi[:, i + 1 :]], axis=1), xi[:, i].copy()
        neuron = train(inputs, outputs)
        converged, steps = converged and neuron.converged, steps + neuron.steps
        if neuron.inseparable:
            inseparable.append(int(i))
            neuron = least_squares(inputs, outputs)
        row = neuron.couplings / math.sqrt(N - 1)
        J[i, :i], J[i, i + 1 :] = row[:i], row[i:]
    return Network(patterns, MatrixMemory(J, np.ones(N)), converged, steps, tuple(inseparable))
