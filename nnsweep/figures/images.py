"""Array observables that are pictures."""

import numpy as np
from matplotlib.figure import Figure

from nnsweep.analysis import Findings, layout
from nnsweep.figures import slices, style
from nnsweep.figures.kinds import Images

MAX_COLUMNS = 8


def draw_images(drawing: Images, findings: Findings) -> Figure | None:
    """The first replica at points that are spread over the grid; more replicas if there are few."""
    if drawing.observable not in findings.replicas:
        return None
    grid, pictures = slices.coordinates(findings.replicas), findings.replicas[drawing.observable]
    pictures = pictures.transpose("replica", *layout.axes(findings.replicas), ...)
    points = int(np.prod(pictures.shape[1:-3]))
    last = points - 1 if points >= MAX_COLUMNS else min(MAX_COLUMNS, points * len(pictures)) - 1
    shown = np.linspace(0, last, min(MAX_COLUMNS, last + 1)).round().astype(int)

    shape = len(drawing.rows), len(shown)
    figure, panels = style.picture_grid(shape)
    for column, place in enumerate(zip(*np.unravel_index(shown, pictures.shape[:-3]), strict=True)):
        settings = (
            style.setting({name: grid[name][k]}) for name, k in zip(grid, place[1:], strict=True)
        )
        panels[0, column].set_title("\n".join(settings), fontsize=8)
        for row, picture in enumerate(pictures[place].values):
            panels[row, column].imshow(
                picture,
                cmap="gray",
                vmin=-1,
                vmax=1,
                aspect="auto" if len(picture) == 1 else None,
                label=drawing.rows[row],
            )
            panels[row, column].set(
                xticks=[], yticks=[], ylabel="" if column else drawing.rows[row]
            )
    return figure
