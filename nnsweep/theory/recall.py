"""The first steps of parallel recall at T = 0, and the stabilities that decide them; m = 0."""

import math

from nnsweep.theory.numerics import (
    elementwise,
    integral,
    normal_cdf,
    normal_density,
    require,
    require_load,
    root,
    shortfall,
)
from nnsweep.theory.spherical import gardner_stability


def hebb_density(Delta: float, alpha: float) -> float:
    return normal_density(Delta - 1 / math.sqrt(alpha))


def hebb_first_step(alpha: float, cue: float) -> float:
    return math.erf(cue / math.sqrt(2 * alpha))


def projector_stability(alpha: float) -> float:
    """Under the pseudo-inverse every pattern has this one."""
    return math.sqrt(1 / alpha - 1) if alpha < 1 else math.nan


def projector_first_step(alpha: float, cue: float) -> float:
    return _first_step(projector_stability(alpha), cue, with_tail=False)


def optimal_density(Delta: float, alpha: float) -> float:
    """The share Φ(κ) of the stabilities lies at κ, and the rest is a Gaussian's tail."""
    kappa = gardner_stability(alpha)
    return math.nan if math.isnan(kappa) else normal_density(Delta) * (Delta > kappa)


def optimal_first_step(alpha: float, cue: float) -> float:
    return _first_step(gardner_stability(alpha), cue, with_tail=True)


@elementwise
def hebb_second_step_overlap(alpha: float, cue: float) -> float:
    """m₂ (Gardner, Derrida and Mottishaw 1987). Iterating m₁ would be wrong already here."""
    require_load(alpha)
    require_cue(cue)
    first = hebb_first_step(alpha, cue)
    G = math.sqrt(2 / (math.pi * alpha)) * math.exp(-cue * cue / (2 * alpha))
    width = math.sqrt(2 * alpha * (1 + 2 * G * cue * first + G * G))
    return sum((1 + s * cue) / 2 * math.erf((first + s * alpha * G) / width) for s in (-1, 1))


@elementwise
def kepler_abbott_overlap(alpha: float) -> float:
    """A rule of thumb for the optimal network's critical overlap: 2m₁(m₀) = 1 + m₀.

    It is too high by up to 0.2.
    """
    kappa = gardner_stability(alpha)
    if not kappa > 0:
        return 1.0 if kappa == 0 else math.nan

    def excess(cue: float) -> float:
        return 2 * _first_step(kappa, cue, with_tail=True) - 1 - cue

    return root(excess, 0, 1 - 1e-12) if excess(1 - 1e-12) > 0 else 1.0


@elementwise
def diluted_symmetry(alpha: float) -> float:
    """α I₁(κ)², the symmetry of a diluted optimal network. A full one is far more symmetric."""
    return alpha * shortfall(gardner_stability(alpha)) ** 2


def _first_step(peak: float, cue: float, with_tail: bool) -> float:
    if math.isnan(peak) or abs(cue) == 1:
        return math.nan if math.isnan(peak) else cue
    slope = cue / math.sqrt(2 * (1 - cue * cue))
    if not with_tail:
        return math.erf(slope * peak)
    tail = integral(lambda Delta: normal_density(Delta) * math.erf(slope * Delta), peak, peak + 10)
    return normal_cdf(peak) * math.erf(slope * peak) + tail


def require_cue(cue: float) -> None:
    require(-1 <= cue <= 1, "the overlap of a cue lies between -1 and 1", cue)
