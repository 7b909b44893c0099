"""One neuron with |J| ≤ 1 and unbiased patterns.

The problem is convex, so replica symmetry holds.
"""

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
    """The greatest load at which couplings |J| ≤ 1 can meet J·η ≥ κ√N for every pattern.

    The couplings are distributed as z/a clipped to ±1, with a standard normal z. Let Q be their
    mean square, and e = erf(a/√2). Then

        α_c = max over a of (e/a)² / (Q I₂(κ/√Q))

    Parameters
    ----------
    kappa : float or array
        The stability κ ≥ 0 that every pattern must reach.

    Returns
    -------
    float or array
        The capacity α_c.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.box_capacity([0, 0.5]).round(4).tolist()
    [2.0, 0.6896]
    """
    require_margin(kappa)
    return _capacity(kappa)


@elementwise
def box_stability(alpha: float) -> float:
    """The greatest stability that couplings |J| ≤ 1 can reach at the load α.

    This is the inverse of `box_capacity`.

    Parameters
    ----------
    alpha : float or array
        The load p/N.

    Returns
    -------
    float or array
        The stability κ, or NaN beyond α = 2.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.box_stability(1), 4)
    0.2852
    """
    return stability_at(alpha, _capacity)


def _capacity(kappa: float) -> float:
    def load(log_a: float) -> float:
        a = math.exp(log_a)
        e = math.erf(a / math.sqrt(2))
        Q = (e - 2 * a * normal_density(a)) / a**2 + 1 - e
        return (e / a) ** 2 / (Q * squared_shortfall(kappa / math.sqrt(Q)))

    return maximum(load, -8, 2.2)[1]  # from a = 9 on nothing is clipped
