"""One neuron with real couplings: Cover (1965) and Gardner (1988)."""

import math
from functools import lru_cache

import numpy as np
import scipy

from nnsweep.theory.numerics import (
    elementwise,
    normal_cdf,
    require_bias,
    require_load,
    require_margin,
    root,
    shortfall,
    squared_shortfall,
    stability_at,
)


@elementwise
def cover(p: float, N: float) -> float:
    """The chance that p random associations of N inputs in general position are separable.

        P = 2^(1−p) Σ_{k<N} binom(p − 1, k)

    Exact for Gaussian inputs and unbiased outputs; for ±1 inputs an upper bound, close from
    N = 20 on. As an incomplete beta function it is smooth between whole numbers.
    """
    if not (0 <= p < math.inf and 1 <= N < math.inf):
        raise ValueError(f"Cover's formula needs p ≥ 0 and N ≥ 1, not p = {p}, N = {N}")
    return 1.0 if p <= N else scipy.special.betainc(p - N, N, 0.5)


@elementwise
def gardner_capacity(kappa: float, m: float = 0.0) -> float:
    """The load α_c up to which stability κ can be reached, for inputs and outputs of bias m.

    With w± = (1 ± m)/2 and k± = (κ ∓ v)/√(1 − m²), the offset v that the uniform part of the
    couplings supplies solves w₊I₁(k₊) = w₋I₁(k₋), and 1/α_c = w₊I₂(k₊) + w₋I₂(k₋).
    """
    require_margin(kappa)
    return 1 / _inverse_capacity(kappa, m)


@elementwise
@lru_cache(maxsize=4096)
def gardner_stability(alpha: float, m: float = 0.0) -> float:
    """The greatest stability κ at load α: the inverse of `gardner_capacity`; NaN beyond α_c."""
    return stability_at(alpha, lambda kappa: 1 / _inverse_capacity(kappa, m))


@elementwise
def positive_capacity(kappa: float) -> float:
    """With every J ≥ 0, half of Gardner's for unbiased patterns (Amit, Campbell and Wong 1989)."""
    return gardner_capacity(kappa) / 2


@elementwise
def positive_stability(alpha: float) -> float:
    """The inverse of `positive_capacity`; NaN beyond α = 1."""
    return stability_at(alpha, positive_capacity)


@elementwise
def gardner_derrida(alpha: float, kappa: float = 0.0) -> float:
    """A lower bound on the share of unbiased patterns that must have a stability below κ.

    It is Φ(κ − x), where α ∫₀ˣ y² φ(κ − y) dy = 1 (Gardner and Derrida 1988). Replica symmetry
    is broken everywhere above capacity, and the true share is higher.
    """
    require_load(alpha)

    def excess(x: float) -> float:
        k = kappa - x  # the patterns below k are given up
        given_up = squared_shortfall(k) + 2 * x * shortfall(k) + x * x * normal_cdf(k)
        return alpha * (squared_shortfall(kappa) - given_up) - 1

    farthest = abs(kappa) + 12
    return normal_cdf(kappa - root(excess, 0, farthest)) if excess(farthest) > 0 else 0.0


@elementwise
def gardner_volume(alpha: float, kappa: float = 0.0) -> float:
    """(1/N) ln of the share of the sphere that stores unbiased patterns; −∞ from capacity on.

    With u = (κ + √q z)/√(1 − q) and H = 1 − Φ, it is α⟨ln H(u)⟩ + ½ ln(1 − q) + q/(2(1 − q)),
    where the overlap q of two solutions solves q/(1 − q) = α⟨(φ(u)/H(u))²⟩.
    """
    require_load(alpha)
    z = np.linspace(-9, 9, 3601)
    weights = np.exp(-z * z / 2) / math.sqrt(2 * math.pi) * (z[1] - z[0])

    def u(q: float) -> np.ndarray:
        return (kappa + math.sqrt(q) * z) / math.sqrt(1 - q)

    def excess(q: float) -> float:
        hazard = math.sqrt(2 / math.pi) / scipy.special.erfcx(u(q) / math.sqrt(2))
        return q - (1 - q) * alpha * (weights @ hazard**2)

    if alpha * squared_shortfall(kappa) >= 1 or excess(1 - 1e-12) <= 0:
        return -math.inf
    q = root(excess, 0, 1 - 1e-12)
    return alpha * (weights @ scipy.special.log_ndtr(-u(q))) + math.log(1 - q) / 2 + q / (2 - 2 * q)


def _inverse_capacity(kappa: float, m: float) -> float:
    require_bias(m)
    common, rare, spread = (1 + abs(m)) / 2, (1 - abs(m)) / 2, math.sqrt(1 - m * m)
    k = kappa / spread
    v = root(lambda v: common * shortfall(k - v) - rare * shortfall(k + v), -1, k + 10)
    return common * squared_shortfall(k - v) + rare * squared_shortfall(k + v)
