"""Every replica of a few points, side by side."""

import numpy as np
from matplotlib.figure import Figure

from nnsweep.analysis import Findings, layout
from nnsweep.figures import marks, slices, style
from nnsweep.figures.kinds import Spread

MAX_DOTS = 200


def draw_spread(drawing: Spread, findings: Findings) -> Figure | None:
    study, x, name = findings.study, drawing.x, drawing.y
    if name not in findings.replicas or x not in findings.summary.coords:
        return None
    dots = findings.replicas[name].isel(replica=slice(MAX_DOTS))
    data = findings.summary.assign({"(dots)": dots}).reset_index("replica", drop=True)
    data = data if x in data.sizes else data.expand_dims(x)
    series, places = slices.chosen(drawing.series, data), np.arange(data.sizes[x])
    y = f"{name}_median" if name in study.medians else name

    figure, panels = style.panels(slices.coordinates(data, x, series), share_y=False)
    for point, axes in panels:
        curves = list(slices.series(data.sel(point), series))
        width = 0.7 / len(curves)
        for k, (curve, look) in enumerate(curves):
            at = places + (k - (len(curves) - 1) / 2) * width
            if not layout.is_boolean(dots):
                scattered = at[:, None] + width * np.linspace(-0.4, -0.1, dots.sizes["replica"])
                values = curve["(dots)"].transpose(x, "replica")
                faint: dict = {"color": look["color"], "alpha": 0.45, "ms": 5, "mew": 0}
                axes.plot(scattered.ravel(), values.values.ravel(), ".", **faint)
            marks.points(axes, at, curve, y, markersize=4.5, **look)
            if f"{name}_theory" in curve and curve[f"{name}_theory"].notnull().any():
                known = study.labels.get("theory", "theory")
                axes.plot(at + width / 5, curve[f"{name}_theory"], "k*", markersize=7, label=known)
        if not drawing.logarithmic and (dots >= 0).all():  # from zero, so that sizes compare
            top = 1.05 * max(axes.dataLim.y1, 0.01)
            axes.set_ylim(-0.03 * top, top)
        axes.categories = data[x].values.tolist()  # type: ignore[attr-defined]
        axes.set_xticks(places, map(style.written, data[x].values.tolist()))
        axes.set(xlim=(-0.6, len(places) - 0.4), yscale="log" if drawing.logarithmic else "linear")
    return style.finish(figure, style.label(x, study), style.label(name, study))
