"""Learning on arrays: from the patterns that must be stored to couplings."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnsweep.declarations.experiment import revision
from nnsweep.declarations.values import convert
from nnsweep.dynamics.graphs import as_graph, mean_inputs
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.spins import as_associations, as_patterns
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.dynamics import DYNAMICS
from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.observables import Observables
from nnsweep.models.rules.binary.counting import check_countable, count
from nnsweep.models.rules.own import OwnRule
from nnsweep.models.rules.rule import Rule
from nnsweep.models.rules.table import NETWORK_DEFAULT, NEURON_DEFAULT, RULES

KAPPA = Observables().parameters["kappa"]


def _revisions() -> object:
    """The revisions of all rules and dynamics, since a user's code may use any of them."""
    parts = {**RULES, **DYNAMICS}
    return {name: part.revision for name, part in parts.items() if part.revision > 1} or 1


@revision(_revisions)
def train_neuron(
    inputs: ArrayLike, outputs: ArrayLike, rule: str | Callable = NEURON_DEFAULT, **options: Any
) -> Neuron:
    """Find couplings J with sign(J·input) = output for each of p associations.

    There is no threshold: to learn one, add an input that is always 1.

    Parameters
    ----------
    inputs : array of shape (p, N)
        ±1 spins or real numbers.
    outputs : array of shape (p,)
        The output, +1 or −1, that is wanted for each input.
    rule : str or callable
        A built-in rule's name, or your own function `f(inputs, outputs)` that returns J.
    **options
        The rule's options, which `nnsweep list` shows. Every rule accepts the target stability
        `kappa`, and one that draws random numbers takes a seed or a generator as `rng`.

    Returns
    -------
    Neuron
        The couplings, the stability of each pattern, and whether the rule converged.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.train_neuron([[1, 1, -1, 1], [1, -1, 1, 1]], [1, -1]).couplings.round(2).tolist()
    [0.0, 1.41, -1.41, 0.0]
    """
    chosen, kappa, generator = _configured(rule, options)
    inputs, outputs = as_associations(inputs, outputs)
    chosen.check(*inputs.shape, kappa, network=False)  # type: ignore[call-arg, misc]
    return chosen.train_neuron(inputs, outputs, **generator)


@revision(_revisions)
def train_network(
    patterns: ArrayLike | PackedSpins,
    rule: str | Callable = NETWORK_DEFAULT,
    *,
    links: Any = None,
    **options: Any,
) -> Network:
    """Find couplings, with J_ii = 0, that make the patterns fixed points.

    Parameters
    ----------
    patterns : array of shape (p, N)
        The p patterns to store, each of N spins ±1.
    rule : str or callable
        A built-in rule's name, or your own function `f(patterns)` or `f(inputs, outputs)`.
    links : array or scipy.sparse matrix of shape (N, N), optional
        Row i marks the inputs of neuron i, as in `random_links`. The couplings are then sparse.
    **options
        The rule's options, as for `train_neuron`.

    Returns
    -------
    Network
        It has the couplings and the stabilities, and its method `recall` runs the dynamics.

    Examples
    --------
    >>> import nnsweep as nn
    >>> patterns = nn.random_patterns(3, 100, rng=0)
    >>> network = nn.train_network(patterns, "hebb")
    >>> network.couplings.shape, network.stability > 0
    ((100, 100), True)
    """
    chosen, kappa, generator = _configured(rule, options)
    packed = as_patterns(patterns)
    if links is None:
        chosen.check(len(packed), packed.N, kappa, network=True)
        network = chosen.train_network(packed, **generator)
    else:
        graph = as_graph(links, packed.N)
        chosen.check_diluted(len(packed), packed.N, kappa, mean_inputs(graph))
        network = chosen.train_diluted(packed, graph, **generator)
    return replace(network, kappa=kappa) if kappa else network


def count_solutions(inputs: ArrayLike, outputs: ArrayLike, kappa: float = 0.0) -> int:
    """Count the couplings J = ±1 that store the associations with a stability above κ.

    Parameters
    ----------
    inputs, outputs : arrays
        As for `train_neuron`. N may be up to 40.
    kappa : float
        The stability output·(J·input)/√N that every association must exceed.

    Returns
    -------
    int
        The number of solutions among the 2^N choices of J.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.count_solutions([[1, 1, -1]], [1])
    4
    """
    inputs, outputs = as_associations(inputs, outputs)
    check_countable(*inputs.shape)
    return count(signed(inputs, outputs), _checked(kappa, KAPPA))


def _configured(rule: str | Callable, options: dict[str, Any]) -> tuple[Rule, float, dict]:
    """The rule with its options, the target κ, and the generator if the rule takes one."""
    if isinstance(rule, str) and rule not in RULES:
        raise ValueError(f"there is no rule {rule!r}; the rules are {', '.join(RULES)}")
    chosen = RULES[rule] if isinstance(rule, str) else OwnRule(source=rule)
    generator = {}
    if chosen.is_random:
        generator["rng"] = np.random.default_rng(options.pop("rng", None))
    taken, parameters = {}, chosen.parameters
    for name, value in options.items():
        if name in parameters:
            taken[name] = _checked(value, parameters[name])
        elif chosen.takes_any:
            taken[name] = value
        elif name != "kappa":
            allowed = ", ".join(dict.fromkeys(["kappa", *parameters]))
            raise ValueError(f"{chosen.name} has no option {name!r}; it takes {allowed}")
    taken = {name: value for name, value in taken.items() if value is not None}
    kappa = _checked(options["kappa"], KAPPA) if options.get("kappa") else 0.0
    return chosen.with_options(taken), kappa, generator


def _checked(value: Any, parameter: Any) -> Any:
    try:
        return None if value is None else convert(value, parameter)
    except ValueError as error:
        raise ValueError(f"{parameter.name}: {error}") from None
