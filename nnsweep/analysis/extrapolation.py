"""From a value at each size to its limit: value = limit + slope·size^(−exponent)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, chdtri, ndtri

from nnsweep.analysis.crossing import OFF_THE_GRID, TOO_FEW, Crossing
from nnsweep.analysis.resampling import TAIL, interval
from nnsweep.declarations import Transition

# There must be a least exponent: as it nears zero, the limit that goes with it grows without bound.
EXPONENTS = np.geomspace(0.2, 3, 2000)
SIZES_FOR_EXPONENT = 4
REJECTED = 0.001
"""The p-value below which the data rule out a form."""
Z = ndtri(1 - TAIL)


@dataclass(frozen=True)
class Limit:
    """What has no meaning for the data at hand is NaN."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    systematic: float = np.nan
    """How far the estimate moves with the exponent."""
    range_low: float = np.nan
    range_high: float = np.nan
    """The interval that holds when the exponent is not taken for granted."""
    exponent: float = np.nan
    """That of the estimate."""
    exponent_fitted: float = np.nan
    exponent_low: float = np.nan
    exponent_high: float = np.nan
    slope: float = np.nan
    chi2: float = np.nan
    p_value: float = np.nan
    """The goodness of the line with the declared exponent."""
    note: str = ""


def line_through(sizes: NDArray, exponent: float, whitening: NDArray) -> NDArray:
    """The matrix that turns values into the limit and the slope of their line."""
    powers = (sizes / sizes.min()) ** -exponent  # of order 1, whatever the sizes
    line = np.linalg.pinv(whitening @ np.c_[np.ones(len(sizes)), powers]) @ whitening
    return line * [[1], [sizes.min() ** exponent]]


def by_size(sizes: NDArray, replicas: object) -> NDArray:
    """The whitening for variances that fall as 1/(size·replicas), as at most transitions."""
    weights = sizes * np.asarray(replicas)
    return np.diag(np.sqrt(weights / weights.max()))


def extrapolate(
    crossings: list[Crossing], sizes: NDArray, form: Transition, measured_weights: bool = False
) -> Limit:
    """The limit of those crossings that have a value. They must come from the same resamples.

    With `measured_weights` the line is weighted by their covariance, and not `by_size`.
    """
    found = np.isfinite([each.estimate for each in crossings])
    if not found.any():
        return Limit(note=crossings[-1].note)
    if len(set(sizes[found])) < 2:
        return Limit(note=f"no extrapolation: it needs a value at two sizes {form.size}")
    left_out = ", ".join(f"{size:.12g}" for size in sizes[~found])
    crossings, sizes = [crossings[k] for k in np.flatnonzero(found)], sizes[found]
    values, whitening = np.array([each.estimate for each in crossings]), _whitening(crossings)
    weights = by_size(sizes, [each.replicas for each in crossings])
    weights = whitening if measured_weights and whitening is not None else weights

    limit = _on_line(crossings, line_through(sizes, form.exponent, weights))
    limit = replace(limit, exponent=form.exponent)
    if form.rival_exponent:
        rival = _on_line(crossings, line_through(sizes, form.rival_exponent, weights))
        limit = _widened(limit, abs(rival.estimate - limit.estimate), rival.low, rival.high)
    if len(sizes) > 2 and whitening is not None:
        limit = _with_free_exponent(limit, values, sizes, whitening, form)
    limit = _within(limit, form)

    causes = sorted({each.note for each in crossings} - {"", OFF_THE_GRID})
    if not causes and np.isinf([limit.low, limit.high]).any():
        causes = [OFF_THE_GRID]
    notes = [limit.note, *causes, left_out and f"without {form.size} = {left_out}"]
    return replace(limit, note="; ".join(filter(None, notes)))


def _on_line(crossings: list[Crossing], line: NDArray) -> Limit:
    estimate, slope = line @ [each.estimate for each in crossings]
    if any(each.note == TOO_FEW for each in crossings):
        return Limit(estimate, slope=slope)
    pairs = list(zip(line[0], crossings, strict=True))
    with np.errstate(invalid="ignore"):  # inf − inf, where resamples left the grid
        least = sum(share * (each.least if share > 0 else each.most) for share, each in pairs)
        most = sum(share * (each.most if share > 0 else each.least) for share, each in pairs)
    ends = np.where(np.isnan(least), -np.inf, least), np.where(np.isnan(most), np.inf, most)
    return Limit(estimate, *interval(*ends), slope=slope)


