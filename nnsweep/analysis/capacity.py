"""The place of a transition at each size and at infinite size, with resampled intervals."""

from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.special import ndtri

from nnsweep.analysis import layout
from nnsweep.analysis.crossing import Crossing, extrapolate, half_point, missing
from nnsweep.analysis.means import level_crossings
from nnsweep.analysis.resampling import kinds_of_replicas, resamples
from nnsweep.analysis.summary import TAIL
from nnsweep.declarations import Study, Transition

RESAMPLES = 2000
FEWEST_REPLICAS = 10  # below this, resampling gives intervals that are too narrow

Row = tuple[float, float, float, float, float, str]
"""The estimate, its interval, the standard error that this implies, the systematic, a note."""


def capacity(replicas: xr.Dataset, study: Study, transition: Transition) -> xr.Dataset:
    """See `nnsweep.capacity`."""
    control, size = transition.control, transition.size
    if reason := why_no_capacity(replicas, transition):
        raise ValueError(reason)
    sized = size in replicas.coords and size != control
    if size not in replicas.sizes or not sized:
        size = size if sized else "no size"
        replicas = replicas.expand_dims(size)
    replicas = replicas.sortby([control, size] if sized else control)
    others = [name for name in layout.axes(replicas) if name not in (control, size)]

    with_limit = sized and transition.extrapolate
    sought = replicas, study, replace(transition, size=size, extrapolate=with_limit), others
    if transition.level:
        rows = [_row(each, replicas.sizes["replica"]) for each in level_crossings(*sought)]
    else:
        rows = _fraction_rows(*sought)
    rows = [(*row[:-1], "; ".join(filter(None, [transition.note, row[-1]]))) for row in rows]

    sizes, shape = replicas[size].values, [replicas.sizes[name] for name in others]
    table = xr.Dataset(coords=replicas.drop_dims([control, "replica"]).coords, attrs=replicas.attrs)
    table = table.drop_encoding().assign_coords({size: [*sizes, np.inf] if with_limit else sizes})
    titles = [transition.name + suffix for suffix in ("", "_low", "_high", "_sem", "_systematic")]
    for title, column in zip([*titles, "note"], zip(*rows, strict=True), strict=True):
        table[title] = (*others, size), np.reshape(column, (*shape, -1))
    if goal := replicas.attrs.get("precision"):
        promised = table[size] == np.inf if with_limit and len(sizes) > 1 else True
        short = promised & (table[titles[2]] - table[titles[1]] > 2 * goal)
        table["note"] = table["note"].where(~short, f"the precision {goal:g} was not reached")
    theory = transition.theory or (lambda: np.nan)
    predicted = layout.evaluate(theory, {str(name): table[name] for name in table.coords})
    table[f"{transition.name}_theory"] = predicted.broadcast_like(table["note"])
    table = table[[*titles, f"{transition.name}_theory", "note"]].transpose(*others, size)
    if transition.rival_exponent is None:
        table = table.drop_vars(titles[-1])
    return table if sized else table.squeeze(size, drop=True)


def why_no_capacity(replicas: xr.Dataset, transition: Transition) -> str | None:
    """Why the transition cannot even be looked for in these data."""
    name, control, names = transition.observable, transition.control, layout.observables(replicas)
    if name not in names:
        return f"there is no observable {name!r}; there are {', '.join(names)}"
    if control not in layout.axes(replicas) or replicas[control].dtype.kind not in "iuf":
        return f"a capacity needs an axis of numbers named {control}"
    values = replicas[name]
    too_large = not transition.level and (abs(values) > 1 + 1e-9).any()
    if set(values.dims) - {"replica", *layout.axes(replicas)} or too_large:
        return f"{name} must be true or false, or one number of size at most 1"
    return None


def _fraction_rows(
    replicas: xr.Dataset, study: Study, transition: Transition, others: list[str]
) -> list[Row]:
    control, size = transition.control, transition.size
    values = replicas[transition.observable]
    computed = layout.computed(replicas) & values.notnull().any("replica")
    undecided = computed & (values.isnull() | (not transition.timed) & layout.gave_up(replicas))
    x = layout.realised(replicas, study)[control].broadcast_like(values.isel(replica=0))
    x_values, rows = x.transpose(*others, size, control).values, []
    tallies = [
        each.broadcast_like(values).transpose(*others, size, "replica", control).values
        for each in (values, undecided, computed)
    ]
    for place in np.ndindex(x_values.shape[:-2]):
        found, doubtful, were_run = (each[place] for each in tallies)
        crossings = _crossings(found, doubtful, were_run, x_values[place], transition)
        if transition.extrapolate:
            crossings.append(_limit(crossings, replicas[size].values, transition))
        run = were_run.sum(axis=1)
        fewest = int(run[run > 0].min(initial=replicas.sizes["replica"]))
        rows += [_row(crossing, fewest) for crossing in crossings]
    return rows


