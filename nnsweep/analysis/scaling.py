"""Finite-size scaling of any observable along any control: three routes to a critical point."""

from typing import Any

import numpy as np
import scipy
import xarray as xr
from numpy.typing import NDArray

from nnsweep.analysis import layout
from nnsweep.analysis.collapse import Collapse
from nnsweep.analysis.resampling import kinds_of_replicas, resamples
from nnsweep.analysis.summary import TAIL
from nnsweep.declarations import Scaling, Study, Transition

RESAMPLES, FINE_POINTS = 400, 400
PLATEAU = 0.02  # points this near the least or the greatest mean say nothing about a collapse
MAX_CURVES = 100


def completed(asked: Scaling, replicas: xr.Dataset, study: Study) -> Scaling:
    """What is not asked for is taken from the study's transition."""
    usual = layout.transition_of(replicas, study) or Transition()
    found = Scaling(
        observable=asked.observable or usual.observable,
        control=asked.control or usual.control,
        size=asked.size or usual.size,
        level=asked.level,
        exponent=asked.exponent or usual.exponent,
    )
    names, axes = layout.observables(replicas), layout.axes(replicas)
    if found.observable not in names or replicas[found.observable].ndim != len(axes) + 1:
        raise ValueError(
            f"scaling needs a single number among {', '.join(names)}, not {found.observable!r}"
        )
    for name, fewest in ((found.control, 3), (found.size, 2)):
        if (
            name not in axes
            or replicas[name].dtype.kind not in "iuf"
            or replicas.sizes[name] < fewest
        ):
            raise ValueError(f"scaling needs an axis {name} of at least {fewest} numbers")
    if (replicas[found.observable].isnull() & layout.computed(replicas)).any():
        raise ValueError(f"{found.observable} is NaN for some replicas, so it has no mean to scale")
    return found


def scaling(replicas: xr.Dataset, study: Study, asked: Scaling) -> xr.Dataset:
    """See `nnsweep.scaling`."""
    asked = completed(asked, replicas, study)
    control, size = asked.control, asked.size
    replicas = replicas.sortby([control, size])
    others = [name for name in layout.axes(replicas) if name not in (control, size)]
    values = replicas[asked.observable].astype(float).transpose(*others, size, "replica", control)
    if np.prod(values.shape[:-3]) > MAX_CURVES:
        raise ValueError(
            f"scaling takes at most {MAX_CURVES} points of the other axes; select some"
        )
    x = layout.realised(replicas, study)[control].broadcast_like(values.isel(replica=0))
    loads, sizes = x.transpose(*others, size, control).values, replicas[size].values.astype(float)

    found = [
        _analyse(values.values[place], loads[place], sizes, asked)
        for place in np.ndindex(values.shape[:-3])
    ]
    table = xr.Dataset(coords=replicas.drop_dims([control, "replica"]).coords).drop_encoding()
    for name, first in found[0].items():
        dims = (*others, size) if np.ndim(first) else others
        table[name] = (
            dims,
            np.reshape([each[name] for each in found], [replicas.sizes[d] for d in dims]),
        )
    form = f"limit + slope·{size}^(−{asked.exponent:g})"
    return table.assign_attrs(asked.model_dump(exclude_none=True), form=form)


def _analyse(values: NDArray, x: NDArray, sizes: NDArray, asked: Scaling) -> dict[str, Any]:
    means = _means(values)
    observed, known = means[0], ~np.isnan(means).any(axis=0)
    lowest, highest = np.nanmin(observed), np.nanmax(observed)
    level = asked.level
    if level is None:
        level = 0.5 if 0 <= lowest < 0.5 < highest <= 1 else (lowest + highest) / 2
    curves = [(x[k, known[k]], means[:, k, known[k]]) for k in range(len(sizes))]
    crossings = [np.full(len(means), np.nan), *map(_crossing, curves, curves[1:])]
    midpoints = np.stack([_passage(*curve, level) for curve in curves], axis=1)

    margin, errors = PLATEAU * (highest - lowest), means[1:].std(axis=0)
    inside = known & (observed > lowest + margin) & (observed < highest - margin) & (errors > 0)
    points = Collapse(
        x[inside], np.broadcast_to(sizes[:, None] / sizes.max(), x.shape)[inside], errors[inside]
    )
    return {
        **_interval("crossing", np.stack(crossings, axis=1)),
        "level": level,
        **_interval("midpoint", midpoints),
        **_extrapolation(midpoints, sizes**-asked.exponent),
        **_collapse(points, means[:, inside]),
    }


