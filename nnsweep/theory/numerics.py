"""Gaussian integrals and root finding, shared by the solvers."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import scipy


def elementwise(function: Callable[..., float]) -> Callable[..., Any]:
    """Let a function of numbers take arrays too."""
    on_arrays = np.vectorize(function, otypes=[float])

    @wraps(function)
    def on_either(*args: Any, **kwargs: Any) -> Any:
        if all(isinstance(each, int | float | str) for each in (*args, *kwargs.values())):
            return float(function(*args, **kwargs))
        with np.errstate(invalid="ignore"):  # NaN stands for "there is none"
            values = on_arrays(*args, **kwargs)
        return values if values.ndim else float(values)

    return on_either


def root(function: Callable[[float], float], low: float, high: float) -> float:
    """The zero of `function` between two points where its signs differ."""
    return scipy.optimize.brentq(function, low, high, xtol=1e-14)


def normal_density(x: float) -> float:
    """φ(x)."""
    return math.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def normal_cdf(x: float) -> float:
    """Φ(x)."""
    return math.erfc(-x / math.sqrt(2)) / 2


def shortfall(k: float) -> float:
    """I₁(k) = ⟨max(k − z, 0)⟩ for a standard normal z."""
    return k * normal_cdf(k) + normal_density(k)


def squared_shortfall(k: float) -> float:
    """I₂(k) = ⟨max(k − z, 0)²⟩."""
    return (1 + k * k) * normal_cdf(k) + k * normal_density(k)


def maximum(function: Callable[[float], float], low: float, high: float) -> tuple[float, float]:
    """The place and the height of a function's one peak in an interval."""
    options = {"bounds": (low, high), "method": "bounded", "options": {"xatol": 1e-10}}
    peak = scipy.optimize.minimize_scalar(lambda x: -function(x), **options)
    return float(peak.x), float(-peak.fun)


def integral(function: Callable[[float], float], low: float, high: float) -> float:
    return scipy.integrate.quad(function, low, high, epsabs=1e-12, epsrel=1e-10, limit=200)[0]


def require(holds: bool, what: str, value: float) -> None:
    if not holds:
        raise ValueError(f"{what}, not {value}")


def require_load(alpha: float) -> None:
    require(0 < alpha < math.inf, "the load alpha must be positive", alpha)


def require_margin(kappa: float) -> None:
    require(0 <= kappa < math.inf, "this solution holds for kappa ≥ 0", kappa)


def require_bias(m: float) -> None:
    require(-1 < m < 1, "the bias m must lie strictly between -1 and 1", m)


def stability_at(alpha: float, capacity: Callable[[float], float]) -> float:
    """The κ ≥ 0 at which a capacity α_c(κ) ≤ 1/κ² equals the load; NaN beyond α_c(0)."""
    require_load(alpha)
    if alpha >= (most := capacity(0.0)):
        return 0.0 if math.isclose(alpha, most) else math.nan
    return root(lambda kappa: alpha / capacity(kappa) - 1, 0, 2 / math.sqrt(alpha))
