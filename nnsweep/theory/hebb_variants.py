"""Retrieval at T = 0 under Hebb's rule with diluted links, with clipped couplings, and in a cycle.

A spin feels the overlap m and a Gaussian noise, so m = erf(y), with y the signal over √2 times the
noise. Each model gives the load α as a function of y. The maximum of that function is the capacity,
and below it the retrieval state is the solution with the larger y. With C = 2y·exp(−y²)/(√π m), the
connectivity c and a static noise d in the couplings, replica symmetry gives (Sompolinsky 1986)

    α = m² / (2y² [1 + c((1 − C)⁻² − 1) + d])
"""

import math
from collections.abc import Callable
from functools import partial

import scipy

from nnsweep.theory.numerics import elementwise, maximum, require, require_load, root

CLIPPING_NOISE = math.pi / 2 - 1

Load = Callable[[float], float]


@elementwise
def diluted_capacity(connectivity: float, threshold: float = 0.0) -> float:
    """The capacity of Hebb's rule under symmetric dilution (Sompolinsky 1986).

    The replica-symmetric value is too low at a small connectivity. The connectivity 0 gives 2/π,
    which is also exact for extreme directed dilution (Derrida, Gardner and Zippelius 1987).

    Parameters
    ----------
    connectivity : float or array
        The share c of the links that are kept, from 0 to 1.
    threshold : float or array, default 0
        The least overlap that counts as retrieval.

    Returns
    -------
    float or array
        The greatest load α = p/(cN) with a retrieval state whose overlap reaches `threshold`.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.diluted_capacity([1, 0.5, 0]).round(4).tolist()
    [0.1379, 0.1731, 0.6366]
    """
    return _capacity(_diluted(connectivity), threshold)


@elementwise
def diluted_overlap(alpha: float, connectivity: float) -> float:
    """The overlap of the retrieval state of Hebb's rule under symmetric dilution.

    Parameters
    ----------
    alpha : float or array
        The load p/(cN).
    connectivity : float or array
        The share c of the links that are kept, from 0 to 1.

    Returns
    -------
    float or array
        The overlap m, or 0 beyond the capacity.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.diluted_overlap([0.16, 0.2], 0.5).round(4).tolist()
    [0.9739, 0.0]
    """
    return _overlap(_diluted(connectivity), alpha)


@elementwise
def clipped_capacity(threshold: float = 0.0) -> float:
    """The capacity of a network that keeps only the signs of Hebb's couplings.

    Clipping acts as a static noise d = π/2 − 1 in the couplings (Sompolinsky 1986).

    Parameters
    ----------
    threshold : float or array, default 0
        The least overlap that counts as retrieval.

    Returns
    -------
    float or array
        The greatest load with a retrieval state whose overlap reaches `threshold`.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.clipped_capacity(), 4)
    0.1018
    """
    return _capacity(_clipped, threshold)


@elementwise
def clipped_overlap(alpha: float) -> float:
    """The overlap of the retrieval state when only the signs of Hebb's couplings are kept.

    Parameters
    ----------
    alpha : float or array
        The load p/N.

    Returns
    -------
    float or array
        The overlap m, or 0 beyond the capacity.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.clipped_overlap(0.08), 4)
    0.993
    """
    return _overlap(_clipped, alpha)


@elementwise
def sequence_capacity(threshold: float = 0.0) -> float:
    """The capacity for a cycle of patterns (Düring, Coolen and Sherrington 1998).

    It is the maximum over y of α = m²(1 − C²)/(2y²), with m = erf(y) and
    C = 2y·exp(−y²)/(√π m).

    Parameters
    ----------
    threshold : float or array, default 0
        The least overlap that counts as retrieval.

    Returns
    -------
    float or array
        The greatest load at which the cycle is followed with an overlap that reaches `threshold`.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.sequence_capacity(), 4)
    0.2691
    """
    return _capacity(_sequence, threshold)


@elementwise
def sequence_overlap(alpha: float) -> float:
    """The overlap of a network that follows a cycle with the pattern whose turn it is.

    Parameters
    ----------
    alpha : float or array
        The load p/N.

    Returns
    -------
    float or array
        The overlap m after many parallel steps, or 0 beyond the capacity.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.sequence_overlap(0.2), 4)
    0.9663
    """
    return _overlap(_sequence, alpha)


def _response(y: float) -> float:
    return 2 * y * math.exp(-y * y) / (math.sqrt(math.pi) * math.erf(y))


def _noisy(y: float, c: float, d: float) -> float:
    return (math.erf(y) / y) ** 2 / (2 * (1 + c * ((1 - _response(y)) ** -2 - 1) + d))


def _diluted(connectivity: float) -> Load:
    require(0 <= connectivity <= 1, "the connectivity lies between 0 and 1", connectivity)
    return partial(_noisy, c=connectivity, d=0.0)


def _clipped(y: float) -> float:
    return _noisy(y, 1.0, CLIPPING_NOISE)


def _sequence(y: float) -> float:
    return (math.erf(y) / y) ** 2 * (1 - _response(y) ** 2) / 2


def _peak(load: Load) -> tuple[float, float]:
    return maximum(load, 1e-5, 3)


def _capacity(load: Load, threshold: float) -> float:
    require(0 <= threshold < 1, "the threshold is an overlap from 0 to below 1", threshold)
    return load(max(_peak(load)[0], scipy.special.erfinv(threshold)))


def _overlap(load: Load, alpha: float) -> float:
    require_load(alpha)
    y, capacity = _peak(load)
    if alpha > capacity:
        return 0.0
    return math.erf(root(lambda y: load(y) - alpha, y, 3 + 1 / math.sqrt(alpha)))
