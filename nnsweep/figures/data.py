"""The numbers in a figure, read back from what is drawn, so that the two cannot differ."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

COLUMNS = ["panel", "mark", "series", "x", "y", "low", "high", "value"]


def figure_data(figure: Figure) -> pd.DataFrame:
    """A row for each point, each vertex of a line, and each cell of a map or a picture."""
    parts = [
        pd.DataFrame(marks | {"panel": _text(axes.get_title())})
        for axes in figure.axes
        if axes.get_label() != "<colorbar>"
        for marks in (*_points_and_lines(axes), *_cells(axes))
    ]
    return pd.concat(parts).reindex(columns=COLUMNS) if parts else pd.DataFrame(columns=COLUMNS)


def _points_and_lines(axes: Axes) -> Iterator[dict[str, Any]]:
    by_colour, with_bars = {}, set()
    for container in axes.containers:
        dots, _, (bars,) = container.lines  # type: ignore[attr-defined]
        name = by_colour[to_hex(dots.get_color())] = _text(container.get_label())
        with_bars.add(dots)
        along = int(container.has_yerr)  # type: ignore[attr-defined]
        ends = [bar[:, along] if len(bar) == 2 else [np.nan] * 2 for bar in bars.get_segments()]
        low, high = np.reshape(ends, (-1, 2)).T
        yield {"mark": "point", "series": name, **_places(axes, dots), "low": low, "high": high}
    for line in axes.lines:
        if line not in with_bars and len(line.get_xdata()):  # type: ignore[arg-type]
            name = _text(line.get_label()) or by_colour.get(to_hex(line.get_color()), "")
            mark = "marker" if line.get_linestyle() == "None" else "line"
            if line.get_transform() is axes.transData:
                yield {"mark": mark, "series": name, **_places(axes, line)}
            else:
                yield {"mark": "upright line", "series": name, "x": np.ravel(line.get_xdata())[:1]}


def _places(axes: Axes, line: Any) -> dict[str, Any]:
    """On an axis of categories, x is the nearest of them."""
    x, y = line.get_xdata(), line.get_ydata()
    if names := getattr(axes, "categories", None):
        x = np.take(names, np.round(x).astype(int))
    return {"x": np.asarray(x), "y": np.asarray(y, float)}


def _cells(axes: Any) -> Iterator[dict[str, Any]]:
    for mesh in (each for each in axes.collections if hasattr(each, "centres")):
        x, y = np.meshgrid(*mesh.centres)
        yield {"mark": "cell", "x": x.ravel(), "y": y.ravel(), "value": mesh.get_array().ravel()}
    for image in axes.images:
        rows, columns = np.indices(image.get_array().shape).reshape(2, -1)
        pixels = {"x": columns, "y": rows, "value": image.get_array().ravel()}
        yield {"mark": "pixel", "series": image.get_label(), **pixels}


def _text(label: object) -> str:
    """Without Matplotlib's notation; a label that starts with _ is none."""
    text = "" if str(label).startswith("_") or label is None else str(label)
    return re.sub(r"(?<!\\)\$", "", text).replace(r"\$", "$").replace("\n", ", ")
