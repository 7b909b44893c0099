"""Data collapse: the x_c, ν and power for which y·N^(−power) is one curve of (x − x_c)·N^(1/ν).

For given values of the three, the common curve is a polynomial from a linear fit, so only they are
searched for. Corrections to scaling would shift them by more than their errors, and are fitted too.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy
from numpy.polynomial.chebyshev import chebvander
from numpy.typing import NDArray

from nnsweep.analysis.crossing import TOO_FEW
from nnsweep.analysis.curves import Curve
from nnsweep.analysis.resampling import FEWEST_REPLICAS, UNKNOWN, Estimate, interval

PLATEAU = 0.02  # fractions this near their least or greatest value say nothing about a collapse
FIRST_DEGREE, MOST_DEGREE = 7, 23
WINDOWS = (1, 0.7, 0.5, 0.35)
"""The shares of the points, nearest to x_c, that are tried in turn until the fit is good."""
GOOD_FIT = 0.05  # as a p-value
WORST_CHI2 = 4  # for each degree of freedom
FEWEST_FREEDOM = 3
SMALLEST_POWER = 0.05  # a smaller power of size cannot be told from a correction to scaling
INVERSE_NU, POWER = (0.02, 5), (-10, 10)  # what the search may try


class Collapse(NamedTuple):
    critical: Estimate = UNKNOWN
    nu: Estimate = UNKNOWN
    size_power: Estimate = UNKNOWN
    chi2: float = np.nan
    """For each degree of freedom."""
    note: str = ""


def scales_with_size(power: Estimate) -> bool:
    """Whether the observable clearly grows or shrinks with size at the critical point."""
    value, low, high = power
    return bool(abs(value) > SMALLEST_POWER and not low <= 0 <= high)


@dataclass(frozen=True)
class Model:
    """The points of all sizes, and the form that is fitted to them.

    Its parameters are x_c, 1/ν, a bend of the scaling variable, and the power unless it is given.
    """

    x: NDArray
    sizes: NDArray
    rows: NDArray
    """The means, and then their resamples."""
    errors: NDArray
    power: float | None
    fraction: bool
    degree: int = FIRST_DEGREE
    """Of the common curve."""
    order: int = 0
    """Of the corrections: powers of x − x_c, and a polynomial that fades as N^(−1/ν)."""

    @property
    def fading_terms(self) -> int:
        """Two sizes cannot tell them from the power of size."""
        return 3 * self.order if len(set(self.sizes)) > 2 else 0

    @property
    def freedom(self) -> int:
        linear = self.degree + 1 + self.order + self.fading_terms
        return len(self.x) - linear - 3 - (self.power is None)

    def kept(self, mask: NDArray) -> "Model":
        arrays = {name: getattr(self, name)[..., mask] for name in ("x", "sizes", "rows", "errors")}
        return replace(self, **arrays, degree=max(1, min(FIRST_DEGREE, mask.sum() // 2 - 2)))

    def misfits(self, parameters: NDArray, resampled: bool = False) -> NDArray:
        """In standard errors, with a column for each resample if they are asked for."""
        centre, inverse_nu, bend, *fitted = parameters
        growth = self.sizes ** (fitted[0] if self.power is None else self.power)
        y, rows = self.rows[0], self.rows[1:] if resampled else self.rows[0]
        if not self.fraction and (y > 5 * self.errors).all():  # power laws suit logarithms
            values, errors = np.log(y / growth) + rows / y - 1, self.errors / y
        else:
            values, errors = rows / growth, self.errors / growth
        basis, target = self._basis(centre, inverse_nu, bend) / errors[:, None], (values / errors).T
        return target - basis @ np.linalg.lstsq(basis, target)[0]

    def _basis(self, centre: float, inverse_nu: float, bend: float) -> NDArray:
        distance = (self.x - centre) / np.ptp(self.x)
        u = distance * (1 + bend * distance) * self.sizes**inverse_nu
        u = np.arcsinh(2 * u / np.mean(abs(u)))  # the tails are smoother than the middle
        common = chebvander(2 * (u - u.min()) / np.ptp(u) - 1, self.degree)
        fading = self.sizes[:, None] ** -inverse_nu * u[:, None] ** np.arange(self.fading_terms)
        return np.c_[common, fading, distance[:, None] ** np.arange(1, self.order + 1)]

    def fit(self, start: NDArray) -> "Fit":
        reach = np.ptp(self.x)
        limits = [(start[0] - reach, start[0] + reach), INVERSE_NU, (-1, 1), POWER]
        bounds, scale = np.transpose(limits[: len(start)]), [reach, 1, 1, 1][: len(start)]
        found = scipy.optimize.least_squares(self.misfits, start, bounds=bounds, x_scale=scale)
        return Fit(self, found.x, found.fun, found.jac)

    def best_fit(self) -> "Fit":
        """There are false minima, so the search starts from a coarse grid, with a stiff curve.

        The corrections are added then, and Akaike's criterion chooses the degree.
        """
        centres = np.linspace(self.x.min(), self.x.max(), 15)
        starts = [self._start(*pair) for pair in product(centres, (0.15, 0.3, 0.5, 1, 2))]
        starts.sort(key=lambda start: np.sum(self.misfits(start) ** 2))
        stiff = min(map(self.fit, starts[:3]), key=lambda each: each.chi2)
        degrees = range(self.degree, min(MOST_DEGREE, len(self.x) // 2) + 1, 2)
        models = [replace(self, degree=each, order=int(not self.fraction)) for each in degrees]
        fits = [each.fit(stiff.parameters) for each in models if each.freedom > 0]
        return min(fits, key=lambda each: each.chi2 + 2 * each.model.degree, default=stiff)

    def _start(self, centre: float, inverse_nu: float) -> NDArray:
        """The power is that by which the sizes differ at the centre."""
        sizes = np.unique(self.sizes)
        of_size = [self.sizes == size for size in sizes]
        heights = [np.interp(centre, self.x[each], self.rows[0, each]) for each in of_size]
        power = np.polyfit(np.log(sizes), np.log(np.abs(heights) + self.errors.min()), 1)[0]
        return np.array([centre, inverse_nu, 0, *[np.clip(power, *POWER)] * (self.power is None)])


class Fit(NamedTuple):
    model: Model
    parameters: NDArray
    misfits: NDArray
    jacobian: NDArray

    @property
    def chi2(self) -> float:
        return self.misfits @ self.misfits

    @property
    def reduced_chi2(self) -> float:
        return self.chi2 / self.model.freedom

    def intervals(self) -> NDArray:
        """From one linear step for each resample. An excess of χ² widens them."""
        changes = self.model.misfits(self.parameters, resampled=True) - self.misfits[:, None]
        steps = np.linalg.pinv(self.jacobian) @ changes * np.sqrt(max(self.reduced_chi2, 1))
        return np.array([interval(row, row) for row in self.parameters[:, None] - steps])


def collapse(curves: list[Curve], sizes: NDArray, power: float | None, fraction: bool) -> Collapse:
    """The fit in the widest window that suits it, or why there is none."""
    rows = np.hstack([curve.rows for curve in curves])
    x, errors = np.concatenate([curve.x for curve in curves]), rows[1:].std(axis=0)
    informative = errors > 1e-12 * abs(rows[0])
    if not informative.any():
        return Collapse(note="the replicas do not differ, so there are no errors to fit with")
    if fraction:
        margin = PLATEAU * np.ptp(rows[0])
        informative &= (rows[0] > rows[0].min() + margin) & (rows[0] < rows[0].max() - margin)
    of_point = np.repeat(sizes / sizes.max(), [len(curve.x) for curve in curves])
    fit = _in_windows(Model(x, of_point, rows, errors, power, fraction).kept(informative))
    if not fit:
        return Collapse(note="too few points lie within the transition; use a finer grid")

    centre, inverse, _, *fitted = _estimates(fit)
    if why := _why_failed(fit, centre, inverse, x):
        return Collapse(chi2=fit.reduced_chi2, note=why)
    nu = 1 / inverse[0], 1 / inverse[2], 1 / inverse[1]
    found = centre, nu, fitted[0] if power is None else (power, np.nan, np.nan)
    if np.concatenate([curve.replicas for curve in curves]).min() < FEWEST_REPLICAS:
        critical, nu, size_power = ((each[0], np.nan, np.nan) for each in found)
        return Collapse(critical, nu, size_power, fit.reduced_chi2, TOO_FEW)
    return Collapse(*found, fit.reduced_chi2)


def _in_windows(whole: Model) -> Fit | None:
    """The first fit that is good or, failing that, the best."""
    tried: list[Fit] = []
    model = whole
    for share in WINDOWS:
        if tried:
            distance = abs(whole.x - tried[-1].parameters[0])
            model = whole.kept(distance <= np.quantile(distance, share))
        if len(set(model.sizes)) < 2 or len(set(model.x)) < 3 or model.freedom < FEWEST_FREEDOM:
            break
        tried.append(fit := model.best_fit())
        if scipy.special.chdtrc(fit.model.freedom, fit.chi2) > GOOD_FIT:
            return fit
    return min(tried, key=lambda each: each.reduced_chi2, default=None)


def _estimates(fit: Fit) -> list[Estimate]:
    """The intervals also hold those of a fit with the next order of corrections."""
    fits, model = [fit], fit.model
    richer = replace(model, order=model.order + 1, degree=model.degree + 2)
    if not model.fraction and richer.freedom > 0:
        fits.append(richer.fit(fit.parameters))
    ends = np.hstack([each.intervals() for each in fits])
    return list(zip(fit.parameters, ends.min(axis=1), ends.max(axis=1), strict=True))


def _why_failed(fit: Fit, centre: Estimate, inverse_nu: Estimate, x: NDArray) -> str:
    if fit.reduced_chi2 > WORST_CHI2:
        return "the sizes do not fall on one curve; leave out the smallest, or use a finer grid"
    grid = np.unique(x)
    if min(centre) < grid[0] or max(centre) > grid[-1] or not grid[1] <= centre[0] <= grid[-2]:
        return "the fit leaves the grid, or lies at its edge"
    if inverse_nu[1] <= INVERSE_NU[0] or inverse_nu[2] >= INVERSE_NU[1]:
        return "the data do not fix ν"
    return ""
