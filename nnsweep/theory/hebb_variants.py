"""Retrieval at T = 0 under Hebb's rule with diluted links, with clipped couplings, and in a cycle.

A spin feels the overlap m and a Gaussian noise, so m = erf(y), with y the signal over √2 times the
noise. Each model gives the load at which a y is the solution. Its peak is the capacity, and the
retrieval state lies at the larger y. With C = 2y·exp(−y²)/(√π m), the connectivity c and a static
noise d in the couplings (Sompolinsky 1986, replica symmetric):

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
    """The greatest α = p/(cN) with an overlap above `threshold`, under symmetric dilution.

    The connectivity 0 gives 2/π, and is also the limit of directed dilution (Derrida, Gardner and
    Zippelius 1987).
    """
    return _capacity(_diluted(connectivity), threshold)


@elementwise
def diluted_overlap(alpha: float, connectivity: float) -> float:
    """The overlap of that retrieval state; 0 where there is none."""
    return _overlap(_diluted(connectivity), alpha)


@elementwise
def clipped_capacity(threshold: float = 0.0) -> float:
    """The same for the signs of Hebb's couplings, for which c = 1 and d = π/2 − 1."""
    return _capacity(_clipped, threshold)


@elementwise
def clipped_overlap(alpha: float) -> float:
    """The overlap with clipped couplings; 0 beyond the capacity."""
    return _overlap(_clipped, alpha)


@elementwise
def sequence_capacity(threshold: float = 0.0) -> float:
    """The same for a cycle of patterns: α = m²(1 − C²)/(2y²) (Düring, Coolen and Sherrington)."""
    return _capacity(_sequence, threshold)


@elementwise
def sequence_overlap(alpha: float) -> float:
    """The overlap with the pattern whose turn it is; 0 beyond the capacity."""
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
