"""Figures of an observable, a formula or a histogram against one parameter."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from nnsweep.analysis import Findings, layout
from nnsweep.declarations import arguments_for
from nnsweep.figures import marks, slices, style
from nnsweep.figures.chart import Chart, Unsuitable, View
from nnsweep.figures.kinds import Curves, Histogram, TheoryCurves
from nnsweep.figures.layers import Layer, draw_layers
from nnsweep.figures.marks import Prediction


def draw_curves(drawing: Curves, findings: Findings, view: View) -> Chart:
    layer, x = Layer.of_summary(findings, drawing.y), drawing.x
    data = slices.select_values(layer.data, drawing.only)
    slices.require_axis(data, x)
    crossing = findings.transition
    if crossing and (crossing.level or (crossing.observable, crossing.control) != (drawing.y, x)):
        crossing = None
    data = data if crossing else slices.drop_constant_axes(data, layer.column, [x])
    if data[layer.column].isnull().all() and not layer.theory:
        raise Unsuitable(f"{layer.column} is NaN at every point")
    view = replace(
        view,
        xscale=view.xscale or ("log" if drawing.logarithmic_x else None),
        yscale=view.yscale or ("log" if drawing.logarithmic else None),
    )
    series = slices.choose_series(drawing.series, data.drop_vars(x))
    title, layers = style.label(x, findings.study), [replace(layer, data=data)]
    return draw_layers(layers, x, title, series, view, (), drawing.guide, drawing.mark, crossing)


def draw_theory_curves(drawing: TheoryCurves, findings: Findings, view: View) -> Chart:
    data, x = findings.summary, drawing.x
    slices.require_axis(data, x, 2)
    chart = Chart.over({}, view)
    (panel,), last = chart.panels, float(data[x].max())
    for curve, props in slices.series(data, [drawing.series]):
        # A first pass finds where the formula diverges, so that all points can lie before it.
        fine, values = marks.evaluate_along(drawing.formula, curve, x, [last / 1000, last])
        end = fine[min(np.isfinite(values).sum(), len(fine) - 1)]
        line = marks.evaluate_along(drawing.formula, curve, x, [fine[0], end])
        marks.line(panel, *line, props["label"], color=props["color"], label=props["label"])
    panel.axes.set(xlim=(None if view.xscale == "log" else 0, None), ylim=drawing.limits)
    return chart.labelled(*(style.label(name, findings.study) for name in (x, drawing.y)))


def draw_histogram(drawing: Histogram, findings: Findings, view: View) -> Chart:
    slices.require_observable(findings, name := drawing.observable)
    if findings.summary[name].isnull().all():
        raise Unsuitable(f"{name} is NaN at every point")
    data = slices.drop_constant_axes(slices.select_values(findings.summary, drawing.only), name)
    series = slices.choose_series(drawing.series, data)
    chart = Chart.over(
        slices.coordinates(data, *series), replace(view, yscale=view.yscale or "log")
    )
    for panel in chart.panels:
        densities, peaks, axes = [], [], panel.axes
        for curve, props in slices.series(data.sel(panel.point), series):
            curve = curve.assign_coords(layout.realised(curve, findings.study))
            edges = drawing.edges(**arguments_for(drawing.edges, _fixed(curve)))
            bins = curve[[name, f"{name}_low", f"{name}_high"]].where(curve[name] > 0)
            marks.points(panel, (edges[1:] + edges[:-1]) / 2, bins, name, markersize=2.2, **props)
            densities.append(
                Prediction(*marks.evaluate_along(drawing.density, curve, drawing.x, edges), props)
            )
            peaks.append(Prediction(np.array([]), marks.value_of(drawing.peak, curve), props))
        marks.theory_lines(panel, densities, "theory")
        marks.vertical_lines(panel, peaks, "δ-peak")
        if (
            drawing.outside in data
            and (share := data[drawing.outside].sel(panel.point).max()) >= 0.005
        ):
            note = f"up to {100 * share.item():.0f} % outside the bins"
            axes.text(0.03, 0.9, note, transform=axes.transAxes, size="small")
        if axes.get_yscale() == "log":
            axes.set_yscale("log", nonpositive="mask")
            axes.set_ylim(1e-3, 20)
    return chart.labelled(*(style.label(each, findings.study) for each in (drawing.x, name)))


def _fixed(curve: xr.Dataset) -> dict[str, Any]:
    return {str(name): each.item() for name, each in curve.coords.items() if not each.ndim}
