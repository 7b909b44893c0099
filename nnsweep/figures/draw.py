"""Drawing. A study says what is drawn; nothing here knows the physics."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import xarray as xr

from nnsweep.analysis import Findings, layout
from nnsweep.figures import capacities, curves, images, kinds, phases, requests, scaling, spread
from nnsweep.figures.kinds import Curves, Drawing, Plot
from nnsweep.figures.sheet import Sheet, Unsuitable, View
from nnsweep.figures.style import STYLE

PAINTERS: dict[type, Callable[[Any, Findings, View], Sheet]] = {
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
NEW_FIGURE = View()


@dataclass(frozen=True)
class Attempt:
    """A figure, or why there is none."""

    name: str
    caption: str
    sheet: Sheet | None = None
    error: Exception | None = None
    optional: bool = False
    """Whether nobody asked for it, and it merely does not suit the sweep."""


def reason(error: Exception | None) -> str:
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


def draw(
    findings: Findings,
    only: str | None = None,
    view: View = NEW_FIGURE,
    without: Collection[str] = (),
) -> Iterator[Attempt]:
    """The study's figures or, if none of them can be drawn, one for each observable."""

    def attempts(drawings: Sequence[Drawing], optional: bool) -> Iterator[Attempt]:
        for each in drawings:
            if only in (None, each.name) and each.name not in without:
                paint = partial(PAINTERS[type(each)], each, findings, view)
                yield _attempt(each.name, each.caption, paint, [findings], view, optional)

    study = findings.study
    drawn = {each.name for each in study.figures if each.name in without}
    for attempt in attempts(study.figures, study.optional_figures):
        drawn |= {attempt.name} if attempt.sheet else set()
        yield attempt
    # No study knows of the observables that a user's function adds to a built-in experiment.
    covered = {*(study.covers or layout.observables(findings.replicas)), *drawn}
    rest = [each for each in _one_per_observable(findings) if not drawn or each.y not in covered]
    yield from attempts(rest, optional=True)
    yield from attempts([kinds.ScalingPanels()], optional=True)


def draw_request(
    name: str, plot: Plot, sweeps: Mapping[str, Findings], view: View = NEW_FIGURE
) -> Attempt:
    paint = partial(requests.draw_request, plot, sweeps, view)
    return _attempt(name, plot.caption, paint, list(sweeps.values()), view, optional=False)


def _attempt(
    name: str,
    caption: str,
    paint: Callable[[], Sheet],
    sweeps: Sequence[Findings],
    view: View,
    optional: bool,
) -> Attempt:
    """Any error is caught, since a figure runs the user's formulas and must not stop the rest."""
    before = set(plt.get_fignums())
    # The user's own axes keep their fonts.
    style = {key: each for key, each in STYLE.items() if view.ax is None or "lines." in key}
    try:
        with mpl.rc_context(style):
            for each in sweeps:
                control = each.transition.control if each.transition else None
                layout.require_distinct(each.replicas, layout.other_axes(each.replicas, control))
            sheet = paint()
            if marks := list(filter(None, (partial_mark(each.replicas) for each in sweeps))):
                sheet.warn("; ".join(marks))
    except Exception as error:
        for number in set(plt.get_fignums()) - before:
            plt.close(number)
        return Attempt(name, caption, None, error, optional and isinstance(error, Unsuitable))
    return Attempt(name, caption, sheet)


def partial_mark(replicas: xr.Dataset) -> str:
    """Empty for a sweep that is complete. One with a precision, or replicas by size, has gaps."""
    done = layout.computed(replicas)
    if done.all() or replicas.attrs.get("finished"):
        return ""
    return f"partial: {int(done.sum()):,} of {replicas.attrs.get('wanted', done.size):,} results"


def _one_per_observable(findings: Findings) -> Sequence[Curves]:
    replicas = findings.replicas
    axes, first = requests.usual_axes(findings, replicas), requests.usual_observable(findings)
    names = sorted(
        layout.observables(replicas), key=lambda name: (name == "converged", name != first)
    )
    numbers = [
        Curves(name, name, axes[0], axes[1:], f"{name} against {axes[0]}.")
        for name in names
        if axes and replicas[name].ndim == len(axes) + 1
    ]
    profiles = [
        Curves(name, name, str(replicas[name].dims[-1]), axes, f"The mean of {name}.")
        for name in names
        if replicas[name].ndim == len(axes) + 2
    ]
    return numbers + profiles