def _widened(limit: Limit, systematic: float, low: float, high: float) -> Limit:
    ends = {"range_low": min(limit.low, low), "range_high": max(limit.high, high)}
    return replace(limit, systematic=systematic, **ends)  # type: ignore[arg-type]


def _whitening(crossings: list[Crossing]) -> NDArray | None:
    """The matrix that makes their errors independent and of size 1; None if one has no bound."""
    errors = np.array([each.interval[1] - each.interval[0] for each in crossings]) / (2 * Z)
    if not (np.isfinite(errors) & (errors > 0)).all():
        return None
    resamples = np.array([np.clip(each.least, *each.interval) for each in crossings])
    with np.errstate(invalid="ignore"):  # a size whose resamples all agree
        correlation = np.nan_to_num(np.corrcoef(resamples))
    # Fully paired sizes would otherwise leave no room for the error of joining the points.
    correlation = np.where(np.eye(len(errors)), 1, 0.9 * correlation)
    return np.linalg.inv(np.linalg.cholesky(correlation)) / errors


def _with_free_exponent(
    limit: Limit, values: NDArray, sizes: NDArray, whitening: NDArray, form: Transition
) -> Limit:
    """Fit the line for every exponent. The range is the joint 95 % region of limit and exponent.

    The declared exponent keeps the estimate unless the data rule it out. Three sizes leave
    nothing over to check a fitted exponent with, so they get one only then.
    """
    exponents = np.append(EXPONENTS, form.exponent)
    limits, slopes, errors, chi2 = _lines(values, sizes, exponents, whitening)
    best, size = np.argmin(chi2), form.size
    goodness = {"chi2": chi2[-1], "p_value": chdtrc(len(sizes) - 2, chi2[-1])}
    if chdtrc(max(len(sizes) - 3, 1), chi2[best]) < REJECTED:
        note = f"no extrapolation: no power of {size} fits all sizes; leave out the smallest"
        return Limit(note=note, **goodness)
    ruled_out = chdtrc(1, chi2[-1] - chi2[best]) < REJECTED
    if len(sizes) < SIZES_FOR_EXPONENT and not ruled_out:
        return replace(limit, **goodness)

    def region(freedom: int) -> tuple[NDArray, float, float]:
        room = chdtri(freedom, 2 * TAIL) - (chi2 - chi2[best])
        inside = room >= 0
        reach = errors[inside] * np.sqrt(room[inside])
        return inside, (limits[inside] - reach).min(), (limits[inside] + reach).max()

    if ruled_out:
        note = f"the sizes rule out {size}^(−{form.exponent:.3g}), so the exponent is fitted"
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


def _lines(
    values: NDArray, sizes: NDArray, exponents: NDArray, whitening: NDArray
) -> tuple[NDArray, ...]:
    """For each exponent: the limit, the slope, the limit's standard error, and χ²."""
    powers = (sizes / sizes.min()) ** -exponents[:, None]
    design = whitening @ np.stack([np.ones_like(powers), powers], axis=-1)
    covariance, target = np.linalg.inv(design.mT @ design), whitening @ values[:, None]
    fits = covariance @ design.mT @ target
    chi2 = ((target - design @ fits) ** 2).sum(axis=(1, 2))
    slopes = fits[:, 1, 0] * sizes.min() ** exponents
    return fits[:, 0, 0], slopes, np.sqrt(covariance[:, 0, 0]), chi2


def _within(limit: Limit, form: Transition) -> Limit:
    """Without what the control cannot be."""
    least, most = form.bounds or (-np.inf, np.inf)
    if limit.estimate < least or limit.estimate > most:
        side = f"below {least:g}" if limit.estimate < least else f"above {most:g}"
        note = (
            f"no extrapolation: the line in {form.size}^(−{limit.exponent:.3g}) leads to "
            f"{limit.estimate:.3g}, and {form.control} cannot be {side}"
        )
        return Limit(chi2=limit.chi2, p_value=limit.p_value, note=note)
    ends = {name: getattr(limit, name) for name in ("low", "high", "range_low", "range_high")}
    inside = {name: np.clip(end, least, most) for name, end in ends.items() if np.isfinite(end)}
    return replace(limit, **inside)
