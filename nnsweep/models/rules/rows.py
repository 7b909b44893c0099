"""A network as N neurons, each of which learns its own spin from all the others."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.pseudo_inverse import pseudo_inverse


def row_by_row(rule: Callable[..., Neuron], patterns: PackedSpins, **options: Any) -> Network:
    N = patterns.N
    return learn_rows(rule, patterns, np.zeros((N, N), order="F"), range(N), **options)


def learn_rows(
    rule: Callable[..., Neuron],
    patterns: PackedSpins,
    J: NDArray,
    rows: Iterable[int],
    **options: Any,
) -> Network:
    """Fill these rows of J, scaled so that a pattern's field is its stability.

    A row that is left without couplings, as one is that cannot store the patterns, takes the
    least-squares ones. Otherwise its spin would never move, and would seem recalled.
    """
    xi, N = patterns.unpack(), patterns.N
    converged, steps, inseparable = True, 0, []
    for i in rows:
        inputs, outputs = np.concatenate([xi[:, :i], xi[:, i + 1 :]], axis=1), xi[:, i].copy()
        neuron = rule(inputs, outputs, **options)
        converged, steps = converged and neuron.converged, steps + neuron.steps
        if neuron.inseparable:
            inseparable.append(int(i))
        if not neuron.couplings.any():
            neuron = pseudo_inverse(inputs, outputs)
        row = neuron.couplings / math.sqrt(N - 1)
        J[i, :i], J[i, i + 1 :] = row[:i], row[i:]
    return Network(patterns, MatrixMemory(J, np.ones(N)), converged, steps, tuple(inseparable))
