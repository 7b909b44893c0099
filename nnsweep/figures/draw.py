"""Draw the figures that a study or a user asks for. Nothing here knows the physics."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import xarray as xr

from nnsweep.analysis import Findings, layout
from nnsweep.figures import capacities, curves, images, kinds, phases, requests, scaling, spread
from nnsweep.figures.chart import Chart, Unsuitable, View
from nnsweep.figures.kinds import Curves, Drawing, Plot
from nnsweep.figures.style import STYLE

DRAW_FUNCTIONS: dict[type, Callable[[Any, Findings, View], Chart]] = {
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
    """The result of trying to draw a figure: either the chart or the error."""

    name: str
    caption: str
    chart: Chart | None = None
    error: Exception | None = None
    optional: bool = False
    """Whether it failed only because a default figure does not suit the sweep, which is no fault.
    """


def error_message(error: Exception | None) -> str:
    """Return the message to show. A ValueError is meant for users, and others need their type."""
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


def draw(
    findings: Findings,
    only: str | None = None,
    view: View = NEW_FIGURE,
    without: Collection[str] = (),
) -> Iterator[Attempt]:
    """Try to draw the study's figures, and a plain one for each observable that they do not cover.

    `only` picks one figure by its name, and `without` names those to skip.
    """

    def attempts(drawings: Sequence[Drawing], optional: bool) -> Iterator[Attempt]:
        for each in drawings:
            if only in (None, each.name) and each.name not in without:
                make_chart = partial(DRAW_FUNCTIONS[type(each)], each, findings, view)
                yield _attempt(each.name, each.caption, make_chart, [findings], view, optional)

    study = findings.study
    drawn = {each.name for each in study.figures if each.name in without}
    for attempt in attempts(study.figures, study.optional_figures):
        drawn |= {attempt.name} if attempt.chart else set()
        yield attempt
    # A user's function may add observables to a built-in experiment, which its study cannot know.
    covered = {*(study.covers or layout.observables(findings.replicas)), *drawn}
    rest = [each for each in _one_per_observable(findings) if not drawn or each.y not in covered]
    yield from attempts(rest, optional=True)
    yield from attempts([kinds.ScalingPanels()], optional=True)


def draw_request(
    name: str, plot: Plot, sweeps: Mapping[str, Findings], view: View = NEW_FIGURE
) -> Attempt:
    """Try to draw a figure that a user has described, from one sweep or from several."""
    make_chart = partial(requests.draw_request, plot, sweeps, view)
    return _attempt(name, plot.caption, make_chart, list(sweeps.values()), view, optional=False)


def _attempt(
    name: str,
    caption: str,
    make_chart: Callable[[], Chart],
    sweeps: Sequence[Findings],
    view: View,
    optional: bool,
) -> Attempt:
    """Catch any error, because a figure runs the user's formulas and must not stop the others."""
    before = set(plt.get_fignums())
    # The user's own axes keep their fonts.
    style = {key: each for key, each in STYLE.items() if view.ax is None or "lines." in key}
    try:
        with mpl.rc_context(style):
            for each in sweeps:
                control = each.transition.control if each.transition else None
                layout.require_distinct(each.replicas, layout.other_axes(each.replicas, control))
            chart = make_chart()
            if marks := list(filter(None, (partial_label(each.replicas) for each in sweeps))):
                chart.warn("; ".join(marks))
    except Exception as error:
        for number in set(plt.get_fignums()) - before:
            plt.close(number)
        return Attempt(name, caption, None, error, optional and isinstance(error, Unsuitable))
    return Attempt(name, caption, chart)


def partial_label(replicas: xr.Dataset) -> str:
    """Return a label that says how much of an unfinished sweep is done, or "" if it is finished.

    A finished sweep may have gaps too, if it has a precision or its replicas differ by size.
    """
    done = layout.computed(replicas)
    if done.all() or replicas.attrs.get("finished"):
        return ""
    return f"partial: {int(done.sum()):,} of {replicas.attrs.get('wanted', done.size):,} results"


def _one_per_observable(findings: Findings) -> Sequence[Curves]:
    replicas = findings.replicas
    axes, first = requests.default_axes(findings, replicas), requests.default_observable(findings)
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
