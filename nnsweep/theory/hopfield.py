"""The Hebb network in equilibrium: Amit, Gutfreund and Sompolinsky (1985), replica symmetric.

A spin aligned with the pattern feels the field h = m + σz, z standard normal. Then

    m = ⟨tanh h/T⟩      q = ⟨tanh² h/T⟩      C = (1 − q)/T      σ² = αq/(1 − C)²

Each σ gives one m, q and α, so the solutions are followed in σ. The retrieval branch ends at the
largest such α.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy

from nnsweep.theory.numerics import (
    elementwise,
    maximum,
    normal_cdf,
    normal_density,
    require,
    require_bias,
    root,
)

_NODES = np.arange(-90, 91) / 5
_NORMAL = np.exp(-(_NODES**2) / 2) / math.sqrt(2 * math.pi) / 5
_LOGISTIC = 1 / np.cosh(_NODES) ** 2 / 10
_TINY = 1e-9
_SIGMA_MAX = math.sqrt(2 / math.pi)  # there is no retrieval at a larger σ, at any temperature


class _State(NamedTuple):
    alpha: float
    m: float
    q: float
    free_energy: float


@elementwise
def hopfield_capacity(temperature: float = 0.0) -> float:
    """The load up to which the Hebb network has retrieval states: the line T_M.

    Parameters
    ----------
    temperature : float or array, default 0
        The temperature T, at least 0.

    Returns
    -------
    float or array
        The capacity α_c. It is 0 from T = 1 on.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.hopfield_capacity([0, 0.5]).round(4).tolist()
    [0.1379, 0.0588]
    """
    return _spinodal(_checked(temperature))[1]


@elementwise
def hopfield_first_order_load(temperature: float = 0.0) -> float:
    """The load below which retrieval states have the lowest free energy: the line T_c.

    Parameters
    ----------
    temperature : float or array, default 0
        The temperature T, at least 0.

    Returns
    -------
    float or array
        The load. It is 0 from T = 1 on.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.hopfield_first_order_load(0), 4)
    0.0519
    """
    return _first_order_load(_checked(temperature))


@elementwise
def hopfield_retrieval_temperature(alpha: float) -> float:
    """The highest temperature T_M at which the Hebb network has retrieval states.

    Parameters
    ----------
    alpha : float or array
        The load p/N.

    Returns
    -------
    float or array
        T_M, or NaN if there are no retrieval states at this load.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.hopfield_retrieval_temperature(0.05), 4)
    0.5423
    """
    return _highest_temperature(alpha, lambda T: _spinodal(T)[1])


@elementwise
def hopfield_first_order_temperature(alpha: float) -> float:
    """The highest temperature T_c at which retrieval states have the lowest free energy.

    Parameters
    ----------
    alpha : float or array
        The load p/N.

    Returns
    -------
    float or array
        T_c, or NaN if there is no such temperature at this load.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.hopfield_first_order_temperature(0.02), 4)
    0.5913
    """
    return _highest_temperature(alpha, _first_order_load)


@elementwise
def hopfield_glass_temperature(alpha: float) -> float:
    """The temperature below which the Hebb network has a spin-glass phase.

    Parameters
    ----------
    alpha : float or array
        The load p/N.

    Returns
    -------
    float or array
        T_g = 1 + √α.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.hopfield_glass_temperature(0.04), 4)
    1.2
    """
    _check_load(alpha)
    return 1 + math.sqrt(alpha)


@elementwise
def hopfield_overlap(alpha: float, temperature: float = 0.0) -> float:
    """The overlap of the Hebb network's retrieval state with its pattern.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    temperature : float or array, default 0
        The temperature T, at least 0.

    Returns
    -------
    float or array
        The overlap m, or 0 where there is no retrieval state.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.hopfield_overlap([0.1, 0.13, 0.15]).round(4).tolist()
    [0.998, 0.9872, 0.0]
    """
    return _state(alpha, temperature).m


@elementwise
def hopfield_q(alpha: float, temperature: float = 0.0) -> float:
    """The Edwards-Anderson order parameter of the Hebb network.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    temperature : float or array, default 0
        The temperature T, at least 0.

    Returns
    -------
    float or array
        The q of the retrieval state or, where there is none, that of the spin glass. It is 0 in the
        paramagnet.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.hopfield_q(0.05, temperature=[0.3, 0.8, 1.5]).round(4).tolist()
    [0.983, 0.3497, 0.0]
    """
    return _state(alpha, temperature).q


@elementwise
def centered_hebb_capacity(m: float) -> float:
    """The capacity of the centred Hebb rule at T = 0, with no constraint on the activity.

    With w± = (1 ± m)/2 and u± = μ(±1 − m)/σ, the overlap μ and the noise σ solve

        μ = Φ(u₊) − Φ(u₋)        C = 2 Σ w± φ(u±)/σ        σ = √α/(1 − C)

    Each y = μ/σ gives one α, and the capacity is the greatest of them.

    Parameters
    ----------
    m : float or array
        The bias of the patterns, strictly between −1 and 1.

    Returns
    -------
    float or array
        The capacity α_c.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.theory.centered_hebb_capacity([0, 0.5]).round(4).tolist()
    [0.1379, 0.0299]
    """
    require_bias(m)

    def root_of_load(reach: float) -> float:
        y = reach / (1 - abs(m))
        up, down = y * (1 - m), -y * (1 + m)
        sigma = (normal_cdf(up) - normal_cdf(down)) / y
        return sigma - (1 + m) * normal_density(up) - (1 - m) * normal_density(down)

    return maximum(root_of_load, 1.5, 8)[1] ** 2


def _check_load(alpha: float) -> None:
    require(0 <= alpha < math.inf, "the load alpha must be at least 0", alpha)


def _checked(temperature: float) -> float:
    require(0 <= temperature < math.inf, "the temperature must be at least 0", temperature)
    return float(temperature)


def _averages(m: float, sigma: float, T: float) -> tuple[Any, Any, Any]:
    """⟨tanh h/T⟩, C and ⟨T ln 2cosh h/T⟩.

    tanh h/T is the mean sign of h − θ over a logistic θ of width T. The sum runs over the
    narrower of the two noises, so its terms are smooth at any temperature, zero included.
    """
    if sigma < T:
        x = (m + sigma * _NODES) / T
        tanh = np.tanh(x)
        return _NORMAL @ tanh, _NORMAL @ (1 - tanh**2) / T, T * (_NORMAL @ np.logaddexp(x, -x))
    u = (m - T * _NODES) / sigma
    sign, density = scipy.special.erf(u / math.sqrt(2)), np.exp(-u * u / 2) * math.sqrt(2 / math.pi)
    return _LOGISTIC @ sign, _LOGISTIC @ density / sigma, sigma * (_LOGISTIC @ (u * sign + density))


def _solution(m: float, sigma: float, T: float) -> _State:
    _, C, gain = _averages(m, sigma, T)
    q = 1 - T * C
    if C >= 1 or q <= 0:
        return _State(0.0, m, 0.0, math.nan)
    alpha = (sigma * (1 - C)) ** 2 / q
    crosstalk = alpha / 2 * (1 + T * math.log(1 - C) - q / (1 - C)) + sigma**2 * C / 2
    return _State(alpha, m, q, m * m / 2 + crosstalk - gain)


def _retrieval(sigma: float, T: float) -> _State:
    def excess(m: float) -> float:
        return _averages(m, sigma, T)[0] - m

    m = root(excess, 1e-5, 1 + _TINY) if excess(1e-5) > 0 else 0.0
    return _solution(min(m, 1.0), sigma, T)


def _glass(alpha: float, T: float) -> _State:
    def excess(sigma: float) -> float:
        return _solution(0.0, sigma, T).alpha - alpha

    if 1 + math.sqrt(alpha) <= T or excess(1e-5) >= 0:
        return _State(alpha, 0.0, 0.0, math.nan)
    return _solution(0.0, root(excess, 1e-5, 2 + math.sqrt(alpha)), T)


@lru_cache(maxsize=4096)
def _spinodal(T: float) -> tuple[float, float]:
    """The σ and the α at which the retrieval branch ends."""
    if T >= 1:
        return 0.0, 0.0
    last = root(lambda sigma: _averages(0.0, sigma, T)[1] - 1, _TINY, _SIGMA_MAX + 0.1)
    return maximum(lambda sigma: _retrieval(sigma, T).alpha, 0, last)


def _state(alpha: float, T: float) -> _State:
    _check_load(alpha)
    last, capacity = _spinodal(_checked(T))
    if alpha > capacity or T >= 1:
        return _glass(alpha, T)
    if alpha <= _retrieval(_TINY, T).alpha:
        return _retrieval(_TINY, T)
    return _retrieval(root(lambda sigma: _retrieval(sigma, T).alpha - alpha, _TINY, last), T)


@lru_cache(maxsize=4096)
def _first_order_load(T: float) -> float:
    def advantage(sigma: float) -> float:
        retrieval = _retrieval(sigma, T)
        return _glass(retrieval.alpha, T).free_energy - retrieval.free_energy

    if T > 0.99:  # the free energies differ by less than their rounding; α ∝ (1 − T)² there
        return _first_order_load(0.99) * (max(1 - T, 0) / 0.01) ** 2
    last = _spinodal(T)[0]
    return _retrieval(root(advantage, last / 10, last), T).alpha


def _highest_temperature(alpha: float, load: Callable[[float], float]) -> float:
    """Both lines bend back near T = 0, so the search starts at the tip."""
    _check_load(alpha)
    tip, most = maximum(load, 0, 0.2)
    return math.nan if alpha > most else root(lambda T: load(T) - alpha, tip, 1)


def glass_load(temperature: float) -> float:
    """The line T_g, as a load."""
    return (temperature - 1) ** 2 if temperature >= 1 else math.nan


def half_overlap_load(temperature: float) -> float:
    """The line T_M up to T = 0.85. Above, the overlap falls below one half before that."""
    if hopfield_overlap(0, temperature) <= 0.5:
        return math.nan

    def excess(sigma: float) -> float:
        return _retrieval(sigma, temperature).m - 0.5

    last, capacity = _spinodal(temperature)
    if excess(last) >= 0:
        return capacity
    return _retrieval(root(excess, _TINY, last), temperature).alpha
