"""The transition against a parameter, or against the size."""

import numpy as np
from matplotlib.figure import Figure

from nnsweep.analysis import Findings, layout
from nnsweep.analysis.crossing import line_through
from nnsweep.analysis.means import means_at
from nnsweep.figures import marks, slices, style
from nnsweep.figures.kinds import CapacityCurves, Extrapolation


def draw_capacity_curves(drawing: CapacityCurves, findings: Findings) -> Figure | None:
    transition, x = findings.transition, drawing.x
    table = findings.capacity and slices.restricted(findings.capacity, drawing.only)
    if table is None or transition is None or table.sizes.get(x, 0) < 2:
        return None
    table = slices.best_size(table, transition).sortby(x)
    if table[transition.name].isnull().all():
        return None
    series = slices.chosen(drawing.series, table)
    figure, panels = style.panels(slices.coordinates(table, x, series))
    for point, axes in panels:
        if transition.size in table.coords:
            axes.set_title(style.setting(point | {transition.size: table[transition.size].item()}))
        for curve, look in slices.series(table.sel(point), series):
            at = curve[x].values
            line = marks.theory_line(axes, transition.theory, curve, x, at, look)
            marks.guide_line(axes, drawing.guide, curve, x, at)
            marks.points(
                axes, at, curve, transition.name, linestyle="none" if line else ":", **look
            )
    labels = (style.label(name, findings.study) for name in (x, transition.name))
    return style.finish(figure, *labels)


def draw_extrapolation(drawing: Extrapolation, findings: Findings) -> Figure | None:
    table, transition = findings.capacity, findings.transition
    if table is None or transition is None or findings.summary.sizes.get(transition.size, 0) < 2:
        return None
    name, size, exponent = transition.name, transition.size, transition.exponent
    if drawing.of_mean:
        name, study = transition.observable, findings.study
        table = means_at(
            findings.replicas[transition.control].values, findings.replicas, study, transition
        )
        predicted = layout.evaluate(study.theory[name], {str(x): table[x] for x in table.coords})
        table = slices.without_repeats(
            table.assign({f"{name}_theory": predicted.broadcast_like(table)}), name, size
        )
    if table[name].isnull().all():
        return None
    sizes, series = table[size].values.astype(float), slices.chosen(drawing.series, table)
    figure, panels = style.panels(slices.coordinates(table, size, series))
    for point, axes in panels:
        for curve, look in slices.series(table.sel(point), series):
            values = curve[name].values
            fitted = np.isfinite(sizes) & np.isfinite(values)
            if has_line := transition.extrapolate and fitted.sum() > 1:
                limit, slope = line_through(sizes[fitted], exponent) @ values[fitted]
                reach = np.array([0, sizes[fitted].min() ** -exponent])
                axes.plot(reach, limit + slope * reach, color=look["color"], linewidth=0.8)
            joined = "none" if has_line else ":"
            marks.points(axes, sizes**-exponent, curve, name, linestyle=joined, **look)
            if np.isfinite(predicted := curve[f"{name}_theory"].values[0]):
                star: dict = {"markersize": 8, "markeredgecolor": "k", "markeredgewidth": 0.5}
                axes.plot(0, predicted, "*", color=look["color"], **star)
                axes.plot([], [], "k*", markersize=8, label="theory")
    y_label = style.label(f"{name}_mean" if drawing.of_mean else name, findings.study)
    return style.finish(figure, style.power(size, exponent), y_label)
