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

RULES_WITH_THEORY = ("hebb", "pseudo_inverse", "optimal")


@elementwise
def stability_peak(alpha: float, rule: str = "optimal") -> float:
    """The stability that a finite share of the patterns has exactly; NaN if there is none.

    That share is Φ(κ) under the optimal rule, and all of them under the pseudo-inverse.
    """
    _require_rule(alpha, rule)
    if rule == "pseudo_inverse":
        return math.sqrt(1 / alpha - 1) if alpha < 1 else math.nan
    return gardner_stability(alpha) if rule == "optimal" else math.nan


@elementwise
def stability_density(Delta: float, alpha: float, rule: str = "optimal") -> float:
    """The density of the stabilities outside that peak."""
    peak = stability_peak(alpha, rule)
    if rule == "hebb":
        return normal_density(Delta - 1 / math.sqrt(alpha))
    if math.isnan(peak):
        return math.nan
    return normal_density(Delta) if rule == "optimal" and Delta > peak else 0.0


@elementwise
def first_step_overlap(alpha: float, cue: float, rule: str = "optimal") -> float:
    """m₁ = ∫ρ(Δ) erf(m₀Δ/√(2(1 − m₀²))) dΔ, from a cue of overlap m₀ (Kepler and Abbott 1988)."""
    require(-1 <= cue <= 1, "the overlap of a cue lies between -1 and 1", cue)
    peak = stability_peak(alpha, rule)
    if rule == "hebb":
        return math.erf(cue / math.sqrt(2 * alpha))
    return _first_step(peak, cue, with_tail=rule == "optimal")


@elementwise
def hebb_second_step_overlap(alpha: float, cue: float) -> float:
    """m₂ (Gardner, Derrida and Mottishaw 1987). Iterating m₁ would be wrong already here."""
    first = first_step_overlap(alpha, cue, "hebb")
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


def _require_rule(alpha: float, rule: str) -> None:
    require_load(alpha)
    if rule not in RULES_WITH_THEORY:
        raise ValueError(f"there is a formula for {', '.join(RULES_WITH_THEORY)}, not {rule}")
