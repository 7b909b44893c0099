"""Finite-size scaling of any observable along any control parameter."""

from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nnsweep.analysis import layout
from nnsweep.analysis.collapse import collapse, scales_with_size
from nnsweep.analysis.crossing import Crossing, falling_segments, find_crossing
from nnsweep.analysis.curves import Curve, Interpolation, mean_curves, samples_by_size
from nnsweep.analysis.extrapolation import extrapolate
from nnsweep.analysis.peaks import find_peak
from nnsweep.declarations import Scaling, Study, Transition

RESAMPLES = 1000
MAX_CURVES = 100
NOT_CRITICAL = (
    "the observable scales with size, so `crossing` and `limit` need not lie at the critical point"
)
OF_LIMIT = (
    *("systematic", "range_low", "range_high", "chi2", "p_value"),
    *("exponent", "exponent_fitted", "exponent_low", "exponent_high"),
)


def with_defaults(asked: Scaling, replicas: xr.Dataset, study: Study) -> Scaling:
    """Fill in missing options from the study's transition, and check that the data suit them."""
    usual = layout.transition_of(replicas, study) or Transition()
    names = ("observable", "control", "size", "exponent")
    found = asked.model_copy(update={k: getattr(asked, k) or getattr(usual, k) for k in names})
    observables, axes = layout.observables(replicas), layout.axes(replicas)
    if found.observable not in observables or replicas[found.observable].ndim != len(axes) + 1:
        raise ValueError(
            f"scaling needs a single number among {', '.join(observables)}, "
            f"not {found.observable!r}"
        )
    for name, fewest in ((found.control, 3), (found.size, 2)):
        if (
            name not in axes
            or not layout.is_numeric(replicas[name])
            or replicas.sizes[name] < fewest
        ):
            raise ValueError(f"scaling needs an axis {name} of at least {fewest} numbers")
    if (replicas[found.observable].isnull() & layout.computed(replicas)).any():
        raise ValueError(f"{found.observable} is NaN for some replicas, so it has no mean to scale")
    return found


def scaling(replicas: xr.Dataset, study: Study, asked: Scaling) -> xr.Dataset:
    """Return the table that `nnsweep.scaling` describes."""
    asked = with_defaults(asked, replicas, study)
    name, control, size = asked.observable, asked.control, asked.size
    replicas = replicas.sortby([control, size])
    others = layout.other_axes(replicas, control, size)
    if np.prod([replicas.sizes[each] for each in others]) > MAX_CURVES:
        raise ValueError(
            f"scaling takes at most {MAX_CURVES} points of the other axes; select some"
        )
    usual = layout.transition_of(replicas, study) or Transition()
    bounds = usual.bounds if usual.control == control else None
    transition = Transition(name, control, size=size, exponent=asked.exponent, bounds=bounds)
    transition = layout.with_bounds(transition, replicas)
    values = layout.finite_values(replicas, name)
    fraction = name in (*study.flags, *study.fractions) or bool(values.fillna(0).isin([0, 1]).all())
    on_probit = fraction and 0 < (asked.level or 0.5) < 1
    interpolation: Interpolation = "probit" if on_probit else "spline"

    sizes = replicas[size].values.astype(float)
    found = [
        _analyse(
            list(mean_curves(samples, RESAMPLES, interpolation)), sizes, asked, transition, fraction
        )
        for samples in samples_by_size(replicas, study, control, size, values)
    ]
    table = xr.Dataset(coords=replicas.drop_dims([control, "replica"]).coords).drop_encoding()
    for title, first in found[0].items():
        dims = (*others, size) if np.ndim(first) else others
        cells = [each[title] for each in found]
        table[title] = dims, np.reshape(cells, [replicas.sizes[each] for each in dims])
    options = asked.model_dump(exclude_none=True)
    return table.assign_attrs(options, form=f"limit + slope·{size}^(−limit_exponent)")


