"""How a dataset is cut into panels and curves."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from nnsweep.analysis import layout
from nnsweep.declarations import Transition
from nnsweep.figures import style
from nnsweep.figures.kinds import Series

MAX_CURVES = 16


def coordinates(dataset: xr.Dataset, *leaving_out: str | None) -> dict[str, list[Any]]:
    names = [name for name in layout.axes(dataset) if name not in leaving_out]
    return {name: dataset[name].values.tolist() for name in names}


def chosen(candidates: Series, data: xr.Dataset) -> str | None:
    """The first that is varied or, failing that, the first that is a parameter at all."""
    names = [candidates] if isinstance(candidates, str) else candidates
    known = [name for name in names if name in data.coords]
    return min(known, key=lambda name: data[name].size < 2, default=None)


def series(data: xr.Dataset, name: str | None) -> Iterator[tuple[xr.Dataset, dict[str, Any]]]:
    """Each curve, with its colour, marker and label."""
    if name is None:
        yield data, style.look(0, 1)
        return
    values = np.atleast_1d(data[name]).tolist()
    shown = np.linspace(0, len(values) - 1, min(len(values), MAX_CURVES)).round().astype(int)
    for k, place in enumerate(shown):
        label = style.setting({name: values[place]})
        if place == shown[-1] and len(shown) < len(values):
            label += f" ({len(shown)} of {len(values)} curves)"
        yield (
            data.isel({name: place}, missing_dims="ignore"),
            style.look(k, len(shown)) | {"label": label},
        )


def restricted(data: xr.Dataset, only: Mapping[str, Sequence[Any]]) -> xr.Dataset | None:
    for name, values in only.items():
        kept = data[name].isin(values) if name in data.coords else xr.DataArray(False)
        if not kept.any():
            return None
        data = data.isel({name: kept.values}, missing_dims="ignore")
    return data


def without_repeats(summary: xr.Dataset, y: str, x: str | None = None) -> xr.Dataset:
    """Drop the axes on which y does not depend, such as a threshold that it is compared with."""
    for name in layout.axes(summary):
        values = summary[y].transpose(name, ...).values
        repeats = all(np.array_equal(values[0], each, equal_nan=True) for each in values)
        if name != x and len(values) > 1 and repeats:
            summary = summary.isel({name: 0})
    return summary


def largest_size(data: xr.Dataset, size: str) -> xr.Dataset:
    return data.sel({size: data[size].max()}) if size in data.sizes else data


def best_size(table: xr.Dataset, transition: Transition) -> xr.Dataset:
    """The capacities at the largest size that has any; that is infinity, if it can be had."""
    if transition.size not in table.sizes:
        return table
    found = table[transition.name].count(set(table.sizes) - {transition.size}).values
    return table.isel({transition.size: max(np.flatnonzero(found), default=0)})
