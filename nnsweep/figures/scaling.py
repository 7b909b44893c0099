"""Finite-size scaling: the curves and their crossings, the extrapolation, and the collapse."""

from textwrap import fill

import numpy as np
import xarray as xr

from nnsweep.analysis import Findings, layout
from nnsweep.analysis.scaling import NOT_CRITICAL
from nnsweep.figures import marks, slices, style
from nnsweep.figures.chart import Chart, Panel, Unsuitable, View
from nnsweep.figures.kinds import ScalingPanels

MAX_ROWS = 8


def draw_scaling(_drawing: ScalingPanels, findings: Findings, view: View) -> Chart:
    """Draw a row of three panels for each point of the other axes."""
    if (table := findings.scaling) is None:
        raise Unsuitable("the sweep has no `scaling`; from Python use nn.plot_scaling")
    y, x, size = table.observable, table.control, table.attrs["size"]
    points = slices.combinations(table, layout.other_axes(table, size))
    rows = min(len(points), MAX_ROWS)
    chart = Chart(view, (rows, 3), (style.PAGE_INCHES, 0.6 + 2.4 * rows))
    x_label, y_label = (style.label(name, findings.study) for name in (x, y))
    for point in points[:rows]:
        raw, line, scaled = (
            chart.add(point | {"": name}) for name in ("curves", "extrapolation", "collapse")
        )
        found = table.sel(point)
        critical, nu, power = (found[name].item() for name in ("critical", "nu", "size_power"))
        for curve, props in slices.series(findings.summary.sel(point).sortby([x, size]), [size]):
            at, N = layout.realised(curve, findings.study)[x].values, float(curve[size])
            marks.points(raw, at, curve, y, linestyle=":", **props)
            if np.isfinite(critical):
                shrunk = curve[[y, f"{y}_low", f"{y}_high"]] / N**power
                marks.points(scaled, (at - critical) * N ** (1 / nu), shrunk, y, **props)
        raw.axes.set(title=style.describe_point(point), xlabel=x_label, ylabel=y_label)
        _extrapolation(line, found, size)
        line.axes.set_ylabel(x_label)
        _label_collapse(scaled, found, y_label)
    if len(points) > MAX_ROWS:
        chart.figure.suptitle(f"the first {MAX_ROWS} of {len(points)} rows")
    return chart.finished()


def _extrapolation(panel: Panel, found: xr.Dataset, size: str) -> None:
    exponent = np.nan_to_num(found["limit_exponent"].item(), nan=found.exponent)
    powers = found[size].values.astype(float) ** -exponent
    routes = {
        "midpoint": (powers, "black", "o", f"passage through {found['level'].item():.3g}"),
        "crossing": (powers, "0.55", "s", "crossing with the size before"),
        "peak": (powers, "0.55", "^", "peak"),
        "limit": (0, "black", "*", "limit"),
    }
    for name, (at, colour, marker, label) in routes.items():
        if found[name].notnull().any():
            dot = 7 if marker == "*" else 3.2
            marks.points(panel, at, found, name, label=label, color=colour, marker=marker, ms=dot)
    reach = np.array([0, powers.max()])
    line = found["limit"].item() + found["slope"].item() * reach
    marks.line(panel, reach, line, "fit", color="black", linewidth=0.8)
    fit = found["limit_p_value"].item()
    title = f"limit = {_plus_minus(found, 'limit')}"
    if NOT_CRITICAL in found["note"].item():
        title += "\n(not the critical point)" * bool(found["limit"].notnull())
    elif fit >= 0 and exponent == found.exponent:
        title += f"\nfit: $p$ = {fit:.2g}"
    panel.axes.set(title=title, xlabel=style.power(size, exponent))
    panel.axes.set_xlim(-0.05 * powers.max(), 1.05 * powers.max())


def _label_collapse(panel: Panel, found: xr.Dataset, y_label: str) -> None:
    axes = panel.axes
    if found["critical"].isnull():
        why = found["note"].item().rpartition("collapse: ")[2]
        axes.text(0.5, 0.5, fill(f"No collapse: {why}", 26), ha="center", va="center", size="small")
        axes.set_axis_off()
        return
    x, N = style.symbol(found.control), style.symbol(found.attrs["size"])
    x = x if x.startswith("$") else "$x$"  # a long name would not fit into the label twice
    title = f"{x}$_c$ = {_plus_minus(found, 'critical')}\n$ν$ = {_plus_minus(found, 'nu')}"
    if power := found["size_power"].item():
        y_label += f" × {N}$^{{{-power:.3g}}}$"
    axes.set(title=title, xlabel=f"({x} − {x}$_c$) {N}$^{{1/ν}}$", ylabel=y_label)


def _plus_minus(found: xr.Dataset, name: str) -> str:
    value, half_width = (
        found[name].item(),
        (found[f"{name}_high"] - found[f"{name}_low"]).item() / 2,
    )
    return (
        "none"
        if np.isnan(value)
        else f"{value:.4g}" + f" ± {half_width:.2g}" * (not np.isnan(half_width))
    )
