"""What the parameters of the built-in experiments may be, and what a rule's name stands for."""

from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from annotated_types import Ge, Gt, Le, Lt

from nnsweep.declarations import Replica
from nnsweep.models.rules.own import own_rule
from nnsweep.models.rules.table import NEURON_RULES, RULES, Rule

Count = Annotated[int, Ge(0)]
Size = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
Bias = Annotated[float, Gt(-1), Lt(1)]
Overlap = Annotated[float, Ge(-1), Le(1)]
Temperature = Annotated[float, Ge(0), Le(1e6)]

if TYPE_CHECKING:
    NeuronRule = str
    NetworkRule = str
else:
    NeuronRule = Literal[tuple(NEURON_RULES)]
    NetworkRule = Literal[tuple(RULES)]


def pattern_count(N: int, alpha: float | None, p: int | None = None) -> int:
    return p or round((alpha or 0) * N)


def chosen_rule(name: str, replica: Replica) -> Rule:
    return own_rule(replica.functions[name]) if name in replica.functions else RULES[name]


def rules_generator(rule: Rule, rng: np.random.Generator) -> dict[str, np.random.Generator]:
    """For a rule that asks for one: a stream that is the same at every point of a disorder."""
    return {"rng": np.random.Generator(rng.bit_generator.jumped())} if "rng" in rule.options else {}  # type: ignore[attr-defined]
