"""What Python users do with a sweep's dataset: summaries, estimates and figures."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import xarray as xr

from nnsweep import analysis
from nnsweep.declarations import Experiment, Formula, Measurement, Scaling, Study
from nnsweep.experiments import BUILT_IN, find_experiment
from nnsweep.figures.kinds import Plot
from nnsweep.pipeline import planning
from nnsweep.pipeline.capacities import estimates
from nnsweep.pipeline.latex import tabular
from nnsweep.studies import BUILT_IN_STUDIES, find_study

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from nnsweep.figures.draw import Attempt

log = logging.getLogger("nnsweep")

Reference = str | Measurement
AnyStudy = str | Study | None

# A dataset only names its study: opening one must never run code.
own_studies: dict[str, Study] = {}


def summarize(
    replicas: xr.Dataset, experiment: Reference | None = None, study: AnyStudy = None
) -> xr.Dataset:
    """The mean of each observable at each point, with its 95 % interval.

    Parameters
    ----------
    replicas : xarray.Dataset
        What `nn.sweep` or `nn.load` returned, a selection of it, or several joined by `xr.concat`.
    experiment : str or callable, optional
        Supplies declarations. Only a function of your own that was swept in another process
        needs it.
    study : str or Study, optional
        Reads the results by another study than the sweep's.

    Returns
    -------
    xarray.Dataset
        For an observable x: `x`, `x_sem`, `x_low` and `x_high`. Also counts, medians and theory;
        see docs/results.md.

    Examples
    --------
    >>> import nnsweep as nn
    >>> replicas = nn.sweep("storage", {"N": 20, "alpha": [0.5, 4]}, replicas=10, cores=1)
    >>> nn.summarize(replicas).stored.values
    array([1., 0.])
    """
    return _read(replicas, experiment, study).summary


def capacity(
    replicas: xr.Dataset,
    observable: str | None = None,
    control: str | None = None,
    experiment: Reference | None = None,
    study: AnyStudy = None,
) -> xr.Dataset:
    """The load at which half the replicas are stored, at each N and extrapolated to N = inf.

    Parameters
    ----------
    replicas, experiment, study
        As for `nn.summarize`.
    observable, control : str, optional
        Another fraction than `stored`, or another axis than `alpha`.

    Returns
    -------
    xarray.Dataset
        `alpha_c`, its 95 % interval `alpha_c_low` to `alpha_c_high`, `alpha_c_sem`,
        `alpha_c_theory`, and a `note`, which says why if there is no number. Where the exponent of
        the extrapolation is in doubt, `alpha_c_range_low` to `alpha_c_range_high` allows for
        that; see docs/results.md.

    Examples
    --------
    >>> import nnsweep as nn
    >>> replicas = nn.sweep("storage", {"N": [20, 40], "alpha": [1.5, 1.8, 2.2, 2.5]}, cores=1)
    >>> limit = nn.capacity(replicas).alpha_c.sel(N=float("inf"))
    """
    findings = _read_along(replicas, experiment, study, control)
    return findings.capacity_of(findings.transition_for(observable, control))


def latex_table(capacities: xr.Dataset) -> str:
    r"""A LaTeX `tabular` of capacities, which needs no package.

    Parameters
    ----------
    capacities : xarray.Dataset
        What `nn.capacity` returned, or a selection of it.

    Returns
    -------
    str
        A row for each point, rounded to two digits of its interval.

    Examples
    --------
    >>> import nnsweep as nn
    >>> replicas = nn.sweep("storage", {"N": [20, 40], "alpha": [1.5, 1.8, 2.2, 2.5]}, cores=1)
    >>> print(nn.latex_table(nn.capacity(replicas)).splitlines()[0])
    \begin{tabular}{lccc}
    """
    return tabular(estimates(capacities))


def scaling(
    replicas: xr.Dataset,
    experiment: Reference | None = None,
    study: AnyStudy = None,
    **options: Any,
) -> xr.Dataset:
    """A critical point by several routes, each with its 95 % interval; see docs/scaling.md.

    Parameters
    ----------
    replicas, experiment, study
        As for `nn.summarize`.
    **options
        `observable`, `control`, `size`, `level`, `exponent` and `size_power`. By default they are
        those of the experiment's transition.

    Returns
    -------
    xarray.Dataset
        `crossing` is where neighbouring sizes cross, `limit` extrapolates each size's `midpoint`,
        and `peak` is each size's maximum. `critical`, `nu` and `size_power` collapse the curves.
        A route that fails gives NaN, and `note` says why.

    Examples
    --------
    >>> import nnsweep as nn
    >>> grid = {"N": [20, 40], "alpha": {"start": 1.4, "stop": 2.6, "count": 13}}
    >>> nu = nn.scaling(nn.sweep("storage", grid, cores=1)).nu
    """
    findings = _read_along(replicas, experiment, study, options.get("control"))
    return analysis.scaling(findings.replicas, findings.study, Scaling(**options))


def plot_scaling(
    replicas: xr.Dataset,
    experiment: Reference | None = None,
    study: AnyStudy = None,
    **options: Any,
) -> "Figure":
    """The figure for `nn.scaling`, which has the same parameters."""
    from nnsweep.figures.draw import draw  # Matplotlib is slow to import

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
    ax: "Axes | Sequence[Axes] | None" = None,
) -> "Figure":
    """One of a sweep's own figures, or any other that the keywords describe; see docs/figures.md.

    Parameters
    ----------
    replicas : xarray.Dataset or dict
        A sweep, or several by the names under which they are overlaid.
    name : str, optional
        One of the figures of `nn.plot_all`, by default the first; or an observable.
    experiment, study
        As for `nn.summarize`.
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
    ax : Axes or list of Axes, optional
        Where to draw: one for each panel.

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
    >>> figure = nn.plot(replicas, x="m", y="alpha", kind="map")
    """
    from nnsweep.figures.draw import draw, draw_request, reason  # Matplotlib is slow to import
    from nnsweep.figures.sheet import View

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
            why = why or reason(attempt.error) if name else ""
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
) -> dict[str, "Figure"]:
    """Every figure that the workflow would draw, by name. One that fails is logged and left out.

    The parameters are those of `nn.summarize`.
    """
    from nnsweep.figures.draw import draw, reason  # Matplotlib is slow to import

    figures = {}
    for attempt in draw(_read_along(replicas, experiment, study)):
        if attempt.sheet:
            figures[attempt.name] = attempt.sheet.figure
        elif not attempt.optional:
            log.warning("the figure %s cannot be drawn: %s", attempt.name, reason(attempt.error))
    return figures


def _figure(attempt: "Attempt") -> "Figure":
    if not attempt.sheet:
        assert attempt.error
        raise attempt.error
    return attempt.sheet.figure


def _read_along(
    replicas: xr.Dataset, experiment: Reference | None, study: AnyStudy, *axes: str | None
) -> analysis.Findings:
    """As `_read`, without the results that have no place along the axes or the study's control.

    They come from a grid that did not set that parameter, such as one with `p` for `alpha`.
    """
    findings = _read(replicas, experiment, study)
    for name in (*axes, findings.transition and findings.transition.control):
        if name and analysis.layout.has_unset(findings.replicas, name):
            log.warning("the results of grids that did not set %s are left out", name)
            kept = analysis.layout.where_set(findings.replicas, name)
            return _read_along(kept, experiment, study, *axes)
    return findings


def _read(replicas: xr.Dataset, given: Reference | None, study: AnyStudy) -> analysis.Findings:
    """The data, with the study by which they are read."""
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

    replicas = analysis.prepared(replicas)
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
