"""The second part of a model: which neurons are linked."""

from collections.abc import Collection
from typing import Any

from nnsweep.declarations.parts import Part
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.rules.rule import Rule


class Links(Part):
    """Every neuron feeds every other."""

    def inputs(self, N: int) -> float:
        """The number of inputs that the load refers to."""
        return N

    def train(self, rule: Rule, patterns: PackedSpins, **generator: Any) -> Network:
        """Let the rule find couplings for these links."""
        return rule.train_network(patterns, **generator)

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        return type(self) is Links
