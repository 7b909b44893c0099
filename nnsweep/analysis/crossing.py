"""Where a curve crosses a level, and the uncertainty of that position.

The curve is cut into segments wherever it turns by more than its noise explains. Within a segment,
points that are out of order can only be noise, so they are sorted. Each segment then crosses the
level at most once.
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
    """The estimated position of a crossing, and its bounds in each bootstrap resample."""

    estimate: float = np.nan
    lower: NDArray = field(default_factory=lambda: np.full(1, np.nan))
    upper: NDArray = field(default_factory=lambda: np.full(1, np.nan))
    note: str = ""
    replicas: int = 1
    """The number of replicas at the nearest grid point."""

    @cached_property
    def interval(self) -> tuple[float, float]:
        return interval(self.lower, self.upper)


def find_crossing(curve: Curve, level: float, control: str, rising: bool = False) -> Crossing:
    """Find the one place at which the curve falls, or rises, through the level.

    If there is none, or more than one, the estimate is NaN and the note says why.
    """
    if rising:
        curve, level = curve.mirrored(level)
    segments = falling_segments(curve, level)
    if not segments:
        return Crossing(note=_why_none(curve, level, control))
    if len(segments) > 1:
        sought, back = ("rises", "falls") if rising else ("falls", "rises")
        places, between = _listed(curve, level), _listed(*curve.mirrored(level))
        note = f"several crossings: it {sought} through the level at {control} = {places}"
        return Crossing(note=f"{note}, and {back} at {between}" if between else note)

    (segment,) = segments
    inner = _without_stray_ends(segment, level)
    estimate = _crossing_positions(inner, inner.y[None], level).item()
    replicas = int(curve.replicas[np.argmin(abs(curve.x - estimate))])
    if segment.replicas.min() < FEWEST_REPLICAS:
        return Crossing(estimate, note=TOO_FEW, replicas=replicas)
    lower, upper = _bounds(inner, level)
    if inner is not segment:  # The ends may be mere noise, so the interval allows for that too.
        with_ends = _bounds(segment, level)
        lower, upper = np.minimum(lower, with_ends[0]), np.maximum(upper, with_ends[1])
    note = "" if np.isfinite(interval(lower, upper)).all() else OFF_THE_GRID
    if (curve.lower != curve.upper).any():
        note = "replicas that gave up widen the interval"
    return Crossing(estimate, lower, upper, note, replicas)


def turning_points(curve: Curve) -> tuple[list[int], int]:
    """Return the indices at which the curve turns, and its first direction.

    A maximum counts as a turn once the noise band of a later point lies wholly below its own, and
    likewise a minimum. The direction is +1 for rising, −1 for falling, and 0 if the curve never
    moves by more than its noise.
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


def falling_segments(curve: Curve, level: float) -> list[Curve]:
    """Return the segments between turning points in which the curve falls through the level."""
    if len(curve.x) < 2:
        return []
    points, first = turning_points(curve)
    if not first:
        return [curve] if curve.y[0] > level > curve.y[-1] else []
    parts = [curve.part(slice(a, b + 1)) for a, b in pairwise([0, *points, len(curve.x) - 1])]
    return [each for each in parts[first > 0 :: 2] if each.y.max() > level > each.y.min()]


def _without_stray_ends(segment: Curve, level: float) -> Curve:
    """Drop the points before the first one above the level, and after the last one below it.

    They may belong to a true rise that is too weak to count as a turn. Sorted into the fall, they
    would shift its crossing.
    """
    start, end = np.flatnonzero(segment.y >= level)[0], np.flatnonzero(segment.y <= level)[-1]
    is_whole = start == 0 and end == len(segment.x) - 1
    return segment if is_whole or end <= start else segment.part(slice(start, end + 1))


def _bounds(segment: Curve, level: float) -> tuple[NDArray, NDArray]:
    """Return the lowest and the highest position of the crossing in each resample."""
    lower = _crossing_positions(segment, segment.lower, level, side=-1)
    if segment.interpolation != "probit":
        return lower, lower
    return lower, _crossing_positions(segment, segment.upper, level, side=+1)


def _crossing_positions(segment: Curve, rows: NDArray, level: float, side: int = 0) -> NDArray:
    """For each row of values, interpolate the x at which it passes the level.

    The result is ±inf if that lies beyond the segment. A fraction of exactly 0 or 1 does not say
    how far away the transition is. In that case, `side` = −1 gives the lowest possible position,
    and +1 the highest.
    """
    x = segment.x
    if segment.interpolation == "spline":
        x = np.union1d(x, np.linspace(x[0], x[-1], FINE_POINTS))
        rows = segment.interpolated(rows, x)
    falling, every = -np.sort(-rows, axis=-1), np.arange(len(rows))

    def after(count: NDArray) -> NDArray:
        """Interpolate between the last of `count` points above the level and the next."""
        right = count.clip(1, len(x) - 1)
        pair = falling[every, [right - 1, right]]
        above, below = pair - level
        if segment.interpolation == "probit":
            # The probit of 0 or 1 is infinite, so those values move inwards by half a replica.
            edge = 0.5 / (segment.replicas.max() + 1)
            above, below = ndtri(pair.clip(edge, 1 - edge)) - ndtri(level)
        share = np.divide(above, above - below, out=np.full(len(rows), 0.5), where=above > below)
        if segment.interpolation == "probit" and side:
            share[pair[1] <= 0 if side < 0 else pair[0] >= 1] = side > 0
        return x[right - 1] + share.clip(0, 1) * (x[right] - x[right - 1])

    # If several points lie exactly at the level, this gives the middle of them.
    middle = (after((falling > level).sum(axis=-1)) + after((falling >= level).sum(axis=-1))) / 2
    return np.select([falling[:, 0] <= level, falling[:, -1] >= level], [-np.inf, np.inf], middle)


def _listed(curve: Curve, level: float) -> str:
    """List the positions of all falling crossings, for a note."""
    segments = falling_segments(curve, level)
    return ", ".join(
        f"{_crossing_positions(each, each.y[None], level).item():.4g}" for each in segments
    )


def _why_none(curve: Curve, level: float, control: str) -> str:
    if len(curve.x) > 2 and max(curve.y[0], curve.y[-1]) < level < curve.y.max():
        return (
            f"it passes the level near {control} = {curve.x[curve.y.argmax()]:.4g} and returns, "
            "but by no more than its noise; add replicas"
        )
    return f"the grid does not bracket the transition: {_why_outside(curve, level, control)}"


def _why_outside(curve: Curve, level: float, control: str) -> str:
    if len(curve.x) < 2:
        return f"fewer than two values of {control} have data"
    if curve.y[0] < level < curve.y[-1]:
        return f"it runs the wrong way along {control}; see `rising` of nn.Transition"
    return f"if there is one, it is at {'smaller' if curve.y[-1] < level else 'larger'} {control}"
