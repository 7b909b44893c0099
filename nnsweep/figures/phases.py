"""Phase diagrams: a map of what was measured, under the line from theory."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from nnsweep.analysis import Findings, layout
from nnsweep.declarations import PhaseDiagram
from nnsweep.figures import marks, style
from nnsweep.figures.curves import best_size

THRESHOLDS = 120


def draw_phase_diagram(drawing: PhaseDiagram, findings: Findings) -> Figure | None:
    transition, experiment, y = findings.transition, findings.experiment, drawing.y
    if transition is None or findings.capacity is None:
        return None
    x, size = transition.control, transition.size
    if findings.replicas.sizes[x] < 2:
        return None
    replicas = findings.replicas.sortby(x)
    if size in replicas.sizes:
        replicas = replicas.sel({size: replicas[size].max()})
    replicas = replicas.isel({y: 0}, missing_dims="ignore")
    capacity = best_size(findings.capacity, transition)
    highest = replicas[drawing.observable].fillna(0).median("replica").max()
    top = max(float(highest), 1.15 * float(capacity[y].max())) or 1.0
    thresholds = xr.DataArray(np.linspace(0, top, THRESHOLDS), dims="threshold")

    figure, panels = style.panels(marks.coordinates(replicas, x))
    for point, axes in panels:
        panel, measured = replicas.sel(point), capacity.sel(point)
        loads = layout.realised(panel, experiment)[x]
        above = (panel[drawing.observable] > thresholds).sum("replica")
        fraction = (above / layout.computed(panel).sum("replica")).transpose("threshold", x)
        mesh = axes.pcolormesh(
            loads, thresholds, fraction, cmap="Blues", vmin=0, vmax=1.6, rasterized=True
        )
        if transition.theory:
            fine, line = marks.prediction(transition.theory, measured, y, thresholds.values)
            axes.plot(line, fine, color="black", label="theory", scalex=False)
        name = style.setting({size: measured[size].item()}) if size in measured.coords else ""
        look = style.look(1, 2) | {"label": f"measured, {name}", "zorder": 4, "markersize": 4}
        marks.points(axes, measured[y], measured, transition.name, sideways=True, **look)
        axes.set(xlim=(loads.min(), loads.max()), ylim=(-0.03 * top, top))
        axes.text(0.03, 0.05, drawing.phases[0], transform=axes.transAxes)
        axes.text(0.95, 0.9, drawing.phases[1], transform=axes.transAxes, ha="right")

    title = style.label(transition.observable, experiment)
    if size in replicas.coords:
        title += ", " + style.setting({size: replicas[size].item()})
    bar = figure.colorbar(mesh, ax=figure.axes, label=title, pad=0.02)
    bar.ax.set_ylim(0, 1)  # the darkest blues are left out, so that lines and text stay legible
    return style.finish(figure, style.label(x, experiment), style.label(y, experiment))
