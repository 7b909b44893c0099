"""Finite-size scaling: the curves and their crossings, the extrapolation, and the collapse."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnsweep.analysis import Findings, layout
from nnsweep.figures import marks, slices, style
from nnsweep.figures.kinds import ScalingPanels

MAX_ROWS = 8


def draw_scaling(_drawing: ScalingPanels, findings: Findings) -> Figure | None:
    """A row of three panels for each point of the other axes."""
    if (table := findings.scaling) is None:
        return None
    y, x, size = table.observable, table.control, table.attrs["size"]
    others = slices.coordinates(table, size)
    places = list(np.ndindex(*map(len, others.values())))
    figure, rows = style.rows_of_three(min(len(places), MAX_ROWS))
    x_label, y_label = (style.label(name, findings.study) for name in (x, y))
    for place, (raw, line, scaled) in zip(places, rows, strict=False):
        point = {name: values[k] for (name, values), k in zip(others.items(), place, strict=True)}
        found = table.sel(point)
        for curve, look in slices.series(findings.summary.sel(point).sortby([x, size]), size):
            at = layout.realised(curve, findings.study)[x].values
            marks.points(raw, at, curve, y, linestyle=":", **look)
            shrink = curve[size].item() ** (1 / found["nu"].item())
            marks.points(scaled, (at - found["critical"].item()) * shrink, curve, y, **look)
        raw.set(title=style.setting(point), xlabel=x_label, ylabel=y_label)
        _extrapolation(line, found, size)
        line.set_ylabel(x_label)
        centre, N = style.symbol(x), style.symbol(size)
        centre = centre if centre.startswith("$") else "$x$"  # a word would not fit twice
        fitted = (
            f"{centre}$_c$ = {_plus_minus(found, 'critical')}\n$ν$ = {_plus_minus(found, 'nu')}"
        )
        scaled.set(title=fitted, xlabel=f"({centre} − {centre}$_c$) {N}$^{{1/ν}}$", ylabel=y_label)
    if len(places) > MAX_ROWS:
        figure.suptitle(f"the first {MAX_ROWS} of {len(places)} rows")
    return style.with_legend(figure)


def _extrapolation(axes: Axes, found: xr.Dataset, size: str) -> None:
    powers = found[size].values.astype(float) ** -found.exponent
    passage = f"passage through {found['level'].item():.3g}"
    marks.points(axes, powers, found, "midpoint", color="black", marker="o", label=passage)
    crossing: dict = {"color": "0.55", "marker": "s", "label": "crossing with the size before"}
    marks.points(axes, powers, found, "crossing", **crossing)
    marks.points(axes, 0, found, "limit", color="black", marker="*", markersize=7, label="limit")
    reach = np.array([0, powers.max()])
    axes.plot(
        reach, found["limit"].item() + found["slope"].item() * reach, color="black", linewidth=0.8
    )
    fit = found["limit_p_value"].item()
    title = f"limit = {_plus_minus(found, 'limit')}" + f"\nfit: $p$ = {fit:.2g}" * bool(fit >= 0)
    axes.set(title=title, xlabel=style.power(size, found.exponent))


def _plus_minus(found: xr.Dataset, name: str) -> str:
    arm = (found[f"{name}_high"] - found[f"{name}_low"]).item() / 2
    return "none" if found[name].isnull() else f"{found[name].item():.4g} ± {arm:.2g}"
