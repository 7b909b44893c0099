"""The first parallel steps towards one pattern, at T = 0 (Krauth, Nadal and Mézard 1988).

The couplings have the stability Δ and the symmetry η, and the cue has the overlap m₀.
"""

import math

from nnsweep.theory.numerics import elementwise, normal_density, require
from nnsweep.theory.recall import require_cue


@elementwise
def one_pattern_first_step(stability: float, cue: float) -> float:
    """m₁ = erf(Δm₀/√(2(1 − m₀²))), whatever the symmetry."""
    require_cue(cue)
    return _mean_sign(stability * cue, cue)


@elementwise
def one_pattern_second_step(stability: float, symmetry: float, cue: float) -> float:
    """m₂ = Σ_{s=±1} ½(1 + s·m₀) erf[(Δm₁ + ηG(s − m₀))/√(2(1 − m₁²))].

    G = 2φ(Δm₀/w)/w, with w = √(1 − m₀²), is the response of the first step to a field.
    """
    require(-1 <= symmetry <= 1, "the symmetry lies between -1 and 1", symmetry)
    first, w = one_pattern_first_step(stability, cue), math.sqrt(1 - cue * cue)
    echo = symmetry * 2 * normal_density(stability * cue / w) / w if w else 0.0
    fields = {s: stability * first + echo * (s - cue) for s in (-1, 1)}
    return sum((1 + s * cue) / 2 * _mean_sign(h, first) for s, h in fields.items())


def _mean_sign(field: float, overlap: float) -> float:
    """A state with this overlap adds a Gaussian noise of the variance 1 − overlap²."""
    if abs(overlap) == 1:
        return math.copysign(1, field) if field else overlap
    return math.erf(field / math.sqrt(2 * (1 - overlap * overlap)))
