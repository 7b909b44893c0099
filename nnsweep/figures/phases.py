"""Maps of a measured quantity over two parameters, with phase boundaries on top."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.colors import ListedColormap, Normalize

from nnsweep.analysis import Findings, layout
from nnsweep.declarations import Transition
from nnsweep.figures import marks, slices, style
from nnsweep.figures.chart import Chart, Panel, Unsuitable, View
from nnsweep.figures.kinds import Guide, Map, PhaseDiagram
from nnsweep.figures.layers import Layer

THRESHOLDS = 120
# The darkest blues are left out, so that lines and text stay legible.
SHADES = ListedColormap(mpl.colormaps["Blues"](np.linspace(0, 0.62, 128))).with_extremes(bad="0.8")


def draw_phase_diagram(drawing: PhaseDiagram, findings: Findings, view: View) -> Chart:
    capacity, transition = slices.require_capacity(findings)
    x, y = transition.control, drawing.y
    slices.require_observable(findings, drawing.observable)
    slices.require_axis(findings.replicas, x, 2)
    if "precision" in findings.replicas.attrs:
        raise Unsuitable("a precision run computes too few loads for a map")
    replicas = slices.largest_size(findings.replicas.sortby(x), transition.size)
    replicas = replicas.isel({y: 0}, missing_dims="ignore")
    capacity, computed = slices.best_size(capacity, transition), layout.computed(replicas)
    highest = replicas[drawing.observable].fillna(0).where(computed).median("replica").max()
    top = max(float(highest), 1.15 * float(capacity[y].max())) or 1.0
    thresholds = xr.DataArray(np.linspace(0, top, THRESHOLDS), dims="threshold", name=y)

    chart = Chart.over(slices.coordinates(replicas, x), view)
    for panel in chart.panels:
        data, measured, axes = replicas.sel(panel.point), capacity.sel(panel.point), panel.axes
        loads = layout.realised(data, findings.study)[x]
        above = (data[drawing.observable] > thresholds).sum("replica")
        _shade(
            panel, loads, thresholds, above / layout.computed(data).sum("replica"), Normalize(0, 1)
        )
        if transition.theory:
            theory_boundary(panel, Guide("theory", transition.theory), measured, y, (0, top), True)
        measured_boundary(panel, measured, transition, y, horizontal=True)
        axes.set(xlim=(loads.min(), loads.max()), ylim=(-0.03 * top, top))
        axes.text(0.03, 0.05, drawing.phases[0], transform=axes.transAxes)
        axes.text(0.95, 0.9, drawing.phases[1], transform=axes.transAxes, ha="right")
    title = style.label(transition.observable, findings.study)
    return finish_map(chart, findings, replicas, x, y, title)


def draw_map(drawing: Map, findings: Findings, view: View) -> Chart:
    if findings.transition and drawing.observable == findings.transition.name:
        table, transition = slices.require_capacity(findings)
        layer = Layer.of_capacity(findings, slices.best_size(table, transition), transition)
    else:
        layer = Layer.of_summary(findings, drawing.observable)
    data, x, y = slices.largest_size(layer.data, findings.size), drawing.x, drawing.y
    chart = shaded_chart(layer, data, x, y, view)
    for panel in chart.panels:
        point = data.sel(panel.point).isel({x: 0})
        left, right, bottom, top = panel.axes.axis()
        drawn = [
            theory_boundary(panel, line, point, y, (bottom, top), True, dashes)
            for line, dashes in zip(drawing.lines, ("-", "--", "-.", ":"), strict=False)
        ]
        for name, across, up in drawing.phases:
            if any(drawn) and left < across < right and bottom < up < top:
                panel.axes.text(
                    across, up, name, ha="center", va="center", fontsize=9, clip_on=True
                )
    return finish_map(chart, findings, data, x, y, layer.title)


def shaded_chart(
    layer: Layer, data: xr.Dataset, x: str, y: str, view: View, panels: Sequence[str] = ()
) -> Chart:
    """Shade the layer's column over x and y, with the same colour scale in all panels."""
    for name in (x, y):
        slices.require_axis(data, name, 2)
    data = data.sortby([name for name in (x, y) if layout.is_numeric(data[name])])
    known = data[layer.column].values[np.isfinite(data[layer.column].values)]
    if not len(known):
        raise Unsuitable(f"{layer.column} is NaN at every point")
    is_share = known.min() > -0.1 and 0.5 < known.max() <= 1
    norm = Normalize(0, 1) if is_share else Normalize(known.min(), known.max())
    coordinates = slices.coordinates(data, x, y)
    chart = Chart.over(
        {name: coordinates[name] for name in panels if name in coordinates} | coordinates, view
    )
    for panel in chart.panels:
        point = data.sel(panel.point).transpose(y, x)
        across, up = _shade(
            panel,
            layer.realised_values(point, x),
            layer.realised_values(point, y),
            point[layer.column],
            norm,
        )
        marks.mark_not_equilibrated(panel, across, up[:, None], point)
    return chart


