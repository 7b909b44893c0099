"""The number of couplings J = ±1 that store p = αN associations."""

import math
from typing import Any

from nnsweep.declarations import Experiment, Replica
from nnsweep.models.model import Model
from nnsweep.models.neuron import signed
from nnsweep.models.papers import KRAUTH_MEZARD_1989
from nnsweep.models.rules.binary.counting import check_countable, count


def solutions(model: Model, replica: Replica) -> dict[str, Any]:
    """All 2^N couplings J = ±1 are tried on p = αN associations.

    count    how many have a stability above kappa
    entropy  (1/N) ln count; 0 where there is none, as where there is one
    stored   count > 0
    """
    task = model.patterns.associations(replica.seed.generator(), model.pattern_count, model.N)
    found = count(signed(*task), model.observables.kappa)
    return {"count": found, "entropy": math.log(max(found, 1)) / model.N, "stored": found > 0}


SOLUTIONS = Experiment(
    solutions,
    Model,
    check=lambda model: check_countable(model.pattern_count, model.N),
    cost=lambda model: 3e-4 + 2.0 ** (model.N - 33),
    papers=[KRAUTH_MEZARD_1989],
)
