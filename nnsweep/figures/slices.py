"""How a dataset is cut into panels and curves."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nnsweep.analysis import Findings, layout, why_no_capacity
from nnsweep.declarations import Transition
from nnsweep.figures import style
from nnsweep.figures.chart import Unsuitable
from nnsweep.figures.kinds import Series

MAX_CURVES = 16


def coordinates(dataset: xr.Dataset, *leaving_out: str | None) -> dict[str, list[Any]]:
    return {
        name: dataset[name].values.tolist() for name in layout.other_axes(dataset, *leaving_out)
    }


def choose_series(candidates: Series, data: xr.Dataset) -> list[str]:
    """Return the first candidate that the sweep varies or, failing that, the first that it has."""
    names = [candidates] if isinstance(candidates, str) else candidates
    known = [name for name in names if name in data.coords]
    return sorted(known, key=lambda name: data[name].size < 2)[:1]


def combinations(data: xr.Dataset, names: Sequence[str]) -> list[dict[str, Any]]:
    """Return every combination of these parameters' values."""
    values = {name: np.atleast_1d(data[name]).tolist() for name in names if name in data.coords}
    return [dict(zip(values, each, strict=True)) for each in product(*values.values())]


def curve_props(labels: Sequence[str]) -> dict[int, dict[str, Any]]:
    """Return the colour, marker and label of each curve, by its index.

    If there are too many curves, an evenly spaced subset is shown.
    """
    shown = np.linspace(0, len(labels) - 1, min(len(labels), MAX_CURVES)).round().astype(int)
    found = {k: style.props(n, len(shown)) | {"label": labels[k]} for n, k in enumerate(shown)}
    if len(shown) < len(labels):
        found[shown[-1]]["label"] += f" ({len(shown)} of {len(labels)} curves)"
    return found


def series(data: xr.Dataset, names: Sequence[str]) -> Iterator[tuple[xr.Dataset, dict[str, Any]]]:
    """Yield the data of each curve, with its colour, marker and label."""
    every = combinations(data, names)
    for k, props in curve_props([style.describe_point(each) for each in every]).items():
        yield at(data, every[k]), props


def at(data: xr.Dataset, point: Mapping[str, Any]) -> xr.Dataset:
    """Select a point, ignoring those of its parameters that are not axes of the data."""
    return data.sel({name: value for name, value in point.items() if name in data.sizes})


def contains(data: xr.Dataset, point: Mapping[str, Any]) -> bool:
    """Whether the data have the point's value of every parameter that they share with it."""
    known = (name for name in point if name in data.coords)
    # Unlike a list, an index also finds NaN, the label of a parameter that was not set.
    return all(point[name] in pd.Index(np.atleast_1d(data[name])) for name in known)


def select_values(data: xr.Dataset, only: Mapping[str, Any]) -> xr.Dataset:
    """Keep only these values. As with `sel`, a single value removes the axis, unlike a list."""
    for name, values in only.items():
        if name not in data.coords:
            raise Unsuitable(f"there is no parameter {name!r} to select; {listed_axes(data)}")
        present, wanted = np.atleast_1d(data[name]).tolist(), np.ravel(np.array(values, object))
        kept = [k for k, each in enumerate(present) if any(each == one for one in wanted)]
        if not kept:
            shown = ", ".join(map(str, present[:12])) + ", …" * (len(present) > 12)
            raise Unsuitable(f"it needs {name} = {values}, and the sweep has {shown}")
        data = data.isel({name: kept if np.ndim(values) else kept[0]}, missing_dims="ignore")
    return data


def require_axis(data: xr.Dataset, name: str, fewest: int = 1) -> None:
    if data.sizes.get(name, 0) < fewest:
        fault = f"{name} has only one value" if name in data.coords else f"it has no axis {name!r}"
        raise Unsuitable(f"{fault}; {listed_axes(data)}")


def require_observable(findings: Findings, name: str) -> None:
    if name not in (names := layout.observables(findings.replicas)):
        raise Unsuitable(f"there is no observable {name!r}; there are {', '.join(names)}")


def require_capacity(findings: Findings) -> tuple[xr.Dataset, Transition]:
    if not findings.transition:
        raise Unsuitable("the sweep has no transition")
    if findings.capacity is None:
        raise Unsuitable(why_no_capacity(findings.replicas, findings.transition))
    return findings.capacity, findings.transition


def listed_axes(data: xr.Dataset) -> str:
    names = layout.axes(data)
    return f"the axes are {', '.join(names)}" if names else "no axis is left to draw along"


def drop_constant_axes(summary: xr.Dataset, y: str, keep: Collection[str] = ()) -> xr.Dataset:
    """Drop the axes on which y does not depend, such as a threshold that it is compared with."""
    for name in layout.other_axes(summary, *keep):
        values = summary[y].transpose(name, ...).values
        repeats = all(np.array_equal(values[0], each, equal_nan=True) for each in values)
        if len(values) > 1 and repeats:
            summary = summary.isel({name: 0})
    return summary


def largest_size(data: xr.Dataset, size: str) -> xr.Dataset:
    return data.sel({size: data[size].max()}) if size in data.sizes else data


def best_size(table: xr.Dataset, transition: Transition) -> xr.Dataset:
    """Select the largest size that has a capacity, which is infinity if there is a limit."""
    if transition.size not in table.sizes:
        return table
    found = table[transition.name].count(set(table.sizes) - {transition.size}).values
    return table.isel({transition.size: max(np.flatnonzero(found), default=0)})
