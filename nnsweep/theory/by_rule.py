"""Formulas that each rule has its own version of, looked up by the rule's name.

They are for unbiased patterns. Without a name they are those of the optimal rule.
"""

from nnsweep.declarations.values import Formula
from nnsweep.theory.numerics import elementwise, require_load
from nnsweep.theory.recall import require_cue


@elementwise
def stability_peak(alpha: float, rule: str = "") -> float:
    """The stability that a finite share of the patterns has exactly; NaN if there is none.

    That share is Φ(κ) under the optimal rule, and all of them under the pseudo-inverse.
    """
    require_load(alpha)
    return _formula(rule, "stability_peak")(alpha)


@elementwise
def stability_density(Delta: float, alpha: float, rule: str = "") -> float:
    """The density of the stabilities outside that peak."""
    require_load(alpha)
    return _formula(rule, "stability_density")(Delta, alpha)


@elementwise
def first_step_overlap(alpha: float, cue: float, rule: str = "") -> float:
    """m₁ = ∫ρ(Δ) erf(m₀Δ/√(2(1 − m₀²))) dΔ, from a cue of overlap m₀ (Kepler and Abbott 1988)."""
    require_load(alpha)
    require_cue(cue)
    return _formula(rule, "first_step_overlap")(alpha, cue)


def _formula(rule: str, quantity: str) -> Formula:
    from nnsweep.models.rules.table import NEURON_DEFAULT, RULES  # the rules import the theory

    known = {name: formula for name, each in RULES.items() if (formula := each.formula(quantity))}
    if (rule or NEURON_DEFAULT) not in known:
        raise ValueError(f"there is a formula for {', '.join(known)}, not {rule}")
    return known[rule or NEURON_DEFAULT]
