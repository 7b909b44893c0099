"""The first parallel steps towards one pattern, at T = 0 (Krauth, Nadal and Mézard 1988).

The couplings have the stability Δ and the symmetry η, and the cue has the overlap m₀.
"""

import math

from nnsweep.theory.numerics import elementwise, normal_density, require
from nnsweep.theory.recall import require_cue


@elementwise
def one_pattern_first_step(stability: float, cue: float) -> float:
    """The overlap with the pattern after one parallel step, which the symmetry does not affect.

    It is m₁ = erf(Δm₀/√(2(1 − m₀²))).

    Parameters
    ----------
    stability : float or array
        The stability Δ of the pattern at every neuron.
    cue : float or array
        The overlap m₀ of the cue with the pattern.

    Returns
    -------
    float or array
        The overlap m₁.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.one_pattern_first_step(stability=1, cue=0.3), 4)
    0.2468
    """
    require_cue(cue)
    return _mean_sign(stability * cue, cue)


@elementwise
def one_pattern_second_step(stability: float, symmetry: float, cue: float) -> float:
    """The overlap with the pattern after two parallel steps.

    Let w = √(1 − m₀²). The response of the first step to a field is G = 2φ(Δm₀/w)/w, and

        m₂ = Σ_{s=±1} ½(1 + s·m₀) erf[(Δm₁ + ηG(s − m₀))/√(2(1 − m₁²))]

    Parameters
    ----------
    stability : float or array
        The stability Δ of the pattern at every neuron.
    symmetry : float or array
        The symmetry η of the couplings, from −1 to 1.
    cue : float or array
        The overlap m₀ of the cue with the pattern.

    Returns
    -------
    float or array
        The overlap m₂.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.one_pattern_second_step(1, symmetry=[0, 1], cue=0.3).round(4).tolist()
    [0.2011, 0.1813]
    """
    require(-1 <= symmetry <= 1, "the symmetry lies between -1 and 1", symmetry)
    first, w = one_pattern_first_step(stability, cue), math.sqrt(1 - cue * cue)
    reaction = symmetry * 2 * normal_density(stability * cue / w) / w if w else 0.0
    fields = {s: stability * first + reaction * (s - cue) for s in (-1, 1)}
    return sum((1 + s * cue) / 2 * _mean_sign(h, first) for s, h in fields.items())


def _mean_sign(field: float, overlap: float) -> float:
    """A state with this overlap adds a Gaussian noise of the variance 1 − overlap²."""
    if abs(overlap) == 1:
        return math.copysign(1, field) if field else overlap
    return math.erf(field / math.sqrt(2 * (1 - overlap * overlap)))
