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
