"""Curves of one quantity against one parameter, from one sweep or from several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nnsweep.analysis import Findings, layout
from nnsweep.declarations import Formula, Transition
from nnsweep.figures import marks, slices, style
from nnsweep.figures.chart import Chart, Panel, Unsuitable, View
from nnsweep.figures.kinds import Guide
from nnsweep.figures.marks import Prediction, Props


@dataclass(frozen=True)
class Layer:
    """The data that one sweep puts into a figure: a column of its summary, or its capacities."""

    data: xr.Dataset
    column: str
    title: str
    """The axis label for the column."""
    theory: Formula | None = None
    realised: Mapping[str, Formula] = field(default_factory=dict)
    name: str = ""
    """The name of the sweep in the legend."""

    @classmethod
    def of_summary(cls, findings: Findings, y: str) -> Layer:
        study, summary = findings.study, findings.summary
        if y not in summary.data_vars:
            slices.require_observable(findings, y)
        column = f"{y}_median" if y in study.medians else y
        beside = (f"{column}_low", f"{column}_high", "replicas", "gave_up", "equilibrated")
        data = summary[list(dict.fromkeys([column, *(each for each in beside if each in summary)]))]
        own = {
            name: np.arange(size) for name, size in data.sizes.items() if name not in data.coords
        }
        title = style.label(y, study)
        return cls(data.assign_coords(own), column, title, study.theory.get(y), study.realised)

    @classmethod
    def of_capacity(cls, findings: Findings, table: xr.Dataset, transition: Transition) -> Layer:
        if table[transition.name].isnull().all():
            raise Unsuitable(f"there is no value of {transition.name}: {table.note.values.flat[0]}")
        title = style.label(transition.name, findings.study)
        return cls(table, transition.name, title, transition.theory)

    def realised_values(self, data: xr.Dataset, x: str) -> xr.DataArray:
        """Return the values that x really takes, unless they depend on another axis too."""
        if x not in self.realised:
            return data[x]
        real = layout.evaluate(self.realised[x], layout.parameters(data))
        return real if real.dims == data[x].dims else data[x]


def draw_layers(
    layers: Sequence[Layer],
    x: str,
    x_title: str,
    series: Sequence[str],
    view: View,
    panels: Sequence[str] = (),
    guide: Guide | None = None,
    mark: Guide | None = None,
    transition: Transition | None = None,
) -> Chart:
    """Draw a curve for each layer and each value of the `series`. All other axes become panels.

    If the curves are the fractions of a `transition`, each panel zooms in on where they change.
    """
    for layer in layers:
        slices.require_axis(layer.data, x)
    rest = [name for layer in layers for name in layout.other_axes(layer.data, x, *series)]
    coordinates = {name: _values(layers, name) for name in dict.fromkeys([*panels, *rest])}
    every = [
        (layer, setting)
        for layer in layers
        for setting in slices.combinations(layer.data, series)
        if _is_shown(layer, setting)
    ]
    labels = [style.join_labels(each.name, style.describe_point(at)) for each, at in every]
    curve_props = slices.curve_props(labels)

    chart = Chart.over(coordinates, view, share_x=not transition)
    for panel in chart.panels:
        if any(not layout.is_numeric(layer.data[x]) for layer in layers):
            panel.set_categories(_values(layers, x))
        curves = [
            (layer, _measured(slices.at(layer.data, panel.point | setting), x), props)
            for k, props in curve_props.items()
            for layer, setting in [every[k]]
            if slices.contains(layer.data, panel.point)
        ]
        _draw_panel(panel, curves, x, guide)
        marked = _vertical_marks(panel, curves, mark) if mark else []
        if transition:
            _zoom_to_transition(panel, curves, transition, marked)
    if view.yscale == "log":
        _limit_to_data(chart, layers, room_below=bool(guide))
    return chart.labelled(x_title, layers[0].title)


Curve = tuple[Layer, xr.Dataset, Props]


def _values(layers: Sequence[Layer], name: str) -> list[Any]:
    """Return the values that a parameter has in any of the layers, each once."""
    having = [layer.data[name] for layer in layers if name in layer.data.coords]
    values = [value for each in having for value in np.atleast_1d(each).tolist()]
    return pd.unique(np.array(values, object)).tolist()


def _is_shown(layer: Layer, setting: dict[str, Any]) -> bool:
    """Leave out an infinite size without a limit, which would only add a name to the legend."""
    at_limit = np.inf in setting.values()
    return not at_limit or bool(slices.at(layer.data, setting)[layer.column].notnull().any())


def _measured(curve: xr.Dataset, x: str) -> xr.Dataset:
    """Sort a curve by x, and drop the points that were not run."""
    curve = curve.sortby(x) if layout.is_numeric(curve[x]) else curve
    ran = curve["replicas"].values > 0 if "replicas" in curve else np.array(True)
    return curve.isel({x: ran}) if ran.ndim and ran.any() else curve


def _draw_panel(panel: Panel, curves: list[Curve], x: str, guide: Guide | None) -> None:
    def predicted(
        formula: Formula | None, layer: Layer, curve: xr.Dataset, props: Props
    ) -> Prediction:
        at = layer.realised_values(curve, x).values
        if formula is None:
            return Prediction(at, np.array(np.nan), props)
        if panel.categories:
            return Prediction(at, np.broadcast_to(marks.value_of(formula, curve), at.shape), props)
        # All curves of a sweep use the same range of x, so that equal theories give one line.
        span = np.concatenate(
            [each.realised_values(data, x).values for each, data, _ in curves if each is layer]
        )
        span = span.astype(float) if x in layer.realised else span
        return Prediction(
            *marks.evaluate_along(formula, curve, x, span, panel.axes.get_xscale()), props
        )

    theories = [predicted(each[0].theory, *each) for each in curves]
    marks.theory_lines(panel, theories, "theory")
    if guide:
        guides = [predicted(guide.formula, *each) for each in curves]
        marks.theory_lines(panel, guides, guide.label, linestyle="--")
    for k, ((layer, curve, props), theory) in enumerate(zip(curves, theories, strict=True)):
        if panel.axes.get_yscale() == "log":
            curve = curve.assign({layer.column: curve[layer.column].where(curve[layer.column] > 0)})
        joined = not panel.categories and not np.isfinite(theory.y).any()
        shift = 0.4 * ((k + 0.5) / len(curves) - 0.5) if panel.categories else 0
        props = props | {"linestyle": ":" if joined else "none", "shift": shift}
        marks.points(panel, layer.realised_values(curve, x).values, curve, layer.column, **props)


def _vertical_marks(panel: Panel, curves: list[Curve], mark: Guide) -> list[float]:
    """Draw a vertical line at each curve's value of the mark, and return those values."""
    predictions = [
        Prediction(np.array([]), place, props)
        for _, curve, props in curves
        for place in np.unique(marks.value_of(mark.formula, curve))[:, None]
    ]
    return marks.vertical_lines(panel, predictions, mark.label)


