"""The public functions that turn a sweep's dataset into summaries, estimates and figures."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import xarray as xr
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from nnsweep import analysis
from nnsweep.declarations import Experiment, Formula, Measurement, Scaling, Study
from nnsweep.experiments import BUILT_IN, find_experiment
from nnsweep.figures.kinds import Plot
from nnsweep.pipeline import planning
from nnsweep.pipeline.capacities import estimates
from nnsweep.pipeline.latex import tabular
from nnsweep.studies import BUILT_IN_STUDIES, find_study
lazy from nnsweep.figures.chart import View
lazy from nnsweep.figures.draw import Attempt, draw, draw_request, error_message

log = logging.getLogger("nnsweep")

Reference = str | Measurement
AnyStudy = str | Study | None

# Opening a dataset must never run code, so it holds only the name of its study. The users' own
# studies that have been swept in this process are kept here under those names.
own_studies: dict[str, Study] = {}


def summarize(
    replicas: xr.Dataset, experiment: Reference | None = None, study: AnyStudy = None
) -> xr.Dataset:
    """Return the mean of each observable at each point, with its 95 % interval.

    Parameters
    ----------
    replicas : xarray.Dataset
        What `nn.sweep` or `nn.load` returned, a selection of it, or several joined by `xr.concat`.
    experiment : str or callable, optional
        The experiment whose declarations to use. It is needed only for a function of your own
        that was swept in another process.
    study : str or Study, optional
        A study to use in place of the sweep's own.

    Returns
    -------
    xarray.Dataset
        An observable x has its mean `x`, its standard error `x_sem`, and the interval `x_low` to
        `x_high`. docs/results.md lists the counts, medians and predictions beside them.

    Examples
    --------
    >>> import nnsweep as nn
    >>> replicas = nn.sweep("storage", {"N": 20, "alpha": [0.5, 4]}, replicas=10, cores=1)
    >>> summary = nn.summarize(replicas)
    >>> summary.stored.values, summary.stored_low.values.round(2)
    (array([1., 0.]), array([0.69, 0.  ]))
    """
    return _read(replicas, experiment, study).summary


def capacity(
    replicas: xr.Dataset,
    observable: str | None = None,
    control: str | None = None,
    experiment: Reference | None = None,
    study: AnyStudy = None,
) -> xr.Dataset:
    """Estimate the load at which half the replicas succeed, at each size and at infinite size.

    Parameters
    ----------
    replicas : xarray.Dataset
        The results of a sweep, as for `nn.summarize`.
    observable : str, optional
        The fraction that passes one half. The default is the study's, such as "stored".
    control : str, optional
        The axis along which it does so. The default is the study's, such as "alpha".
    experiment, study : optional
        Your own declarations, as for `nn.summarize`.

    Returns
    -------
    xarray.Dataset
        It has `alpha_c`, its 95 % interval `alpha_c_low` to `alpha_c_high`, `alpha_c_sem` and
        `alpha_c_theory`, for each N and for N = inf. If there is no number, `note` says why.
        `alpha_c_range_low` to `alpha_c_range_high` also allows for an unknown exponent in the
        extrapolation. See docs/results.md.

    Examples
    --------
    >>> import nnsweep as nn
    >>> replicas = nn.sweep("storage", {"N": [20, 40], "alpha": [1.5, 1.8, 2.2, 2.5]}, cores=1)
    >>> limit = nn.capacity(replicas).sel(N=float("inf"))
    >>> print(f"{limit.alpha_c:.2f}, from {limit.alpha_c_low:.2f} to {limit.alpha_c_high:.2f}")
    2.04, from 1.92 to 2.17
    """
    findings = _read_along(replicas, experiment, study, control)
    return findings.capacity_of(findings.transition_for(observable, control))


def latex_table(capacities: xr.Dataset) -> str:
    r"""Format capacities as a LaTeX `tabular`, which needs no LaTeX package.

    Parameters
    ----------
    capacities : xarray.Dataset
        What `nn.capacity` returned, or a selection of it.

    Returns
    -------
    str
        The table has a row for each point, rounded to two digits of its interval.

    Examples
    --------
    >>> import nnsweep as nn
    >>> replicas = nn.sweep("storage", {"N": [20, 40], "alpha": [1.5, 1.8, 2.2, 2.5]}, cores=1)
    >>> print(nn.latex_table(nn.capacity(replicas).sel(N=40)), end="")
    \begin{tabular}{lccc}
    \hline
    $N$ & $\alpha_c$ & 95\,\% interval & theory \\
    \hline
    $40$ & $2.042$ & $1.987$ to $2.096$ & $2.000$ \\
    \hline
    \end{tabular}
    """
    return tabular(estimates(capacities))


def scaling(
    replicas: xr.Dataset,
    experiment: Reference | None = None,
    study: AnyStudy = None,
    **options: Any,
) -> xr.Dataset:
    """Locate a critical point by finite-size scaling, in several ways and with 95 % intervals.

    Parameters
    ----------
    replicas : xarray.Dataset
        The results of a sweep, as for `nn.summarize`.
    experiment, study : optional
        Your own declarations, as for `nn.summarize`.
    **options
        observable, control, size : str
            What is scaled, along which axis, and which axis is the size. The defaults are those
            of the study's transition.
        level : float
            The value whose passage is extrapolated. The default is one half, or else the middle
            of the observable's range.
        exponent : float
            That extrapolation is linear in size^(−exponent), unless the data rule it out.
        size_power : float
            At the critical point the observable goes as size^size_power. By default this is 0
            for a fraction, and is fitted for any other observable.

    Returns
    -------
    xarray.Dataset
        `crossing` is where neighbouring sizes cross, `limit` extrapolates each size's `midpoint`,
        and `peak` is each size's maximum. `critical`, `nu` and `size_power` collapse the curves.
        A method that fails gives NaN, and `note` says why. See docs/scaling.md.

    Examples
    --------
    >>> import nnsweep as nn
    >>> grid = {"N": [20, 40, 80], "alpha": {"start": 1.4, "stop": 2.6, "count": 13}}
    >>> found = nn.scaling(nn.sweep("storage", grid, cores=1))
    >>> print(f"critical = {found.critical:.1f}, nu = {found.nu:.1f}")
    critical = 2.0, nu = 2.1
    """
    findings = _read_along(replicas, experiment, study, options.get("control"))
    return analysis.scaling(findings.replicas, findings.study, Scaling(**options))


def plot_scaling(
    replicas: xr.Dataset,
    experiment: Reference | None = None,
    study: AnyStudy = None,
    **options: Any,
) -> Figure:
    """Draw the curves of all sizes, their extrapolation and their collapse.

    Parameters
    ----------
    replicas : xarray.Dataset
        The results of a sweep, as for `nn.summarize`.
    experiment, study : optional
        Your own declarations, as for `nn.summarize`.
    **options
        The options of `nn.scaling`.

    Returns
    -------
    matplotlib.figure.Figure
        It has a row of three panels for each point of the other axes.

    Examples
    --------
    >>> import nnsweep as nn
    >>> grid = {"N": [20, 40, 80], "alpha": {"start": 1.4, "stop": 2.6, "count": 13}}
    >>> curves, extrapolation, collapse = nn.plot_scaling(nn.sweep("storage", grid, cores=1)).axes
    >>> extrapolation.get_xlabel()
    '$N$$^{-1}$'
    """
    findings = _read_along(replicas, experiment, study, options.get("control"))
    findings = replace(findings, scaling_options=Scaling(**options))
    return _figure(list(draw(findings, "scaling"))[-1])


def plot(
    replicas: xr.Dataset | Mapping[str, xr.Dataset],
    name: str | None = None,
    experiment: Reference | None = None,
    study: AnyStudy = None,
    *,
    x: str | None = None,
    y: str | None = None,
    z: str | None = None,
    kind: str | None = None,
    series: str | Sequence[str] | None = None,
    panels: str | Sequence[str] | None = None,
    select: Mapping[str, Any] | None = None,
    theory: Formula | str | bool | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw one of a study's figures, or any other that the keywords describe; see docs/figures.md.

    Parameters
    ----------
    replicas : xarray.Dataset or dict
        The results of a sweep. A dict overlays several sweeps, labelled by its keys.
    name : str, optional
        The name of an observable, or of a figure of `nn.plot_all`. The default is the first figure.
    experiment, study : optional
        Your own declarations, as for `nn.summarize`.
    x : str, optional
        An axis. By default it is the one along which the transition is sought.
    y : str, optional
        An observable, a column of the summary, or a capacity such as "alpha_c". For a map, its
        second axis.
    z : str, optional
        What a map shades.
    kind : {"curves", "map"}, optional
        By default it is a map if `y` is an axis.
    series, panels : str or list, optional
        The axes that get a curve, or a panel, for each of their values. Those that neither names
        become panels.
    select : dict, optional
        For some axes, the value or the list of values to show. Unlike `replicas.sel`, it leaves
        all sizes in an extrapolation.
    theory : callable or False, optional
        A function of the parameters that it names, in place of the study's theory.
    xscale, yscale : {"linear", "log", "symlog"}, optional
        The scales of the axes.
    ax : Axes or list of Axes, optional
        Your own Matplotlib axes to draw in, one for each panel.

    Returns
    -------
    matplotlib.figure.Figure
        If none can be drawn, a ValueError says why.

    Examples
    --------
    >>> import nnsweep as nn
    >>> grid = {"N": [20, 40], "alpha": [1.5, 2, 2.5, 3, 4], "m": [0, 0.3, 0.6]}
    >>> replicas = nn.sweep("storage", grid, replicas=20, cores=1)
    >>> figure = nn.plot(replicas, x="m", y="alpha_c", series="N")
    >>> figure.axes[0].get_xlabel()
    'bias $m$'
    >>> phase_diagram = nn.plot(replicas, x="m", y="alpha", kind="map")
    """
    given = dict(x=x, y=y, z=z, kind=kind, series=series, panels=panels, select=select)
    keywords = {key: each for key, each in (given | {"theory": theory}).items() if each is not None}
    asked = planning.load_plot(Plot(**keywords, xscale=xscale, yscale=yscale))  # type: ignore[arg-type]
    overlaid = isinstance(replicas, Mapping) and not isinstance(replicas, xr.Dataset) and replicas
    datasets: Any = replicas if overlaid else {"": replicas}
    along = x, y and y.removesuffix("_c"), *asked.select
    sweeps = {
        str(label): _read_along(each, experiment, study, *along) for label, each in datasets.items()
    }
    view, first = View(ax, xscale, yscale), next(iter(sweeps.values()))

    why, names = "", analysis.layout.observables(first.replicas)
    if not keywords and not overlaid:
        for attempt in draw(first, name, view):
            if not attempt.optional:
                return _figure(attempt)
            why = why or error_message(attempt.error) if name else ""
        if name not in names:
            known = ", ".join(dict.fromkeys([*(each.name for each in first.study.figures), *names]))
            why = why or (f"a figure is one of {known}" if name else "the sweep has no axis")
            raise ValueError(f"no figure{f' {name!r}' if name else ''} can be drawn: {why}")
    if name:
        quantity = "z" if kind == "map" else "y"
        if name not in names or quantity in keywords:
            raise ValueError(f"give either the figure {name!r} or x, y and the like, not both")
        asked = asked.model_copy(update={quantity: name})
    return _figure(draw_request("", asked, sweeps, view))


