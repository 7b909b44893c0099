"""Extrapolation to infinite size, by a fit of value = limit + slope·size^(−exponent)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, chdtri, ndtri

from nnsweep.analysis.crossing import OFF_THE_GRID, TOO_FEW, Crossing
from nnsweep.analysis.resampling import TAIL, interval
from nnsweep.declarations import Transition

# The exponents stop at 0.2, because the fitted limit diverges as the exponent goes to zero.
EXPONENTS = np.geomspace(0.2, 3, 2000)
SIZES_FOR_EXPONENT = 4
REJECTED = 0.001
"""The data rule out a fit whose p-value is below this."""
Z = ndtri(1 - TAIL)


@dataclass(frozen=True)
class Limit:
    """An extrapolated value with its uncertainties. A field that does not apply is NaN."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    systematic: float = np.nan
    """How far the estimate moves if the exponent takes another plausible value."""
    range_low: float = np.nan
    range_high: float = np.nan
    """`range_low` to `range_high` is the interval that allows for an unknown exponent."""
    exponent: float = np.nan
    """The exponent that the estimate uses."""
    exponent_fitted: float = np.nan
    exponent_low: float = np.nan
    exponent_high: float = np.nan
    slope: float = np.nan
    chi2: float = np.nan
    p_value: float = np.nan
    """`chi2` and `p_value` are the goodness of the fit with the declared exponent."""
    note: str = ""


def fit_matrix(sizes: NDArray, exponent: float, whitening: NDArray) -> NDArray:
    """Return the matrix that maps the values at these sizes to their fitted limit and slope."""
    powers = (sizes / sizes.min()) ** -exponent  # scaled to keep the fit well conditioned
    line = np.linalg.pinv(whitening @ np.c_[np.ones(len(sizes)), powers]) @ whitening
    return line * [[1], [sizes.min() ** exponent]]


def size_weights(sizes: NDArray, replicas: object) -> NDArray:
    """Return the whitening matrix for variances that fall as 1/(size·replicas), as is usual."""
    weights = sizes * np.asarray(replicas)
    return np.diag(np.sqrt(weights / weights.max()))


def too_few_sizes(transition: Transition) -> Limit:
    return Limit(note=f"no extrapolation: it needs a value at two sizes {transition.size}")


def extrapolate(
    crossings: list[Crossing],
    sizes: NDArray,
    transition: Transition,
    measured_weights: bool = False,
) -> Limit:
    """Extrapolate the crossings that have a value. They must all come from the same resamples.

    The fit is weighted by size and number of replicas or, with `measured_weights`, by the
    covariance of the resamples.
    """
    found = np.isfinite([each.estimate for each in crossings])
    if not found.any():
        return Limit(note=crossings[-1].note)
    if len(set(sizes[found])) < 2:
        return too_few_sizes(transition)
    left_out = ", ".join(f"{size:.12g}" for size in sizes[~found])
    crossings, sizes = [crossings[k] for k in np.flatnonzero(found)], sizes[found]
    values, whitening = np.array([each.estimate for each in crossings]), _whitening(crossings)
    weights = size_weights(sizes, [each.replicas for each in crossings])
    weights = whitening if measured_weights and whitening is not None else weights

    limit = _apply_fit(crossings, fit_matrix(sizes, transition.exponent, weights))
    limit = replace(limit, exponent=transition.exponent)
    if transition.rival_exponent:
        rival = _apply_fit(crossings, fit_matrix(sizes, transition.rival_exponent, weights))
        limit = _widened(limit, abs(rival.estimate - limit.estimate), rival.low, rival.high)
    if len(sizes) > 2 and whitening is not None:
        limit = _with_free_exponent(limit, values, sizes, whitening, transition)
    limit = _within_bounds(limit, transition)

    causes = sorted({each.note for each in crossings} - {"", OFF_THE_GRID})
    if not causes and np.isinf([limit.low, limit.high]).any():
        causes = [OFF_THE_GRID]
    notes = [limit.note, *causes, left_out and f"without {transition.size} = {left_out}"]
    return replace(limit, note="; ".join(filter(None, notes)))


def _apply_fit(crossings: list[Crossing], line: NDArray) -> Limit:
    """Apply a linear fit to the estimates, and to their resamples for the interval."""
    estimate, slope = line @ [each.estimate for each in crossings]
    if any(each.note == TOO_FEW for each in crossings):
        return Limit(estimate, slope=slope)
    pairs = list(zip(line[0], crossings, strict=True))
    with np.errstate(invalid="ignore"):  # resamples that left the grid give inf − inf
        lower = sum(share * (each.lower if share > 0 else each.upper) for share, each in pairs)
        upper = sum(share * (each.upper if share > 0 else each.lower) for share, each in pairs)
    ends = np.where(np.isnan(lower), -np.inf, lower), np.where(np.isnan(upper), np.inf, upper)
    return Limit(estimate, *interval(*ends), slope=slope)


