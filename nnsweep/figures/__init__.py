"""Drawing. An experiment's declarations say what is drawn; nothing here knows the physics."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from nnsweep.analysis import Findings, layout
from nnsweep.declarations import CapacityCurves, Curves, Drawing, PhaseDiagram
from nnsweep.figures.curves import draw_capacity_curves, draw_curves
from nnsweep.figures.phases import draw_phase_diagram
from nnsweep.figures.style import STYLE

# Each returns None if the sweep lacks what the figure needs.
PAINTERS: dict[type, Callable[[Any, Findings], Figure | None]] = {
    Curves: draw_curves,
    CapacityCurves: draw_capacity_curves,
    PhaseDiagram: draw_phase_diagram,
}


def draw(findings: Findings, only: str | None = None) -> Iterator[tuple[Drawing, Figure]]:
    """The declared figures that suit the sweep or, if none does, one for each observable."""
    for drawings in (findings.experiment.figures, _one_per_observable(findings)):
        drawn = False
        for drawing in drawings:
            if only in (None, drawing.name):
                with mpl.rc_context(STYLE):
                    figure = PAINTERS[type(drawing)](drawing, findings)
                if figure:
                    drawn = True
                    yield drawing, figure
        if drawn:
            return


def _one_per_observable(findings: Findings) -> Sequence[Curves]:
    replicas, transition = findings.replicas, findings.transition
    axes = layout.axes(replicas)
    if not axes:
        return []
    # Along the control if there is one, or else along the longest axis of numbers.
    control = transition.control if transition else "alpha"
    *others, x = sorted(
        axes,
        key=lambda name: (
            name == control,
            replicas[name].dtype.kind in "iuf",
            replicas.sizes[name],
        ),
    )
    names = [name for name in layout.observables(replicas) if replicas[name].ndim == len(axes) + 1]
    names.sort(
        key=lambda name: (not transition or name != transition.observable, name == "converged")
    )
    series = others[-1] if others else None
    return [Curves(name, name, x, series, f"{name} against {x}.") for name in names]
