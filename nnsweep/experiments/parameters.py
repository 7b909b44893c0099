"""What the parameters of the built-in experiments may be."""

from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Ge, Gt, Le, Lt

from nnsweep.learning.rules import NEURON_RULES, RULES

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
