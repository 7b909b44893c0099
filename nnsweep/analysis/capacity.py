"""The place of a transition at each size and at infinite size, with resampled intervals."""

from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.special import ndtri

from nnsweep.analysis import layout
from nnsweep.analysis.crossing import Crossing, extrapolate, half_point, missing
from nnsweep.analysis.means import level_crossings
from nnsweep.analysis.summary import TAIL
from nnsweep.declarations import Experiment, Transition

RESAMPLES = 2000
FEWEST_REPLICAS = 10  # below this, resampling gives intervals that are too narrow
WEIGHTS_AT_ONCE = 2**22

Row = tuple[float, float, float, float, float, str]
"""The estimate, its interval, the standard error that this implies, the systematic, a note."""


def capacity(replicas: xr.Dataset, experiment: Experiment, transition: Transition) -> xr.Dataset:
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
    sought = replicas, experiment, replace(transition, size=size, extrapolate=with_limit), others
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
    replicas: xr.Dataset, experiment: Experiment, transition: Transition, others: list[str]
) -> list[Row]:
    control, size = transition.control, transition.size
    # Three counts for each replica: it succeeded, it may have, and it was run at all.
    values = replicas[transition.observable]
    computed = layout.computed(replicas) & values.notnull().any("replica")
    surely = values.fillna(0).astype(np.float32)
    decided = values.notnull() & (transition.timed | ~layout.gave_up(replicas))
    possibly = surely.where(decided, computed)
    stacked = xr.concat(xr.broadcast(surely, possibly, computed), "(count)", coords="minimal")
    counts = stacked.transpose(*others, "replica", "(count)", size, control).values.astype(
        np.float32
    )
    x = layout.realised(replicas, experiment)[control].broadcast_like(values.isel(replica=0))
    x_values, rows = x.transpose(*others, size, control).values, []
    for place in np.ndindex(counts.shape[:-4]):
        crossings = _crossings(counts[place], x_values[place], transition)
        if transition.extrapolate:
            crossings.append(_limit(crossings, replicas[size].values, transition))
        run = counts[place][:, 2].sum(axis=0)
        fewest = int(run[run > 0].min(initial=len(counts[place])))
        rows += [_row(crossing, fewest) for crossing in crossings]
    return rows


def _crossings(counts: NDArray, x: NDArray, transition: Transition) -> list[Crossing]:
    """One for each size. `counts` has the shape (replica, 3, size, control)."""
    totals = np.concatenate([counts.sum(axis=0, dtype=float)[None], _resampled_totals(counts)])
    crossings = []
    for (surely, possibly, run), loads in zip(totals.transpose(2, 1, 0, 3), x, strict=True):
        present = run[0] > 0
        low, high = (each[:, present] / run[:, present].clip(1) for each in (surely, possibly))
        observed = low[:1]
        if transition.rising:
            observed, low, high = 1 - observed, 1 - high, 1 - low
        loads, n = loads[present], len(counts)
        if len(loads) < 2 or not observed[0, 0] > 0.5 > observed[0, -1]:
            crossings.append(_unbracketed(observed[0], loads, transition.control))
            continue
        crossings.append(
            Crossing(
                half_point(loads, observed, n).item(),
                half_point(loads, low[1:], n, side=-1),
                half_point(loads, high[1:], n, side=+1),
                "replicas that gave up widen the interval" if (low[0] != high[0]).any() else "",
            )
        )
    return crossings


def _resampled_totals(counts: NDArray) -> NDArray:
    """Sums over resamples of whole replicas, which keeps the correlation between points."""
    n = len(counts)
    flat = np.ascontiguousarray(counts.reshape(n, -1))
    # Many replicas are alike, and drawing how often each kind comes up is the same and quicker.
    as_bytes = flat.view(f"V{flat[0].nbytes}").ravel()
    _, first, frequency = np.unique(as_bytes, return_index=True, return_counts=True)
    kinds, rng = flat[first].astype(float), np.random.default_rng(0)
    blocks = np.array_split(np.arange(RESAMPLES), 1 + RESAMPLES * len(kinds) // WEIGHTS_AT_ONCE)
    totals = [rng.multinomial(n, frequency / n, len(block)) @ kinds for block in blocks]
    return np.concatenate(totals).reshape(RESAMPLES, *counts.shape[1:])


def _unbracketed(fractions: NDArray, x: NDArray, control: str) -> Crossing:
    if len(x) < 2:
        return missing(f"fewer than two values of {control} have data")
    if fractions[0] <= 0.5 <= fractions[-1]:
        return missing(f"the fraction runs the wrong way along {control}")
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