def plot_all(
    replicas: xr.Dataset, experiment: Reference | None = None, study: AnyStudy = None
) -> dict[str, Figure]:
    """Draw every figure of the sweep's study. One that fails is logged and left out.

    Parameters
    ----------
    replicas : xarray.Dataset
        The results of a sweep, as for `nn.summarize`.
    experiment, study : optional
        Your own declarations, as for `nn.summarize`.

    Returns
    -------
    dict of matplotlib.figure.Figure
        The figures by name.

    Examples
    --------
    >>> import nnsweep as nn
    >>> replicas = nn.sweep("storage", {"N": 20, "alpha": [1, 2, 3]}, replicas=10, cores=1)
    >>> list(nn.plot_all(replicas))
    ['stored', 'stability', 'phase_diagram']
    """
    figures = {}
    for attempt in draw(_read_along(replicas, experiment, study)):
        if attempt.chart:
            figures[attempt.name] = attempt.chart.figure
        elif not attempt.optional:
            log.warning(
                "the figure %s cannot be drawn: %s", attempt.name, error_message(attempt.error)
            )
    return figures


def _figure(attempt: Attempt) -> Figure:
    """Return the figure, or raise the error that prevented it."""
    if not attempt.chart:
        assert attempt.error
        raise attempt.error
    return attempt.chart.figure


