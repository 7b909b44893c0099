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
KAPPAS = (-2.0, 6.0)  # loads from 0.017 to 30; outside, the functions give NaN


@elementwise
def binary_capacity(kappa: float) -> float:
    """The load at which the entropy vanishes: 0.8331 at κ = 0."""
    if not KAPPAS[0] <= kappa <= KAPPAS[1]:
        return math.nan
    return _load_and_entropy(_frozen(kappa), kappa)[0]


@elementwise
def binary_stability(alpha: float) -> float:
    """The inverse of `binary_capacity`; negative beyond α = 0.8331."""
    require_load(alpha)
    if not binary_capacity(KAPPAS[1]) <= alpha <= binary_capacity(KAPPAS[0]):
        return math.nan
    return root(lambda kappa: math.log(binary_capacity(kappa) / alpha), *KAPPAS)


@elementwise
def binary_entropy(alpha: float, kappa: float = 0.0) -> float:
    """(1/N) ln of the typical number of couplings that store the set; 0 from the capacity on."""
    require_load(alpha)
    if not KAPPAS[0] <= kappa <= KAPPAS[1]:
        return math.nan
    if alpha >= _load_and_entropy(frozen := _frozen(kappa), kappa)[0]:
        return 0.0
    if alpha <= _load_and_entropy(-40, kappa)[0]:
        return math.log(2)
    log_q_hat = root(lambda x: _load_and_entropy(x, kappa)[0] - alpha, -40, frozen)
    return _load_and_entropy(log_q_hat, kappa)[1]


@elementwise
def binary_annealed_entropy(alpha: float, kappa: float = 0.0) -> float:
    """(1/N) ln of the mean number, ln 2 + α ln H(κ): an upper bound on the entropy."""
    require_load(alpha)
    return math.log(2) + alpha * scipy.special.log_ndtr(-kappa)


@elementwise
def binary_annealed_capacity(kappa: float) -> float:
    """Where the annealed entropy vanishes: an upper bound on the capacity, 1 at κ = 0."""
    return -math.log(2) / scipy.special.log_ndtr(-kappa)


@elementwise
def binary_symmetric_capacity(kappa: float) -> float:
    """Where the replica-symmetric q reaches 1, 2/(π I₂(κ)): an upper bound, 4/π at κ = 0."""
    return 2 / (math.pi * squared_shortfall(kappa))


@lru_cache
def _frozen(kappa: float) -> float:
    """ln q̂ at zero entropy."""
    return root(lambda log_q_hat: _load_and_entropy(log_q_hat, kappa)[1], -4, 6)


def _load_and_entropy(log_q_hat: float, kappa: float) -> tuple[float, float]:
    """Given q̂ the equations need no solving."""
    q_hat = math.exp(log_q_hat)
    field = math.sqrt(q_hat) * Z
    q = GAUSSIAN @ np.tanh(field) ** 2
    u = (kappa - math.sqrt(q) * Z) / math.sqrt(1 - q)
    log_H = scipy.special.log_ndtr(-u)
    alpha = q_hat * (1 - q) / (GAUSSIAN @ np.exp(-u * u - 2 * log_H) / (2 * math.pi))
    return alpha, -q_hat * (1 - q) / 2 + GAUSSIAN @ (np.logaddexp(field, -field) + alpha * log_H)
