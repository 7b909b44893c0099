"""Cooling schedules: stages of so many sweeps at a temperature."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Schedule = ArrayLike
"""Pairs of (temperature, sweeps), or text such as "2@20 4@10": 2 sweeps at 20, then 4 at 10."""

MAX_SWEEPS = 10**7


def geometric_schedule(hot: float, cold: float, sweeps: int) -> NDArray[np.float64]:
    """One sweep at each of `sweeps` temperatures, which fall by a constant factor to `cold`."""
    if not (0 < cold <= hot < np.inf and 1 <= sweeps <= MAX_SWEEPS and sweeps % 1 == 0):
        raise ValueError(
            f"a geometric schedule needs hot ≥ cold > 0 and 1 to {MAX_SWEEPS:,} whole sweeps, "
            f"not hot = {hot}, cold = {cold}, sweeps = {sweeps}"
        )
    return np.c_[np.geomspace(cold, hot, int(sweeps))[::-1], np.ones(int(sweeps))]


def temperatures_of(schedule: Schedule) -> NDArray[np.float64]:
    """The temperature of each sweep."""
    stages = schedule
    if isinstance(schedule, str):
        stages = [stage.split("@")[::-1] for stage in schedule.replace(",", " ").split()]
    try:
        temperatures, sweeps = np.array(stages, dtype=float).reshape(len(stages), 2).T  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ValueError(
            "a schedule is a list of (temperature, sweeps), or text such as '2@20 4@10' for "
            f"2 sweeps at 20 and 4 at 10; not {schedule!r:.100}"
        ) from None
    if not (np.isfinite(temperatures) & (temperatures >= 0)).all():
        raise ValueError("a schedule's temperatures must be finite and at least 0")
    if (sweeps < 0).any() or not 1 <= sweeps.sum() <= MAX_SWEEPS or (sweeps % 1).any():
        raise ValueError(f"a schedule's sweeps must be whole numbers, 1 to {MAX_SWEEPS:,} in all")
    return np.repeat(temperatures, sweeps.astype(int))
