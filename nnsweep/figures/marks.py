"""The elements of a figure: measured points with their intervals, and lines from theory.

Each function also records what it draws on the panel, for the figure's CSV.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nnsweep.analysis import layout
from nnsweep.declarations import Formula
from nnsweep.figures import style
from nnsweep.figures.chart import Panel

LINE_POINTS = 120
Props = dict[str, Any]
"""Matplotlib's keyword arguments for one curve, such as its colour, marker and label."""
STAR: Props = {"marker": "*", "markersize": 8, "markeredgecolor": "k", "markeredgewidth": 0.5}


class Prediction(NamedTuple):
    """A line from theory, with the properties of the curve that it belongs to."""

    x: NDArray
    y: NDArray
    props: Props


def points(
    panel: Panel,
    at: Any,
    data: xr.Dataset,
    name: str,
    horizontal: bool = False,
    shift: float = 0,
    **props: Any,
) -> None:
    """Draw the variable `name` at the positions `at`, with error bars if it has an interval.

    An open end of an interval is drawn as an arrow, and a point at which replicas gave up is
    hollow.
    """
    axes, value, order = panel.axes, np.atleast_1d(data[name]), -1 if horizontal else 1
    bounded = f"{name}_low" in data
    low, high = (np.atleast_1d(data[name + end * bounded]) for end in ("_low", "_high"))
    place = dict(zip("xy"[::order], (at, value), strict=True))
    ends = {"low": low, "high": high} if bounded else {}
    panel.record("point", props.get("label", ""), **place, **ends)

    at = np.atleast_1d(at) if horizontal else panel.places(at) + shift
    with np.errstate(invalid="ignore"):  # a value that is itself infinite
        errors = np.abs([value - low, high - value])
    open_ends = ~np.isfinite(errors) & np.isfinite(value)
    errors[~np.isfinite(errors)] = 0
    props = {"linestyle": "none", "elinewidth": 0.7, "markeredgewidth": 0.7, **props}
    if horizontal:
        axes.errorbar(value, at, xerr=errors, **props)
    else:
        axes.errorbar(at, value, yerr=errors, **props)
    if "gave_up" in data and (hollow := np.broadcast_to(data["gave_up"] > 0, at.shape)).any():
        ring: Props = {"markerfacecolor": "white", "markeredgewidth": 0.7, "linestyle": "none"}
        shape = {key: props[key] for key in ("marker", "color")}
        axes.plot(at[hollow], value[hollow], zorder=2.5, **ring, **shape)
        axes.plot([], [], "o", color="black", label="step limit met", **ring)
    if not horizontal:
        mark_not_equilibrated(panel, at, value, data)
    # Matplotlib's markers 8 to 11 are arrowheads that point left, right, up and down.
    for is_open, caret in zip(open_ends, (8, 9) if horizontal else (11, 10), strict=True):
        if is_open.any():
            arrow: Props = {"marker": caret, "markersize": 5, "linestyle": "none"}
            axes.plot(*(at[is_open], value[is_open])[::order], color=props["color"], **arrow)


def mark_not_equilibrated(panel: Panel, x: Any, y: Any, data: xr.Dataset) -> None:
    """Put a cross on the points at which most replicas have not equilibrated."""
    if "equilibrated" in data and (doubtful := data["equilibrated"].values < 0.5).any():
        x, y, doubtful = np.broadcast_arrays(x, y, doubtful)
        props: Props = {"markersize": 5, "markeredgewidth": 0.6, "zorder": 4}
        name = "not equilibrated"
        markers(panel, x[doubtful], y[doubtful], name, marker="x", color="k", label=name, **props)


def markers(panel: Panel, x: Any, y: Any, series: str, **props: Any) -> None:
    panel.record("marker", series, x=x, y=y)
    panel.axes.plot(x, y, linestyle="none", **props)


def line(panel: Panel, x: Any, y: Any, series: str, **props: Any) -> None:
    panel.record("line", series, x=x, y=y)
    panel.axes.plot(x, y, **props)


def in_legend(panel: Panel, name: str, **props: Any) -> None:
    """Add a black legend entry for something that is drawn in the colour of each curve."""
    panel.axes.plot([], [], color="black", label=name, **props)


def value_of(formula: Formula, data: xr.Dataset) -> NDArray:
    """Evaluate a formula at the data's parameters."""
    return layout.evaluate(formula, layout.parameters(data)).values


def evaluate_along(
    formula: Formula, data: xr.Dataset, x: str, span: Any, scale: str = "linear"
) -> tuple[NDArray, NDArray]:
    """Evaluate a formula on a fine grid of x over `span`. If x is an integer, so is the grid."""
    span = np.asarray(span)
    spaced = np.geomspace if scale == "log" and span.min() > 0 else np.linspace
    fine = spaced(span.min(), span.max(), LINE_POINTS)
    if span.dtype.kind in "iu":
        fine = np.unique(fine.round().astype(int))
    parameters = layout.parameters(data)
    parameters[x] = xr.DataArray(fine, dims="(fine)")
    return fine, layout.evaluate(formula, parameters).broadcast_like(parameters[x]).values


def theory_lines(panel: Panel, predictions: Sequence[Prediction], name: str, **props: Any) -> None:
    """Draw each prediction in the colour of its curve, or in black if several curves share it."""
    for (x, y, _), colour, series in _distinct(predictions):
        title = series if name == "theory" else style.join_labels(name, series)
        if panel.categories:
            panel.record("marker", title or name, x=x, y=y)
            panel.axes.plot(panel.places(x), y, "_", color=colour, markersize=14)
        else:
            line(panel, x, y, title or name, color=colour, zorder=3, **props)
        in_legend(panel, name, **props)


def vertical_lines(panel: Panel, predictions: Sequence[Prediction], name: str) -> list[float]:
    """Draw a dashed vertical line at each prediction's value, and return those values."""
    found = _distinct(predictions)
    for (_, place, _), colour, series in found:
        panel.record("upright line", style.join_labels(name, series), x=place)
        panel.axes.axvline(place.item(), color=colour, linestyle="--", linewidth=0.8)
        in_legend(panel, name, linestyle="--")
        if colour == "black" and len(found) > 1:
            # The colour does not show which curves share this line, so it gets their names.
            props: Props = {"rotation": 90, "ha": "right", "ma": "left", "size": "x-small"}
            props |= {"transform": panel.axes.get_xaxis_transform(), "clip_on": True}
            panel.axes.text(place.item(), 0.22, series.replace("; ", "\n"), **props)
    return [each.y.item() for each, _, _ in found]


def _distinct(predictions: Sequence[Prediction]) -> list[tuple[Prediction, Any, str]]:
    """Return each distinct prediction that has a value, with its colour and its curves' labels."""
    groups: dict[bytes, list[Prediction]] = {}
    for each in predictions:
        if np.isfinite(each.y).any():
            key = repr(np.ravel(each.x).tolist()).encode() + np.round(each.y, 9).tobytes()
            groups.setdefault(key, []).append(each)
    return [
        (
            first,
            "black" if rest else first.props["color"],
            "; ".join(each.props["label"] for each in (first, *rest)),
        )
        for first, *rest in groups.values()
    ]
