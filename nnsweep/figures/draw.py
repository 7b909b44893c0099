"""Drawing. A study says what is drawn; nothing here knows the physics."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import matplotlib as mpl
import xarray as xr
from matplotlib.figure import Figure

from nnsweep.analysis import Findings, layout
from nnsweep.figures import capacities, curves, images, kinds, phases, scaling, spread
from nnsweep.figures.kinds import Curves, Drawing
from nnsweep.figures.style import STYLE

# Each returns None if the sweep lacks what the figure needs.
PAINTERS: dict[type, Callable[[Any, Findings], Figure | None]] = {
    kinds.CapacityCurves: capacities.draw_capacity_curves,
    kinds.Curves: curves.draw_curves,
    kinds.Extrapolation: capacities.draw_extrapolation,
    kinds.Histogram: curves.draw_histogram,
    kinds.Images: images.draw_images,
    kinds.Map: phases.draw_map,
    kinds.PhaseDiagram: phases.draw_phase_diagram,
    kinds.ScalingPanels: scaling.draw_scaling,
    kinds.Spread: spread.draw_spread,
    kinds.TheoryCurves: curves.draw_theory_curves,
}


def draw(findings: Findings, only: str | None = None) -> Iterator[tuple[Drawing, Figure]]:
    """The declared figures that suit the sweep or, if none does, one for each observable."""
    drawn = set()
    for drawing, figure in _painted(findings.study.figures, findings, only):
        drawn.add(drawing.name)
        yield drawing, figure
    # No study knows of the observables that a user's function adds to a built-in experiment.
    covered = {*(findings.study.covers or layout.observables(findings.replicas)), *drawn}
    rest: list[Drawing] = [
        each for each in _one_per_observable(findings) if not drawn or each.y not in covered
    ]
    yield from _painted([*rest, kinds.ScalingPanels()], findings, only)


def _painted(
    choice: Sequence[Drawing], findings: Findings, only: str | None
) -> Iterator[tuple[Drawing, Figure]]:
    for drawing in (each for each in choice if only in (None, each.name)):
        with mpl.rc_context(STYLE):
            figure = PAINTERS[type(drawing)](drawing, findings)
            if figure and (mark := partial_mark(findings.replicas)):
                figure.supxlabel(mark, color="#D55E00", fontweight="bold")
        if figure:
            yield drawing, figure


def partial_mark(replicas: xr.Dataset) -> str:
    """Empty for a sweep that is complete."""
    done = layout.computed(replicas)
    if done.all() or replicas.attrs.get("finished"):  # a precision run leaves gaps on purpose
        return ""
    return f"partial: {int(done.sum()):,} of {replicas.attrs.get('wanted', done.size):,} results"


def _one_per_observable(findings: Findings) -> Sequence[Curves]:
    replicas, transition = findings.replicas, findings.transition
    axes = layout.axes(replicas)
    profiles = [
        Curves(name, name, str(replicas[name].dims[-1]), axes[::-1], f"The mean of {name}.")
        for name in layout.observables(replicas)
        if replicas[name].ndim == len(axes) + 2
    ]
    if not axes:
        return profiles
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
    return [
        Curves(name, name, x, others[::-1], f"{name} against {x}.") for name in names
    ] + profiles
