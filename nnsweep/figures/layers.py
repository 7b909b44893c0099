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
from nnsweep.figures.kinds import Guide
from nnsweep.figures.marks import Look, Prediction
from nnsweep.figures.sheet import Panel, Sheet, Unsuitable, View


@dataclass(frozen=True)
class Layer:
    """What one sweep puts into a figure: a column of its summary, or its capacities."""

    data: xr.Dataset
    column: str
    title: str
    """The label of the column."""
    theory: Formula | None = None
    realised: Mapping[str, Formula] = field(default_factory=dict)
    name: str = ""
    """What the legend calls the sweep."""

    @classmethod
    def of_summary(cls, findings: Findings, y: str) -> "Layer":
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
    def of_capacity(cls, findings: Findings, table: xr.Dataset, transition: Transition) -> "Layer":
        if table[transition.name].isnull().all():
            raise Unsuitable(f"there is no value of {transition.name}: {table.note.values.flat[0]}")
        title = style.label(transition.name, findings.study)
        return cls(table, transition.name, title, transition.theory)

    def real(self, data: xr.Dataset, x: str) -> xr.DataArray:
        """The values that x really takes, if they depend on no other axis of the data."""
        if x not in self.realised:
            return data[x]
        real = layout.evaluate(self.realised[x], {str(name): data[name] for name in data.coords})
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
) -> Sheet:
    """A curve for each layer and each value of the `series`. All other axes become panels.

    With a `transition`, the curves are its fractions, and each panel shows where they move.
    """
    for layer in layers:
        slices.require_axis(layer.data, x)
    rest = [name for layer in layers for name in layout.other_axes(layer.data, x, *series)]
    coordinates = {name: _values(layers, name) for name in dict.fromkeys([*panels, *rest])}
    every = [
        (layer, setting)
        for layer in layers
        for setting in slices.settings(layer.data, series)
        if _is_shown(layer, setting)
    ]
    labels = [style.joined(each.name, style.setting(at)) for each, at in every]
    looks = slices.looks(labels)

    sheet = Sheet.over(coordinates, view, share_x=not transition)
    for panel in sheet.panels:
        if any(layer.data[x].dtype.kind not in "iuf" for layer in layers):
            panel.set_categories(_values(layers, x))
        curves = [
            (layer, _measured(slices.at(layer.data, panel.point | setting), x), look)
            for k, look in looks.items()
            for layer, setting in [every[k]]
            if slices.has(layer.data, panel.point)
        ]
        _draw_panel(panel, curves, x, guide)
        marked = _uprights(panel, curves, mark) if mark else []
        if transition:
            _focus(panel, curves, transition, marked)
    if view.yscale == "log":
        _limit_to_data(sheet, layers, room_below=bool(guide))
    return sheet.labelled(x_title, layers[0].title)


Curve = tuple[Layer, xr.Dataset, Look]


def _values(layers: Sequence[Layer], name: str) -> list[Any]:
    having = [layer.data[name] for layer in layers if name in layer.data.coords]
    values = [value for each in having for value in np.atleast_1d(each).tolist()]
    return pd.unique(np.array(values, object)).tolist()


def _is_shown(layer: Layer, setting: dict[str, Any]) -> bool:
    """An infinite size at which there is no limit would only add a name to the legend."""
    at_limit = np.inf in setting.values()
    return not at_limit or bool(slices.at(layer.data, setting)[layer.column].notnull().any())


def _measured(curve: xr.Dataset, x: str) -> xr.Dataset:
    """In the order of x, and without the points that were not run."""
    curve = curve.sortby(x) if curve[x].dtype.kind in "iuf" else curve
    ran = curve["replicas"].values > 0 if "replicas" in curve else np.array(True)
    return curve.isel({x: ran}) if ran.ndim and ran.any() else curve


def _draw_panel(panel: Panel, curves: list[Curve], x: str, guide: Guide | None) -> None:
    def predicted(
        formula: Formula | None, layer: Layer, curve: xr.Dataset, look: Look
    ) -> Prediction:
        at = layer.real(curve, x).values
        if formula is None:
            return Prediction(at, np.array(np.nan), look)
        if panel.categories:
            return Prediction(at, np.broadcast_to(marks.value_of(formula, curve), at.shape), look)
        # One span for the whole sweep, so that curves with the same theory share their line.
        span = np.concatenate(
            [each.real(data, x).values for each, data, _ in curves if each is layer]
        )
        span = span.astype(float) if x in layer.realised else span
        return Prediction(*marks.along(formula, curve, x, span, panel.axes.get_xscale()), look)

    theories = [predicted(each[0].theory, *each) for each in curves]
    marks.theory_lines(panel, theories, "theory")
    if guide:
        guides = [predicted(guide.formula, *each) for each in curves]
        marks.theory_lines(panel, guides, guide.label, linestyle="--")
    for k, ((layer, curve, look), theory) in enumerate(zip(curves, theories, strict=True)):
        if panel.axes.get_yscale() == "log":
            curve = curve.assign({layer.column: curve[layer.column].where(curve[layer.column] > 0)})
        joined = not panel.categories and not np.isfinite(theory.y).any()
        shift = 0.4 * ((k + 0.5) / len(curves) - 0.5) if panel.categories else 0
        look = look | {"linestyle": ":" if joined else "none", "shift": shift}
        marks.points(panel, layer.real(curve, x).values, curve, layer.column, **look)


def _uprights(panel: Panel, curves: list[Curve], mark: Guide) -> list[float]:
    predictions = [
        Prediction(np.array([]), place, look)
        for _, curve, look in curves
        for place in np.unique(marks.value_of(mark.formula, curve))[:, None]
    ]
    return marks.upright_lines(panel, predictions, mark.label)


def _focus(panel: Panel, curves: list[Curve], transition: Transition, marked: list[float]) -> None:
    """Show the part of the grid where the fraction moves, and where theory puts the step."""
    shown, every = [*marked], []
    for layer, curve, _ in curves:
        x, y = curve[transition.control].values, curve[layer.column].values
        moving = np.flatnonzero(np.diff(y) != 0)
        shown += list(x[max(moving[0] - 1, 0) : moving[-1] + 3]) if len(moving) else []
        every += list(x)
    shown += every if len(shown) == len(marked) else []
    if transition.theory:
        step = Guide(f"{style.symbol(transition.size)} → ∞", transition.theory)
        shown += _uprights(panel, curves, step)
    if panel.axes.get_xscale() == "linear" and (margin := 0.03 * np.ptp(shown)):
        panel.axes.set_xlim(min(shown) - margin, max(shown) + margin)
    if panel.axes.get_yscale() == "linear":
        panel.axes.set_ylim(-0.04, 1.04)


def _limit_to_data(sheet: Sheet, layers: Sequence[Layer], room_below: bool) -> None:
    """Theory may diverge, and an interval may reach zero, so only the points set a log axis.

    With `room_below` it has at least three decades, so that a lower bound can be seen.
    """
    values = np.concatenate([layer.data[layer.column].values.ravel() for layer in layers])
    values = values[np.isfinite(values) & (values > 0)]
    if not len(values):
        raise Unsuitable(f"no value of {layers[0].column} is positive, as a logarithm needs")
    margin = np.clip((values.max() / values.min()) ** 0.15, 1.15, 3)
    bottom, top = values.min() / margin, values.max() * margin
    for panel in sheet.panels:
        panel.axes.set_ylim(min(bottom, top / 1000) if room_below else bottom, top)
