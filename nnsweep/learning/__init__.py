"""Learning: from the patterns that must be stored to couplings."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.dense import MAX_DEGREE
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.learning.counting import check_countable, count
from nnsweep.learning.neuron import Neuron, signed
from nnsweep.learning.own import own_rule
from nnsweep.learning.rules import NEURON_RULES, RULES, Rule
from nnsweep.patterns import are_spins, as_spins

MAX_SIDE = 20_000  # of any square matrix; in float64 that is 3.2 GB
MAX_SCALE = 1e100  # of inputs, whose squares must stay in range
MAX_SEARCHED = 2000  # proofs end near N = 70; beyond, only the best found is to be had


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
    return chosen.neuron(inputs, outputs, **(options and chosen.select(**options)))


def train_network(
    patterns: ArrayLike | PackedSpins, rule: str | Callable = "hebb", **options: Any
) -> Network:
    """Find couplings, with J_ii = 0, that make ±1 patterns of shape (p, N) fixed points.

    The options are those of `train_neuron`.
    """
    chosen, rule, options = _chosen(rule, options)
    if not isinstance(patterns, PackedSpins):
        spins = as_spins(patterns, "patterns")
        if spins.ndim != 2:
            raise ValueError(f"patterns must have shape (p, N), not {spins.shape}")
        patterns = PackedSpins.of(spins)
    check_size(rule, len(patterns), patterns.N, network=True)
    return chosen.train_network(patterns, **options)


def count_solutions(inputs: ArrayLike, outputs: ArrayLike, kappa: float = 0.0) -> int:
    """How many of the 2^N couplings J = ±1 store the associations with stability above κ.

    The arguments are those of `train_neuron`. N may be up to 40.
    """
    kappa = checked_options("binary", {"kappa": kappa}).get("kappa", 0.0)
    inputs, outputs = _as_associations(inputs, outputs)
    check_countable(*inputs.shape)
    return count(signed(inputs, outputs), kappa)


def _chosen(rule: str | Callable, options: dict[str, Any]) -> tuple[Rule, str, dict[str, Any]]:
    if isinstance(rule, str):
        options = checked_options(rule, options)
        return RULES[rule], rule, options
    chosen = own_rule(rule)
    if strays := set(options) - {"kappa", *chosen.options}:
        raise ValueError(f"your rule has no option {strays.pop()!r}")
    if "rng" in chosen.options:
        options["rng"] = np.random.default_rng(options.get("rng"))
    return chosen, "your rule", options


def checked_options(rule: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that are set, as the types that kernels are compiled for."""
    if rule not in RULES:
        raise ValueError(f"there is no rule {rule!r}; the rules are {', '.join(RULES)}")
    checked: dict[str, Any] = {}
    for name, value in options.items():
        if name not in (allowed := dict.fromkeys(["kappa", *RULES[rule].options])):
            raise ValueError(f"{rule} has no option {name!r}; it takes {', '.join(allowed)}")
        if value is None:
            continue
        if name == "interaction":
            if value not in ("polynomial", "exponential"):
                raise ValueError(f"interaction must be polynomial or exponential, not {value!r}")
            checked[name] = value
            continue
        if not isinstance(value, Real) or not math.isfinite(value):
            raise ValueError(f"{name} must be a finite number, not {value!r}")
        checked[name] = int(float(value)) if name == "max_steps" else float(value)
    if RULES[rule].convex and checked.get("kappa", 0) < 0:
        raise ValueError(f"kappa must be at least 0: {rule} finds no negative stability")
    if not 1 <= checked.get("max_steps", 1) <= 10**15:
        raise ValueError(f"max_steps must lie between 1 and 1e15, not {options['max_steps']}")
    if checked.get("degree", 2) not in range(2, MAX_DEGREE + 1):
        raise ValueError(
            f"degree must be a whole number from 2 to {MAX_DEGREE}, not {options['degree']}"
        )
    if abs(checked.get("m", 0)) > 1:
        raise ValueError(f"the bias m lies between -1 and 1, not {options['m']}")
    if checked.get("c", 1) <= 0:
        raise ValueError(f"c must be positive, not {options['c']}")
    return checked


def check_size(rule: str, p: int, N: int, network: bool) -> None:
    if p < 1 or 1 + network > N:
        raise ValueError(f"there must be at least one pattern, and N ≥ {1 + network}")
    if network and rule not in ("hebb", "dense") and N > MAX_SIDE:
        raise ValueError(f"N may not exceed {MAX_SIDE:,} for {rule}, which keeps an N × N matrix")
    if not network and min(p, N) > MAX_SIDE:
        raise ValueError(f"p and N may not both exceed {MAX_SIDE:,}")
    if rule == "minover" and p > MAX_SIDE:
        raise ValueError(f"p may not exceed {MAX_SIDE:,} for minover, which keeps a p × p matrix")
    if rule == "binary" and max(p, N) > MAX_SEARCHED:
        raise ValueError(f"p and N may not exceed {MAX_SEARCHED:,} for binary; try binary_bp")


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
        return inputs.astype(np.int8, copy=False)
    inputs = inputs.astype(np.float64, copy=False)
    sizes = np.abs(inputs)
    if not math.isfinite(largest := sizes.item(sizes.argmax())):
        raise ValueError("inputs hold NaN or infinity")
    if largest and not 1 / MAX_SCALE <= largest <= MAX_SCALE:
        raise ValueError(f"the largest input is {largest:g}; scale it to between 1e-100 and 1e100")
    if largest == 1 and np.isin(inputs, (0, 1)).all():
        raise ValueError("inputs are 0/1, but spins are ±1: convert them with 2 * inputs - 1")
    return inputs
