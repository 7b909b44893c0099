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
    """The chance that student and teacher disagree on a new Gaussian input.

    Parameters
    ----------
    overlap : float or array
        The cosine R between the couplings of student and teacher.

    Returns
    -------
    float or array
        The error arccos(R)/π.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.generalisation_error([0, 0.5, 1]).round(4).tolist()
    [0.5, 0.3333, 0.0]
    """
    require(not abs(overlap) > 1, "the overlap is a cosine, between -1 and 1", overlap)
    return np.arccos(overlap) / math.pi


def signal(noise: float) -> float:
    """c = (1 − 2·noise)√(2/π), the mean product of an output with the teacher's field."""
    _require_noise(noise)
    return (1 - 2 * noise) * math.sqrt(2 / math.pi)


@elementwise
def hebb_teacher_overlap(alpha: float, noise: float = 0.0) -> float:
    """How close a student that learns by Hebb's rule comes to its teacher.

    With c = (1 − 2·noise)√(2/π), the overlap follows from R² = αc²/(1 + αc²).

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    noise : float or array, default 0
        The chance that an output of the teacher is flipped, from 0 to 0.5.

    Returns
    -------
    float or array
        The cosine R between the couplings of student and teacher.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.hebb_teacher_overlap(2), 4)
    0.7484
    """
    require_load(alpha)
    ratio = alpha * signal(noise) ** 2
    return math.sqrt(ratio / (1 + ratio))


@elementwise
def pseudo_inverse_teacher_overlap(alpha: float, noise: float = 0.0) -> float:
    """How close a student that learns by the pseudo-inverse comes to its teacher.

    The overlap vanishes at α = 1, where the student overfits. With c = (1 − 2·noise)√(2/π),

        R² = αc²(1 − α)/(1 − αc²)          for α < 1
        R² = c²(α − 1)/(1 + c²(α − 2))     for α ≥ 1

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    noise : float or array, default 0
        The chance that an output of the teacher is flipped, from 0 to 0.5.

    Returns
    -------
    float or array
        The cosine R between the couplings of student and teacher.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.pseudo_inverse_teacher_overlap([0.5, 1, 4]).round(4).tolist()
    [0.4832, 0.0, 0.9166]
    """
    require_load(alpha)
    c2 = signal(noise) ** 2
    if alpha < 1:
        return math.sqrt(alpha * c2 * (1 - alpha) / (1 - alpha * c2))
    return math.sqrt(c2 * (alpha - 1) / (1 + c2 * (alpha - 2)))


@elementwise
def teacher_capacity(kappa: float, noise: float = 0.0) -> float:
    """The greatest load at which a student can give a teacher's examples the stability κ.

    Let t be the teacher's field times the output. For a standard normal z it is |z|, or −|z| with
    the chance `noise`. Then

        1/α_c = min over R of ⟨I₂((κ − Rt)/√(1 − R²))⟩

    Parameters
    ----------
    kappa : float or array
        The stability κ ≥ 0 that every pattern must reach.
    noise : float or array, default 0
        The chance that an output of the teacher is flipped, from 0 to 0.5.

    Returns
    -------
    float or array
        The capacity α_c. It is NaN at κ = noise = 0, where any load can be stored.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.teacher_capacity(0, noise=[0.1, 0.5]).round(4).tolist()
    [2.9923, 2.0]
    """
    require_margin(kappa)
    return math.nan if kappa == noise == 0 else _capacity(kappa, noise)


@elementwise
@lru_cache(maxsize=4096)
def teacher_stability(alpha: float, noise: float = 0.0) -> float:
    """The greatest stability that a student can give to a teacher's examples at the load α.

    This is the inverse of `teacher_capacity`.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    noise : float or array, default 0
        The chance that an output of the teacher is flipped, from 0 to 0.5.

    Returns
    -------
    float or array
        The stability κ, or NaN beyond the capacity.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.teacher_stability(2), 4)
    0.4546
    """
    return stability_at(alpha, lambda kappa: _capacity(kappa, noise))


@elementwise
def optimal_teacher_overlap(alpha: float, noise: float = 0.0) -> float:
    """How close the student of greatest stability comes to its teacher.

    R is where the expression in `teacher_capacity` has its minimum. Without noise, the
    generalisation error tends to 0.50/α.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    noise : float or array, default 0
        The chance that an output of the teacher is flipped, from 0 to 0.5.

    Returns
    -------
    float or array
        The cosine R between the couplings of student and teacher, or NaN beyond the capacity.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.optimal_teacher_overlap(2), 4)
    0.8298
    """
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
