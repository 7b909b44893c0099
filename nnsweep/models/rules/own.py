"""A user's own function as a learning rule."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.table import Rule


@lru_cache
def own_rule(function: Callable[..., Any]) -> Rule:
    """`f(patterns)` gives a network's J, and `f(inputs, outputs)` a neuron's.

    They get copies as floats, since products of int8 overflow. Further parameters are options.
    """
    parameters = list(inspect.signature(function).parameters.values())
    arrays = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    arrays = [each for each in arrays if each.name != "rng"]
    if len(arrays) not in (1, 2):
        raise ValueError("a rule takes (patterns), or (inputs, outputs); give its options defaults")

    def neuron(inputs: NDArray, outputs: NDArray, **options: Any) -> Neuron:
        J = function(inputs.astype(float), outputs.astype(float), **options)
        J = _checked(J, inputs.shape[1:])
        return Neuron.along(J, outputs * (inputs @ J))

    def network(patterns: PackedSpins, **options: Any) -> Network:
        J = function(patterns.unpack().astype(float), **options)
        return Network(patterns, MatrixMemory(_checked(J, (patterns.N, patterns.N))))

    options = tuple(each.name for each in parameters if each not in arrays)
    return Rule(network=network, named=options) if len(arrays) == 1 else Rule(neuron, named=options)


def _checked(couplings: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    J = np.array(couplings, dtype=float, order="F")
    if J.shape != shape:
        raise ValueError(f"the rule must return couplings of shape {shape}, not {J.shape}")
    if not np.isfinite(J).all():
        raise ValueError("the rule returned NaN or infinity")
    return J
