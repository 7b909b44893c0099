"""Turn the keywords of `nn.plot` into a figure, with defaults for those that are not given."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from nnsweep.analysis import Findings, layout, why_no_capacity
from nnsweep.declarations import Transition
from nnsweep.declarations.values import signature_of
from nnsweep.figures import phases, slices, style
from nnsweep.figures.chart import Chart, Unsuitable, View
from nnsweep.figures.kinds import Guide, Plot
from nnsweep.figures.layers import Layer, draw_layers


def draw_request(plot: Plot, sweeps: Mapping[str, Findings], view: View) -> Chart:
    """Draw the sweeps in one figure, labelled by their names. A single sweep needs no name."""
    view = replace(view, xscale=view.xscale or plot.xscale, yscale=view.yscale or plot.yscale)
    first = next(iter(sweeps.values()))
    for name in [*(plot.series or ()), *plot.panels, *plot.select]:
        if not any(
            name in each.summary.coords or name in each.summary.sizes for each in sweeps.values()
        ):
            raise Unsuitable(f"there is no parameter {name!r}; {slices.listed_axes(first.summary)}")
    named = [name for name in (plot.x, plot.y, *(plot.series or ()), *plot.panels) if name]
    if twice := [name for name in named if named.count(name) > 1]:
        raise Unsuitable(f"{twice[0]} can be only one of x, y, series and panels")
    if plot.kind == "map" or (not plot.kind and (plot.z or plot.y in first.summary.coords)):
        if len(sweeps) > 1 or plot.series:
            raise Unsuitable("a map shows one sweep, and has panels but no series")
        return _map(plot, first, view)
    if plot.z:
        raise Unsuitable("z is what a map shades; curves show y")
    return _curves(plot, sweeps, view)


def default_observable(findings: Findings) -> str:
    names, transition = layout.observables(findings.replicas), findings.transition
    return transition.observable if transition and transition.observable in names else names[0]


def default_axes(findings: Findings, data: xr.Dataset) -> list[str]:
    """Return the axes, starting with the best default for x.

    An array's own dimension comes first, then the control, and then the longest axis of numbers
    other than the size.
    """
    control = findings.transition.control if findings.transition else "alpha"

    def suitability(name: str) -> tuple[bool, ...]:
        own = name not in findings.replicas.coords
        return (
            own,
            name == control,
            layout.is_numeric(data[name]),
            name != findings.size,
            data.sizes[name],
        )  # type: ignore[return-value]

    return sorted(layout.axes(data), key=suitability)[::-1]


def _curves(plot: Plot, sweeps: Mapping[str, Findings], view: View) -> Chart:
    first = next(iter(sweeps.values()))
    y, layers = plot.y or default_observable(first), []
    for name, findings in sweeps.items():
        try:
            layers.append(_layer(plot, findings, y, name if len(sweeps) > 1 else ""))
            if plot.x:
                slices.require_axis(layers[-1].data, plot.x)
        except Unsuitable as error:
            raise Unsuitable(f"{name}: {error}" if name else error) from None
    free = [name for name in default_axes(first, layers[0].data) if name not in plot.panels]
    free = [name for name in free if name not in (plot.series or ())]
    x = plot.x or next(iter(free), None)
    if x is None:
        raise Unsuitable("no axis is left to draw along")

    named = [x, *(plot.series or ()), *plot.panels]
    # Axes on which y does not depend are dropped, unless a user's own theory might depend on them.
    if plot.theory is True:
        layers = [
            replace(each, data=slices.drop_constant_axes(each.data, each.column, named))
            for each in layers
        ]
    rest = {
        name: each.data.sizes[name]
        for each in layers
        for name in layout.other_axes(each.data, *named)
    }
    series = plot.series
    if series is None:
        varied = [name for name, count in rest.items() if count > 1]
        series = [first.size] if first.size in varied else sorted(varied, key=rest.__getitem__)[-1:]
    if len(sweeps) == 1 and layers[0].name:
        # The layer's name is then only the size of its capacities, which belongs in the title.
        layers, panels = [replace(layers[0], name="")], [first.size, *plot.panels]
    else:
        panels = plot.panels
    return draw_layers(layers, x, style.label(x, first.study), series, view, panels)


def _layer(plot: Plot, findings: Findings, quantity: str, name: str = "") -> Layer:
    """Return the summary's column or the capacity of that name, at the selected points."""
    transition, name = _transition_named(findings, quantity), style.escape(name)
    if transition:
        table = _selected(plot, findings.capacity_of(transition))
        table = _at_sizes(plot, table, transition)
        layer, size = Layer.of_capacity(findings, table, transition), transition.size
        if size in table.coords and size not in (*table.sizes, *(plot.series or ()), *plot.panels):
            name = style.join_labels(name, style.describe_point({size: table[size].item()}))
    else:
        layer = Layer.of_summary(findings, quantity)
        layer = replace(layer, data=_selected(plot, layer.data))
        if layer.data[layer.column].isnull().all():
            raise Unsuitable(f"{layer.column} is NaN at every point")
    theory = plot.theory if callable(plot.theory) else layer.theory if plot.theory else None
    return replace(layer, name=name, theory=theory)


