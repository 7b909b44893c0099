"""An observable, or a formula, against one parameter."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from nnsweep.analysis import Findings, layout
from nnsweep.declarations import Transition, arguments_for
from nnsweep.figures import marks, slices, style
from nnsweep.figures.kinds import Curves, Guide, Histogram, TheoryCurves


def draw_curves(drawing: Curves, findings: Findings) -> Figure | None:
    study, transition, x = findings.study, findings.transition, drawing.x
    y = f"{drawing.y}_median" if drawing.y in study.medians else drawing.y
    data = slices.restricted(findings.summary, drawing.only)
    if data is None or x not in data.sizes or y not in data:
        return None
    data = data if x in data.coords else data.assign_coords({x: np.arange(data.sizes[x])})
    crosses = transition is not None and not transition.level
    crosses = crosses and transition.observable == drawing.y and transition.control == x  # type: ignore[union-attr]
    data = data if crosses else slices.without_repeats(data, y, x)
    data = data.sortby(x) if data[x].dtype.kind in "iuf" else data
    series, theory = slices.chosen(drawing.series, data), study.theory.get(drawing.y)
    if drawing.logarithmic:
        data = data.assign({y: data[y].where(data[y] > 0)})
    if data[y].isnull().all() and (drawing.logarithmic or not theory):
        return None

    figure, panels = style.panels(slices.coordinates(data, x, series), share_x=not crosses)
    for point, axes in panels:
        if drawing.logarithmic:
            # Set from the data, since theory may diverge; three decades leave room for a bound.
            top = 3 * data[y].max().item()
            axes.set(yscale="log", ylim=(min(data[y].min().item() / 2, top / 1000), top))
        if drawing.logarithmic_x:
            axes.set_xscale("log")
        panel = data.sel(point)
        for whole, look in slices.series(panel, series):
            ran = whole["replicas"].values > 0
            curve = whole.isel({x: ran}) if ran.ndim and ran.any() else whole
            at = layout.realised(curve, study)[x].values
            line = marks.theory_line(axes, theory, curve, x, at, look)
            marks.guide_line(axes, drawing.guide, curve, x, at)
            marks.points(axes, at, curve, y, linestyle="none" if line else ":", **look)
        marked: ArrayLike = marks.upright_lines(axes, drawing.mark, panel) if drawing.mark else []
        if transition and crosses:
            _focus(axes, panel, transition, marked)
    return style.finish(figure, style.label(x, study), style.label(drawing.y, study))


def draw_theory_curves(drawing: TheoryCurves, findings: Findings) -> Figure | None:
    data, x = findings.summary, drawing.x
    if data.sizes.get(x, 0) < 2:
        return None
    figure, [(_, axes)] = style.panels({})
    span = data[x].values
    for curve, look in slices.series(data, drawing.series):  # zoom in on where it is finite
        fine, values = marks.prediction(drawing.formula, curve, x, [span.max() / 1000, span.max()])
        end = fine[min(np.isfinite(values).sum(), len(fine) - 1)]
        line = marks.prediction(drawing.formula, curve, x, [fine[0], end])
        axes.plot(*line, color=look["color"], label=look.get("label"))
    axes.set(xlim=(0, None), ylim=drawing.limits)
    return style.finish(figure, *(style.label(name, findings.study) for name in (x, drawing.y)))


def draw_histogram(drawing: Histogram, findings: Findings) -> Figure | None:
    name = drawing.observable
    if name not in findings.summary or findings.summary[name].isnull().all():
        return None
    data = slices.without_repeats(findings.summary, name)
    series = slices.chosen(drawing.series, data)
    figure, panels = style.panels(slices.coordinates(data, series))
    for point, axes in panels:
        for curve, look in slices.series(data.sel(point), series):
            curve = curve.assign_coords(layout.realised(curve, findings.study))
            edges = drawing.edges(**arguments_for(drawing.edges, _fixed(curve)))
            bins = curve[[name, f"{name}_low", f"{name}_high"]].where(curve[name] > 0)
            marks.points(axes, (edges[1:] + edges[:-1]) / 2, bins, name, markersize=2.2, **look)
            marks.theory_line(axes, drawing.density, curve, drawing.x, edges, look)
            if np.isfinite(peak := marks.prediction(drawing.peak, curve)[1]):
                axes.axvline(float(peak), color=look["color"], linestyle="--", linewidth=0.8)
                marks.name_theory(axes, "--", "δ-peak")
        if drawing.outside in data and (share := data[drawing.outside].sel(point).max()) >= 0.005:
            note = f"up to {100 * share.item():.0f} % outside the bins"
            axes.text(0.03, 0.9, note, transform=axes.transAxes, size="small")
        axes.set_yscale("log", nonpositive="mask")
        axes.set_ylim(1e-3, 20)
    return style.finish(figure, *(style.label(each, findings.study) for each in (drawing.x, name)))


def _fixed(curve: xr.Dataset) -> dict[str, Any]:
    return {str(name): each.item() for name, each in curve.coords.items() if not each.ndim}


def _focus(axes: Axes, panel: xr.Dataset, transition: Transition, marked: ArrayLike) -> None:
    """Show the part of the grid where the fraction moves, and where theory puts the step."""
    fraction, x = panel[transition.observable], panel[transition.control].values
    by_control = fraction.transpose(transition.control, ...).values.reshape(len(x), -1)
    moving = np.flatnonzero((np.abs(np.diff(by_control, axis=0)) > 0).any(axis=1))
    if np.isnan(by_control).any():  # with gaps, all that there is
        x, moving = x[~np.isnan(by_control).all(axis=1)], moving[:0]
    shown = np.append(x[max(moving[0] - 1, 0) : moving[-1] + 3] if len(moving) else x, marked)
    if transition.theory:
        step = Guide(f"{style.symbol(transition.size)} → ∞", transition.theory)
        shown = np.append(shown, marks.upright_lines(axes, step, panel))
    if len(shown) and (margin := 0.03 * np.ptp(shown)):
        axes.set_xlim(shown.min() - margin, shown.max() + margin)
    axes.set_ylim(-0.04, 1.04)
