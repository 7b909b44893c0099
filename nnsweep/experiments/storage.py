"""One neuron that must store p = αN random associations."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.declarations import Replica
from nnsweep.dynamics.spins import DECIMALS, Distribution, random_associations
from nnsweep.experiments.parameters import (
    Bias,
    NeuronRule,
    Positive,
    Size,
    chosen_rule,
    pattern_count,
    rules_generator,
)

INSEPARABLE = dict(
    stability=math.nan, stored=False, converged=True, error_fraction=math.nan, steps=math.nan
)


def storage(
    rng: np.random.Generator,
    N: Size,
    alpha: Positive | None = None,
    m: Bias = 0.0,
    kappa: float = 0.0,
    rule: NeuronRule = "optimal",
    distribution: Distribution = "binary",
    c: Positive = 10.0,
    max_steps: Size | None = None,
    p: Size | None = None,
    *,
    replica: Replica,
    **own_options: Any,
) -> dict[str, Any]:
    """One neuron with N inputs learns p = αN random associations of bias m.

    stability       the least output·(J·input)/‖J‖; NaN if the set is proved not separable
    stored          stability > kappa
    converged       the rule did not give up
    error_fraction  the share of patterns at or below kappa; NaN if proved not separable
    steps           the learning time; NaN if proved not separable
    """
    p, cache = pattern_count(N, alpha, p), replica.cache
    if p >= cache.get(("inseparable from", rule), math.inf):  # it contains the smaller set
        return INSEPARABLE
    chosen = chosen_rule(rule, replica)
    options = chosen.select(kappa=kappa, m=m, c=c, max_steps=max_steps, **own_options)
    if (key := (rule, p, *options.values())) not in cache:
        if not chosen.neuron:
            raise ValueError(f"{rule} trains a network; a neuron's rule takes (inputs, outputs)")
        options |= rules_generator(chosen, rng)
        neuron = chosen.neuron(*_associations(rng, p, N, m, distribution, cache), **options)
        if neuron.inseparable:
            cache["inseparable from", rule] = p
            return INSEPARABLE
        cache[key] = np.sort(neuron.stabilities.round(DECIMALS)), neuron.converged, neuron.steps

    stabilities, converged, steps = cache[key]
    errors = int(stabilities.searchsorted(kappa, side="right"))
    return dict(
        stability=stabilities[0],
        stored=errors == 0,
        converged=converged,
        error_fraction=errors / p,
        steps=float(steps),
    )


def _associations(
    rng: np.random.Generator, p: int, N: int, m: float, distribution: Distribution, cache: dict
) -> tuple[NDArray, NDArray]:
    """The first p of this replica's associations, drawn ahead for the larger loads."""
    if "drawn" not in cache or p > len(cache["drawn"][1]):
        ahead = 2 if "drawn" in cache else 1
        cache["drawn"] = random_associations(ahead * p, N, m, distribution, rng)
    inputs, outputs = cache["drawn"]
    return inputs[:p], outputs[:p]
