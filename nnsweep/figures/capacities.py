"""Figures of the capacity against a parameter, or against the size."""

import numpy as np
import xarray as xr

from nnsweep.analysis import Findings, layout
from nnsweep.analysis.means import means_by_size
from nnsweep.declarations import Transition
from nnsweep.figures import marks, slices, style
from nnsweep.figures.chart import Chart, Panel, Unsuitable, View
from nnsweep.figures.kinds import CapacityCurves, Extrapolation
from nnsweep.figures.layers import Layer, draw_layers
from nnsweep.figures.marks import Props


def draw_capacity_curves(drawing: CapacityCurves, findings: Findings, view: View) -> Chart:
    table, transition = slices.require_capacity(findings)
    table = slices.best_size(slices.select_values(table, drawing.only), transition)
    slices.require_axis(table, drawing.x, 2)
    layer, title = (
        Layer.of_capacity(findings, table, transition),
        style.label(drawing.x, findings.study),
    )
    series = slices.choose_series(drawing.series, table)
    size = [name for name in [transition.size] if name in table.coords and name not in series]
    return draw_layers([layer], drawing.x, title, series, view, size, drawing.guide)


def draw_extrapolation(drawing: Extrapolation, findings: Findings, view: View) -> Chart:
    table, transition = slices.require_capacity(findings)
    name, size, study = transition.name, transition.size, findings.study
    slices.require_axis(findings.summary, size, 2)
    if drawing.of_mean:
        name, table = transition.observable, means_by_size(findings.replicas, study, transition)
        predicted = layout.evaluate(study.theory[name], layout.parameters(table))
        table = table.assign({f"{name}_theory": predicted.broadcast_like(table)})
        table = slices.drop_constant_axes(table, name, [size])
    if table[name].isnull().all():
        raise Unsuitable(f"there is no value of {name}")
    series = slices.choose_series(drawing.series, table)
    chart = Chart.over(slices.coordinates(table, size, *series), view)
    for panel in chart.panels:
        for curve, props in slices.series(table.sel(panel.point), series):
            _draw_sizes(panel, curve, name, transition, props)
    y_label = style.label(f"{name}_mean" if drawing.of_mean else name, study)
    return chart.labelled(style.power(size, transition.exponent), y_label)


def _draw_sizes(
    panel: Panel, curve: xr.Dataset, name: str, transition: Transition, props: Props
) -> None:
    """Draw one curve's value at each size, their fit, and the limit's range and theory."""
    sizes, values = curve[transition.size].values.astype(float), curve[name].values
    powers, colour = sizes**-transition.exponent, props["color"]
    if has_limit := np.isinf(sizes[-1]) and np.isfinite(values[-1]):
        # The axis uses the declared exponent, so a fit with another exponent is curved on it.
        exponent = curve.get(f"{name}_exponent", xr.DataArray([transition.exponent])).values[-1]
        known = np.isfinite(values[:-1])
        decaying, excess = sizes[:-1][known] ** -exponent, values[:-1][known] - values[-1]
        weights = sizes[:-1][known] * decaying
        x = np.linspace(0, 1, marks.LINE_POINTS) ** 3 * powers[:-1][known].max()
        y = values[-1] + weights @ excess / (weights @ decaying) * x ** (
            exponent / transition.exponent
        )
        marks.line(
            panel, x, y, style.join_labels("fit", props["label"]), color=colour, linewidth=0.8
        )
    if f"{name}_range_low" in curve and has_limit:
        ends = [curve[f"{name}_range_{end}"].values[-1] for end in ("low", "high")]
        band: Props = {"linewidth": 6, "alpha": 0.25, "solid_capstyle": "butt"}
        marks.line(
            panel, [0, 0], ends, style.join_labels("range", props["label"]), color=colour, **band
        )
        marks.in_legend(panel, "range for other exponents", **band)
    marks.points(panel, powers, curve, name, linestyle="none" if has_limit else ":", **props)
    if np.isfinite(predicted := curve[f"{name}_theory"].values[0]):
        marks.markers(
            panel,
            0,
            predicted,
            style.join_labels("theory", props["label"]),
            color=colour,
            **marks.STAR,
        )
        marks.in_legend(panel, "theory", linestyle="none", **marks.STAR)
