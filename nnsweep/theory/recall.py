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
    """The stability that the pseudo-inverse gives to every pattern."""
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
    """The overlap of the Hebb network after two parallel steps at T = 0.

    The formula is Gardner, Derrida and Mottishaw's (1987). Applying `first_step_overlap` twice
    would be wrong, because the state after one step is correlated with the couplings.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    cue : float or array
        The overlap m₀ of the cue with the pattern.

    Returns
    -------
    float or array
        The overlap m₂.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.hebb_second_step_overlap(0.1, cue=0.5), 4)
    0.9505
    """
    require_load(alpha)
    require_cue(cue)
    first = hebb_first_step(alpha, cue)
    G = math.sqrt(2 / (math.pi * alpha)) * math.exp(-cue * cue / (2 * alpha))
    width = math.sqrt(2 * alpha * (1 + 2 * G * cue * first + G * G))
    return sum((1 + s * cue) / 2 * math.erf((first + s * alpha * G) / width) for s in (-1, 1))


@elementwise
def kepler_abbott_overlap(alpha: float) -> float:
    """Kepler and Abbott's rule of thumb for the critical overlap of the optimal network.

    It takes the cue whose first step halves its distance from the pattern, 2m₁(m₀) = 1 + m₀.
    Simulations find critical overlaps that are lower by up to 0.2.

    Parameters
    ----------
    alpha : float or array
        The load p/N.

    Returns
    -------
    float or array
        The overlap m₀, or NaN beyond α = 2.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.kepler_abbott_overlap(0.25), 4)
    0.5849
    """
    kappa = gardner_stability(alpha)
    if not kappa > 0:
        return 1.0 if kappa == 0 else math.nan

    def excess(cue: float) -> float:
        return 2 * _first_step(kappa, cue, with_tail=True) - 1 - cue

    return root(excess, 0, 1 - 1e-12) if excess(1 - 1e-12) > 0 else 1.0


@elementwise
def diluted_symmetry(alpha: float) -> float:
    """The symmetry α I₁(κ)² of the couplings in a strongly diluted optimal network.

    A fully connected optimal network is far more symmetric.

    Parameters
    ----------
    alpha : float or array
        The number of patterns for each input.

    Returns
    -------
    float or array
        Σ J_ij J_ji / Σ J_ij² over the pairs that are linked both ways, or NaN beyond α = 2.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.diluted_symmetry(0.5), 4)
    0.6186
    """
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