def theory_boundary(
    panel: Panel,
    guide: Guide,
    data: xr.Dataset,
    along: str,
    span: Any,
    horizontal: bool,
    dashes: str = "-",
) -> bool:
    """Draw a formula over a range of one of the map's axes, and return whether it has any value."""
    axis, props = (
        panel.axes.yaxis if horizontal else panel.axes.xaxis,
        marks.Props(linestyle=dashes),
    )
    if layout.is_numeric(data[along]):
        places, values = marks.evaluate_along(guide.formula, data, along, span, axis.get_scale())
    else:
        places, props = np.arange(len(span)), {"linestyle": "none", "marker": "*", "markersize": 7}
        values = np.broadcast_to(marks.value_of(guide.formula, data), places.shape)
    # Where a phase has ended, its line would run along the map's edge.
    values = np.where(values == 0, np.nan, values)
    if drawn := bool(np.isfinite(values).any()):
        x, y = (values, places) if horizontal else (places, values)
        marks.line(panel, x, y, guide.label, color="black", label=guide.label, **props)
    return drawn


def measured_boundary(
    panel: Panel, table: xr.Dataset, transition: Transition, along: str, horizontal: bool
) -> None:
    """Draw the measured capacities on a map, against the axis `along`."""
    size, at = transition.size, table[along].values
    one_size = size in table.coords and size not in table.sizes
    label = "measured" + (
        f", {style.describe_point({size: table[size].item()})}" if one_size else ""
    )
    props: marks.Props = style.props(1, 2) | {"label": label, "zorder": 4, "markersize": 4}
    at = at if layout.is_numeric(at) else np.arange(len(at))
    marks.points(panel, at, table, transition.name, horizontal, **props)


def finish_map(
    chart: Chart, findings: Findings, data: xr.Dataset, x: str, y: str, title: str
) -> Chart:
    """Add the colour bar and the axis labels."""
    if (size := findings.size) in data.coords and size not in data.sizes:
        title += ", " + style.describe_point({size: data[size].item()})
    every = [panel.axes for panel in chart.panels]
    mesh = next(each for each in reversed(every[0].collections) if each.get_cmap() is SHADES)
    chart.figure.colorbar(mesh, ax=every, label=title, pad=0.02)
    return chart.labelled(*(style.label(name, findings.study) for name in (x, y)))


def _shade(
    panel: Panel, x: xr.DataArray, y: xr.DataArray, values: xr.DataArray, norm: Normalize
) -> list[Any]:
    """Draw the cells, and return their positions along x and y. Text is placed at 0, 1, 2, …"""
    shades, axes = values.transpose(*y.dims, *x.dims).values, panel.axes
    across, up = np.meshgrid(x.values, y.values)
    panel.record("cell", x=across, y=up, value=shades)
    places, edges = [], []
    for axis, each in ((axes.xaxis, x.values), (axes.yaxis, y.values)):
        if not layout.is_numeric(each):
            axis.set_ticks(range(len(each)), map(style.format_value, each.tolist()))
        places.append(each if layout.is_numeric(each) else np.arange(len(each)))
        edges.append(_edges(places[-1], axis, named=not layout.is_numeric(each)))
    axes.pcolormesh(*edges, shades, cmap=SHADES, norm=norm, rasterized=True)
    axes.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    return places


def _edges(places: Any, axis: Any, named: bool) -> Any:
    """Return the cells' edges, halfway between the positions on the axis's own scale.

    If no position is negative, the outermost edge stops at zero.
    """
    if axis.get_scale() == "log" and places.min() <= 0:
        raise Unsuitable(f"a logarithmic axis cannot show {places.min():g}; select other values")
    scale = axis.get_transform()
    padded = np.pad(scale.transform(places.astype(float)), 1, "reflect", reflect_type="odd")
    edges = scale.inverted().transform((padded[1:] + padded[:-1]) / 2)
    return edges if named or places.min() < 0 else edges.clip(0)
