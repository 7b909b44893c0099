"""A transition at which the mean of an observable that is not a fraction passes a level.

At small sizes the mean may pass the level far outside the grid. So the mean itself is extrapolated
to infinite size, and the crossing of that limit is found.
"""

from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nnsweep.analysis import layout
from nnsweep.analysis.crossing import Crossing, find_crossing
from nnsweep.analysis.curves import Curve, mean_curves, samples_by_size
from nnsweep.analysis.extrapolation import (
    Limit,
    extrapolate,
    fit_matrix,
    size_weights,
    too_few_sizes,
)
from nnsweep.analysis.resampling import TAIL
from nnsweep.declarations import Study, Transition

RESAMPLES = 1000


def limit_of_means(curves: list[Curve], sizes: NDArray, transition: Transition) -> Limit:
    """Find where the extrapolation of these curves to infinite size passes zero."""
    usable = np.array([len(set(curve.x)) > 1 for curve in curves])
    if usable.sum() < 2:
        return too_few_sizes(transition)
    curves, sizes = [curves[k] for k in np.flatnonzero(usable)], sizes[usable]
    largest, fewest = curves[-1], min(curve.replicas.min() for curve in curves)
    rows = _extrapolated(curves, sizes, transition.exponent, largest.x)
    limit = Curve.from_rows(largest.x, rows, fewest, "spline")
    found = find_crossing(limit, 0, transition.control, transition.rising)
    if not np.isfinite(found.interval).all():
        return Limit(found.estimate, *found.interval, exponent=transition.exponent, note=found.note)

    # Dividing by the slope at that zero turns each size's mean into a shift of the control. These
    # shifts can be extrapolated like any other crossings, which also fits the exponent.
    near = found.estimate + np.ptp(limit.x) * np.array([-1e-4, 1e-4])
    slope = np.diff(limit.rows_at(near)[0]) / np.diff(near)
    crossings = []
    for curve in curves:
        places = found.estimate - curve.rows_at(near).mean(axis=1) / slope
        crossings.append(Crossing(places[0], places[1:], places[1:], "", curve.replicas.max()))
    return extrapolate(crossings, sizes, transition)


def means_by_size(replicas: xr.Dataset, study: Study, transition: Transition) -> xr.Dataset:
    """Return the mean and its interval at the grid's values, for each size and for their limit."""
    name, control, size = transition.observable, transition.control, transition.size
    replicas = replicas.sortby([control, size])
    x, sizes = replicas[control].values, replicas[size].values.astype(float)
    found = []
    for samples in samples_by_size(
        replicas, study, control, size, layout.finite_values(replicas, name)
    ):
        curves = list(mean_curves(samples, RESAMPLES, "spline"))
        rows = [curve.rows_at(x) for curve in curves]
        rows.append(_extrapolated(curves, sizes, transition.exponent, x))
        found.append([[each[0], *np.quantile(each[1:], [TAIL, 1 - TAIL], axis=0)] for each in rows])
    others = layout.other_axes(replicas, control, size)
    ends = np.reshape(found, [*(replicas.sizes[each] for each in others), -1, 3, len(x)])
    columns = {
        name + end: ([*others, size, control], ends[..., k, :])
        for k, end in enumerate(("", "_low", "_high"))
    }
    grid = replicas.drop_dims([size, "replica"]).coords
    return xr.Dataset(columns, {**grid, size: [*sizes, np.inf]})


def with_open_interval(found: Limit) -> Limit:
    """Open both ends of the interval, since replicas that gave up could have had any value."""
    if np.isnan(found.low):
        return found
    note = "replicas that gave up leave the interval open"
    return replace(Limit(found.estimate, -np.inf, np.inf, note=note), exponent=found.exponent)


def _extrapolated(curves: list[Curve], sizes: NDArray, exponent: float, x: NDArray) -> NDArray:
    weights = size_weights(sizes, [curve.replicas.max(initial=1) for curve in curves])
    shares = fit_matrix(sizes, exponent, weights)[0]
    return np.tensordot(shares, [curve.rows_at(x) for curve in curves], 1)
