"""One neuron with |J| ≤ 1 and unbiased patterns. It is convex, so replica symmetric."""

import math

from nnsweep.theory.numerics import (
    elementwise,
    maximum,
    normal_density,
    require_margin,
    squared_shortfall,
    stability_at,
)


@elementwise
def box_capacity(kappa: float) -> float:
    """The load up to which J·η ≥ κ√N can be met.

    The couplings are distributed as z/a clipped to ±1, z standard normal. With e = erf(a/√2)
    and their mean square Q, α_c = max over a of (e/a)² / (Q I₂(κ/√Q)).
    """
    require_margin(kappa)
    return _capacity(kappa)


@elementwise
def box_stability(alpha: float) -> float:
    """The inverse of `box_capacity`; NaN beyond α = 2."""
    return stability_at(alpha, _capacity)


def _capacity(kappa: float) -> float:
    def load(log_a: float) -> float:
        a = math.exp(log_a)
        e = math.erf(a / math.sqrt(2))
        Q = (e - 2 * a * normal_density(a)) / a**2 + 1 - e
        return (e / a) ** 2 / (Q * squared_shortfall(kappa / math.sqrt(Q)))

    return maximum(load, -8, 2.2)[1]  # from a = 9 on nothing is clipped
