"""Drawing. An experiment's declarations say what is drawn; nothing here knows the physics."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import matplotlib as mpl
import xarray as xr
from matplotlib.figure import Figure

from nnsweep import drawings
from nnsweep.analysis import Findings, layout
from nnsweep.drawings import Curves, Drawing
from nnsweep.figures import capacities, curves, phases, spread
from nnsweep.figures.style import STYLE

# Each returns None if the sweep lacks what the figure needs.
PAINTERS: dict[type, Callable[[Any, Findings], Figure | None]] = {
    drawings.CapacityCurves: capacities.draw_capacity_curves,
    drawings.Curves: curves.draw_curves,
    drawings.Extrapolation: capacities.draw_extrapolation,
    drawings.Histogram: curves.draw_histogram,
    drawings.Map: phases.draw_map,
    drawings.PhaseDiagram: phases.draw_phase_diagram,
    drawings.Spread: spread.draw_spread,
    drawings.TheoryCurves: curves.draw_theory_curves,
}


def draw(findings: Findings, only: str | None = None) -> Iterator[tuple[Drawing, Figure]]:
    """The declared figures that suit the sweep or, if none does, one for each observable."""
    for choice in (findings.experiment.figures, _one_per_observable(findings)):
        drawn = False
        for drawing in choice:
            if only in (None, drawing.name):
                with mpl.rc_context(STYLE):
                    figure = PAINTERS[type(drawing)](drawing, findings)
                    if figure and (mark := partial_mark(findings.replicas)):
                        figure.supxlabel(mark, color="#D55E00", fontweight="bold")
                if figure:
                    drawn = True
                    yield drawing, figure
        if drawn:
            return


def partial_mark(replicas: xr.Dataset) -> str:
    """Empty for a sweep that is complete."""
    done = layout.computed(replicas)
    return "" if done.all() else f"partial: {int(done.sum()):,} of {done.size:,} results"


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
    return [Curves(name, name, x, others[::-1], f"{name} against {x}.") for name in names]
