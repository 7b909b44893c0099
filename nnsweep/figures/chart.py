"""A figure with its panels, and a record of the numbers that were drawn on them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nnsweep.figures import style

COLUMNS = ["panel", "mark", "series", "x", "y", "low", "high", "value"]
MAX_PANELS = 24


class Unsuitable(ValueError):
    """The sweep lacks what a figure needs. The message says what."""


@dataclass(frozen=True)
class View:
    """Where and on which scales a figure is drawn. None leaves the choice to the figure."""

    ax: Axes | Sequence[Axes] | None = None
    xscale: str | None = None
    yscale: str | None = None


@dataclass
class Panel:
    """One set of Matplotlib axes, and the numbers that were drawn on it."""

    axes: Axes
    point: dict[str, Any]
    """The values of the parameters that this panel shows."""
    categories: list[Any] | None = None
    """If x is not a number, these are its values, which are drawn at 0, 1, 2 and so on."""
    rows: list[dict[str, Any]] = field(default_factory=list)

    def record(self, mark: str, series: str = "", **columns: Any) -> None:
        """Keep the numbers of something that is drawn, for the figure's CSV."""
        names = {"panel": style.describe_point(self.point), "series": series}
        flat = np.broadcast_arrays(*map(np.ravel, columns.values()))
        row = {key: style.unformatted(text) for key, text in names.items()} | {"mark": mark}
        self.rows.append(row | dict(zip(columns, flat, strict=True)))

    def set_categories(self, values: Sequence[Any]) -> None:
        self.categories = list(values)
        self.axes.set_xticks(range(len(values)), map(style.format_value, values))
        self.axes.set_xlim(-0.6, len(values) - 0.4)

    def places(self, x: Any) -> Any:
        """Return the positions of these values on the x axis."""
        x = np.atleast_1d(x)
        return np.array([self.categories.index(each) for each in x]) if self.categories else x


class Chart:
    """A Matplotlib figure and its panels, which are new axes or those that the user gave."""

    def __init__(self, view: View, shape: tuple[int, int], inches: tuple[float, float]) -> None:
        self.view, self.shape, self.panels = view, shape, list[Panel]()
        self._given: list[Axes] = [] if view.ax is None else list(np.ravel(view.ax))  # type: ignore[arg-type]
        self.figure: Any = (
            self._given[0].figure if self._given else plt.figure(None, inches, layout="constrained")
        )

    @classmethod
    def over(
        cls,
        coordinates: Mapping[str, Sequence[Any]],
        view: View,
        share_x: bool = True,
        share_y: bool = True,
    ) -> Chart:
        """Create a chart with a titled panel for each combination of the coordinates."""
        shape = tuple(map(len, coordinates.values()))
        wanted = math.prod(shape)
        if view.ax is not None and np.size(view.ax) < wanted:  # type: ignore[arg-type]
            raise ValueError(
                f"ax: the figure has {wanted} panels, for {' and '.join(coordinates)}; "
                "give as many axes, or select one value of each"
            )
        count = min(wanted, MAX_PANELS) if view.ax is None else wanted
        columns = shape[-1] if shape and 1 < shape[-1] <= 3 else 2 if count == 4 else min(count, 3)
        rows = math.ceil(count / columns)
        width = style.PAGE_INCHES if columns > 1 else 4.8
        chart = cls(view, (rows, columns), (width, 0.8 + rows * min(0.72 * width / columns, 2.8)))
        if count < wanted:
            chart.figure.suptitle(f"the first {count} of {wanted} panels")
        for k, place in zip(range(count), np.ndindex(shape), strict=False):
            pairs = zip(coordinates.items(), place, strict=True)
            point = {name: values[i] for (name, values), i in pairs}
            first = chart.panels[0].axes if k else None
            axes = chart.add(point, first if share_x else None, first if share_y else None).axes
            if point:
                axes.set_title(style.describe_point(point))
            if share_y and k % columns and view.ax is None:
                axes.tick_params(which="both", labelleft=False)
        return chart

    def add(
        self, point: dict[str, Any], share_x: Axes | None = None, share_y: Axes | None = None
    ) -> Panel:
        k = len(self.panels)
        if not self._given:
            axes = self.figure.add_subplot(*self.shape, k + 1, sharex=share_x, sharey=share_y)
        elif k < len(self._given):
            axes = self._given[k]
        else:
            raise ValueError(
                f"ax: the figure has {math.prod(self.shape)} panels; give as many axes"
            )
        scales = {"xscale": self.view.xscale, "yscale": self.view.yscale}
        axes.set(**{name: scale for name, scale in scales.items() if scale})
        self.panels.append(Panel(axes, point))
        return self.panels[-1]

    def labelled(self, x_label: str, y_label: str) -> Chart:
        """Label the axes and finish the chart. Of new panels, only the outer ones get labels."""
        columns = 0 if self._given else self.shape[1]
        for k, panel in enumerate(self.panels):
            if not columns or k + columns >= len(self.panels):
                panel.axes.set_xlabel(x_label)
            if not columns or k % columns == 0:
                panel.axes.set_ylabel(y_label)
        return self.finished()

    def finished(self) -> Chart:
        """Make the ticks readable, and add one legend for all panels."""
        every = [panel.axes for panel in self.panels]
        for axes in every:
            style.readable_ticks(axes)
        if entries := style.legend_entries(every):
            if self._given:
                every[0].legend(entries.values(), entries, fontsize="small")
            else:
                style.legend_above(self.figure, entries)
        return self

    def warn(self, text: str) -> None:
        props: dict[str, Any] = {"color": style.COLOURS[1], "fontweight": "bold"}
        if self._given:
            axes = self.panels[0].axes
            axes.text(0.02, 0.02, text, transform=axes.transAxes, size="small", **props)
        else:
            self.figure.supxlabel(text, **props)

    def data(self) -> pd.DataFrame:
        """Return a row for each point, each vertex of a line, and each cell of a map or image."""
        parts = [pd.DataFrame(row) for panel in self.panels for row in panel.rows]
        return pd.concat(parts).reindex(columns=COLUMNS) if parts else pd.DataFrame(columns=COLUMNS)
