"""The table of rules. One entry makes a rule available everywhere."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from nnsweep.dynamics.network import Network
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules import hebb
from nnsweep.models.rules.binary.belief_propagation import binary_bp
from nnsweep.models.rules.binary.exact import binary
from nnsweep.models.rules.dense import dense
from nnsweep.models.rules.max_norm import max_norm
from nnsweep.models.rules.minover import minover
from nnsweep.models.rules.optimal.network import optimal_network
from nnsweep.models.rules.optimal.neuron import optimal
from nnsweep.models.rules.perceptron import perceptron, symmetric_perceptron
from nnsweep.models.rules.pseudo_inverse import pseudo_inverse, pseudo_inverse_network
from nnsweep.models.rules.rows import row_by_row


@dataclass(frozen=True)
class Rule:
    """A rule's options are the keyword-only parameters of its functions."""

    neuron: Callable[..., Neuron] | None = None
    """Takes inputs, int8 if they are ±1 and float64 otherwise, and ±1 outputs."""
    network: Callable[..., Network] | None = None
    """Takes packed patterns. Without it, each row is trained by `neuron`."""
    convex: bool = False
    """Whether it finds the best positive stability, or proves that there is none."""
    named: tuple[str, ...] | None = None
    """The options, if they cannot be read from the functions."""

    @property
    def description(self) -> str:
        return str(inspect.getdoc(self.neuron or self.network)).splitlines()[0]

    @cached_property
    def options(self) -> tuple[str, ...]:
        if self.named is not None:
            return self.named
        parameters = inspect.signature(self.neuron or self.network).parameters  # type: ignore[arg-type]
        return tuple(name for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY)

    def select(self, **options: Any) -> dict[str, Any]:
        """Those of the options that are set, and that this rule takes."""
        return {name: options[name] for name in self.options if options.get(name) is not None}

    @cached_property
    def train_network(self) -> Callable[..., Network]:
        return self.network or partial(row_by_row, self.neuron)  # type: ignore[arg-type]


RULES = {
    "hebb": Rule(hebb.hebb, hebb.hebb_network),
    "centered_hebb": Rule(hebb.centered_hebb, hebb.centered_hebb_network),
    "pseudo_inverse": Rule(pseudo_inverse, pseudo_inverse_network),
    "storkey": Rule(network=hebb.storkey),
    "perceptron": Rule(perceptron),
    "symmetric_perceptron": Rule(network=symmetric_perceptron),
    "minover": Rule(minover),
    "optimal": Rule(optimal, optimal_network, convex=True),
    "max_norm": Rule(max_norm, convex=True),
    "binary": Rule(binary),
    "binary_bp": Rule(binary_bp),
    "dense": Rule(network=dense),
}
NEURON_RULES = {name: rule.neuron for name, rule in RULES.items() if rule.neuron}