def _crossings(
    values: NDArray, undecided: NDArray, computed: NDArray, x: NDArray, transition: Transition
) -> list[Crossing]:
    """One for each size. The first three arrays have the shape (size, replica, control)."""
    examples, frequency = kinds_of_replicas(values, undecided, computed)
    crossings = []
    for k, all_loads in enumerate(x):
        # Three counts for each kind of replica: it succeeded, it may have, and it was run at all.
        run, surely = computed[k, examples], np.nan_to_num(values[k, examples].astype(float))
        counts = np.stack([surely, np.where(undecided[k, examples], run, surely), run])
        counts, loads = counts[..., run.any(axis=0)], all_loads[run.any(axis=0)]
        observed, possible = _fractions(frequency[None], counts, rising=False)
        falling = 1 - observed if transition.rising else observed
        if len(loads) < 2 or not falling[0, 0] > 0.5 > falling[0, -1]:
            crossings.append(_unbracketed(falling[0], loads, transition.control))
            continue
        n, least, most = frequency.sum(), [], []
        for weights in resamples(frequency, RESAMPLES, len(all_loads)):
            low, high = _fractions(weights, counts, transition.rising)
            least.append(half_point(loads, low, n, side=-1))
            most.append(half_point(loads, high, n, side=+1))
        note = "replicas that gave up widen the interval" if (observed != possible).any() else ""
        estimate = half_point(loads, falling, n).item()
        crossings.append(Crossing(estimate, np.concatenate(least), np.concatenate(most), note))
    return crossings


def _fractions(weights: NDArray, counts: NDArray, rising: bool) -> tuple[NDArray, NDArray]:
    """For each row of weights, the least and the most that the falling fraction can be."""
    surely, possibly, run = weights.astype(float) @ counts
    low, high = surely / run.clip(1), possibly / run.clip(1)
    return (1 - high, 1 - low) if rising else (low, high)


def _unbracketed(fractions: NDArray, x: NDArray, control: str) -> Crossing:
    if len(x) < 2:
        return missing(f"fewer than two values of {control} have data")
    if fractions[0] <= 0.5 <= fractions[-1]:
        return missing(f"it runs the wrong way along {control}; see `rising` of nn.Transition")
    return missing(
        f"if there is one, it is at {'smaller' if fractions[0] <= 0.5 else 'larger'} {control}"
    )


def _limit(crossings: list[Crossing], sizes: NDArray, transition: Transition) -> Crossing:
    found = np.isfinite([crossing.estimate for crossing in crossings])
    if not found.any():
        return crossings[-1]
    if found.sum() < 2:
        return missing(f"it needs a value at two sizes {transition.size}", "no extrapolation")
    usable = [crossing for crossing in crossings if np.isfinite(crossing.estimate)]
    limit = extrapolate(usable, sizes[found].astype(float), transition.exponent)
    if transition.rival_exponent:
        rival = extrapolate(usable, sizes[found].astype(float), transition.rival_exponent)
        limit = replace(limit, systematic=abs(rival.estimate - limit.estimate))
    notes = {crossing.note for crossing in usable} - {""}
    if not found.all():
        notes.add(f"without {transition.size} = {', '.join(map(str, sizes[~found]))}")
    return replace(limit, note="; ".join(sorted(notes)))


def _row(crossing: Crossing, replicas: int) -> Row:
    low, high, note = np.nan, np.nan, crossing.note
    if np.isfinite(crossing.estimate) and replicas < FEWEST_REPLICAS:
        note = f"an interval needs at least {FEWEST_REPLICAS} replicas"
    elif np.isfinite(crossing.estimate):
        low = np.quantile(crossing.least, TAIL, method="lower")
        high = np.quantile(crossing.most, 1 - TAIL, method="higher")
        note = note or ("" if high - low < np.inf else "the interval runs off the grid")
    sem = (high - low) / (2 * ndtri(1 - TAIL))
    return crossing.estimate, low, high, sem, crossing.systematic, note
