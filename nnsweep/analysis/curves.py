"""The mean of an observable along a control parameter, with its noise and its resamples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import scipy
import xarray as xr
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from nnsweep.analysis import layout
from nnsweep.analysis.resampling import TAIL, resampled_means
from nnsweep.declarations import Study

Interpolation = Literal["probit", "spline", "line"]


@dataclass(frozen=True)
class Curve:
    """The means for one size at one point of the other axes, at each x that has data."""

    x: NDArray
    y: NDArray
    replicas: NDArray
    low: NDArray
    high: NDArray
    """`low` and `high` bound the noise band: any curve within it is compatible with the data."""
    lower: NDArray
    upper: NDArray
    """`lower` and `upper` have a row for each resample. They differ only where replicas gave up."""
    interpolation: Interpolation
    """How to interpolate. A Gaussian step in a fraction is straight on the probit scale."""

    @classmethod
    def from_rows(
        cls, x: NDArray, rows: NDArray, replicas: int, interpolation: Interpolation
    ) -> Curve:
        """Build a curve from an array that has the measured means first, and then the resamples."""
        y, resamples = rows[0], rows[1:]
        half_width = ndtri(1 - _tail(len(x))) * resamples.std(axis=0)
        counts = np.full(len(x), replicas)
        return cls(
            x, y, counts, y - half_width, y + half_width, resamples, resamples, interpolation
        )

    @property
    def rows(self) -> NDArray:
        """The measured means in the first row, and the resamples in the others."""
        return np.vstack([self.y, self.lower])

    def interpolated(self, rows: NDArray, x: NDArray) -> NDArray:
        """Interpolate rows of values to other x. With fewer than two points, the result is NaN."""
        distinct, first = np.unique(self.x, return_index=True)
        if len(distinct) < 2:
            return np.full((len(rows), len(x)), np.nan)
        degree = min(3 if self.interpolation == "spline" else 1, len(distinct) - 1)
        shares = scipy.interpolate.make_interp_spline(distinct, np.eye(len(distinct)), degree)(x)
        return rows[:, first] @ shares.T

    def rows_at(self, x: NDArray) -> NDArray:
        return self.interpolated(self.rows, x)

    def part(self, points: slice) -> Curve:
        arrays = {name: each for name, each in vars(self).items() if name != "interpolation"}
        return replace(self, **{name: each[..., points] for name, each in arrays.items()})

    def mirrored(self, level: float) -> tuple[Curve, float]:
        """Turn the curve and a level upside down, so that what rose now falls."""
        top = 1 if self.interpolation == "probit" else 0  # a fraction must stay between 0 and 1
        sources = {"y": "y", "low": "high", "high": "low", "lower": "upper", "upper": "lower"}
        flipped = {name: top - getattr(self, source) for name, source in sources.items()}
        return replace(self, **flipped), top - level


class Samples(NamedTuple):
    """Every replica of one curve. The values have the shape (control, replica)."""

    x: NDArray
    values: NDArray
    """They are NaN where a replica is absent."""
    upper_bound: NDArray | None = None
    """If some replicas gave up, this holds the largest value that each could have had."""


def samples_by_size(
    replicas: xr.Dataset,
    study: Study,
    control: str,
    size: str,
    values: xr.DataArray,
    upper_bound: xr.DataArray | None = None,
) -> Iterator[list[Samples]]:
    """For each point of the other axes, in the dataset's order, yield the samples of every size."""
    layout.require_distinct(replicas, [size])  # the same data would count twice in a fit
    order = [*layout.other_axes(replicas, control, size), size, control]
    shape = {name: replicas.sizes[name] for name in order}
    x = layout.realised(replicas, study)[control].variable.set_dims(shape).values.astype(float)
    shape["replica"] = replicas.sizes["replica"]
    arrays = [
        each.variable.set_dims(shape).values for each in (values, upper_bound) if each is not None
    ]
    for place in np.ndindex(x.shape[:-2]):
        found = []
        for k in range(shape[size]):
            known = ~np.isnan(arrays[0][place][k]).all(axis=1)
            found.append(Samples(x[place][k, known], *(each[place][k, known] for each in arrays)))
        yield found


def mean_curves(
    samples: list[Samples], resamples: int, interpolation: Interpolation
) -> Iterator[Curve]:
    """Yield the curve of each set of samples.

    All curves use the same resamples of the replicas, which keeps any correlation between sizes.
    """
    arrays = [each for sample in samples for each in sample[1:] if each is not None]
    parts = resampled_means(arrays, resamples)
    for x, values, upper_bound in samples:
        n, lower = (~np.isnan(values)).sum(axis=1), next(parts)
        y, low, high = _noise_band(values, n)
        if interpolation != "probit":
            lower = y + (lower - y) * _student_factor(n)
        upper = lower
        if upper_bound is not None:
            upper, high = next(parts), np.maximum(high, _noise_band(upper_bound, n)[2])
        yield Curve(x, y, n, low, high, lower, upper, interpolation)


def _tail(points: int) -> float:
    """Return the probability beyond each edge of the noise band.

    It shrinks with the number of points, so that a long curve does not get more false turns.
    """
    return 0.1 / max(points, 4)


def _noise_band(values: NDArray, n: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return the mean and its band: Wilson's for true or false values, and otherwise Student's."""
    y, chance = np.nansum(values, axis=1) / n, 1 - _tail(len(values))
    if ((values == 0) | (values == 1) | np.isnan(values)).all():
        weight = ndtri(chance) ** 2 / n
        centre, half_width = y + weight / 2, np.sqrt(weight * y * (1 - y) + weight**2 / 4)
        return y, (centre - half_width) / (1 + weight), (centre + half_width) / (1 + weight)
    dof = np.maximum(n - 1, 1)
    sem = np.sqrt(np.nansum((values - y[:, None]) ** 2, axis=1) / dof / n)
    half_width = np.where(n > 1, stdtrit(dof, chance) * sem, np.inf)
    return y, y - half_width, y + half_width


def _student_factor(n: NDArray) -> NDArray:
    """Return the factor that widens a bootstrap interval to Student's.

    Without it, the resamples of a few replicas would scatter too little.
    """
    dof = np.maximum(n - 1, 1)
    return stdtrit(dof, 1 - TAIL) / ndtri(1 - TAIL) * np.sqrt(n / dof)
