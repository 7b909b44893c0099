"""A rule that nnsweep does not have, to show that one class and one entry in the table suffice."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from nnsweep.models.neuron import Neuron, signed
from nnsweep.models.rules.rule import Rule
from nnsweep.models.rules.table import RULES


class Kaczmarz(Rule):
    """Set each pattern's field to 1 in turn."""

    name = "kaczmarz"

    passes: PositiveInt = 300
    order: Literal["random", "cyclic"] = "random"

    def train_neuron(self, inputs, outputs, rng):
        eta = signed(inputs, outputs).astype(float)
        J = np.zeros(eta.shape[1])
        for _ in range(self.passes):
            for row in rng.permutation(eta) if self.order == "random" else eta:
                J += (1 - row @ J) * row / (row @ row)
        return Neuron.along(J, eta @ J)


def pytest_configure():
    """As a plugin of pytest, it enters the table before the shared tests read that."""
    RULES[Kaczmarz.name] = Kaczmarz()