def _means(values: NDArray) -> NDArray:
    """Of the replicas, and then of each resample; shape (1 + resamples, size, control)."""
    examples, frequency = kinds_of_replicas(values)
    kinds = values[:, examples].swapaxes(0, 1).reshape(len(examples), -1)
    sums, counts = np.nan_to_num(kinds), 1.0 * ~np.isnan(kinds)
    with np.errstate(invalid="ignore"):  # where nothing is computed
        blocks = [frequency[None], *resamples(frequency, RESAMPLES, kinds.shape[1])]
        means = np.concatenate([weights @ sums / (weights @ counts) for weights in blocks])
    return means.reshape(-1, len(values), values.shape[2])


def _crossing(smaller: tuple[NDArray, NDArray], larger: tuple[NDArray, NDArray]) -> NDArray:
    """Where the area between two curves is greatest, which noise on their plateaus cannot fake."""
    if min(len(smaller[0]), len(larger[0])) < 2:
        return np.full(len(smaller[1]), np.nan)
    fine = np.linspace(
        max(smaller[0][0], larger[0][0]), min(smaller[0][-1], larger[0][-1]), FINE_POINTS
    )
    one, other = (np.array([np.interp(fine, x, y) for y in rows]) for x, rows in (smaller, larger))
    area = (other - one).cumsum(axis=1)
    before, after = area, area - area[:, -1:]
    lobes = np.where(
        before * after > 0, abs(before + after), 0
    )  # one on each side, of opposite signs
    return np.where(lobes.any(axis=1), fine[lobes.argmax(axis=1)] + np.diff(fine[:2]) / 2, np.nan)


def _passage(x: NDArray, rows: NDArray, level: float) -> NDArray:
    """Where each row passes the level. Noise may have put neighbours out of order."""
    if len(x) < 2:
        return np.full(len(rows), np.nan)
    along = x if rows[0, -1] > rows[0, 0] else x[::-1]
    return np.array([np.interp(level, y, along, left=np.nan, right=np.nan) for y in np.sort(rows)])


def _extrapolation(midpoints: NDArray, powers: NDArray) -> dict[str, Any]:
    """Generalised least squares, with the covariance from the resamples."""
    usable = np.isnan(midpoints).mean(axis=0) < TAIL
    usable &= ~np.isnan(midpoints[0])
    points, design = midpoints[:, usable], np.c_[np.ones(usable.sum()), powers[usable]]
    line, chi2, freedom = np.full((len(points), 2), np.nan), np.nan, usable.sum() - 2
    if freedom >= 0:
        covariance = np.cov(points[~np.isnan(points).any(axis=1)].T)
        weights = np.linalg.inv(covariance + np.eye(len(design)) * (1e-9 * points[0].max()) ** 2)
        line = points @ np.linalg.solve(design.T @ weights @ design, design.T @ weights).T
        misfit = points[0] - design @ line[0]
        chi2 = misfit @ weights @ misfit if freedom else np.nan
    return _interval("limit", line[:, 0]) | {
        "slope": line[0, 1],
        "limit_chi2": chi2,
        "limit_p_value": scipy.special.chdtrc(freedom, chi2),
    }


def _collapse(points: Collapse, means: NDArray) -> dict[str, Any]:
    fits, chi2 = np.full((len(means), 3), np.nan), np.nan
    if len(set(points.sizes)) > 1 and points.freedom > 0:
        best = points.fit(means[0])
        fits = np.array([best, *(points.fit(y, best) for y in means[1:])])
        chi2 = np.sum(points.misfits(best, means[0]) ** 2) / points.freedom
    return (
        _interval("critical", fits[:, 0])
        | _interval("nu", 1 / fits[:, 1])
        | {"collapse_chi2": chi2}
    )


def _interval(name: str, estimates: NDArray) -> dict[str, Any]:
    """A resample without a value counts against both ends."""
    rest, found = estimates[1:], ~np.isnan(estimates[0])
    low = np.quantile(np.nan_to_num(rest, nan=-np.inf), TAIL, axis=0, method="lower")
    high = np.quantile(np.nan_to_num(rest, nan=np.inf), 1 - TAIL, axis=0, method="higher")
    ends = {"_low": np.where(found, low, np.nan), "_high": np.where(found, high, np.nan)}
    return {name: estimates[0]} | {name + end: value[()] for end, value in ends.items()}
