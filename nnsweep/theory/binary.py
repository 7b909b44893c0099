"""One neuron with J = ±1 and unbiased patterns (Krauth and Mézard 1989).

With u = (κ − √q z)/√(1 − q) and H = 1 − Φ, the replica-symmetric entropy is

    s = −q̂(1 − q)/2 + ⟨ln 2cosh √q̂ z⟩ + α⟨ln H(u)⟩
    q = ⟨tanh² √q̂ z⟩        q̂ = α⟨(φ/H)²(u)⟩/(1 − q)

It is right while it is positive. One step of replica symmetry breaking puts the capacity at s = 0.
"""

import math
from functools import lru_cache

import numpy as np
import scipy

from nnsweep.theory.numerics import elementwise, require_load, root, squared_shortfall

# The trapezoid rule converges exponentially for a smooth function under a Gaussian.
Z = np.linspace(-9, 9, 451)
GAUSSIAN = np.exp(-(Z**2) / 2) / np.exp(-(Z**2) / 2).sum()
KAPPAS = (-2.0, 6.0)  # this range of κ covers loads from 0.017 to 30


@elementwise
def binary_capacity(kappa: float) -> float:
    """The capacity of a neuron with J = ±1, which is the load at which the entropy vanishes.

    Parameters
    ----------
    kappa : float or array
        The stability κ that every pattern must reach, from −2 to 6.

    Returns
    -------
    float or array
        The capacity α_c, or NaN if κ is out of that range.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.binary_capacity(0), 4)
    0.8331
    """
    if not KAPPAS[0] <= kappa <= KAPPAS[1]:
        return math.nan
    return _load_and_entropy(_at_zero_entropy(kappa), kappa)[0]


@elementwise
def binary_stability(alpha: float) -> float:
    """The greatest stability that couplings J = ±1 can reach at the load α.

    This is the inverse of `binary_capacity`.

    Parameters
    ----------
    alpha : float or array
        The load p/N.

    Returns
    -------
    float or array
        The stability κ, which is negative beyond α = 0.8331. It is NaN if it would lie outside −2
        to 6.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.binary_stability([0.5, 1]).round(4).tolist()
    [0.4181, -0.1377]
    """
    require_load(alpha)
    if not binary_capacity(KAPPAS[1]) <= alpha <= binary_capacity(KAPPAS[0]):
        return math.nan
    return root(lambda kappa: math.log(binary_capacity(kappa) / alpha), *KAPPAS)


@elementwise
def binary_entropy(alpha: float, kappa: float = 0.0) -> float:
    """The entropy of the couplings J = ±1 that store a typical set of patterns.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    kappa : float or array, default 0
        The stability κ that every pattern must reach, from −2 to 6.

    Returns
    -------
    float or array
        (1/N) ln of their number. It is 0 from the capacity on, and NaN if κ is out of range.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.binary_entropy([0.2, 0.5, 0.9]).round(4).tolist()
    [0.5501, 0.3144, 0.0]
    """
    require_load(alpha)
    if not KAPPAS[0] <= kappa <= KAPPAS[1]:
        return math.nan
    if alpha >= _load_and_entropy(last := _at_zero_entropy(kappa), kappa)[0]:
        return 0.0
    if alpha <= _load_and_entropy(-40, kappa)[0]:
        return math.log(2)
    log_q_hat = root(lambda x: _load_and_entropy(x, kappa)[0] - alpha, -40, last)
    return _load_and_entropy(log_q_hat, kappa)[1]


@elementwise
def binary_annealed_entropy(alpha: float, kappa: float = 0.0) -> float:
    """The annealed entropy ln 2 + α ln H(κ), an upper bound on `binary_entropy`.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    kappa : float or array, default 0
        The stability κ that every pattern must reach.

    Returns
    -------
    float or array
        (1/N) ln of the mean number of solutions. It is negative beyond the annealed capacity.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.binary_annealed_entropy(0.5), 4)
    0.3466
    """
    require_load(alpha)
    return math.log(2) + alpha * scipy.special.log_ndtr(-kappa)


@elementwise
def binary_annealed_capacity(kappa: float) -> float:
    """The load at which the annealed entropy vanishes, an upper bound on `binary_capacity`.

    Parameters
    ----------
    kappa : float or array
        The stability κ that every pattern must reach.

    Returns
    -------
    float or array
        The load −ln 2/ln H(κ).

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.binary_annealed_capacity(0), 4)
    1.0
    """
    return -math.log(2) / scipy.special.log_ndtr(-kappa)


@elementwise
def binary_symmetric_capacity(kappa: float) -> float:
    """The load at which the replica-symmetric q reaches 1, an upper bound on `binary_capacity`.

    Parameters
    ----------
    kappa : float or array
        The stability κ that every pattern must reach.

    Returns
    -------
    float or array
        The load 2/(π I₂(κ)), which is 4/π at κ = 0.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.binary_symmetric_capacity(0), 4)
    1.2732
    """
    return 2 / (math.pi * squared_shortfall(kappa))


@lru_cache
def _at_zero_entropy(kappa: float) -> float:
    """ln q̂ at zero entropy."""
    return root(lambda log_q_hat: _load_and_entropy(log_q_hat, kappa)[1], -4, 6)


def _load_and_entropy(log_q_hat: float, kappa: float) -> tuple[float, float]:
    """α and s, which are explicit functions of q̂."""
    q_hat = math.exp(log_q_hat)
    field = math.sqrt(q_hat) * Z
    q = GAUSSIAN @ np.tanh(field) ** 2
    u = (kappa - math.sqrt(q) * Z) / math.sqrt(1 - q)
    log_H = scipy.special.log_ndtr(-u)
    alpha = q_hat * (1 - q) / (GAUSSIAN @ np.exp(-u * u - 2 * log_H) / (2 * math.pi))
    return alpha, -q_hat * (1 - q) / 2 + GAUSSIAN @ (np.logaddexp(field, -field) + alpha * log_H)
