"""Figures of array observables that are pictures."""

import numpy as np

from nnsweep.analysis import Findings, layout
from nnsweep.figures import slices, style
from nnsweep.figures.chart import Chart, View
from nnsweep.figures.kinds import Images

MAX_COLUMNS = 8


def draw_images(drawing: Images, findings: Findings, view: View) -> Chart:
    """Show the first replica at points spread over the grid. A small grid shows more replicas."""
    slices.require_observable(findings, drawing.observable)
    grid, pictures = slices.coordinates(findings.replicas), findings.replicas[drawing.observable]
    pictures = pictures.transpose("replica", *layout.axes(findings.replicas), ...)
    points = int(np.prod(pictures.shape[1:-3]))
    last = points - 1 if points >= MAX_COLUMNS else min(MAX_COLUMNS, points * len(pictures)) - 1
    shown = np.linspace(0, last, min(MAX_COLUMNS, last + 1)).round().astype(int)
    places = list(zip(*np.unravel_index(shown, pictures.shape[:-3]), strict=True))

    rows, columns = len(drawing.rows), len(shown)
    inches = 0.4 + columns * (style.PAGE_INCHES - 0.4) / MAX_COLUMNS, 0.6 + 0.85 * rows
    chart = Chart(view, (rows, columns), inches)
    for row, name in enumerate(drawing.rows):
        for column, (replica, *place) in enumerate(places):
            point = {axis: grid[axis][k] for axis, k in zip(grid, place, strict=True)}
            panel = chart.add(point | {"replica": int(replica)})
            picture = pictures[replica, *place, row].values
            aspect = "auto" if len(picture) == 1 else None
            panel.axes.imshow(picture, cmap="gray", vmin=-1, vmax=1, aspect=aspect)  # type: ignore[arg-type]
            panel.axes.set(xticks=[], yticks=[], ylabel="" if column else name)
            y, x = np.indices(picture.shape)
            panel.record("pixel", name, x=x, y=y, value=picture)
            if not row:
                title = "\n".join(
                    style.describe_point({axis: value}) for axis, value in point.items()
                )
                panel.axes.set_title(title, fontsize=8)
    return chart
