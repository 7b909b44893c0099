"""The number of couplings J = ±1 that store p = αN random associations."""

import math
from typing import Any

import numpy as np

from nnsweep.dynamics.spins import Distribution, random_associations
from nnsweep.experiments.parameters import Bias, Positive, Size, pattern_count
from nnsweep.models.neuron import signed
from nnsweep.models.rules.binary.counting import count


def solutions(
    rng: np.random.Generator,
    N: Size,
    alpha: Positive | None = None,
    m: Bias = 0.0,
    kappa: float = 0.0,
    distribution: Distribution = "binary",
    p: Size | None = None,
) -> dict[str, Any]:
    """All 2^N couplings J = ±1 are tried on p = αN random associations of bias m.

    count    how many have a stability above kappa
    entropy  (1/N) ln count; 0 where there is none, as where there is one
    stored   count > 0
    """
    p = pattern_count(N, alpha, p)
    found = count(signed(*random_associations(p, N, m, distribution, rng)), kappa)
    return {"count": found, "entropy": math.log(max(found, 1)) / N, "stored": found > 0}
