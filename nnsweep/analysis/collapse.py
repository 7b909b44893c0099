"""Data collapse: the x_c, ν and power for which y·N^(−power) is one curve of (x − x_c)·N^(1/ν).

The common curve is a polynomial. Its coefficients follow from a linear fit, so the nonlinear search
is only over x_c, ν and the power. Corrections to scaling would shift these by more than their
errors, so the corrections are fitted too.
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

# A fraction this close to its least or greatest value says nothing about a collapse.
PLATEAU = 0.02
FIRST_DEGREE, MOST_DEGREE = 7, 23
WINDOWS = (1, 0.7, 0.5, 0.35)
"""The fit tries these fractions of the points in turn, those nearest to x_c, until it is good."""
GOOD_P_VALUE = 0.05
MAX_REDUCED_CHI2 = 4
MIN_DOF = 3
SMALLEST_POWER = 0.05  # a smaller power of size cannot be told from a correction to scaling
INVERSE_NU, POWER = (0.02, 5), (-10, 10)  # the bounds of the search


class Collapse(NamedTuple):
    """The result of a collapse. If it failed, the estimates are NaN and `note` says why."""

    critical: Estimate = UNKNOWN
    nu: Estimate = UNKNOWN
    size_power: Estimate = UNKNOWN
    chi2: float = np.nan
    """χ² divided by the number of degrees of freedom."""
    note: str = ""


def scales_with_size(power: Estimate) -> bool:
    """Whether the observable clearly grows or shrinks with size at the critical point."""
    value, low, high = power
    return bool(abs(value) > SMALLEST_POWER and not low <= 0 <= high)


@dataclass(frozen=True)
class Model:
    """The points of all sizes, and the scaling form that is fitted to them.

    Its nonlinear parameters are x_c, 1/ν, a quadratic term in the scaling variable, and the power
    of size unless that is given.
    """

    x: NDArray
    sizes: NDArray
    rows: NDArray
    """The measured means in the first row, and the resamples in the others."""
    errors: NDArray
    power: float | None
    fraction: bool
    degree: int = FIRST_DEGREE
    """The degree of the polynomial that is the common curve."""
    order: int = 0
    """The order of the corrections: powers of x − x_c, and a polynomial times N^(−1/ν)."""

    @property
    def decaying_terms(self) -> int:
        """The number of terms in N^(−1/ν). Two sizes cannot tell them from the power."""
        return 3 * self.order if len(set(self.sizes)) > 2 else 0

    @property
    def dof(self) -> int:
        linear = self.degree + 1 + self.order + self.decaying_terms
        return len(self.x) - linear - 3 - (self.power is None)

    def subset(self, mask: NDArray) -> Model:
        """Return the model of a subset of the points, with a degree that they can determine."""
        arrays = {name: getattr(self, name)[..., mask] for name in ("x", "sizes", "rows", "errors")}
        return replace(self, **arrays, degree=max(1, min(FIRST_DEGREE, mask.sum() // 2 - 2)))

    def residuals(self, parameters: NDArray, resampled: bool = False) -> NDArray:
        """Return the residuals in standard errors, or those of every resample as columns."""
        centre, inverse_nu, quadratic, *fitted = parameters
        growth = self.sizes ** (fitted[0] if self.power is None else self.power)
        y, rows = self.rows[0], self.rows[1:] if resampled else self.rows[0]
        if not self.fraction and (y > 5 * self.errors).all():
            # The tails are power laws, which a polynomial fits better on a logarithmic scale.
            values, errors = np.log(y / growth) + rows / y - 1, self.errors / y
        else:
            values, errors = rows / growth, self.errors / growth
        basis, target = (
            self._basis(centre, inverse_nu, quadratic) / errors[:, None],
            (values / errors).T,
        )
        return target - basis @ np.linalg.lstsq(basis, target)[0]

    def _basis(self, centre: float, inverse_nu: float, quadratic: float) -> NDArray:
        """Return the design matrix of the linear fit: the common curve and the corrections."""
        distance = (self.x - centre) / np.ptp(self.x)
        u = distance * (1 + quadratic * distance) * self.sizes**inverse_nu
        # The curve varies most near x_c, so the tails are compressed.
        u = np.arcsinh(2 * u / np.mean(abs(u)))
        common = chebvander(2 * (u - u.min()) / np.ptp(u) - 1, self.degree)
        decaying = self.sizes[:, None] ** -inverse_nu * u[:, None] ** np.arange(self.decaying_terms)
        return np.c_[common, decaying, distance[:, None] ** np.arange(1, self.order + 1)]

    def fit(self, start: NDArray) -> Fit:
        span = np.ptp(self.x)
        limits = [(start[0] - span, start[0] + span), INVERSE_NU, (-1, 1), POWER]
        bounds, scale = np.transpose(limits[: len(start)]), [span, 1, 1, 1][: len(start)]
        found = scipy.optimize.least_squares(self.residuals, start, bounds=bounds, x_scale=scale)
        return Fit(self, found.x, found.fun, found.jac)

    def best_fit(self) -> Fit:
        """Fit the model, and choose the degree of its polynomial.

        χ² has local minima, so the search starts from a coarse grid, with a low degree and no
        corrections. The corrections are then added, and Akaike's criterion chooses the degree.
        """
        centres = np.linspace(self.x.min(), self.x.max(), 15)
        starts = [self._start(*pair) for pair in product(centres, (0.15, 0.3, 0.5, 1, 2))]
        starts.sort(key=lambda start: np.sum(self.residuals(start) ** 2))
        rough_fit = min(map(self.fit, starts[:3]), key=lambda each: each.chi2)
        degrees = range(self.degree, min(MOST_DEGREE, len(self.x) // 2) + 1, 2)
        models = [replace(self, degree=each, order=int(not self.fraction)) for each in degrees]
        fits = [each.fit(rough_fit.parameters) for each in models if each.dof > 0]
        return min(fits, key=lambda each: each.chi2 + 2 * each.model.degree, default=rough_fit)

    def _start(self, centre: float, inverse_nu: float) -> NDArray:
        """Return starting parameters, guessing the power from the sizes' values at the centre."""
        sizes = np.unique(self.sizes)
        of_size = [self.sizes == size for size in sizes]
        heights = [np.interp(centre, self.x[each], self.rows[0, each]) for each in of_size]
        power = np.polyfit(np.log(sizes), np.log(np.abs(heights) + self.errors.min()), 1)[0]
        return np.array([centre, inverse_nu, 0, *[np.clip(power, *POWER)] * (self.power is None)])


