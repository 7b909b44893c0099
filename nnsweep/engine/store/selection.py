"""Which of a generation's results make a dataset, and where each lies in it."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnsweep.declarations.builder import common_defaults
from nnsweep.engine.grid import Grid, axis_values, canonical, is_axis
from nnsweep.engine.store.generation import Generation, sweep_entries
from nnsweep.engine.store.parts import Header
from nnsweep.engine.store.provenance import Provenance, disagreeing, from_json, labels_at
lazy from nnsweep.engine.sweep import Sweep

Coordinates = dict[str, Any]
"""The value of each parameter that a stored point uses; None where it is not set."""


@dataclass(frozen=True)
class Selection:
    """The results that make up one dataset."""

    about: dict[str, Any]
    """The grid, the replicas and their provenance, in the form of `Generation.description`."""
    places: Mapping[str, list[int]]
    """For each point's key, its indices in the flattened grid, of which there may be several."""


def of_sweep(generation: Generation, sweep: Sweep) -> Selection:
    """Select the results of one sweep."""
    places = defaultdict(list)
    for place, key in enumerate(sweep.grid.keys):
        places[key].append(place)
    # Another run may have overwritten the description with its own sweep.
    about = generation.description() | sweep_entries(sweep)
    return Selection(about, places)


def of_store(
    generation: Generation, chosen: Mapping[str, Any] | str | None, replicas: int | None
) -> Selection:
    """Select the points that have the `chosen` values, "all" points, or the grid that ran "last".

    The noisy loads of a precision run's search would move its estimate, so the estimate comes from
    the last stage alone. That stage is therefore selected, unless the choice reaches beyond it.
    """
    about = generation.description()
    last, values = Grid(**about["grid"]), chosen if isinstance(chosen, Mapping) else {}
    last_only = chosen == "last" or (
        chosen != "all" and about["precision"] and _lies_within(values, last)
    )
    unset = {name: last.fixed[name] for name in about.get("unset", ())}
    headers = list(generation.headers())
    explicit = (name for header in headers for key in header.keys for name in json.loads(key))
    given = [name for name in last.values if name not in unset]
    names = list(dict.fromkeys([*last.axes, *given, *explicit]))
    points = {
        key: _coordinates(key, header.provenance, names)
        for header in headers
        for key in header.keys
    }

    if last_only:
        others = set(names) - set(given)
        points = {key: each for key, each in points.items() if not others & {*json.loads(key)}}
        grid = Grid(last.axes, {name: last.fixed[name] for name in given if name in last.fixed})
        grid, wanted = _part_of(grid, values, about["wanted"], replicas)
        about |= {"wanted": wanted}
    else:
        grid, points = _grid_of(points, names, last, unset, values)
    places = _places(grid, points)

    if not last_only:
        held = (h.replica[np.isin(h.keys, [*places])[h.point]].max(initial=0) for h in headers)
        replicas = replicas or max(about["replicas"], int(max(held, default=0)) + 1)
    axes = {name: _labels(values) for name, values in grid.axes.items()}
    fixed = {name: last.fixed[name] for name in last.fixed if name in unset or name in grid.fixed}
    fixed = {
        n: each for n, each in (fixed | grid.fixed).items() if each is not None and n not in axes
    }
    every = {name: each for h in headers for name, each in h.provenance.items()}
    selected = {"grid": {"axes": axes, "fixed": fixed}, "replicas": replicas or about["replicas"]}
    if not last_only and (chosen == "all" or selected != {name: about[name] for name in selected}):
        about |= {"wanted": None, "precision": None}
    return Selection(about | selected | {"earlier": every}, places)


def usable(header: Header, about: Mapping[str, Any]) -> Any:
    """Return, for each point of a part, whether it has the versions that `about` describes."""
    return header.free_of(disagreeing(header.provenance, from_json(about.get("provenance", {}))))


def _coordinates(key: str, provenance: Provenance, names: list[str]) -> Coordinates:
    defaults = [provenance[name].defaults for name in labels_at(key, provenance)]
    pairs = [pair for each in defaults for pair in (each or {}).items()]
    found = dict.fromkeys(names if None in defaults or not defaults else dict(pairs))
    found |= common_defaults(pair for pair in pairs if pair[1] is not None) | json.loads(key)
    return {name: found[name] for name in names if name in found}


