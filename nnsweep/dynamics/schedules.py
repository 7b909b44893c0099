"""Cooling schedules. A schedule is a list of stages, each a temperature and a number of sweeps."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Schedule = ArrayLike
"""Pairs of (temperature, sweeps), or text such as "2@20 4@10": 2 sweeps at 20, then 4 at 10."""

MAX_SWEEPS = 10**7
# The default schedule takes SWEEPS_PER_FALL sweeps to divide the temperature by about FALL.
SWEEPS_PER_FALL, FALL = 1000, 150
SWEEPS_AT_ZERO = 10
MAX_RATIO = 1e15  # of hot to cold; double precision could not show a smaller gain in the energy


def geometric_schedule(hot: float, cold: float, sweeps: int) -> NDArray[np.float64]:
    """A schedule for `anneal` whose temperature falls by the same factor after every sweep.

    Parameters
    ----------
    hot, cold : float
        The temperatures of the first and of the last sweep.
    sweeps : int
        The number of sweeps. If it is 1, that sweep is at `cold`.

    Returns
    -------
    array of shape (sweeps, 2)
        Each row is a stage: a temperature, and one sweep.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.geometric_schedule(8, 1, 4).round(6).tolist()
    [[8.0, 1.0], [4.0, 1.0], [2.0, 1.0], [1.0, 1.0]]
    """
    if not (0 < cold <= hot < np.inf and 1 <= sweeps <= MAX_SWEEPS and sweeps % 1 == 0):
        raise ValueError(
            f"a geometric schedule needs hot ≥ cold > 0 and 1 to {MAX_SWEEPS:,} whole sweeps, "
            f"not hot = {hot}, cold = {cold}, sweeps = {sweeps}"
        )
    return np.c_[np.geomspace(cold, hot, int(sweeps))[::-1], np.ones(int(sweeps))]


def default_schedule(at_random: NDArray, at_minima: NDArray) -> NDArray[np.float64]:
    """Cool from above a problem's strongest field to below its weakest, and then to zero.

    `at_random` is the root mean square of each spin's field over all states. `at_minima` is the
    size of that field in a few local minima, with shape (minima, spins).
    """
    if not at_random.any():
        return geometric_schedule(1, 1, SWEEPS_PER_FALL)
    hot = max(1.5 * at_random.max(), at_minima.mean())
    # A field that is zero up to rounding is ignored, since no temperature would fix its spin.
    nonzero = np.where(at_minima > 1e-9 * at_random, at_minima, hot)
    # Taking the lower quartile ignores a field that happens to be small in just one minimum.
    weakest = np.quantile(nonzero, 0.25, axis=0, method="lower").min()
    cold = np.clip(weakest / 3, hot / MAX_RATIO, hot / FALL)
    sweeps = SWEEPS_PER_FALL * max(1, round(math.log(hot / cold, FALL)))
    return np.vstack([geometric_schedule(hot, cold, sweeps - SWEEPS_AT_ZERO), (0, SWEEPS_AT_ZERO)])


def temperatures_of(schedule: Schedule) -> NDArray[np.float64]:
    """The temperature of each sweep."""
    stages = schedule
    if isinstance(schedule, str):
        stages = [stage.split("@")[::-1] for stage in schedule.replace(",", " ").split()]
    try:
        temperatures, sweeps = np.array(stages, dtype=float).reshape(len(stages), 2).T  # type: ignore[arg-type]
    except TypeError, ValueError:
        raise ValueError(
            "a schedule is a list of (temperature, sweeps), or text such as '2@20 4@10' for "
            f"2 sweeps at 20 and 4 at 10; not {schedule!r:.100}"
        ) from None
    if not (np.isfinite(temperatures) & (temperatures >= 0)).all():
        raise ValueError("a schedule's temperatures must be finite and at least 0")
    if (sweeps < 0).any() or not 1 <= sweeps.sum() <= MAX_SWEEPS or (sweeps % 1).any():
        raise ValueError(f"a schedule's sweeps must be whole numbers, 1 to {MAX_SWEEPS:,} in all")
    return np.repeat(temperatures, sweeps.astype(int))
