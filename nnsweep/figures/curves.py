"""An observable, or the transition, against one parameter."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnsweep.analysis import Findings, layout
from nnsweep.declarations import CapacityCurves, Curves, Formula, Transition
from nnsweep.figures import marks, style


def draw_curves(drawing: Curves, findings: Findings) -> Figure | None:
    experiment, transition, x = findings.experiment, findings.transition, drawing.x
    y = f"{drawing.y}_median" if drawing.y in experiment.medians else drawing.y
    if x not in findings.summary.sizes or y not in findings.summary:
        return None
    theory = experiment.theory.get(drawing.y)
    crosses = transition and (transition.observable, transition.control) == (drawing.y, x)
    data = _without_repeats(findings.summary, y, x) if not crosses else findings.summary
    data = data.sortby(x) if data[x].dtype.kind in "iuf" else data

    figure, panels = style.panels(marks.coordinates(data, x, drawing.series), share_x=not crosses)
    for point, axes in panels:
        panel = data.sel(point)
        for curve, look in _series(panel, drawing.series):
            at = layout.realised(curve, experiment)[x]
            has_line = _theory_line(axes, theory, curve, x, at, look)
            marks.points(axes, at, curve, y, linestyle="none" if has_line else ":", **look)
        if transition and crosses:
            _focus(axes, panel, transition)
    return style.finish(figure, style.label(x, experiment), style.label(drawing.y, experiment))


def draw_capacity_curves(drawing: CapacityCurves, findings: Findings) -> Figure | None:
    table, transition, x = findings.capacity, findings.transition, drawing.x
    if table is None or transition is None or table.sizes.get(x, 0) < 2:
        return None
    table = best_size(table, transition)
    if table[transition.name].isnull().all():
        return None
    figure, panels = style.panels(marks.coordinates(table, x, drawing.series))
    for point, axes in panels:
        if transition.size in table.coords:
            axes.set_title(style.setting(point | {transition.size: table[transition.size].item()}))
        for curve, look in _series(table.sel(point), drawing.series):
            _theory_line(axes, transition.theory, curve, x, curve[x], look)
            marks.points(axes, curve[x], curve, transition.name, **look)
    labels = (style.label(name, findings.experiment) for name in (x, transition.name))
    return style.finish(figure, *labels)


def best_size(table: xr.Dataset, transition: Transition) -> xr.Dataset:
    """The capacities at the largest size that has any; that is infinity, if it can be had."""
    if transition.size not in table.sizes:
        return table
    found = table[transition.name].count(set(table.sizes) - {transition.size}).values
    return table.isel({transition.size: max(np.flatnonzero(found), default=0)})


def _series(data: xr.Dataset, name: str | None) -> Iterator[tuple[xr.Dataset, dict[str, Any]]]:
    if name is None or name not in data.coords:
        yield data, style.look(0, 1)
        return
    values = np.atleast_1d(data[name]).tolist()
    for k, value in enumerate(values):
        look = style.look(k, len(values)) | {"label": style.setting({name: value})}
        yield data.isel({name: k}, missing_dims="ignore"), look


def _theory_line(
    axes: Axes, theory: Formula | None, curve: xr.Dataset, x: str, span: xr.DataArray, look: dict
) -> bool:
    """Draw the theory for this curve, and say whether there is any."""
    if theory is None or span.dtype.kind not in "iuf":
        return False
    fine, predicted = marks.prediction(theory, curve, x, span.values)
    if np.isnan(predicted).all():
        return False
    axes.plot(fine, predicted, color=look["color"], zorder=3)
    marks.name_theory(axes)
    return True


def _without_repeats(summary: xr.Dataset, y: str, x: str) -> xr.Dataset:
    """Drop the axes on which y does not depend, such as a threshold that it is compared with."""
    for name in layout.axes(summary):
        values = summary[y].transpose(name, ...).values
        repeats = all(np.array_equal(values[0], each, equal_nan=True) for each in values)
        if name != x and len(values) > 1 and repeats:
            summary = summary.isel({name: 0})
    return summary


def _focus(axes: Axes, panel: xr.Dataset, transition: Transition) -> None:
    """Show the part of the grid where the fraction moves, and where theory puts the step."""
    fraction, x = panel[transition.observable], panel[transition.control].values
    by_control = fraction.transpose(transition.control, ...).values.reshape(len(x), -1)
    moving = np.flatnonzero((np.abs(np.diff(by_control, axis=0)) > 0).any(axis=1))
    shown = x[max(moving[0] - 1, 0) : moving[-1] + 3] if len(moving) else x
    if transition.theory:
        step = np.unique(marks.prediction(transition.theory, panel)[1])
        for place in step[np.isfinite(step)]:
            axes.axvline(place, color="black", linestyle="--", linewidth=0.8)
            marks.name_theory(axes, "--", f"{style.symbol(transition.size)} → ∞")
            shown = np.append(shown, place)
    if margin := 0.03 * np.ptp(shown):
        axes.set_xlim(shown.min() - margin, shown.max() + margin)
    axes.set_ylim(-0.04, 1.04)
