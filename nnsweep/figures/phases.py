"""Maps of what was measured over two parameters, under the lines from theory."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.colors import ListedColormap, Normalize

from nnsweep.analysis import Findings, layout
from nnsweep.declarations import Transition
from nnsweep.figures import marks, slices, style
from nnsweep.figures.kinds import Guide, Map, PhaseDiagram
from nnsweep.figures.layers import Layer
from nnsweep.figures.sheet import Panel, Sheet, Unsuitable, View

THRESHOLDS = 120
# Without the darkest blues, so that lines and text stay legible.
SHADES = ListedColormap(mpl.colormaps["Blues"](np.linspace(0, 0.62, 128))).with_extremes(bad="0.8")


def draw_phase_diagram(drawing: PhaseDiagram, findings: Findings, view: View) -> Sheet:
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

    sheet = Sheet.over(slices.coordinates(replicas, x), view)
    for panel in sheet.panels:
        data, measured, axes = replicas.sel(panel.point), capacity.sel(panel.point), panel.axes
        loads = layout.realised(data, findings.study)[x]
        above = (data[drawing.observable] > thresholds).sum("replica")
        _shade(
            panel, loads, thresholds, above / layout.computed(data).sum("replica"), Normalize(0, 1)
        )
        if transition.theory:
            theory_boundary(panel, Guide("theory", transition.theory), measured, y, (0, top), True)
        measured_boundary(panel, measured, transition, y, sideways=True)
        axes.set(xlim=(loads.min(), loads.max()), ylim=(-0.03 * top, top))
        axes.text(0.03, 0.05, drawing.phases[0], transform=axes.transAxes)
        axes.text(0.95, 0.9, drawing.phases[1], transform=axes.transAxes, ha="right")
    title = style.label(transition.observable, findings.study)
    return finish_map(sheet, findings, replicas, x, y, title)


def draw_map(drawing: Map, findings: Findings, view: View) -> Sheet:
    if findings.transition and drawing.observable == findings.transition.name:
        table, transition = slices.require_capacity(findings)
        layer = Layer.of_capacity(findings, slices.best_size(table, transition), transition)
    else:
        layer = Layer.of_summary(findings, drawing.observable)
    data, x, y = slices.largest_size(layer.data, findings.size), drawing.x, drawing.y
    sheet = shaded_sheet(layer, data, x, y, view)
    for panel in sheet.panels:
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
    return finish_map(sheet, findings, data, x, y, layer.title)


def shaded_sheet(
    layer: Layer, data: xr.Dataset, x: str, y: str, view: View, panels: Sequence[str] = ()
) -> Sheet:
    """The layer's column over x and y, on one scale of shades in all panels."""
    for name in (x, y):
        slices.require_axis(data, name, 2)
    data = data.sortby([name for name in (x, y) if data[name].dtype.kind in "iuf"])
    known = data[layer.column].values[np.isfinite(data[layer.column].values)]
    if not len(known):
        raise Unsuitable(f"{layer.column} is NaN at every point")
    is_share = known.min() > -0.1 and 0.5 < known.max() <= 1
    norm = Normalize(0, 1) if is_share else Normalize(known.min(), known.max())
    coordinates = slices.coordinates(data, x, y)
    sheet = Sheet.over(
        {name: coordinates[name] for name in panels if name in coordinates} | coordinates, view
    )
    for panel in sheet.panels:
        point = data.sel(panel.point).transpose(y, x)
        across, up = _shade(
            panel, layer.real(point, x), layer.real(point, y), point[layer.column], norm
        )
        marks.unsettled(panel, across, up[:, None], point)
    return sheet


def theory_boundary(
    panel: Panel,
    guide: Guide,
    data: xr.Dataset,
    along: str,
    span: Any,
    sideways: bool,
    dashes: str = "-",
) -> bool:
    """A formula over a span of one of the map's axes. Returns whether it has any value."""
    axis, look = panel.axes.yaxis if sideways else panel.axes.xaxis, marks.Look(linestyle=dashes)
    if data[along].dtype.kind in "iuf":
        places, values = marks.along(guide.formula, data, along, span, axis.get_scale())
    else:
        places, look = np.arange(len(span)), {"linestyle": "none", "marker": "*", "markersize": 7}
        values = np.broadcast_to(marks.value_of(guide.formula, data), places.shape)
    # Where a phase has ended, its line would run along the map's edge.
    values = np.where(values == 0, np.nan, values)
    if drawn := bool(np.isfinite(values).any()):
        x, y = (values, places) if sideways else (places, values)
        marks.line(panel, x, y, guide.label, color="black", label=guide.label, **look)
    return drawn


def measured_boundary(
    panel: Panel, table: xr.Dataset, transition: Transition, along: str, sideways: bool
) -> None:
    size, at = transition.size, table[along].values
    one_size = size in table.coords and size not in table.sizes
    label = "measured" + (f", {style.setting({size: table[size].item()})}" if one_size else "")
    look: marks.Look = style.look(1, 2) | {"label": label, "zorder": 4, "markersize": 4}
    at = at if at.dtype.kind in "iuf" else np.arange(len(at))
    marks.points(panel, at, table, transition.name, sideways, **look)


def finish_map(
    sheet: Sheet, findings: Findings, data: xr.Dataset, x: str, y: str, title: str
) -> Sheet:
    if (size := findings.size) in data.coords and size not in data.sizes:
        title += ", " + style.setting({size: data[size].item()})
    every = [panel.axes for panel in sheet.panels]
    mesh = next(each for each in reversed(every[0].collections) if each.get_cmap() is SHADES)
    sheet.figure.colorbar(mesh, ax=every, label=title, pad=0.02)
    return sheet.labelled(*(style.label(name, findings.study) for name in (x, y)))


def _shade(
    panel: Panel, x: xr.DataArray, y: xr.DataArray, values: xr.DataArray, norm: Normalize
) -> list[Any]:
    """Returns the places of the cells along x and y. Values that are no numbers stand at 0, 1, …"""
    shades, axes = values.transpose(*y.dims, *x.dims).values, panel.axes
    across, up = np.meshgrid(x.values, y.values)
    panel.record("cell", x=across, y=up, value=shades)
    places, edges = [], []
    for axis, each in ((axes.xaxis, x.values), (axes.yaxis, y.values)):
        if each.dtype.kind not in "iuf":
            axis.set_ticks(range(len(each)), map(style.written, each.tolist()))
        places.append(each if each.dtype.kind in "iuf" else np.arange(len(each)))
        edges.append(_edges(places[-1], axis, named=each.dtype.kind not in "iuf"))
    axes.pcolormesh(*edges, shades, cmap=SHADES, norm=norm, rasterized=True)
    axes.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    return places


def _edges(places: Any, axis: Any, named: bool) -> Any:
    """Halfway between the places, on the axis's scale. The outer cells do not cross zero."""
    if axis.get_scale() == "log" and places.min() <= 0:
        raise Unsuitable(f"a logarithmic axis cannot show {places.min():g}; select other values")
    scale = axis.get_transform()
    padded = np.pad(scale.transform(places.astype(float)), 1, "reflect", reflect_type="odd")
    edges = scale.inverted().transform((padded[1:] + padded[:-1]) / 2)
    return edges if named or places.min() < 0 else edges.clip(0)
