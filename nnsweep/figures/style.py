"""The style that all figures share, and the text of their labels."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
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
PAGE_INCHES = 7.0


def props(k: int, count: int) -> dict[str, Any]:
    """Return the colour and the marker of the k-th of `count` curves."""
    many = count > len(COLOURS)
    colour = mpl.colormaps["viridis"](0.9 * k / count) if many else COLOURS[k]
    return {"color": colour, "marker": MARKERS[k % len(MARKERS)]}


def escape(text: object) -> str:
    """Escape text, so that Matplotlib does not read it as mathematics."""
    return str(text).replace("$", r"\$")


def unformatted(text: str) -> str:
    """Remove Matplotlib's dollar signs from a label."""
    return re.sub(r"(?<!\\)\$", "", text).replace(r"\$", "$")


def symbol(name: str) -> str:
    """Return the label for a name: alpha becomes α, and a single letter is set in italics."""
    if len(name) == 1 and name.isalpha():
        return f"${name}$"
    try:
        return f"${unicodedata.lookup(f'GREEK SMALL LETTER {name}')}$"
    except KeyError:
        return escape(name.replace("_", " "))


def label(name: str, study: Study) -> str:
    return study.labels.get(name) or symbol(name)


def describe_point(point: Mapping[str, Any]) -> str:
    """Describe a point, as in "m = 0.4, κ = 1". A value that is text is shown without its name."""
    return ", ".join(_assignment(name, value) for name, value in point.items())


def _assignment(name: str, value: object) -> str:
    if value == "" or value != value:
        return f"{symbol(name)} not set"
    return escape(value) if isinstance(value, str) else f"{symbol(name)} = {format_value(value)}"


def join_labels(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def format_value(value: object) -> str:
    if not isinstance(value, float):
        return escape(value)
    exact = f"{value:.12g}".replace("inf", "∞")
    return exact if len(exact) <= 10 else f"{value:.4g}"  # logarithmic ranges have long values


def power(size: str, exponent: float) -> str:
    return f"{symbol(size)}$^{{-{exponent:.3g}}}$".replace("-0.5}", "-1/2}")


def readable_ticks(axes: Axes) -> None:
    """Label a logarithmic axis of few decades with plain numbers, also between powers of ten."""
    for axis, limits in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        low, high = sorted(limits)
        if axis.get_scale() == "log" and high < 900 * low:
            steps = ticker.LogLocator(subs=(1, 2, 5) if high < 50 * low else (1, 3))
            axis.set_major_locator(
                steps if high > 6 * low else ticker.MaxNLocator(5, steps=[1, 2, 5])
            )
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(ticker.NullFormatter())


def legend_entries(every: Sequence[Axes]) -> dict[str, Any]:
    """Return the handle of each distinct label, with measurements before theory."""
    entries: dict[str, Any] = {}
    for axes in every:
        handles, names = axes.get_legend_handles_labels()
        entries |= dict(zip(names, handles, strict=True))
    return dict(sorted(entries.items(), key=lambda entry: isinstance(entry[1], Line2D)))


def legend_above(figure: Figure, entries: Mapping[str, Any]) -> None:
    # Widths are in thirds of an inch. An entry takes one for its handle and one per 4.5 letters.
    widths = [1 + len(re.sub(r"[$\\{}_]", "", name)) / 4.5 for name in entries]
    columns, room = len(entries), 3 * figure.get_figwidth()
    while columns > 1 and sum(map(max, np.array_split(widths, columns))) > room:
        columns -= 1
    rows = math.ceil(len(entries) / columns)
    figure.set_figheight(figure.get_figheight() + 0.2 * max(rows - 2, 0))
    spacing = {"handletextpad": 0.4, "columnspacing": 1.0, "handlelength": 1.4}
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns, **spacing)
