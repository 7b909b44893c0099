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
    """The chance that one neuron can store p random associations (Cover 1965).

    For inputs in general position,

        P = 2^(1−p) Σ_{k<N} binom(p − 1, k)

    This is exact for Gaussian inputs and unbiased outputs. For ±1 inputs it is an upper bound,
    which is close from N = 20 on. It is computed as an incomplete beta function, so p and N need
    not be whole numbers.

    Parameters
    ----------
    p : float or array
        The number of associations.
    N : float or array
        The number of inputs.

    Returns
    -------
    float or array
        The chance that the associations are linearly separable.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.cover([20, 40, 50], 20).round(4).tolist()
    [1.0, 0.5, 0.0762]
    """
    if not (0 <= p < math.inf and 1 <= N < math.inf):
        raise ValueError(f"Cover's formula needs p ≥ 0 and N ≥ 1, not p = {p}, N = {N}")
    return 1.0 if p <= N else scipy.special.betainc(p - N, N, 0.5)


@elementwise
def gardner_capacity(kappa: float, m: float = 0.0) -> float:
    """The greatest load at which one neuron can reach the stability κ (Gardner 1988).

    Let w± = (1 ± m)/2, k± = (κ ∓ v)/√(1 − m²), and Iₙ(k) = ⟨max(k − z, 0)ⁿ⟩ for a standard
    normal z. The uniform part of the couplings shifts all fields by v. Then

        w₊I₁(k₊) = w₋I₁(k₋)        1/α_c = w₊I₂(k₊) + w₋I₂(k₋)

    Parameters
    ----------
    kappa : float or array
        The stability κ ≥ 0 that every pattern must reach.
    m : float or array, default 0
        The bias of the patterns, strictly between −1 and 1.

    Returns
    -------
    float or array
        The capacity α_c.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.gardner_capacity([0, 0.5, 1]).round(4).tolist()
    [2.0, 0.9612, 0.5196]
    >>> round(nn.theory.gardner_capacity(0, m=0.8), 4)
    3.9129
    """
    require_margin(kappa)
    return 1 / _inverse_capacity(kappa, m)


@elementwise
@lru_cache(maxsize=4096)
def gardner_stability(alpha: float, m: float = 0.0) -> float:
    """The greatest stability that one neuron can reach at the load α.

    This is the inverse of `gardner_capacity`.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    m : float or array, default 0
        The bias of the patterns, strictly between −1 and 1.

    Returns
    -------
    float or array
        The stability κ, or NaN beyond the capacity.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.gardner_stability([0.5, 1, 3]).round(4).tolist()
    [1.0343, 0.4707, nan]
    """
    return stability_at(alpha, lambda kappa: 1 / _inverse_capacity(kappa, m))


@elementwise
def positive_capacity(kappa: float) -> float:
    """The capacity of a neuron whose couplings are all J ≥ 0, for unbiased patterns.

    It is half of `gardner_capacity` at every κ (Amit, Campbell and Wong 1989).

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
    >>> nn.theory.positive_capacity([0, 1]).round(4).tolist()
    [1.0, 0.2598]
    """
    return gardner_capacity(kappa) / 2


@elementwise
def positive_stability(alpha: float) -> float:
    """The greatest stability that couplings J ≥ 0 can reach at the load α.

    This is the inverse of `positive_capacity`.

    Parameters
    ----------
    alpha : float or array
        The load p/N.

    Returns
    -------
    float or array
        The stability κ, or NaN beyond α = 1.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.positive_stability(0.5), 4)
    0.4707
    """
    return stability_at(alpha, positive_capacity)


@elementwise
def gardner_derrida(alpha: float, kappa: float = 0.0) -> float:
    """A lower bound on the share of unbiased patterns whose stability must stay below κ.

    The bound is Φ(κ − x), where α ∫₀ˣ y² φ(κ − y) dy = 1 (Gardner and Derrida 1988). It assumes
    replica symmetry, which is broken everywhere above capacity, so the true share is higher.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    kappa : float or array, default 0
        The stability κ that every pattern must reach.

    Returns
    -------
    float or array
        The share of patterns in error. It is 0 up to the capacity.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.gardner_derrida([1, 3, 4]).round(4).tolist()
    [0.0, 0.0325, 0.062]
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
    """Gardner's volume: how many of all couplings store a set of unbiased patterns.

    With u = (κ + √q z)/√(1 − q), H = 1 − Φ and a standard normal z,

        (1/N) ln V = α⟨ln H(u)⟩ + ½ ln(1 − q) + q/(2(1 − q))

    The overlap q of two solutions solves q/(1 − q) = α⟨(φ(u)/H(u))²⟩.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    kappa : float or array, default 0
        The stability κ that every pattern must reach.

    Returns
    -------
    float or array
        (1/N) ln V, where V is a share of the sphere ‖J‖² = N. It is −∞ from the capacity on.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.gardner_volume([0.5, 1, 2]).round(4).tolist()
    [-0.3777, -0.8558, -inf]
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
