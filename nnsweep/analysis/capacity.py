"""The position of a transition at each size and at infinite size, with bootstrap intervals."""

from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nnsweep.analysis import layout
from nnsweep.analysis.crossing import Crossing, find_crossing
from nnsweep.analysis.curves import Interpolation, Samples, mean_curves, samples_by_size
from nnsweep.analysis.extrapolation import Limit, Z, extrapolate
from nnsweep.analysis.means import limit_of_means, with_open_interval
from nnsweep.declarations import Study, Transition

RESAMPLES = 2000
SYSTEMATIC = ("systematic", "range_low", "range_high")
EXPONENT = ("exponent", "exponent_fitted", "exponent_low", "exponent_high")


def capacity(replicas: xr.Dataset, study: Study, transition: Transition) -> xr.Dataset:
    """Return the table that `nnsweep.capacity` describes."""
    control, size = transition.control, transition.size
    if reason := why_no_capacity(replicas, transition):
        raise ValueError(reason)
    sized = size in replicas.coords and size != control
    if size not in replicas.sizes or not sized:
        # The code below expects an axis of sizes, so a sweep without one gets one of length 1.
        size = size if sized else "no size"
        replicas = replicas.expand_dims(size)
    replicas = replicas.sortby([control, size] if sized else control)
    transition = replace(
        layout.with_bounds(transition, replicas),
        size=size,
        extrapolate=sized and transition.extrapolate,
    )
    rows = (_of_means if transition.level else _of_fractions)(replicas, study, transition)
    table = _table(rows, replicas, transition)
    table.attrs = table.attrs | {"size": size if sized else ""}
    return table if sized else table.squeeze(size, drop=True)


def why_no_capacity(replicas: xr.Dataset, transition: Transition) -> str | None:
    """Return the reason why these data cannot have the transition, or None if they can."""
    name, control, names = transition.observable, transition.control, layout.observables(replicas)
    if name not in names:
        return f"there is no observable {name!r}; there are {', '.join(names)}"
    if control not in layout.axes(replicas) or not layout.is_numeric(replicas[control]):
        return f"a capacity needs an axis of numbers named {control}"
    values = replicas[name]
    too_large = not transition.level and (abs(values) > 1 + 1e-9).any()
    if set(values.dims) - {"replica", *layout.axes(replicas)} or too_large:
        return f"{name} must be true or false, or one number of size at most 1"
    return None


def _of_fractions(replicas: xr.Dataset, study: Study, transition: Transition) -> list[Limit]:
    """Return a row for each size and limit, where a fraction passes one half.

    A replica without an answer counts as 0 for the estimate and for one end of the interval. It
    might have succeeded, so it counts as 1 for the other end.
    """
    values = replicas[transition.observable].astype(float)
    computed = layout.computed(replicas) & values.notnull().any("replica")
    undecided = computed & (values.isnull() | (not transition.timed) & layout.gave_up(replicas))
    values = values.fillna(0).where(computed)
    upper_bound = values.where(~undecided, 1) if undecided.any() else None

    rows, sizes = [], replicas[transition.size].values
    axes = transition.control, transition.size
    for samples in samples_by_size(replicas, study, *axes, values, upper_bound):
        rows += _at_each_size(samples, 0.5, transition, "probit")
        if transition.extrapolate:
            together = _crossings(samples, 0.5, transition, "probit")
            rows.append(extrapolate(together, sizes.astype(float), transition))
    return rows


def _of_means(replicas: xr.Dataset, study: Study, transition: Transition) -> list[Limit]:
    """Return a row for each size and limit, where a mean passes the transition's level."""
    assert transition.level
    level = layout.evaluate(transition.level, layout.realised(replicas, study))
    values = layout.finite_values(replicas, transition.observable) - level
    axes, sizes = (transition.control, transition.size), replicas[transition.size].values
    gave_up = layout.gave_up(replicas).broadcast_like(values).any(["replica", transition.control])
    by_size = gave_up.transpose(*layout.other_axes(replicas, *axes), transition.size).values

    rows = []
    every = samples_by_size(replicas, study, *axes, values)
    for samples, doubtful in zip(every, by_size.reshape(-1, len(sizes)), strict=True):
        found = _at_each_size(samples, 0, transition, "spline")
        if transition.extrapolate:
            curves = list(mean_curves(samples, RESAMPLES, "spline"))
            found.append(limit_of_means(curves, sizes.astype(float), transition))
        pairs = zip(found, [*doubtful, doubtful.any()], strict=False)
        rows += [with_open_interval(row) if is_open else row for row, is_open in pairs]
    return rows


def _crossings(
    samples: list[Samples], level: float, transition: Transition, interpolation: Interpolation
) -> list[Crossing]:
    curves = mean_curves(samples, RESAMPLES, interpolation)
    return [find_crossing(each, level, transition.control, transition.rising) for each in curves]


def _at_each_size(
    samples: list[Samples], level: float, transition: Transition, interpolation: Interpolation
) -> list[Limit]:
    """Resample each size separately, so that its row does not depend on the other sizes."""
    alone = [Samples(*each[:2]) if _all_decided(each) else each for each in samples]
    crossings = [_crossings([each], level, transition, interpolation)[0] for each in alone]
    return [Limit(each.estimate, *each.interval, note=each.note) for each in crossings]


def _all_decided(samples: Samples) -> bool:
    upper_bound = samples.values if samples.upper_bound is None else samples.upper_bound
    return np.array_equal(samples.values, upper_bound, equal_nan=True)


def _table(rows: list[Limit], replicas: xr.Dataset, transition: Transition) -> xr.Dataset:
    """Arrange the rows as a dataset over the other axes, and add the theory and the notes."""
    name, size = transition.name, transition.size
    sizes = replicas[size].values
    grid = replicas.drop_dims([transition.control, "replica"]).coords
    table = xr.Dataset(coords=grid, attrs=replicas.attrs).drop_encoding()
    table = table.assign_coords({size: sizes})
    if transition.extrapolate:  # In joined sweeps, an option such as `cues` may differ by size.
        table = table.reindex({size: [*sizes, np.inf]})
    dims = *layout.other_axes(replicas, transition.control, size), size

    def column(field: str) -> tuple[tuple[str, ...], NDArray]:
        cells = [getattr(row, field) for row in rows]
        return dims, np.reshape(cells, [table.sizes[each] for each in dims])

    table[name] = column("estimate")
    table[f"{name}_low"], table[f"{name}_high"] = column("low"), column("high")
    half_width = (table[f"{name}_high"] - table[f"{name}_low"]) / 2
    table[f"{name}_sem"] = half_width / Z
    fitted = transition.extrapolate and len(sizes) > 2
    for field in SYSTEMATIC * bool(fitted or transition.rival_exponent) + EXPONENT * fitted:
        table[f"{name}_{field}"] = column(field)
    theory = transition.theory or (lambda: np.nan)
    predicted = layout.evaluate(theory, layout.parameters(table))
    table[f"{name}_theory"] = predicted.broadcast_like(table[name]).transpose(*dims).copy()

    # A precision run aims at the limit if there is one, and otherwise at each size.
    goal = replicas.attrs.get("precision") or np.inf
    promised = table[size] == np.inf if transition.extrapolate and len(sizes) > 1 else True
    short = ((half_width > goal) & promised).values.ravel()
    rows = [
        replace(row, note="; ".join(filter(None, [transition.note, missed, row.note])))
        for row, is_short in zip(rows, short, strict=True)
        for missed in [f"the precision {goal:g} was not reached" if is_short else ""]
    ]
    table["note"] = column("note")
    return table
