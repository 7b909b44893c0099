"""Neurons of 0 and 1 with the activity f and the firing threshold θ, at T = 0.

Tsodyks and Feigelman's (1988) replica-symmetric equations, with σ = √(αq)/(1 − C) and
b = αC/(2(1 − C)) − θ:

    u₁ = ((1 − f)M + b)/σ       M = Φ(u₁) − Φ(u₀)            C = (fφ(u₁) + (1 − f)φ(u₀))/σ
    u₀ = (b − fM)/σ             q = fΦ(u₁) + (1 − f)Φ(u₀)

The retrieval state is the solution with M > ½ that iteration reaches from the pattern.
"""

import math

import scipy

from nnsweep.theory.numerics import elementwise, normal_cdf, normal_density, require, require_load

ITERATIONS = 5000


@elementwise
def sparse_overlap(alpha: float, activity: float, firing_threshold: float) -> float:
    """The overlap of the retrieval state under the covariance rule, for neurons of 0 and 1.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    activity : float or array
        The share f of the neurons that fire in a pattern.
    firing_threshold : float or array
        The input θ above which a neuron fires.

    Returns
    -------
    float or array
        The overlap M, or 0 where there is no retrieval state.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.sparse_overlap(0.3, activity=0.1, firing_threshold=0.5), 4)
    0.9861
    """
    require_load(alpha)
    require(0 < activity < 1, "the activity lies strictly between 0 and 1", activity)
    f, M, q, C = activity, 1.0, activity, 0.0
    for _ in range(ITERATIONS):
        sigma, b = math.sqrt(alpha * q) / (1 - C), alpha * C / (2 * (1 - C)) - firing_threshold
        firing, silent, before = ((1 - f) * M + b) / sigma, (b - f * M) / sigma, (M, q, C)
        M = normal_cdf(firing) - normal_cdf(silent)
        q = f * normal_cdf(firing) + (1 - f) * normal_cdf(silent)
        C = (f * normal_density(firing) + (1 - f) * normal_density(silent)) / sigma
        if M <= 0.5 or C >= 1:
            return 0.0
        if math.dist(before, (M, q, C)) < 1e-12:
            break
    return M


@elementwise
def sparse_capacity(activity: float, firing_threshold: float, threshold: float = 0.5) -> float:
    """The capacity of the covariance rule (Tsodyks and Feigelman 1988).

    Parameters
    ----------
    activity : float or array
        The share f of the neurons that fire in a pattern.
    firing_threshold : float or array
        The input θ above which a neuron fires.
    threshold : float or array, default 0.5
        The least overlap that counts as retrieval, from 0.5 to below 1.

    Returns
    -------
    float or array
        The greatest load with a retrieval state whose overlap is above `threshold`.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.sparse_capacity(activity=0.1, firing_threshold=0.5), 4)
    0.4048
    """
    require(0.5 <= threshold < 1, "the threshold is an overlap from 0.5 to below 1", threshold)

    def excess(alpha: float) -> float:
        return sparse_overlap(alpha, activity, firing_threshold) - threshold

    if excess(least := 1e-9) <= 0:
        return 0.0
    # Here even the noise on the pattern itself, √(αf), is as large as the whole signal.
    return scipy.optimize.bisect(excess, least, 1 / activity, xtol=1e-9, rtol=1e-6)
