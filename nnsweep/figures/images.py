"""Array observables that are pictures."""

import numpy as np

from nnsweep.analysis import Findings, layout
from nnsweep.figures import slices, style
from nnsweep.figures.kinds import Images
from nnsweep.figures.sheet import Sheet, View

MAX_COLUMNS = 8


def draw_images(drawing: Images, findings: Findings, view: View) -> Sheet:
    """The first replica at points that are spread over the grid; more replicas if there are few."""
    slices.require_observable(findings, drawing.observable)
    grid, pictures = slices.coordinates(findings.replicas), findings.replicas[drawing.observable]
    pictures = pictures.transpose("replica", *layout.axes(findings.replicas), ...)
    points = int(np.prod(pictures.shape[1:-3]))
    last = points - 1 if points >= MAX_COLUMNS else min(MAX_COLUMNS, points * len(pictures)) - 1
    shown = np.linspace(0, last, min(MAX_COLUMNS, last + 1)).round().astype(int)
    places = list(zip(*np.unravel_index(shown, pictures.shape[:-3]), strict=True))

    rows, columns = len(drawing.rows), len(shown)
    inches = 0.4 + columns * (style.PAGE_INCHES - 0.4) / MAX_COLUMNS, 0.6 + 0.85 * rows
    sheet = Sheet(view, (rows, columns), inches)
    for row, name in enumerate(drawing.rows):
        for column, (replica, *place) in enumerate(places):
            point = {axis: grid[axis][k] for axis, k in zip(grid, place, strict=True)}
            panel = sheet.add(point | {"replica": int(replica)})
            picture = pictures[replica, *place, row].values
            aspect = "auto" if len(picture) == 1 else None
            panel.axes.imshow(picture, cmap="gray", vmin=-1, vmax=1, aspect=aspect)  # type: ignore[arg-type]
            panel.axes.set(xticks=[], yticks=[], ylabel="" if column else name)
            y, x = np.indices(picture.shape)
            panel.record("pixel", name, x=x, y=y, value=picture)
            if not row:
                title = "\n".join(style.setting({axis: value}) for axis, value in point.items())
                panel.axes.set_title(title, fontsize=8)
    return sheet
