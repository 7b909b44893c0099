"""The position and the height of a curve's peak."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from nnsweep.analysis.crossing import TOO_FEW, turning_points
from nnsweep.analysis.curves import Curve
from nnsweep.analysis.resampling import FEWEST_REPLICAS, UNKNOWN, Estimate, interval

# The fit takes the points that lie at least this far up from the curve's minimum to its peak.
TOP = 0.75
DEGREE, FINE_POINTS = 4, 1000


class Peak(NamedTuple):
    place: Estimate = UNKNOWN
    height: Estimate = UNKNOWN
    note: str = ""


def find_peak(curve: Curve) -> Peak:
    """Fit a polynomial to the highest points and return its maximum, if the curve has one peak."""
    points, first = turning_points(curve)
    tops = points[first < 0 :: 2]
    if not tops:
        return Peak()
    if len(tops) > 1:
        return Peak(note=f"several peaks, at {', '.join(f'{x:.4g}' for x in curve.x[tops])}")
    top, share = tops[0], (curve.y - curve.y.min()) / (curve.y[tops[0]] - curve.y.min())
    lower = np.flatnonzero(share < TOP)
    left = min(lower[lower < top].max(initial=0), max(top - 2, 0))
    right = max(int(lower[lower > top].min(initial=len(share) - 1)), top + 2)
    near = curve.part(slice(left, right + 1))

    x, fine = (near.x - near.x[0]) / np.ptp(near.x), np.linspace(0, 1, FINE_POINTS)
    fitted = polynomial.polyval(
        fine, polynomial.polyfit(x, near.rows.T, min(DEGREE, len(set(x)) - 1))
    )
    places, heights = near.x[0] + np.ptp(near.x) * fine[fitted.argmax(axis=1)], fitted.max(axis=1)
    if near.replicas.min() < FEWEST_REPLICAS:
        return Peak((places[0], np.nan, np.nan), (heights[0], np.nan, np.nan), TOO_FEW)
    place, height = ((each[0], *interval(each[1:], each[1:])) for each in (places, heights))
    if min(share[top - 1], share[top + 1]) < 0.5:
        place = places[0], curve.x[top - 1], curve.x[top + 1]
        height = heights[0], min(curve.low[top], heights[0]), np.inf
        return Peak(place, height, "the peak is too narrow for the grid")
    return Peak(place, height)