def _zoom_to_transition(
    panel: Panel, curves: list[Curve], transition: Transition, marked: list[float]
) -> None:
    """Limit the x axis to where the fractions change, and to where theory puts the transition."""
    shown, every = [*marked], []
    for layer, curve, _ in curves:
        x, y = curve[transition.control].values, curve[layer.column].values
        moving = np.flatnonzero(np.diff(y) != 0)
        shown += list(x[max(moving[0] - 1, 0) : moving[-1] + 3]) if len(moving) else []
        every += list(x)
    shown += every if len(shown) == len(marked) else []
    if transition.theory:
        step = Guide(f"{style.symbol(transition.size)} → ∞", transition.theory)
        shown += _vertical_marks(panel, curves, step)
    if panel.axes.get_xscale() == "linear" and (margin := 0.03 * np.ptp(shown)):
        panel.axes.set_xlim(min(shown) - margin, max(shown) + margin)
    if panel.axes.get_yscale() == "linear":
        panel.axes.set_ylim(-0.04, 1.04)


def _limit_to_data(chart: Chart, layers: Sequence[Layer], room_below: bool) -> None:
    """Fit a logarithmic y axis to the points alone.

    Theory may diverge, and an interval may reach zero. With `room_below` the axis spans at least
    three decades, so that a lower bound can be seen.
    """
    values = np.concatenate([layer.data[layer.column].values.ravel() for layer in layers])
    values = values[np.isfinite(values) & (values > 0)]
    if not len(values):
        raise Unsuitable(f"no value of {layers[0].column} is positive, as a logarithm needs")
    margin = np.clip((values.max() / values.min()) ** 0.15, 1.15, 3)
    bottom, top = values.min() / margin, values.max() * margin
    for panel in chart.panels:
        panel.axes.set_ylim(min(bottom, top / 1000) if room_below else bottom, top)
