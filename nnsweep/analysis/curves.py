"""The mean of an observable along a control, with all that is known of its noise."""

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

Join = Literal["probit", "spline", "line"]


@dataclass(frozen=True)
class Curve:
    """One size at one point of the other axes. It has only the x at which there are data."""

    x: NDArray
    y: NDArray
    replicas: NDArray
    low: NDArray
    high: NDArray
    """Noise explains any curve that stays between `low` and `high`."""
    least: NDArray
    most: NDArray
    """A row for each resample. The two differ where replicas gave up."""
    join: Join
    """How its points are joined. A fraction of Gaussian shape is straight on the probit scale."""

    @classmethod
    def from_rows(cls, x: NDArray, rows: NDArray, replicas: int, join: Join) -> "Curve":
        """From a first row that is measured, and resamples in the others."""
        y, resamples = rows[0], rows[1:]
        reach = ndtri(1 - _tail(len(x))) * resamples.std(axis=0)
        counts = np.full(len(x), replicas)
        return cls(x, y, counts, y - reach, y + reach, resamples, resamples, join)

    @property
    def rows(self) -> NDArray:
        """What is measured, and then the resamples."""
        return np.vstack([self.y, self.least])

    def interpolated(self, rows: NDArray, x: NDArray) -> NDArray:
        """Rows of values at the curve's points, carried to other x; NaN if there are too few."""
        distinct, first = np.unique(self.x, return_index=True)
        if len(distinct) < 2:
            return np.full((len(rows), len(x)), np.nan)
        degree = min(3 if self.join == "spline" else 1, len(distinct) - 1)
        shares = scipy.interpolate.make_interp_spline(distinct, np.eye(len(distinct)), degree)(x)
        return rows[:, first] @ shares.T

    def rows_at(self, x: NDArray) -> NDArray:
        return self.interpolated(self.rows, x)

    def part(self, points: slice) -> "Curve":
        arrays = {name: each for name, each in vars(self).items() if name != "join"}
        return replace(self, **{name: each[..., points] for name, each in arrays.items()})

    def mirrored(self, level: float) -> tuple["Curve", float]:
        """The curve and a level upside down, so that what rose now falls."""
        top = 1 if self.join == "probit" else 0  # a fraction stays one
        sources = {"y": "y", "low": "high", "high": "low", "least": "most", "most": "least"}
        flipped = {name: top - getattr(self, source) for name, source in sources.items()}
        return replace(self, **flipped), top - level


class Samples(NamedTuple):
    """Every replica of one curve. The values have the shape (control, replica)."""

    x: NDArray
    values: NDArray
    """NaN where a replica is absent."""
    ceiling: NDArray | None = None
    """If some replicas gave up: the most that each value could have been."""


def samples_by_size(
    replicas: xr.Dataset,
    study: Study,
    control: str,
    size: str,
    values: xr.DataArray,
    ceiling: xr.DataArray | None = None,
) -> Iterator[list[Samples]]:
    """For each point of the other axes, in the dataset's order, the samples of each size."""
    layout.require_distinct(replicas, [size])  # the same data would count twice in a fit
    order = [*layout.other_axes(replicas, control, size), size, control]
    shape = {name: replicas.sizes[name] for name in order}
    x = layout.realised(replicas, study)[control].variable.set_dims(shape).values.astype(float)
    shape["replica"] = replicas.sizes["replica"]
    arrays = [
        each.variable.set_dims(shape).values for each in (values, ceiling) if each is not None
    ]
    for place in np.ndindex(x.shape[:-2]):
        found = []
        for k in range(shape[size]):
            known = ~np.isnan(arrays[0][place][k]).all(axis=1)
            found.append(Samples(x[place][k, known], *(each[place][k, known] for each in arrays)))
        yield found


def mean_curves(samples: list[Samples], resamples: int, join: Join) -> list[Curve]:
    """Their curves, from resamples that all share, so that sizes may be paired."""
    arrays = [each for sample in samples for each in sample[1:] if each is not None]
    stacked = np.concatenate(arrays)
    means = resampled_means(stacked, resamples) if len(stacked) else np.empty((resamples, 0))
    parts = iter(np.split(means, np.cumsum([len(each) for each in arrays]), axis=1))
    curves = []
    for x, values, ceiling in samples:
        n, least = (~np.isnan(values)).sum(axis=1), next(parts)
        y, low, high = _noise_band(values, n)
        if join != "probit":
            least = y + (least - y) * _student_factor(n)
        most = least
        if ceiling is not None:
            most, high = next(parts), np.maximum(high, _noise_band(ceiling, n)[2])
        curves.append(Curve(x, y, n, low, high, least, most, join))
    return curves


def _tail(points: int) -> float:
    """The more points there are, the further some of them stray by chance."""
    return 0.1 / max(points, 4)


def _noise_band(values: NDArray, n: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The mean, and Wilson's band for values that are true or false, or else Student's."""
    y, chance = np.nansum(values, axis=1) / n, 1 - _tail(len(values))
    if ((values == 0) | (values == 1) | np.isnan(values)).all():
        weight = ndtri(chance) ** 2 / n
        centre, reach = y + weight / 2, np.sqrt(weight * y * (1 - y) + weight**2 / 4)
        return y, (centre - reach) / (1 + weight), (centre + reach) / (1 + weight)
    freedom = np.maximum(n - 1, 1)
    sem = np.sqrt(np.nansum((values - y[:, None]) ** 2, axis=1) / freedom / n)
    reach = np.where(n > 1, stdtrit(freedom, chance) * sem, np.inf)
    return y, y - reach, y + reach


def _student_factor(n: NDArray) -> NDArray:
    """Resamples of few replicas scatter too little. This makes their interval Student's."""
    freedom = np.maximum(n - 1, 1)
    return stdtrit(freedom, 1 - TAIL) / ndtri(1 - TAIL) * np.sqrt(n / freedom)
