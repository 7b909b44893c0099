"""One neuron with real couplings: Cover (1965) and Gardner (1988)."""

import math

import scipy

from nnsweep.theory.numerics import elementwise, root, shortfall, squared_shortfall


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
    if not 0 <= kappa < math.inf:
        raise ValueError(f"Gardner's solution holds for kappa ≥ 0, not {kappa}")
    return 1 / _inverse_capacity(kappa, m)


@elementwise
def gardner_stability(alpha: float, m: float = 0.0) -> float:
    """The greatest stability κ at load α: the inverse of `gardner_capacity`; NaN beyond α_c."""
    if not 0 < alpha < math.inf:
        raise ValueError(f"the load alpha must be positive, not {alpha}")
    saturation = alpha * _inverse_capacity(0.0, m)
    if saturation >= 1:
        return 0.0 if math.isclose(saturation, 1) else math.nan
    # 1/α_c ≥ κ², so the root lies below 1/√α.
    return root(lambda kappa: alpha * _inverse_capacity(kappa, m) - 1, 0, 2 / math.sqrt(alpha))


def _inverse_capacity(kappa: float, m: float) -> float:
    if not -1 < m < 1:
        raise ValueError(f"the bias m must lie strictly between -1 and 1, not {m}")
    common, rare, spread = (1 + abs(m)) / 2, (1 - abs(m)) / 2, math.sqrt(1 - m * m)
    k = kappa / spread
    v = root(lambda v: common * shortfall(k - v) - rare * shortfall(k + v), -1, k + 10)
    return common * squared_shortfall(k - v) + rare * squared_shortfall(k + v)
