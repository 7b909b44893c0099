"""Above T_g there is no frozen order, and the thermodynamics has a closed form.

Sherrington and Kirkpatrick's glass has T_g = 1, and Hebb's network has T_g = 1 + √α. All values
are per spin. Below T_g they are NaN, because replica symmetry is broken there.
"""

import math
from collections.abc import Callable

from nnsweep.theory.hopfield import hopfield_glass_temperature
from nnsweep.theory.numerics import elementwise

GLASS_GROUND_ENERGY = -0.7632
"""Per spin, from Parisi's solution."""


@elementwise
def glass_energy(temperature: float) -> float:
    """The energy per spin of the Sherrington-Kirkpatrick glass, above its transition.

    Parameters
    ----------
    temperature : float or array
        The temperature T.

    Returns
    -------
    float or array
        −1/(2T), or NaN below T = 1.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.glass_energy(2), 4)
    -0.25
    """
    return -1 / (2 * temperature) if temperature >= 1 else math.nan


@elementwise
def glass_free_energy(temperature: float) -> float:
    """The free energy per spin of the Sherrington-Kirkpatrick glass, above its transition.

    Parameters
    ----------
    temperature : float or array
        The temperature T.

    Returns
    -------
    float or array
        −T ln 2 − 1/(4T), or NaN below T = 1.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.glass_free_energy(2), 4)
    -1.5113
    """
    return glass_energy(temperature) / 2 - temperature * math.log(2)


@elementwise
def hopfield_energy(alpha: float, temperature: float) -> float:
    """The energy per spin of the Hebb network, above its glass temperature.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    temperature : float or array
        The temperature T.

    Returns
    -------
    float or array
        −α/(2(T − 1)), or NaN up to T_g = 1 + √α.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.hopfield_energy(0.1, 2), 4)
    -0.05
    """
    is_hot = temperature > hopfield_glass_temperature(alpha)
    return -alpha / (2 * (temperature - 1)) if is_hot else math.nan


@elementwise
def hopfield_free_energy(alpha: float, temperature: float) -> float:
    """The free energy per spin of the Hebb network, above its glass temperature.

    Parameters
    ----------
    alpha : float or array
        The load p/N.
    temperature : float or array
        The temperature T.

    Returns
    -------
    float or array
        −T ln 2 + (α/2)(1 + T ln(1 − 1/T)), or NaN up to T_g = 1 + √α.

    Examples
    --------
    >>> import nnsweep as nn
    >>> round(nn.theory.hopfield_free_energy(0.1, 2), 4)
    -1.4056
    """
    if not temperature > hopfield_glass_temperature(alpha):
        return math.nan
    return alpha / 2 * (1 + temperature * math.log1p(-1 / temperature)) - temperature * math.log(2)


def _hopfield_entropy(alpha: float, temperature: float) -> float:
    heat = hopfield_energy(alpha, temperature) - hopfield_free_energy(alpha, temperature)
    return heat / temperature


def _hopfield_specific_heat(alpha: float, temperature: float) -> float:
    return 2 * hopfield_energy(alpha, temperature) ** 2 / alpha


OF_GLASS: dict[str, Callable[..., float]] = {
    "energy": glass_energy,
    "free_energy": glass_free_energy,
    "entropy": lambda temperature: math.log(2) - glass_energy(temperature) ** 2,
    "specific_heat": lambda temperature: 2 * glass_energy(temperature) ** 2,
    "glass_temperature": lambda: 1.0,
    "ground_energy": lambda: GLASS_GROUND_ENERGY,
}
OF_HOPFIELD: dict[str, Callable[..., float]] = {
    "energy": hopfield_energy,
    "free_energy": hopfield_free_energy,
    "entropy": _hopfield_entropy,
    "specific_heat": _hopfield_specific_heat,
    "glass_temperature": hopfield_glass_temperature,
}