def _widened(limit: Limit, systematic: float, low: float, high: float) -> Limit:
    """Add a systematic error, and a range that includes both the interval and `low` to `high`."""
    ends = {"range_low": min(limit.low, low), "range_high": max(limit.high, high)}
    return replace(limit, systematic=systematic, **ends)  # type: ignore[arg-type]


def _whitening(crossings: list[Crossing]) -> NDArray | None:
    """Return the matrix that makes the errors of the crossings independent and of variance 1.

    There is none if an interval is missing, open or of zero width.
    """
    errors = np.array([each.interval[1] - each.interval[0] for each in crossings]) / (2 * Z)
    if not (np.isfinite(errors) & (errors > 0)).all():
        return None
    resamples = np.array([np.clip(each.lower, *each.interval) for each in crossings])
    with np.errstate(invalid="ignore"):  # the resamples of a size may all be equal
        correlation = np.nan_to_num(np.corrcoef(resamples))
    # Perfectly correlated sizes would make the matrix singular, and would leave no room for the
    # error of interpolating between grid points. So the correlations are shrunk a little.
    correlation = np.where(np.eye(len(errors)), 1, 0.9 * correlation)
    return np.linalg.inv(np.linalg.cholesky(correlation)) / errors


def _with_free_exponent(
    limit: Limit, values: NDArray, sizes: NDArray, whitening: NDArray, transition: Transition
) -> Limit:
    """Fit every exponent, and take the range from the joint 95 % region of limit and exponent.

    The estimate keeps the declared exponent unless the data rule it out. Three sizes cannot check a
    fitted exponent, so they get one only if the declared one is ruled out.
    """
    exponents = np.append(EXPONENTS, transition.exponent)
    limits, slopes, errors, chi2 = _fit_each_exponent(values, sizes, exponents, whitening)
    best, size = np.argmin(chi2), transition.size
    goodness = {"chi2": chi2[-1], "p_value": chdtrc(len(sizes) - 2, chi2[-1])}
    if chdtrc(max(len(sizes) - 3, 1), chi2[best]) < REJECTED:
        note = f"no extrapolation: no power of {size} fits all sizes; leave out the smallest"
        return Limit(note=note, **goodness)
    ruled_out = chdtrc(1, chi2[-1] - chi2[best]) < REJECTED
    if len(sizes) < SIZES_FOR_EXPONENT and not ruled_out:
        return replace(limit, **goodness)

    def region(dof: int) -> tuple[NDArray, float, float]:
        room = chdtri(dof, 2 * TAIL) - (chi2 - chi2[best])
        inside = room >= 0
        half_width = errors[inside] * np.sqrt(room[inside])
        return inside, (limits[inside] - half_width).min(), (limits[inside] + half_width).max()

    if ruled_out:
        note = f"the sizes rule out {size}^(−{transition.exponent:.3g}), so the exponent is fitted"
        _, low, high = region(1)
        limit = Limit(
            limits[best], low, high, exponent=exponents[best], slope=slopes[best], note=note
        )
    allowed, low, high = region(2)
    return replace(
        _widened(limit, abs(limits[allowed] - limit.estimate).max(), low, high),
        exponent_fitted=exponents[best],
        exponent_low=exponents[allowed].min(),
        exponent_high=exponents[allowed].max(),
        **goodness,
    )


def _fit_each_exponent(
    values: NDArray, sizes: NDArray, exponents: NDArray, whitening: NDArray
) -> tuple[NDArray, ...]:
    """For each exponent, return the limit, the slope, the limit's standard error, and χ²."""
    powers = (sizes / sizes.min()) ** -exponents[:, None]
    design = whitening @ np.stack([np.ones_like(powers), powers], axis=-1)
    covariance, target = np.linalg.inv(design.mT @ design), whitening @ values[:, None]
    fits = covariance @ design.mT @ target
    chi2 = ((target - design @ fits) ** 2).sum(axis=(1, 2))
    slopes = fits[:, 1, 0] * sizes.min() ** exponents
    return fits[:, 0, 0], slopes, np.sqrt(covariance[:, 0, 0]), chi2


def _within_bounds(limit: Limit, transition: Transition) -> Limit:
    """Reject a limit that the control cannot have, and clip the intervals to its bounds."""
    lower, upper = transition.bounds or (-np.inf, np.inf)
    if limit.estimate < lower or limit.estimate > upper:
        side = f"below {lower:g}" if limit.estimate < lower else f"above {upper:g}"
        note = (
            f"no extrapolation: the line in {transition.size}^(−{limit.exponent:.3g}) leads to "
            f"{limit.estimate:.3g}, and {transition.control} cannot be {side}"
        )
        return Limit(chi2=limit.chi2, p_value=limit.p_value, note=note)
    ends = {name: getattr(limit, name) for name in ("low", "high", "range_low", "range_high")}
    inside = {name: np.clip(end, lower, upper) for name, end in ends.items() if np.isfinite(end)}
    return replace(limit, **inside)
