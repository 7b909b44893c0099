"""Formulas that each rule has its own version of, looked up by the rule's name.

They are for unbiased patterns. Without a name they are those of the optimal rule.
"""

from nnsweep.declarations.values import Formula
from nnsweep.theory.numerics import elementwise, require_load
from nnsweep.theory.recall import require_cue
lazy from nnsweep.models.rules.table import NEURON_DEFAULT, RULES  # the rules import the theory


@elementwise
def stability_peak(alpha: float, rule: str = "") -> float:
    """The place of the δ-peak in the distribution of the stabilities.

    The peak holds the share Φ(κ) of the patterns under the optimal rule, and all of them under
    the pseudo-inverse.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    rule : str, optional
        `"optimal"` (the default), `"pseudo_inverse"` or `"hebb"`.

    Returns
    -------
    float or array
        The stability at the peak, or NaN if there is no peak.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.stability_peak(0.5, "pseudo_inverse"), 4)
    1.0
    """
    require_load(alpha)
    return _formula(rule, "stability_peak")(alpha)


@elementwise
def stability_density(Delta: float, alpha: float, rule: str = "") -> float:
    """The density of the stabilities, without the δ-peak at `stability_peak`.

    Parameters
    ----------
    Delta : float or array
        The stability Δ.
    alpha : float or array
        The load p/N.
    rule : str, optional
        `"optimal"` (the default), `"pseudo_inverse"` or `"hebb"`.

    Returns
    -------
    float or array
        The density ρ(Δ). Its integral is the share of patterns outside the peak.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.stability_density(2, 0.25, "hebb"), 4)
    0.3989
    """
    require_load(alpha)
    return _formula(rule, "stability_density")(Delta, alpha)


@elementwise
def first_step_overlap(alpha: float, cue: float, rule: str = "") -> float:
    """The overlap after one parallel step at T = 0 (Kepler and Abbott 1988).

    It follows from the distribution ρ of the stabilities:

        m₁ = ∫ρ(Δ) erf(m₀Δ/√(2(1 − m₀²))) dΔ

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    cue : float or array
        The overlap m₀ of the cue with the pattern.
    rule : str, optional
        `"optimal"` (the default), `"pseudo_inverse"` or `"hebb"`.

    Returns
    -------
    float or array
        The overlap m₁, or NaN beyond the rule's capacity.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.first_step_overlap(0.1, 0.5, "hebb"), 4)
    0.8862
    """
    require_load(alpha)
    require_cue(cue)
    return _formula(rule, "first_step_overlap")(alpha, cue)


def _formula(rule: str, quantity: str) -> Formula:
    known = {name: formula for name, each in RULES.items() if (formula := each.formula(quantity))}
    if (rule or NEURON_DEFAULT) not in known:
        raise ValueError(f"there is a formula for {', '.join(known)}, not {rule}")
    return known[rule or NEURON_DEFAULT]
