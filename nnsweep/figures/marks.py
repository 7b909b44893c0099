"""What figures are made of: measured points with their intervals, and theory lines."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from numpy.typing import NDArray

from nnsweep.analysis import layout
from nnsweep.declarations import Formula
from nnsweep.figures.kinds import Guide
from nnsweep.figures.style import plain

LINE_POINTS = 120


def points(
    axes: Axes, at: Any, data: xr.Dataset, name: str, sideways: bool = False, **look: Any
) -> None:
    """The variable `name` with its interval.

    An end that is open is drawn as an arrow, and a point at which replicas gave up is hollow.
    """
    at = np.atleast_1d(at)
    at = [plain(each) for each in at] if at.dtype.kind not in "iuf" else at
    value, low, high = (np.atleast_1d(data[name + end]) for end in ("", "_low", "_high"))
    arms = np.abs([value - low, high - value])
    open_ends = ~np.isfinite(arms) & np.isfinite(value)
    arms[~np.isfinite(arms)] = 0
    look = {"linestyle": "none", "elinewidth": 0.7, "markeredgewidth": 0.7, **look}
    if sideways:
        axes.errorbar(value, at, xerr=arms, **look)
    else:
        axes.errorbar(at, value, yerr=arms, **look)
    if "gave_up" in data and (hollow := np.atleast_1d(data["gave_up"]) > 0).any():
        ring = {"marker": look["marker"], "markerfacecolor": "white", "markeredgewidth": 0.7}
        axes.plot(
            np.asarray(at)[hollow], value[hollow], ls="", color=look["color"], zorder=2.5, **ring
        )
        axes.plot(
            [], [], "ko", markerfacecolor="white", markeredgewidth=0.7, label="step limit met"
        )
    if not sideways:
        unsettled(axes, at, value, data)
    for is_open, arrow in zip(open_ends, (4, 5) if sideways else (7, 6), strict=True):
        if is_open.any():
            place = (np.asarray(at)[is_open], value[is_open])[:: -1 if sideways else 1]
            # Carets 8 to 11 start at the point and lead away from it.
            axes.plot(*place, marker=arrow + 4, markersize=5, linestyle="none", color=look["color"])


def unsettled(axes: Axes, x: Any, y: Any, data: xr.Dataset) -> None:
    """Cross out the places at which most replicas have not equilibrated."""
    if "equilibrated" in data and (doubtful := data["equilibrated"].values < 0.5).any():
        x, y, doubtful = np.broadcast_arrays(x, y, doubtful)
        look: dict[str, Any] = {"markersize": 5, "markeredgewidth": 0.6, "zorder": 4}
        axes.plot(x[doubtful], y[doubtful], "kx", label="not equilibrated", **look)


def prediction(
    formula: Formula, data: xr.Dataset, x: str | None = None, span: Any = None
) -> tuple[NDArray, NDArray]:
    """The formula at the data's parameters, along a fine grid of x over `span`."""
    parameters = {str(name): data[name] for name in data.coords}
    if x is None:
        return np.array([]), layout.evaluate(formula, parameters).values
    fine = xr.DataArray(np.linspace(np.min(span), np.max(span), LINE_POINTS), dims="fine")
    return fine.values, layout.evaluate(formula, parameters | {x: fine}).broadcast_like(fine).values


def name_theory(axes: Axes, linestyle: str = "-", name: str = "theory") -> None:
    axes.plot([], [], color="black", linestyle=linestyle, label=name)


def theory_line(
    axes: Axes, theory: Formula | None, curve: xr.Dataset, x: str, span: NDArray, look: dict
) -> bool:
    """Draw the theory for this curve in its colour, and say whether there is any."""
    drawn = _line(axes, theory, curve, x, span, color=look["color"], zorder=3)
    if drawn:
        name_theory(axes)
    return drawn


def guide_line(axes: Axes, guide: Guide | None, curve: xr.Dataset, x: str, span: NDArray) -> None:
    if guide:
        _line(axes, guide.formula, curve, x, span, color="black", linestyle="--", label=guide.label)


def upright_lines(axes: Axes, guide: Guide, panel: xr.Dataset) -> NDArray:
    """Mark the values of x that the formula gives, and return them."""
    places = np.unique(prediction(guide.formula, panel)[1])
    for place in places[np.isfinite(places)]:
        axes.axvline(place, color="black", linestyle="--", linewidth=0.8)
        name_theory(axes, "--", guide.label)
    for name in panel.dims:
        if len(places) > 1 and panel[name].dtype.kind not in "biuf":
            _name_lines(axes, guide.formula, panel, name)
    return places[np.isfinite(places)]


def _name_lines(axes: Axes, formula: Formula, panel: xr.Dataset, name: Any) -> None:
    """Write along each line the values that it is for, such as rules."""
    owners: dict[float, list[str]] = {}
    for value in panel[name].values:
        places = np.unique(prediction(formula, panel.sel({name: value}))[1])
        for place in places[np.isfinite(places)]:
            owners.setdefault(round(place, 6), []).append(plain(str(value)))
    look: dict = {"rotation": 90, "ha": "right", "ma": "left", "size": "x-small", "clip_on": True}
    for place, names in owners.items():
        axes.text(place, 0.22, "\n".join(names), transform=axes.get_xaxis_transform(), **look)


def _line(
    axes: Axes, formula: Formula | None, curve: xr.Dataset, x: str, span: NDArray, **look: Any
) -> bool:
    if formula is None or span.dtype.kind not in "iuf":
        return False
    fine, predicted = prediction(formula, curve, x, span)
    if np.isnan(predicted).all():
        return False
    axes.plot(fine, predicted, **look)
    return True
