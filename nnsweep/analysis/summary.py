"""Means and medians at every point, with their 95 % intervals. No replica is ever left out."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy import special

from nnsweep.analysis import layout
from nnsweep.analysis.chunks import in_chunks
from nnsweep.analysis.resampling import TAIL
from nnsweep.declarations import Study


def summarize(replicas: xr.Dataset, study: Study) -> xr.Dataset:
    """Return the table that `nnsweep.summarize` describes."""
    names = layout.observables(replicas)
    computed, gave_up = layout.computed(replicas), layout.gave_up(replicas)
    count = computed.sum("replica")
    parameters = layout.realised(replicas, study)
    transition = layout.transition_of(replicas, study)

    def statistics_of(values: xr.DataArray) -> dict[str, xr.DataArray]:
        name = values.name
        with np.errstate(invalid="ignore", divide="ignore"):
            statistics = _mean_with_interval(values, computed, count)
            if layout.is_boolean(values) or name in study.flags:
                hits = ((values == 1) & computed).sum("replica")
                decides = (
                    transition is not None
                    and name == transition.observable
                    and not transition.timed
                )
                undecided = (gave_up & (values == 0)).sum("replica") if decides else 0
                for end, limit in _binomial_interval(hits, hits + undecided, count).items():
                    statistics[end] = limit.where(statistics[""].notnull())
            else:
                statistics["_count"] = (values.notnull() & computed).sum("replica")
        if name in study.medians:
            statistics |= _median(values, computed, count)
        return statistics

    columns = [("replicas", count), ("gave_up", gave_up.sum("replica"))]
    for name in names:
        statistics = in_chunks(statistics_of, replicas[name])
        if name in study.theory:
            statistics["_theory"] = layout.evaluate(study.theory[name], parameters)
        # A user's observable may be called x_median or x_theory, and then replaces that column.
        own = tuple(each for each in ("_median", "_theory") if name + each in names)
        columns += [
            (name + end, each) for end, each in statistics.items() if not end.startswith(own)
        ]
    realised = {f"{name}_realised": parameters[name] for name in study.realised}
    columns += [(title, column) for title, column in realised.items() if title not in names]

    titles = [*replicas.coords, *(title for title, _ in columns)]
    if clashes := {title for title in titles if titles.count(title) > 1}:
        raise ValueError(f"the summary needs the names {sorted(map(str, clashes))}; rename yours")
    grid = xr.Dataset(coords=replicas.coords).drop_vars("replica")
    axes = {name: replicas.sizes[name] for name in layout.axes(replicas)}
    # Bare variables skip xarray's alignment, which takes longer than computing the columns.
    spread = {title: each.variable.set_dims({**axes, **each.sizes}) for title, each in columns}
    bare = {title: (each.dims, each.values.copy()) for title, each in spread.items()}
    return xr.Dataset(bare, grid.drop_encoding().coords, replicas.attrs)


def _mean_with_interval(
    values: xr.DataArray, computed: xr.DataArray, n: xr.DataArray
) -> dict[str, xr.DataArray]:
    """Return the mean with Student's interval. A NaN in any replica makes the mean NaN."""
    mean = values.where(computed, 0).sum("replica", skipna=False, dtype=float) / n
    squares = ((values - mean) ** 2).where(computed, 0).sum("replica", skipna=False)
    sem = np.sqrt(squares / (n - 1) / n)
    half_width = sem * special.stdtrit(n - 1, 1 - TAIL)
    return {"": mean, "_sem": sem, "_low": mean - half_width, "_high": mean + half_width}  # type: ignore[dict-item]


def _binomial_interval(
    fewest: xr.DataArray, most: xr.DataArray, n: xr.DataArray
) -> dict[str, xr.DataArray]:
    """Return Clopper and Pearson's interval, which does not shrink to a point at 0 or 1.

    The number of successes lies between `fewest` and `most`, since replicas may have given up.
    """
    return {
        "_low": xr.where(fewest > 0, special.betaincinv(fewest, n - fewest + 1, TAIL), 0.0),
        "_high": xr.where(most < n, special.betaincinv(most + 1, n - most, 1 - TAIL), 1.0),
    }


def _median(
    values: xr.DataArray, computed: xr.DataArray, n: xr.DataArray
) -> dict[str, xr.DataArray]:
    """Return the median with NaN ranked lowest, and an interval between two order statistics."""
    ranked = values.fillna(-np.inf).where(computed)  # what is not computed sorts last
    found = xr.apply_ufunc(
        _order_statistics, ranked, n, input_core_dims=[["replica"], []], output_core_dims=[[]] * 3
    )
    return dict(zip(("_median", "_median_low", "_median_high"), found, strict=True))


def _order_statistics(values: NDArray, n: NDArray) -> tuple[NDArray, ...]:
    ordered, n = np.sort(values), np.broadcast_to(n, values.shape[:-1])

    def at(rank: NDArray) -> NDArray:
        inside = np.clip(rank, 0, values.shape[-1] - 1).astype(int)
        value = np.take_along_axis(ordered, inside[..., None], axis=-1)[..., 0]
        return np.where((rank >= 0) & (rank < n) & np.isfinite(value), value, np.nan)

    # The true median lies below the value of rank k with the chance P(Binomial(n, ½) ≤ k).
    k = np.where(0.5**n > TAIL, -1, np.floor(special.bdtrik(TAIL, np.maximum(n, 1), 0.5)))
    return (at((n - 1) // 2) + at(n // 2)) / 2, at(k), at(n - 1 - k)
