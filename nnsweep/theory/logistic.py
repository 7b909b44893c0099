"""A neuron that minimises the logistic loss. The problem is convex, so replica symmetry holds.

Let q = ‖J‖²/N. A pattern that would have the field h if it were left out has the field
Δ = h + V·f once it is learned, where f = 1/(1 + exp Δ) is the slope of its loss. Then

    1/V = penalty + α⟨f(1 − f)/(1 + V·f(1 − f))⟩
    q(1 − R²) = αV²⟨f²⟩
    R√q = αVc⟨f⟩₀

with R and c as in `teacher`. ⟨·⟩₀ is over the patterns on the teacher's boundary. Random outputs
are those of a teacher with the noise ½.
"""

import math
from functools import lru_cache

import numpy as np
import scipy
from numpy.typing import NDArray

from nnsweep.theory.numerics import elementwise, normal_cdf, require, require_load
from nnsweep.theory.teacher import signal

POINTS = 3001


@elementwise
def logistic_error_fraction(alpha: float, penalty: float, kappa: float = 0.0) -> float:
    """The share of unbiased random patterns that logistic regression leaves below the stability κ.

    It is Φ(κ − V·f(κ√q)/√q), with V, f and q as in this module's equations.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    penalty : float or array
        The weight of the term ‖J‖²/2 in the loss.
    kappa : float or array, default 0
        The stability κ below which a pattern counts as an error.

    Returns
    -------
    float or array
        The share of patterns in error, or NaN if the equations could not be solved.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.logistic_error_fraction([1, 4], penalty=0.01).round(4).tolist()
    [0.0, 0.2805]
    """
    V, length, _ = _solution(alpha, penalty, 0.5)
    return normal_cdf(kappa - V * scipy.special.expit(-kappa * length) / length)


@elementwise
def logistic_teacher_overlap(alpha: float, penalty: float, noise: float = 0.0) -> float:
    """How close logistic regression comes to the teacher that labels its examples.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    penalty : float or array
        The weight of the term ‖J‖²/2 in the loss.
    noise : float or array, default 0
        The chance that an output of the teacher is flipped, from 0 to 0.5.

    Returns
    -------
    float or array
        The cosine R between their couplings, or NaN if the equations could not be solved.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.logistic_teacher_overlap(4, penalty=0.01), 4)
    0.9485
    """
    _, across, along = _solution(alpha, penalty, noise)
    return along / math.hypot(along, across)


@lru_cache(maxsize=4096)
def _solution(alpha: float, penalty: float, noise: float) -> tuple[float, float, float]:
    """V, and the parts of √q across and along the teacher; NaN if they are not found."""
    require_load(alpha)
    require(0 < penalty < math.inf, "the penalty must be positive", penalty)
    c = signal(noise)

    def excess(logs: NDArray, penalty: float) -> NDArray:
        return np.log(_iterate(np.exp(logs), alpha, penalty, noise)) - logs

    # At a large penalty f = ½. The solution is followed down from there, a decade at a time.
    start = max(penalty, 10 * (1 + alpha))
    logs = np.log([1, math.sqrt(alpha) / 2, alpha / 2]) - math.log(start)
    for each in np.geomspace(start, penalty, 1 + math.ceil(math.log10(start / penalty))):
        found = scipy.optimize.root(excess, logs, (each,), options={"factor": 0.5, "xtol": 1e-11})
        logs = found.x
    V, across, along = np.exp(logs) if abs(found.fun).max() < 1e-8 else [math.nan] * 3
    return V, across, c * along


def _iterate(unknowns: NDArray, alpha: float, penalty: float, noise: float) -> list[float]:
    """The right sides of the equations. `along` is in units of c, so that it never vanishes."""
    V, across, along = unknowns * [1, 1, signal(noise)]
    length = math.hypot(along, across)
    # Integrating over Δ instead of h avoids solving for Δ. The points are densest where f changes.
    unit = min(across, 1)
    end = math.asinh((9 * length + math.log1p(V)) / unit)
    s, ds = np.linspace(-end, end, POINTS, retstep=True)
    Delta = unit * np.sinh(s)
    f = scipy.special.expit(-Delta)
    h, stretch = Delta - V * f, 1 + V * f * (1 - f)
    dh = stretch * unit * np.cosh(s) * ds

    def normal(width: float) -> NDArray:
        return np.exp(-((h / width) ** 2) / 2) * dh / (width * math.sqrt(2 * math.pi))

    agrees = scipy.special.ndtr(h * along / (across * length))
    weights = 2 * (noise + (1 - 2 * noise) * agrees) * normal(length)
    return [
        1 / (penalty + alpha * weights @ (f * (1 - f) / stretch)),
        V * math.sqrt(alpha * weights @ f**2),
        alpha * V * normal(across) @ f,
    ]