def _transition_named(findings: Findings, quantity: str) -> Transition | None:
    """Return the transition that a name such as `alpha_c` or `capacity` stands for, if any."""
    if quantity in findings.summary or not (quantity == "capacity" or quantity.endswith("_c")):
        return None
    control = None if quantity == "capacity" else quantity.removesuffix("_c")
    transition = findings.transition_for(
        None if findings.transition else default_observable(findings), control
    )
    if reason := why_no_capacity(findings.replicas, transition):
        raise Unsuitable(reason)
    return transition


def _selected(plot: Plot, data: xr.Dataset) -> xr.Dataset:
    return slices.select_values(
        data, {k: each for k, each in plot.select.items() if k in data.coords}
    )


def _at_sizes(plot: Plot, table: xr.Dataset, transition: Transition) -> xr.Dataset:
    """Select the sizes to show.

    If the size is an axis of the figure, these are the finite ones. If it is a series, a panel or
    selected, they are all. Otherwise only the largest size with a value is shown.
    """
    size = transition.size
    if size in table.sizes and size in (plot.x, plot.y):
        finite = table.isel({size: np.isfinite(table[size].values)})
        whole = not (finite[size] % 1).any()
        return finite.assign_coords({size: finite[size].astype(int)}) if whole else finite
    by_size = size in (*(plot.series or ()), *plot.panels, *plot.select)
    return table if by_size else slices.best_size(table, transition)


def _map(plot: Plot, findings: Findings, view: View) -> Chart:
    layer, size = _layer(plot, findings, plot.z or default_observable(findings)), findings.size
    free = [
        name
        for name in default_axes(findings, layer.data)
        if name not in (plot.x, plot.y, *plot.panels)
    ]
    x, y = (given or (free.pop(0) if free else "") for given in (plot.x, plot.y))
    if not x or not y:
        raise Unsuitable(f"a map needs two axes; {slices.listed_axes(layer.data)}")
    plot = plot.model_copy(update={"x": x, "y": y})
    by_size = size in (x, y, *plot.panels, *plot.select)
    data = layer.data if by_size else slices.largest_size(layer.data, size)
    chart = phases.shaded_chart(layer, data, x, y, view, plot.panels)

    transition = _boundary(findings, layer.column, x, y)
    _draw_boundary(chart, plot, findings, data, transition)
    return phases.finish_map(chart, findings, data, x, y, layer.title)


def _draw_boundary(
    chart: Chart, plot: Plot, findings: Findings, data: xr.Dataset, transition: Transition | None
) -> None:
    """Draw the measured boundary and that of theory on a map.

    A user's theory is a function of the axis that its signature names, and returns the other.
    """
    x, y = str(plot.x), str(plot.y)
    along = y if transition and transition.control == x else x
    theory, argument = transition and plot.theory and transition.theory, along
    if callable(plot.theory):
        named = {x, y} & set(signature_of(plot.theory).parameters)
        theory, argument = plot.theory, named.pop() if len(named) == 1 else along
    if theory:
        for panel in chart.panels:
            point = data.sel(panel.point).isel({x if argument == y else y: 0})
            phases.theory_boundary(
                panel,
                Guide("theory", theory),
                point,
                argument,
                point[argument].values,
                argument == y,
            )
    if transition:
        table = _at_sizes(plot, _selected(plot, findings.capacity_of(transition)), transition)
        for panel in chart.panels if table[transition.name].notnull().any() else ():
            measured = slices.at(table, panel.point)
            phases.measured_boundary(panel, measured, transition, along, horizontal=along == y)


def _boundary(findings: Findings, shaded: str, x: str, y: str) -> Transition | None:
    """Return a transition along one of the map's axes, preferring that of the shaded observable."""
    known = [each for each in (findings.transition, *findings.study.other_transitions) if each]
    known = [each for each in known if each.observable == shaded] + known[:1]
    own_axis = {x, y} - set(findings.replicas.coords)
    for each in known:
        if each.control in (x, y) and not own_axis and not why_no_capacity(findings.replicas, each):
            return each
    return None
