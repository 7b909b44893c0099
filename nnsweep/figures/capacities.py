"""The transition against a parameter, or against the size."""

import numpy as np
import xarray as xr

from nnsweep.analysis import Findings, layout
from nnsweep.analysis.means import means_by_size
from nnsweep.declarations import Transition
from nnsweep.figures import marks, slices, style
from nnsweep.figures.kinds import CapacityCurves, Extrapolation
from nnsweep.figures.layers import Layer, draw_layers
from nnsweep.figures.marks import Look
from nnsweep.figures.sheet import Panel, Sheet, Unsuitable, View


def draw_capacity_curves(drawing: CapacityCurves, findings: Findings, view: View) -> Sheet:
    table, transition = slices.require_capacity(findings)
    table = slices.best_size(slices.restricted(table, drawing.only), transition)
    slices.require_axis(table, drawing.x, 2)
    layer, title = (
        Layer.of_capacity(findings, table, transition),
        style.label(drawing.x, findings.study),
    )
    series = slices.chosen(drawing.series, table)
    size = [name for name in [transition.size] if name in table.coords and name not in series]
    return draw_layers([layer], drawing.x, title, series, view, size, drawing.guide)


def draw_extrapolation(drawing: Extrapolation, findings: Findings, view: View) -> Sheet:
    table, transition = slices.require_capacity(findings)
    name, size, study = transition.name, transition.size, findings.study
    slices.require_axis(findings.summary, size, 2)
    if drawing.of_mean:
        name, table = transition.observable, means_by_size(findings.replicas, study, transition)
        predicted = layout.evaluate(study.theory[name], {str(x): table[x] for x in table.coords})
        table = table.assign({f"{name}_theory": predicted.broadcast_like(table)})
        table = slices.without_repeats(table, name, [size])
    if table[name].isnull().all():
        raise Unsuitable(f"there is no value of {name}")
    series = slices.chosen(drawing.series, table)
    sheet = Sheet.over(slices.coordinates(table, size, *series), view)
    for panel in sheet.panels:
        for curve, look in slices.series(table.sel(panel.point), series):
            _draw_sizes(panel, curve, name, transition, look)
    y_label = style.label(f"{name}_mean" if drawing.of_mean else name, study)
    return sheet.labelled(style.power(size, transition.exponent), y_label)


def _draw_sizes(
    panel: Panel, curve: xr.Dataset, name: str, transition: Transition, look: Look
) -> None:
    sizes, values = curve[transition.size].values.astype(float), curve[name].values
    powers, colour = sizes**-transition.exponent, look["color"]
    if has_limit := np.isinf(sizes[-1]) and np.isfinite(values[-1]):
        # With a fitted exponent, the line is bent on this axis.
        exponent = curve.get(f"{name}_exponent", xr.DataArray([transition.exponent])).values[-1]
        known = np.isfinite(values[:-1])
        fading, excess = sizes[:-1][known] ** -exponent, values[:-1][known] - values[-1]
        weights = sizes[:-1][known] * fading
        x = np.linspace(0, 1, marks.LINE_POINTS) ** 3 * powers[:-1][known].max()
        y = values[-1] + weights @ excess / (weights @ fading) * x ** (
            exponent / transition.exponent
        )
        marks.line(panel, x, y, style.joined("fit", look["label"]), color=colour, linewidth=0.8)
    if f"{name}_range_low" in curve and has_limit:
        ends = [curve[f"{name}_range_{end}"].values[-1] for end in ("low", "high")]
        band: Look = {"linewidth": 6, "alpha": 0.25, "solid_capstyle": "butt"}
        marks.line(panel, [0, 0], ends, style.joined("range", look["label"]), color=colour, **band)
        marks.in_legend(panel, "with the exponent in doubt", **band)
    marks.points(panel, powers, curve, name, linestyle="none" if has_limit else ":", **look)
    if np.isfinite(predicted := curve[f"{name}_theory"].values[0]):
        marks.markers(
            panel, 0, predicted, style.joined("theory", look["label"]), color=colour, **marks.STAR
        )
        marks.in_legend(panel, "theory", linestyle="none", **marks.STAR)
