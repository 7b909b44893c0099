"""Phase diagrams: a map of what was measured, under the lines from theory."""

from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from nnsweep.analysis import Findings, layout
from nnsweep.figures import marks, slices, style
from nnsweep.figures.kinds import Map, PhaseDiagram

THRESHOLDS = 120
# Without the darkest blues, so that lines and text stay legible.
SHADES = ListedColormap(mpl.colormaps["Blues"](np.linspace(0, 0.62, 128))).with_extremes(bad="0.8")


def draw_phase_diagram(drawing: PhaseDiagram, findings: Findings) -> Figure | None:
    transition, y = findings.transition, drawing.y
    if (
        transition is None
        or findings.capacity is None
        or drawing.observable not in findings.replicas
    ):
        return None
    x, size = transition.control, transition.size
    if findings.replicas.sizes[x] < 2 or "precision" in findings.replicas.attrs:
        return None
    replicas = slices.largest_size(findings.replicas.sortby(x), size)
    replicas = replicas.isel({y: 0}, missing_dims="ignore")
    capacity = slices.best_size(findings.capacity, transition)
    highest = replicas[drawing.observable].fillna(0).median("replica").max()
    top = max(float(highest), 1.15 * float(capacity[y].max())) or 1.0
    thresholds = xr.DataArray(np.linspace(0, top, THRESHOLDS), dims="threshold")

    figure, panels = style.panels(slices.coordinates(replicas, x))
    for point, axes in panels:
        panel, measured = replicas.sel(point), capacity.sel(point)
        loads = layout.realised(panel, findings.study)[x]
        above = (panel[drawing.observable] > thresholds).sum("replica")
        _shade(axes, loads, thresholds, above / layout.computed(panel).sum("replica"))
        if transition.theory:
            fine, line = marks.prediction(transition.theory, measured, y, thresholds.values)
            axes.plot(line, fine, color="black", label="theory")
        name = style.setting({size: measured[size].item()}) if size in measured.coords else ""
        look = style.look(1, 2) | {"label": f"measured, {name}", "zorder": 4, "markersize": 4}
        marks.points(axes, measured[y], measured, transition.name, sideways=True, **look)
        axes.set(xlim=(loads.min(), loads.max()), ylim=(-0.03 * top, top))
        axes.text(0.03, 0.05, drawing.phases[0], transform=axes.transAxes)
        axes.text(0.95, 0.9, drawing.phases[1], transform=axes.transAxes, ha="right")
    return _finish(figure, findings, replicas, x, y, transition.observable)


def draw_map(drawing: Map, findings: Findings) -> Figure | None:
    data, x, y = findings.summary, drawing.x, drawing.y
    if min(data.sizes.get(x, 0), data.sizes.get(y, 0)) < 2 or drawing.observable not in data:
        return None
    data = slices.largest_size(data.sortby([x, y]), _size(findings))
    figure, panels = style.panels(slices.coordinates(data, x, y))
    for point, axes in panels:
        panel = data.sel(point)
        real = layout.realised(panel, findings.study)
        _shade(axes, real[x], real[y], panel[drawing.observable])
        marks.unsettled(axes, real[x].values, real[y].values[:, None], panel.transpose(y, x, ...))
        # The outer cells reach half a step beyond the grid, but not across zero.
        (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
        left, bottom = (
            max(end, min(0, data[name].min().item())) for end, name in ((left, x), (bottom, y))
        )
        divided = False
        for line, dashes in zip(drawing.lines, ("-", "--", "-.", ":"), strict=False):
            fine, places = marks.prediction(line.formula, panel.isel({x: 0}), y, [bottom, top])
            if not np.isnan(places).all():
                places, divided = np.where(places > 0, places, np.nan), True
                axes.plot(places, fine, color="black", linestyle=dashes, label=line.label)
        axes.set(xlim=(left, right), ylim=(bottom, top))
        for name, across, up in drawing.phases:
            if divided and left < across < right and bottom < up < top:
                axes.text(across, up, name, ha="center", va="center", fontsize=9, clip_on=True)
    return _finish(figure, findings, data, x, y, drawing.observable)


def _shade(axes: Axes, x: xr.DataArray, y: xr.DataArray, values: xr.DataArray) -> None:
    shades = values.transpose(*y.dims, *x.dims)
    mesh = axes.pcolormesh(x, y, shades, cmap=SHADES, vmin=0, vmax=1, rasterized=True)
    mesh.centres = x.values, y.values  # type: ignore[attr-defined]


def _size(findings: Findings) -> str:
    return findings.transition.size if findings.transition else "N"


def _finish(figure: Figure, findings: Findings, data: Any, x: str, y: str, shaded: str) -> Figure:
    title, size = style.label(shaded, findings.study), _size(findings)
    if size in data.coords:
        title += ", " + style.setting({size: data[size].item()})
    figure.colorbar(figure.axes[0].collections[0], ax=figure.axes, label=title, pad=0.02)
    return style.finish(figure, *(style.label(name, findings.study) for name in (x, y)))
