"""What figures are made of: measured points with their intervals, and theory lines.

Each is recorded on its panel as it is drawn.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nnsweep.analysis import layout
from nnsweep.declarations import Formula
from nnsweep.figures import style
from nnsweep.figures.sheet import Panel

LINE_POINTS = 120
Look = dict[str, Any]
STAR: Look = {"marker": "*", "markersize": 8, "markeredgecolor": "k", "markeredgewidth": 0.5}


class Prediction(NamedTuple):
    """A formula's line for the curve with this look."""

    x: NDArray
    y: NDArray
    look: Look


def points(
    panel: Panel,
    at: Any,
    data: xr.Dataset,
    name: str,
    sideways: bool = False,
    shift: float = 0,
    **look: Any,
) -> None:
    """The variable `name`, with its interval if it has one.

    An end that is open is drawn as an arrow, and a point at which replicas gave up is hollow.
    """
    axes, value, order = panel.axes, np.atleast_1d(data[name]), -1 if sideways else 1
    bounded = f"{name}_low" in data
    low, high = (np.atleast_1d(data[name + end * bounded]) for end in ("_low", "_high"))
    place = dict(zip("xy"[::order], (at, value), strict=True))
    ends = {"low": low, "high": high} if bounded else {}
    panel.record("point", look.get("label", ""), **place, **ends)

    at = np.atleast_1d(at) if sideways else panel.places(at) + shift
    with np.errstate(invalid="ignore"):  # a value that is itself infinite
        arms = np.abs([value - low, high - value])
    open_ends = ~np.isfinite(arms) & np.isfinite(value)
    arms[~np.isfinite(arms)] = 0
    look = {"linestyle": "none", "elinewidth": 0.7, "markeredgewidth": 0.7, **look}
    if sideways:
        axes.errorbar(value, at, xerr=arms, **look)
    else:
        axes.errorbar(at, value, yerr=arms, **look)
    if "gave_up" in data and (hollow := np.broadcast_to(data["gave_up"] > 0, at.shape)).any():
        ring: Look = {"markerfacecolor": "white", "markeredgewidth": 0.7, "linestyle": "none"}
        shape = {key: look[key] for key in ("marker", "color")}
        axes.plot(at[hollow], value[hollow], zorder=2.5, **ring, **shape)
        axes.plot([], [], "o", color="black", label="step limit met", **ring)
    if not sideways:
        unsettled(panel, at, value, data)
    # Carets 8 to 11 start at the point and lead away from it.
    for is_open, caret in zip(open_ends, (8, 9) if sideways else (11, 10), strict=True):
        if is_open.any():
            arrow: Look = {"marker": caret, "markersize": 5, "linestyle": "none"}
            axes.plot(*(at[is_open], value[is_open])[::order], color=look["color"], **arrow)


def unsettled(panel: Panel, x: Any, y: Any, data: xr.Dataset) -> None:
    """Cross out the places at which most replicas have not equilibrated."""
    if "equilibrated" in data and (doubtful := data["equilibrated"].values < 0.5).any():
        x, y, doubtful = np.broadcast_arrays(x, y, doubtful)
        look: Look = {"markersize": 5, "markeredgewidth": 0.6, "zorder": 4}
        name = "not equilibrated"
        markers(panel, x[doubtful], y[doubtful], name, marker="x", color="k", label=name, **look)


def markers(panel: Panel, x: Any, y: Any, series: str, **look: Any) -> None:
    panel.record("marker", series, x=x, y=y)
    panel.axes.plot(x, y, linestyle="none", **look)


def line(panel: Panel, x: Any, y: Any, series: str, **look: Any) -> None:
    panel.record("line", series, x=x, y=y)
    panel.axes.plot(x, y, **look)


def in_legend(panel: Panel, name: str, **look: Any) -> None:
    """An entry in black, for something that is drawn in the colour of each curve."""
    panel.axes.plot([], [], color="black", label=name, **look)


def value_of(formula: Formula, data: xr.Dataset) -> NDArray:
    """The formula at the data's parameters."""
    return layout.evaluate(formula, {str(name): data[name] for name in data.coords}).values


def along(
    formula: Formula, data: xr.Dataset, x: str, span: Any, scale: str = "linear"
) -> tuple[NDArray, NDArray]:
    """The same on a fine grid of x over `span`. Whole numbers stay whole."""
    span = np.asarray(span)
    spaced = np.geomspace if scale == "log" and span.min() > 0 else np.linspace
    fine = spaced(span.min(), span.max(), LINE_POINTS)
    if span.dtype.kind in "iu":
        fine = np.unique(fine.round().astype(int))
    parameters = {str(name): data[name] for name in data.coords}
    parameters[x] = xr.DataArray(fine, dims="(fine)")
    return fine, layout.evaluate(formula, parameters).broadcast_like(parameters[x]).values


def theory_lines(panel: Panel, predictions: Sequence[Prediction], name: str, **look: Any) -> None:
    """Each in the colour of its curve. A line that several curves share is black."""
    for (x, y, _), colour, series in _distinct(predictions):
        title = series if name == "theory" else style.joined(name, series)
        if panel.categories:
            panel.record("marker", title or name, x=x, y=y)
            panel.axes.plot(panel.places(x), y, "_", color=colour, markersize=14)
        else:
            line(panel, x, y, title or name, color=colour, zorder=3, **look)
        in_legend(panel, name, **look)


def upright_lines(panel: Panel, predictions: Sequence[Prediction], name: str) -> list[float]:
    """Dashed, at each prediction's one value. Returns those values."""
    found = _distinct(predictions)
    for (_, place, _), colour, series in found:
        panel.record("upright line", style.joined(name, series), x=place)
        panel.axes.axvline(place.item(), color=colour, linestyle="--", linewidth=0.8)
        in_legend(panel, name, linestyle="--")
        if colour == "black" and len(found) > 1:  # only the names can say whose it is
            look: Look = {"rotation": 90, "ha": "right", "ma": "left", "size": "x-small"}
            look |= {"transform": panel.axes.get_xaxis_transform(), "clip_on": True}
            panel.axes.text(place.item(), 0.22, series.replace("; ", "\n"), **look)
    return [each.y.item() for each, _, _ in found]


def _distinct(predictions: Sequence[Prediction]) -> list[tuple[Prediction, Any, str]]:
    """Those that have a value, each once, with its colour and the names of its curves."""
    groups: dict[bytes, list[Prediction]] = {}
    for each in predictions:
        if np.isfinite(each.y).any():
            key = repr(np.ravel(each.x).tolist()).encode() + np.round(each.y, 9).tobytes()
            groups.setdefault(key, []).append(each)
    return [
        (
            first,
            "black" if rest else first.look["color"],
            "; ".join(each.look["label"] for each in (first, *rest)),
        )
        for first, *rest in groups.values()
    ]
