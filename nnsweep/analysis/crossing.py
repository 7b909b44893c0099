"""Where a curve crosses a level, and how far that may be off.

The curve is cut where it turns by more than noise explains. Within each stretch between two turns,
points that are out of order are noise, and are put in order. A stretch then crosses at most once.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from nnsweep.analysis.curves import Curve
from nnsweep.analysis.resampling import FEWEST_REPLICAS, interval

FINE_POINTS = 100
TOO_FEW = f"an interval needs at least {FEWEST_REPLICAS} replicas"
OFF_THE_GRID = "the interval runs off the grid"


@dataclass(frozen=True)
class Crossing:
    """An estimate, and for each resample of the replicas the least and the most it could be."""

    estimate: float = np.nan
    least: NDArray = field(default_factory=lambda: np.full(1, np.nan))
    most: NDArray = field(default_factory=lambda: np.full(1, np.nan))
    note: str = ""
    replicas: int = 1
    """How many there are at the nearest point."""

    @cached_property
    def interval(self) -> tuple[float, float]:
        return interval(self.least, self.most)


def find_crossing(curve: Curve, level: float, control: str, rising: bool = False) -> Crossing:
    """The one place at which the curve falls, or rises, through the level; or why there is none."""
    if rising:
        curve, level = curve.mirrored(level)
    stretches = falling_stretches(curve, level)
    if not stretches:
        why = _why_none(curve, level, control)
        return Crossing(note=f"the grid does not bracket the transition: {why}")
    if len(stretches) > 1:
        sought, back = ("rises", "falls") if rising else ("falls", "rises")
        places, between = _listed(curve, level), _listed(*curve.mirrored(level))
        note = f"several crossings: it {sought} through the level at {control} = {places}"
        return Crossing(note=f"{note}, and {back} at {between}" if between else note)

    (stretch,) = stretches
    estimate = _passages(stretch, stretch.y[None], level).item()
    replicas = int(curve.replicas[np.argmin(abs(curve.x - estimate))])
    if stretch.replicas.min() < FEWEST_REPLICAS:
        return Crossing(estimate, note=TOO_FEW, replicas=replicas)
    least = _passages(stretch, stretch.least, level, side=-1)
    most = _passages(stretch, stretch.most, level, side=+1) if curve.join == "probit" else least
    note = "" if np.isfinite(interval(least, most)).all() else OFF_THE_GRID
    if (curve.least != curve.most).any():
        note = "replicas that gave up widen the interval"
    return Crossing(estimate, least, most, note, replicas)


def turns(curve: Curve) -> tuple[list[int], int]:
    """The points at which the curve turns, and whether it starts by rising (+1) or falling (−1).

    It has turned once a later point's band lies wholly beyond that of the extreme. The direction
    is 0 if it never moves that far.
    """
    found: list[int] = []
    top = bottom = direction = first = 0
    for k, (low, high) in enumerate(zip(curve.low, curve.high, strict=True)):
        if direction >= 0 and high < curve.low[top]:
            found += [top] if direction else []
            direction, bottom = -1, k
        elif direction <= 0 and low > curve.high[bottom]:
            found += [bottom] if direction else []
            direction, top = +1, k
        first = first or direction
        top = k if low > curve.low[top] else top
        bottom = k if high < curve.high[bottom] else bottom
    return found, first


def falling_stretches(curve: Curve, level: float) -> list[Curve]:
    """The parts between two turns in which the curve falls through the level."""
    if len(curve.x) < 2:
        return []
    points, first = turns(curve)
    if not first:
        return [curve] if curve.y[0] > level > curve.y[-1] else []
    parts = [curve.part(slice(a, b + 1)) for a, b in pairwise([0, *points, len(curve.x) - 1])]
    return [each for each in parts[first > 0 :: 2] if each.y.max() > level > each.y.min()]


def _passages(stretch: Curve, rows: NDArray, level: float, side: int = 0) -> NDArray:
    """For each row of values, the x at the level; ±inf if it is beyond the stretch.

    A fraction of exactly 0 or 1 does not say how far away the transition is: `side` −1 or +1 then
    gives the lowest or highest place that fits.
    """
    x = stretch.x
    if stretch.join == "spline":
        x = np.union1d(x, np.linspace(x[0], x[-1], FINE_POINTS))
        rows = stretch.interpolated(rows, x)
    falling, every = -np.sort(-rows, axis=-1), np.arange(len(rows))

    def after(count: NDArray) -> NDArray:
        right = count.clip(1, len(x) - 1)
        pair = falling[every, [right - 1, right]]
        above, below = pair - level
        if stretch.join == "probit":
            edge = 0.5 / (stretch.replicas.max() + 1)
            above, below = ndtri(pair.clip(edge, 1 - edge)) - ndtri(level)
        share = np.divide(above, above - below, out=np.full(len(rows), 0.5), where=above > below)
        if stretch.join == "probit" and side:
            share[pair[1] <= 0 if side < 0 else pair[0] >= 1] = side > 0
        return x[right - 1] + share.clip(0, 1) * (x[right] - x[right - 1])

    # The two differ only on a plateau at exactly the level.
    middle = (after((falling > level).sum(axis=-1)) + after((falling >= level).sum(axis=-1))) / 2
    return np.select([falling[:, 0] <= level, falling[:, -1] >= level], [-np.inf, np.inf], middle)


def _listed(curve: Curve, level: float) -> str:
    stretches = falling_stretches(curve, level)
    return ", ".join(f"{_passages(each, each.y[None], level).item():.4g}" for each in stretches)


def _why_none(curve: Curve, level: float, control: str) -> str:
    if len(curve.x) < 2:
        return f"fewer than two values of {control} have data"
    if curve.y[0] < level < curve.y[-1]:
        return f"it runs the wrong way along {control}; see `rising` of nn.Transition"
    return f"if there is one, it is at {'smaller' if curve.y[-1] < level else 'larger'} {control}"
