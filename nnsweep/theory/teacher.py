"""A student neuron that learns from a teacher (Opper, Kinzel, Kleinz and Nehl 1990).

The inputs are unbiased, and each of the teacher's outputs is flipped with the chance `noise`.
R is the cosine between the couplings of student and teacher.
"""

import math
from functools import lru_cache

import numpy as np

from nnsweep.theory.numerics import (
    elementwise,
    integral,
    maximum,
    normal_density,
    require,
    require_load,
    require_margin,
    squared_shortfall,
    stability_at,
)


@elementwise
def generalisation_error(overlap: float) -> float:
    """arccos(R)/π: the chance that student and teacher disagree on a new Gaussian input."""
    require(not abs(overlap) > 1, "the overlap is a cosine, between -1 and 1", overlap)
    return np.arccos(overlap) / math.pi


def signal(noise: float) -> float:
    """c = (1 − 2·noise)√(2/π), the mean product of an output with the teacher's field."""
    _require_noise(noise)
    return (1 - 2 * noise) * math.sqrt(2 / math.pi)


@elementwise
def hebb_teacher_overlap(alpha: float, noise: float = 0.0) -> float:
    """R² = αc²/(1 + αc²), with c = (1 − 2·noise)√(2/π)."""
    require_load(alpha)
    ratio = alpha * signal(noise) ** 2
    return math.sqrt(ratio / (1 + ratio))


@elementwise
def pseudo_inverse_teacher_overlap(alpha: float, noise: float = 0.0) -> float:
    """R² = αc²(1 − α)/(1 − αc²) up to α = 1, where it vanishes; then c²(α − 1)/(1 + c²(α − 2))."""
    require_load(alpha)
    c2 = signal(noise) ** 2
    if alpha < 1:
        return math.sqrt(alpha * c2 * (1 - alpha) / (1 - alpha * c2))
    return math.sqrt(c2 * (alpha - 1) / (1 + c2 * (alpha - 2)))


@elementwise
def teacher_capacity(kappa: float, noise: float = 0.0) -> float:
    """The load up to which a student can reach the stability κ; NaN at κ = noise = 0: no limit.

    1/α_c is the least ⟨I₂((κ − Rt)/√(1 − R²))⟩ over R. Here t is the teacher's field times the
    output: |z| for a standard normal z, or −|z| with the chance `noise`.
    """
    require_margin(kappa)
    return math.nan if kappa == noise == 0 else _capacity(kappa, noise)


@elementwise
@lru_cache(maxsize=4096)
def teacher_stability(alpha: float, noise: float = 0.0) -> float:
    """The greatest stability at load α: the inverse of `teacher_capacity`; NaN beyond α_c."""
    return stability_at(alpha, lambda kappa: _capacity(kappa, noise))


@elementwise
def optimal_teacher_overlap(alpha: float, noise: float = 0.0) -> float:
    """The R at which `teacher_capacity` has its optimum, at the greatest stability."""
    kappa = teacher_stability(alpha, noise)
    return math.nan if math.isnan(kappa) else _best_student(kappa, noise)[0]


def _capacity(kappa: float, noise: float) -> float:
    return math.inf if kappa == noise == 0 else 1 / _best_student(kappa, noise)[1]


def _best_student(kappa: float, noise: float) -> tuple[float, float]:
    """R and 1/α_c."""
    _require_noise(noise)

    def inverse_load(angle: float) -> float:
        k, slope = kappa / math.sin(angle), 1 / math.tan(angle)

        def weighted(t: float) -> float:
            return 2 * normal_density(t) * squared_shortfall(k - slope * t)

        # At a small angle only the smallest t count, and quadrature must not miss them.
        reach = min(9, (k + 9) / slope)
        return (1 - noise) * integral(weighted, 0, reach) + noise * integral(weighted, -9, 0)

    angle, height = maximum(lambda angle: -inverse_load(angle), 0, math.pi / 2)
    return math.cos(angle), -height


def _require_noise(noise: float) -> None:
    require(0 <= noise <= 0.5, "the noise must lie between 0 and 0.5", noise)
