"""The look that all figures share."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nnsweep.declarations import Study

STYLE: Any = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.linewidth": 0.7,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.2,
    "legend.frameon": False,
    "figure.dpi": 150,
}
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv<>"
MAX_PANELS = 24
PAGE_INCHES = 7.0


def look(k: int, count: int) -> dict[str, Any]:
    """The colour and marker of the k-th of `count` curves."""
    many = count > len(COLOURS)
    colour = mpl.colormaps["viridis"](0.9 * k / count) if many else COLOURS[k]
    return {"color": colour, "marker": MARKERS[k % len(MARKERS)]}


def plain(text: object) -> str:
    """Text that Matplotlib will not read as mathematics."""
    return str(text).replace("$", r"\$")


def symbol(name: str) -> str:
    """alpha → α, N → N in italics."""
    if len(name) == 1 and name.isalpha():
        return f"${name}$"
    try:
        return f"${unicodedata.lookup(f'GREEK SMALL LETTER {name}')}$"
    except KeyError:
        return plain(name.replace("_", " "))


def label(name: str, study: Study) -> str:
    return study.labels.get(name) or symbol(name)


def setting(point: Mapping[str, Any]) -> str:
    """m = 0.4, κ = 1; text stands for itself."""
    return ", ".join(
        plain(value) if isinstance(value, str) else f"{symbol(name)} = {written(value)}"
        for name, value in point.items()
    )


def written(value: object) -> str:
    return f"{value:.12g}".replace("inf", "∞") if isinstance(value, float) else plain(value)


def panels(
    coordinates: Mapping[str, Sequence[Any]], share_x: bool = True, share_y: bool = True
) -> tuple[Figure, list[tuple[dict[str, Any], Axes]]]:
    """A figure with a titled panel for each combination of the coordinates."""
    shape = tuple(map(len, coordinates.values()))
    count = min(math.prod(shape), MAX_PANELS)
    columns = shape[-1] if shape and 1 < shape[-1] <= 3 else 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    width = PAGE_INCHES if columns > 1 else 4.8
    height = 0.8 + rows * min(0.72 * width / columns, 2.8)
    figure = plt.figure(figsize=(width, height), layout="constrained")
    if count < math.prod(shape):
        figure.suptitle(f"the first {count} of {math.prod(shape)} panels")

    found: list[tuple[dict[str, Any], Axes]] = []
    for k, place in zip(range(count), np.ndindex(shape), strict=False):
        first = found[0][1] if found else None
        axes = figure.add_subplot(
            rows,
            columns,
            k + 1,
            sharey=first if share_y else None,
            sharex=first if share_x else None,
        )
        point = {
            name: values[i] for (name, values), i in zip(coordinates.items(), place, strict=True)
        }
        axes.set_title(setting(point))
        axes.tick_params(labelleft=k % columns == 0 or not share_y)
        found.append((point, axes))
    return figure, found


def picture_grid(shape: tuple[int, int]) -> tuple[Figure, Any]:
    size = 0.4 + shape[1] * (PAGE_INCHES - 0.4) / 8, 0.6 + 0.85 * shape[0]
    return plt.subplots(*shape, figsize=size, layout="constrained", squeeze=False)


def rows_of_three(count: int) -> tuple[Figure, Any]:
    size = PAGE_INCHES, 0.6 + 2.3 * count
    return plt.subplots(count, 3, figsize=size, layout="constrained", squeeze=False)


def power(size: str, exponent: float) -> str:
    return f"{symbol(size)}$^{{-{exponent:g}}}$".replace("-0.5}", "-1/2}")


def finish(figure: Figure, x_label: str, y_label: str) -> Figure:
    """Label the outer panels, and put one legend above them."""
    grid = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    columns = grid[0].get_gridspec().ncols  # type: ignore[union-attr]
    for k, axes in enumerate(grid):
        axes.set_xlabel(x_label if k + columns >= len(grid) else "")
        axes.set_ylabel(y_label if k % columns == 0 else "")
    return with_legend(figure)


def with_legend(figure: Figure) -> Figure:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries |= dict(zip(names, handles, strict=True))
    # Measurements first, then theory.
    entries = dict(sorted(entries.items(), key=lambda entry: isinstance(entry[1], Line2D)))
    if entries:
        # In thirds of an inch: one for the handle, and one for every 4.5 letters.
        widths = [1 + len(re.sub(r"[$\\{}_]", "", name)) / 4.5 for name in entries]
        rows = math.ceil(sum(widths) / (3 * figure.get_figwidth()))
        per_row = math.ceil(len(entries) / rows)
        spacing = {"handletextpad": 0.4, "columnspacing": 1.0, "handlelength": 1.4}
        figure.legend(
            entries.values(), entries, loc="outside upper center", ncols=per_row, **spacing
        )
    return figure
