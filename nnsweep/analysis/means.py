"""The mean of a transition's observable between the grid's points, and at infinite size.

Interpolation and extrapolation are linear, so they are applied to each replica. The spread of
the results then gives intervals that respect the correlation between points.
"""

import numpy as np
import scipy
import xarray as xr
from numpy.typing import NDArray

from nnsweep.analysis import layout
from nnsweep.analysis.crossing import Crossing, line_through, missing
from nnsweep.analysis.summary import mean_with_interval
from nnsweep.declarations import Study, Transition

FINE_POINTS = 200


def means_at(at: NDArray, replicas: xr.Dataset, study: Study, transition: Transition) -> xr.Dataset:
    """The mean and its interval at these values of the control, for each size and their limit.

    Only replicas that are computed at every point are used.
    """
    name, control, size = transition.observable, transition.control, transition.size
    values = replicas[name].astype(float)
    whole = layout.computed(replicas).broadcast_like(values).all(set(values.dims) - {"replica"})
    loads = layout.realised(replicas, study)[control].broadcast_like(replicas[control])
    shares = xr.apply_ufunc(
        _spline_shares,
        loads,
        kwargs={"at": at},
        input_core_dims=[[control]],
        output_core_dims=[["(at)", control]],
        vectorize=True,
    )
    curves = xr.dot(shares, values.isel(replica=whole.values), dim=control)
    curves = curves.rename({"(at)": control}).assign_coords({control: at})
    if curves.sizes.get(size, 0) > 1 and transition.extrapolate:
        intercept = line_through(curves[size].values.astype(float), transition.exponent)[0]
        limit = curves.dot(xr.DataArray(intercept, dims=size)).expand_dims({size: [np.inf]})
        curves = xr.concat([curves, limit], size)
    everywhere = xr.ones_like(curves["replica"], dtype=bool)
    with np.errstate(invalid="ignore", divide="ignore"):
        statistics = mean_with_interval(curves, everywhere, everywhere.sum())
    return xr.Dataset({name + suffix: column for suffix, column in statistics.items()})


def level_crossings(
    replicas: xr.Dataset, study: Study, transition: Transition, others: list[str]
) -> list[Crossing]:
    """Where the mean falls through the level: for each point of the other axes, at each size."""
    name, control, size = transition.observable, transition.control, transition.size
    x = np.linspace(replicas[control].min().item(), replicas[control].max().item(), FINE_POINTS)
    means = means_at(x, replicas, study, transition)
    means = means - layout.evaluate(transition.level or float, layout.realised(replicas, study))
    gave_up = layout.gave_up(replicas).broadcast_like(replicas[name])
    doubtful = gave_up.any(["replica", size, control]).transpose(*others).values
    ends = means[[name, f"{name}_low", f"{name}_high"]].to_dataarray("(end)")
    bands = ends.transpose(*others, size, "(end)", control).values
    crossings = []
    for place in np.ndindex(doubtful.shape):
        crossings += [_crossing(x, band, bool(doubtful[place]), control) for band in bands[place]]
        if transition.extrapolate and replicas.sizes[size] == 1:
            crossings.append(missing(f"it needs a value at two sizes {size}", "no extrapolation"))
    return crossings


def _crossing(x: NDArray, band: NDArray, doubtful: bool, control: str) -> Crossing:
    """The interval holds the x at which the mean's own interval holds zero."""
    estimate, low, high = (_first_zero(x, y) for y in band)
    if np.isnan(estimate) or x[0] == x[-1]:
        return missing(
            f"it needs whole replicas, and two real values of {control} at each size", "no mean"
        )
    if np.isinf(estimate):
        return missing(f"it is at {'smaller' if estimate < 0 else 'larger'} {control}")
    if doubtful:  # by how much they fell short is not known
        low, high = -np.inf, np.inf
    note = "replicas that gave up leave the interval open" * doubtful
    return Crossing(estimate, np.array([low]), np.array([high]), note)


def _first_zero(x: NDArray, y: NDArray) -> float:
    """Of a falling y; ±inf if it is off the grid."""
    if np.isnan(y).any():
        return np.nan
    if y[0] <= 0 or (y > 0).all():
        return -np.inf if y[0] <= 0 else np.inf
    pair = np.argmax(y <= 0) - np.arange(2)
    return float(np.interp(0, y[pair], x[pair]))


def _spline_shares(loads: NDArray, at: NDArray) -> NDArray:
    """The matrix that takes values at the loads to a cubic spline through them."""
    distinct, first = np.unique(loads, return_index=True)
    picks = np.eye(len(loads))[first]
    if len(distinct) == 1:
        return np.where(np.isclose(at, distinct)[:, None], picks, np.nan)
    return scipy.interpolate.CubicSpline(distinct, picks)(at)
