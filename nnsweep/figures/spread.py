"""Figures that show every replica of a few points, side by side."""

from dataclasses import replace

import numpy as np

from nnsweep.analysis import Findings, layout
from nnsweep.figures import marks, slices, style
from nnsweep.figures.chart import Chart, View
from nnsweep.figures.kinds import Spread
from nnsweep.figures.marks import Props

MAX_DOTS = 200


def draw_spread(drawing: Spread, findings: Findings, view: View) -> Chart:
    study, x, name = findings.study, drawing.x, drawing.y
    slices.require_observable(findings, name)
    dots = findings.replicas[name].isel(replica=slice(MAX_DOTS))
    data = findings.summary.assign({"(dots)": dots}).reset_index("replica", drop=True)
    data = data.expand_dims(x) if x in data.coords and x not in data.sizes else data
    slices.require_axis(data, x)
    series, values = slices.choose_series(drawing.series, data), data[x].values
    y = f"{name}_median" if name in study.medians else name

    view = replace(view, yscale=view.yscale or ("log" if drawing.logarithmic else None))
    chart = Chart.over(slices.coordinates(data, x, *series), view, share_y=False)
    for panel in chart.panels:
        panel.set_categories(values.tolist())
        curves, axes = list(slices.series(data.sel(panel.point), series)), panel.axes
        width = 0.7 / len(curves)
        for k, (curve, props) in enumerate(curves):
            shift, colour = (k - (len(curves) - 1) / 2) * width, props["color"]
            at = panel.places(values) + shift
            if not layout.is_boolean(dots):
                each = curve["(dots)"].transpose(x, "replica").values
                scattered = at[:, None] + width * np.linspace(-0.4, -0.1, each.shape[1])
                axes.plot(
                    scattered.ravel(), each.ravel(), ".", color=colour, alpha=0.45, ms=5, mew=0
                )
                panel.record("marker", props["label"], x=values.repeat(each.shape[1]), y=each)
            marks.points(panel, values, curve, y, shift=shift, markersize=4.5, **props)
            if f"{name}_theory" in curve and (theory := curve[f"{name}_theory"]).notnull().any():
                known, star = study.labels.get("theory", "theory"), Props(marks.STAR, ls="none")
                axes.plot(at + width / 5, theory, color=colour, **star)
                panel.record("marker", style.join_labels(known, props["label"]), x=values, y=theory)
                marks.in_legend(panel, known, **star)
        if axes.get_yscale() == "linear" and not (dots < 0).any():
            # An axis that starts at zero does not exaggerate small differences.
            top = 1.05 * max(axes.dataLim.y1, 0.01)
            axes.set_ylim(-0.03 * top, top)
    return chart.labelled(style.label(x, study), style.label(name, study))
