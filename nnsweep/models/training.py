"""Learning: from the patterns that must be stored to couplings."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.network import Network
from nnsweep.dynamics.spins import INT8, are_spins, as_spins
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.rules.binary.counting import check_countable, count
from nnsweep.models.rules.options import check_size, checked_options
from nnsweep.models.rules.own import own_rule
from nnsweep.models.rules.table import NEURON_RULES, RULES, Rule

MAX_SCALE = 1e100  # of inputs, whose squares must stay in range


def train_neuron(
    inputs: ArrayLike, outputs: ArrayLike, rule: str | Callable = "optimal", **options: Any
) -> Neuron:
    """Find couplings J with sign(J·input) = output for each of p associations.

    `inputs` has shape (p, N) and holds ±1 spins or real numbers; `outputs` holds p spins.
    There is no threshold: to learn one, add an input that is always 1.

    The options are `kappa`, the target stability; `max_steps` for iterative rules; `c` for
    minover; and `m` for centered_hebb. `rule` may also be your own function; see docs/extending.md.
    """
    chosen, rule, options = _chosen(rule, options)
    if not chosen.neuron:
        raise ValueError(
            f"{rule} trains whole networks; for a neuron use {', '.join(NEURON_RULES)}"
        )
    inputs, outputs = _as_associations(inputs, outputs)
    check_size(rule, len(inputs), inputs.shape[1], network=False)
    return chosen.neuron(inputs, outputs, **options)


def train_network(
    patterns: ArrayLike | PackedSpins, rule: str | Callable = "hebb", **options: Any
) -> Network:
    """Find couplings, with J_ii = 0, that make ±1 patterns of shape (p, N) fixed points.

    The options are those of `train_neuron`.
    """
    chosen, rule, taken = _chosen(rule, options)
    if not isinstance(patterns, PackedSpins):
        spins = as_spins(patterns, "patterns")
        if spins.ndim != 2:
            raise ValueError(f"patterns must have shape (p, N), not {spins.shape}")
        patterns = PackedSpins.of(spins)
    check_size(rule, len(patterns), patterns.N, network=True)
    network = chosen.train_network(patterns, **taken)
    network.kappa = float(options.get("kappa") or 0.0)
    return network


def count_solutions(inputs: ArrayLike, outputs: ArrayLike, kappa: float = 0.0) -> int:
    """How many of the 2^N couplings J = ±1 store the associations with stability above κ.

    The arguments are those of `train_neuron`. N may be up to 40.
    """
    kappa = checked_options("binary", {"kappa": kappa}).get("kappa", 0.0)
    inputs, outputs = _as_associations(inputs, outputs)
    check_countable(*inputs.shape)
    return count(signed(inputs, outputs), kappa)


def _chosen(rule: str | Callable, options: dict[str, Any]) -> tuple[Rule, str, dict[str, Any]]:
    """The rule, its name, and its options. Any rule may be given κ, but not all use it."""
    if isinstance(rule, str):
        options = checked_options(rule, options)
        if "kappa" not in RULES[rule].options:
            options.pop("kappa", None)
        return RULES[rule], rule, options
    chosen = own_rule(rule)
    if strays := set(options) - {"kappa", *chosen.options}:
        raise ValueError(f"your rule has no option {strays.pop()!r}")
    if "rng" in chosen.options:
        options["rng"] = np.random.default_rng(options.get("rng"))
    return chosen, "your rule", chosen.select(**options)


def _as_associations(inputs: ArrayLike, outputs: ArrayLike) -> tuple[NDArray, NDArray[np.int8]]:
    inputs, outputs = _as_inputs(inputs), as_spins(outputs, "outputs")
    if outputs.shape != inputs.shape[:1]:
        raise ValueError(
            f"outputs must have shape ({len(inputs)},), one for each row of inputs, "
            f"not {outputs.shape}"
        )
    return inputs, outputs


def _as_inputs(values: ArrayLike) -> NDArray:
    inputs = np.asarray(values)
    if inputs.ndim != 2 or inputs.size == 0:
        raise ValueError(f"inputs must have shape (p, N) with p, N ≥ 1, not {inputs.shape}")
    if inputs.dtype.kind not in "biuf":
        raise ValueError(f"inputs must be real numbers, not {inputs.dtype}")
    if are_spins(inputs):
        return np.asarray(inputs, INT8, "C")
    inputs = np.asarray(inputs, np.float64, "C")
    sizes = np.abs(inputs)
    if not math.isfinite(largest := sizes.item(sizes.argmax())):
        raise ValueError("inputs hold NaN or infinity")
    if largest and not 1 / MAX_SCALE <= largest <= MAX_SCALE:
        raise ValueError(f"the largest input is {largest:g}; scale it to between 1e-100 and 1e100")
    if largest == 1 and np.isin(inputs, (0, 1)).all():
        raise ValueError("inputs are 0/1, but spins are ±1: convert them with 2 * inputs - 1")
    return inputs