def _read_along(
    replicas: xr.Dataset, experiment: Reference | None, study: AnyStudy, *axes: str | None
) -> analysis.Findings:
    """As `_read`, but drop the results that have no value along the axes or the study's control.

    Those come from a grid that did not set that parameter, such as one with `p` in place of
    `alpha`.
    """
    findings = _read(replicas, experiment, study)
    for name in (*axes, findings.transition and findings.transition.control):
        if name and analysis.layout.has_unset(findings.replicas, name):
            log.warning("the results of grids that did not set %s are left out", name)
            kept = analysis.layout.where_set(findings.replicas, name)
            return _read_along(kept, experiment, study, *axes)
    return findings


def _read(replicas: xr.Dataset, given: Reference | None, study: AnyStudy) -> analysis.Findings:
    """Find the study by which a dataset is read, and return the two together."""
    if not isinstance(replicas, xr.Dataset):
        raise ValueError(f"expected the dataset of a sweep, not {type(replicas).__name__}")
    attrs, asked = replicas.attrs, planning.load_study(study)
    built_in = BUILT_IN.get(attrs["experiment"]) if attrs.get("built_in") else None
    named = attrs.get("study", "")
    if given:
        experiment = find_experiment(given)
    else:
        experiment = built_in or Experiment(dict, study=own_studies.get(named, Study()))
    if experiment.built_in and not asked:
        is_built_in = named in BUILT_IN_STUDIES[experiment.name].by_name
        asked = named if is_built_in else own_studies.get(named)

    replicas = analysis.prepare(replicas)
    values = {
        str(name): each.values.ravel().tolist()
        for name, each in replicas.coords.items()
        if each.notnull().any()
    }
    grid = json.loads(attrs.get("grid", "{}"))
    dropped = [name for names in grid.values() for name in names if name not in replicas.coords]
    if dropped and experiment.built_in:
        log.warning(
            "there is no theory, since the dataset lacks %s; select without drop=True", dropped[0]
        )
    own = json.loads(attrs.get("own", "{}"))
    found = find_study(experiment, asked, values, own, with_theory=not dropped)
    return analysis.Findings(replicas, found)