def _analyse(
    curves: list[Curve], sizes: NDArray, asked: Scaling, transition: Transition, fraction: bool
) -> dict[str, Any]:
    """Return the columns of the table for one point of the other axes."""
    level = _middle(curves) if asked.level is None else asked.level
    rising = _rises(curves, level)
    midpoints = [find_crossing(curve, level, transition.control, rising) for curve in curves]
    crossings = [
        Crossing(),
        *(_intersection(*pair, transition.control) for pair in pairwise(curves)),
    ]
    limit = extrapolate(midpoints, sizes, transition, measured_weights=True)
    peaks = [find_peak(curve) for curve in curves]
    power = 0 if fraction and asked.size_power is None else asked.size_power
    collapsed = collapse(curves, sizes, power, fraction)

    notes = [
        *_notes("crossing", crossings, sizes, transition.size),
        *_notes("midpoint", midpoints, sizes, transition.size),
        *[f"limit: {limit.note}"] * (limit.note not in ("", midpoints[-1].note)),
        *_notes("peak", peaks, sizes, transition.size),
        *[NOT_CRITICAL] * scales_with_size(collapsed.size_power),
        *[f"collapse: {collapsed.note}"] * bool(collapsed.note),
    ]
    return {
        **_columns("crossing", [(each.estimate, *each.interval) for each in crossings]),
        "level": level,
        **_columns("midpoint", [(each.estimate, *each.interval) for each in midpoints]),
        **_columns("limit", (limit.estimate, limit.low, limit.high)),
        "slope": limit.slope,
        **{f"limit_{field}": getattr(limit, field) for field in OF_LIMIT},
        **_columns("peak", [each.place for each in peaks]),
        **_columns("peak_height", [each.height for each in peaks]),
        **_columns("critical", collapsed.critical),
        **_columns("nu", collapsed.nu),
        **_columns("size_power", collapsed.size_power),
        "collapse_chi2": collapsed.chi2,
        "note": "; ".join(notes),
    }


def _middle(curves: list[Curve]) -> float:
    """Return the default level: one half if the means span it, or else their midrange."""
    means = np.concatenate([curve.y for curve in curves])
    lowest, highest = (means.min(), means.max()) if len(means) else (0, 1)
    return 0.5 if 0 <= lowest < 0.5 < highest <= 1 else (lowest + highest) / 2


def _rises(curves: list[Curve], level: float) -> bool:
    """Whether the largest size that passes the level rises through it. A peak counts as falling."""
    for curve in reversed(curves):
        up, down = falling_segments(*curve.mirrored(level)), falling_segments(curve, level)
        if up or down:
            return len(up) > len(down)
    return False


def _intersection(smaller: Curve, larger: Curve, control: str) -> Crossing:
    """Find where the curves of two sizes cross, as the zero of their difference.

    The search keeps between the two extremes of the difference. Beyond them, both curves may run
    into the same plateau, where noise alone would make them cross.
    """
    if min(len(smaller.x), len(larger.x)) < 2:
        return Crossing(note=f"fewer than two values of {control} have data")
    x = np.union1d(smaller.x, larger.x)
    x = x[(x >= max(smaller.x[0], larger.x[0])) & (x <= min(smaller.x[-1], larger.x[-1]))]
    rows = larger.rows_at(x) - smaller.rows_at(x)
    rounding = 1e-12 * abs(larger.y).max()
    if not (rows[0] > rounding).any() or not (rows[0] < -rounding).any():
        return Crossing(note="the curves do not cross within the grid")
    gap = Curve.from_rows(x, rows, min(smaller.replicas.min(), larger.replicas.min()), "line")
    top, bottom = gap.y.argmax(), gap.y.argmin()
    gap = gap if top < bottom else gap.mirrored(0)[0]
    sure = [each for each in falling_segments(gap, 0) if each.low.max() > 0 > each.high.min()]
    between = gap.part(slice(min(top, bottom), max(top, bottom) + 1))
    return find_crossing(gap if len(sure) > 1 else between, 0, control)


def _columns(name: str, estimates: Any) -> dict[str, Any]:
    ends = np.transpose(estimates)
    return dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))


def _notes(method: str, results: list[Any], sizes: NDArray, size: str) -> list[str]:
    """Return each distinct note once, with the sizes that it is about."""
    about: dict[str, list[str]] = {}
    for result, value in zip(results, sizes, strict=True):
        about.setdefault(result.note, []).append(f"{value:.12g}")
    return [f"{method} at {size} = {', '.join(at)}: {note}" for note, at in about.items() if note]
