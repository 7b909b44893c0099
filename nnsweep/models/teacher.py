"""A teacher: the part of a neuron's model that decides the outputs."""

from collections.abc import Collection
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from nnsweep.declarations import Seed
from nnsweep.declarations.parts import Part, Slot
from nnsweep.models.model import NeuronModel


class Teacher(Part):
    """A neuron with Gaussian couplings, whose outputs are flipped with the chance `noise`."""

    papers = ("Opper, Kinzel, Kleinz and Nehl, J. Phys. A 23, L581 (1990)",)

    noise: Annotated[float, Ge(0), Le(0.5)] = 0.0
    """The chance that the output of an example is flipped."""

    def couplings(self, seed: Seed, N: int) -> NDArray[np.float64]:
        return seed.generator("teacher").normal(size=N)

    def outputs(self, seed: Seed, inputs: NDArray) -> NDArray[np.int8]:
        """The teacher's outputs. One that is flipped stays so at a higher load or noise."""
        p, N = inputs.shape
        flipped = seed.generator("label noise").random(p) < self.noise
        fields = np.einsum("ij,j", inputs, self.couplings(seed, N))  # `@` would copy the inputs
        return np.where((fields < 0) != flipped, -1, 1).astype(np.int8)

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        """A formula that does not name the noise is for random outputs."""
        return type(self) is Teacher and "noise" in named


class StudentModel(NeuronModel):
    slots = {
        "patterns": NeuronModel.slots["patterns"],
        "teacher": Slot(Teacher),
    } | NeuronModel.slots

    teacher: Teacher
