"""One neuron that must store p = αN random associations."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Gt, Lt
from numpy.typing import NDArray

from nnsweep.declarations import Replica
from nnsweep.learning import RULES
from nnsweep.patterns import Distribution, random_associations

Rule = Literal[tuple(RULES)]  # type: ignore[valid-type]

# With ±1 patterns a stability can equal κ exactly. Rounding keeps that a tie.
DECIMALS = 11


def storage(
    rng: np.random.Generator,
    N: Annotated[int, Ge(1)],
    alpha: Annotated[float, Gt(0)],
    m: Annotated[float, Gt(-1), Lt(1)] = 0.0,
    kappa: Annotated[float, Ge(0)] = 0.0,
    rule: Rule = "optimal",  # type: ignore[valid-type]
    distribution: Distribution = "binary",
    *,
    replica: Replica,
) -> dict[str, Any]:
    """One neuron with N inputs learns p = αN random associations of bias m.

    stability       the least output·(J·input)/‖J‖; NaN if the set is not separable
    stored          stability > kappa
    converged       the rule proved its answer
    error_fraction  the share of patterns at or below kappa; NaN if the set is not separable
    """
    p, cache = round(alpha * N), replica.cache
    if (rule, p) not in cache and p < cache.get("inseparable from", math.inf):
        neuron = RULES[rule](_patterns(rng, p, N, m, distribution, cache))
        if neuron.converged and math.isnan(neuron.stability):
            cache["inseparable from"] = p  # every larger set contains this one
        else:
            cache[rule, p] = np.sort(neuron.stabilities.round(DECIMALS)), neuron.converged
    if (rule, p) not in cache:
        return dict(stability=math.nan, stored=False, converged=True, error_fraction=math.nan)

    stabilities, converged = cache[rule, p]
    errors = int(stabilities.searchsorted(kappa, side="right"))
    return dict(
        stability=stabilities[0], stored=errors == 0, converged=converged, error_fraction=errors / p
    )


def _patterns(
    rng: np.random.Generator, p: int, N: int, m: float, distribution: Distribution, cache: dict
) -> NDArray:
    """The first p of this replica's η = output·input, drawn well ahead for the larger loads."""
    if p > len(cache.get("patterns", ())):
        ahead = 2 if "patterns" in cache else 1
        inputs, outputs = random_associations(ahead * p, N, m, distribution, rng)
        cache["patterns"] = inputs * outputs[:, None]
    return cache["patterns"][:p]