def _values(entry: Any) -> list[Any]:
    return axis_values(entry) if is_axis(entry) else [entry and canonical(entry)]


def _lies_within(chosen: Mapping[str, Any], grid: Grid) -> bool:
    return all({*_values(entry)} <= {*grid.values.get(name, ())} for name, entry in chosen.items())


def _part_of(
    grid: Grid, chosen: Mapping[str, Any], wanted: list[int] | None, replicas: int | None
) -> tuple[Grid, list[int] | None]:
    """Return the chosen points of a grid, and the number of replicas that is wanted at each."""
    ranks = {
        name: [axis.index(each) for each in (_values(chosen[name]) if name in chosen else axis)]
        for name, axis in grid.axes.items()
    }
    if wanted:
        counts = np.reshape(wanted, grid.shape)[np.ix_(*ranks.values())]
        wanted = counts.clip(0, replicas).ravel().tolist()
    axes = {name: [grid.axes[name][k] for k in each] for name, each in ranks.items()}
    single = {name: axes.pop(name)[0] for name in ranks if not is_axis(chosen.get(name, []))}
    return Grid(axes, grid.fixed | single), wanted


def _grid_of(
    points: dict[str, Coordinates],
    names: list[str],
    last: Grid,
    unset: Mapping[str, Any],
    chosen: Mapping[str, Any],
) -> tuple[Grid, dict[str, Coordinates]]:
    """Return the smallest grid that holds the chosen points, and those points."""
    asked: dict[str, list[Any]] = {}
    for name, entry in chosen.items():
        if name not in (*names, *unset):
            raise ValueError(f"grid.{name}: the store has only {', '.join([*names, *unset])}")
        asked[name] = _values(entry)
        held = {*last.values.get(name, [None]), *(p[name] for p in points.values() if name in p)}
        if absent := [each for each in asked[name] if each not in held]:
            raise ValueError(f"grid.{name}: the store has no results at {absent[0]!r}")

    def is_chosen(point: Mapping[str, Any]) -> bool:
        return all(point[name] in asked[name] for name in asked.keys() & point.keys())

    points = {key: point for key, point in points.items() if is_chosen(point)}
    with_last = all({*last.values.get(name, [None])} & {*each} for name, each in asked.items())
    axes, fixed = {}, {}
    for name in dict.fromkeys([*names, *asked]):
        planned = last.values.get(name, []) if with_last and name not in unset else []
        used = [point[name] for point in points.values() if name in point]
        # Equal values keep the type that the last grid gave them: 1.0 is stored as 1.
        typed = {each: each for each in last.values.get(name, [])}
        values = [
            typed.get(each, each) for each in asked.get(name) or dict.fromkeys([*planned, *used])
        ]
        if name not in asked and values != planned:
            values.sort(key=lambda each: (each is None, isinstance(each, str), each))
        if (
            is_axis(chosen[name])
            if name in chosen
            else len(values) > 1 or (name in last.axes and values)
        ):
            axes[name] = values
        elif values:
            fixed[name] = values[0]
    return Grid(axes, fixed), points


def _places(grid: Grid, points: dict[str, Coordinates]) -> dict[str, list[int]]:
    """Return each point's indices in the grid. A point fills every axis that it does not use."""
    ranks = {
        name: {each: k for k, each in enumerate(values)} for name, values in grid.values.items()
    }
    strides = {name: math.prod(grid.shape[k + 1 :]) for k, name in enumerate(grid.axes)}
    found = {}
    for key, point in points.items():
        if all(point[name] in ranks[name] for name in ranks.keys() & point.keys()):
            places = [0]
            for name, stride in strides.items():
                along = [ranks[name][point[name]]] if name in point else ranks[name].values()
                places = [place + k * stride for place in places for k in along]
            found[key] = places
    return found


def _labels(values: list[Any]) -> list[Any]:
    """Return an axis's labels. An unset value becomes "" among texts, and NaN among numbers."""
    if any(isinstance(each, str) for each in values):
        return ["" if each is None else str(each) for each in values]
    return [math.nan if each is None else each for each in values]