class Fit(NamedTuple):
    model: Model
    parameters: NDArray
    residuals: NDArray
    jacobian: NDArray

    @property
    def chi2(self) -> float:
        return self.residuals @ self.residuals

    @property
    def reduced_chi2(self) -> float:
        return self.chi2 / self.model.dof

    def intervals(self) -> NDArray:
        """Return the 95 % interval of each parameter.

        Each resample is refitted by one Gauss-Newton step. If the reduced χ² exceeds 1, the
        intervals are widened by its square root.
        """
        changes = self.model.residuals(self.parameters, resampled=True) - self.residuals[:, None]
        steps = np.linalg.pinv(self.jacobian) @ changes * np.sqrt(max(self.reduced_chi2, 1))
        return np.array([interval(row, row) for row in self.parameters[:, None] - steps])


def collapse(curves: list[Curve], sizes: NDArray, power: float | None, fraction: bool) -> Collapse:
    """Collapse the curves of all sizes, in the widest window around x_c that gives a good fit."""
    rows = np.hstack([curve.rows for curve in curves])
    x, errors = np.concatenate([curve.x for curve in curves]), rows[1:].std(axis=0)
    informative = errors > 1e-12 * abs(rows[0])
    if not informative.any():
        return Collapse(note="the replicas do not differ, so there are no errors to fit with")
    if fraction:
        margin = PLATEAU * np.ptp(rows[0])
        informative &= (rows[0] > rows[0].min() + margin) & (rows[0] < rows[0].max() - margin)
    of_point = np.repeat(sizes / sizes.max(), [len(curve.x) for curve in curves])
    fit = _in_windows(Model(x, of_point, rows, errors, power, fraction).subset(informative))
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
    """Fit in ever narrower windows, and return the first good fit or, failing that, the best."""
    tried: list[Fit] = []
    model = whole
    for share in WINDOWS:
        if tried:
            distance = abs(whole.x - tried[-1].parameters[0])
            model = whole.subset(distance <= np.quantile(distance, share))
        if len(set(model.sizes)) < 2 or len(set(model.x)) < 3 or model.dof < MIN_DOF:
            break
        tried.append(fit := model.best_fit())
        if scipy.special.chdtrc(fit.model.dof, fit.chi2) > GOOD_P_VALUE:
            return fit
    return min(tried, key=lambda each: each.reduced_chi2, default=None)


def _estimates(fit: Fit) -> list[Estimate]:
    """Return each parameter with its interval.

    To allow for the corrections that are left out, the interval is extended to include that of a
    fit with one more order.
    """
    fits, model = [fit], fit.model
    richer = replace(model, order=model.order + 1, degree=model.degree + 2)
    if not model.fraction and richer.dof > 0:
        fits.append(richer.fit(fit.parameters))
    ends = np.hstack([each.intervals() for each in fits])
    return list(zip(fit.parameters, ends.min(axis=1), ends.max(axis=1), strict=True))


def _why_failed(fit: Fit, centre: Estimate, inverse_nu: Estimate, x: NDArray) -> str:
    if fit.reduced_chi2 > MAX_REDUCED_CHI2:
        return "the sizes do not fall on one curve; leave out the smallest, or use a finer grid"
    grid = np.unique(x)
    if min(centre) < grid[0] or max(centre) > grid[-1] or not grid[1] <= centre[0] <= grid[-2]:
        return "the fit leaves the grid, or lies at its edge"
    if inverse_nu[1] <= INVERSE_NU[0] or inverse_nu[2] >= INVERSE_NU[1]:
        return "the data do not fix ν"
    return ""
