"""What Python users do with a sweep's dataset: summaries, estimates and figures."""

import json
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import xarray as xr

from nnsweep import analysis
from nnsweep.declarations import Experiment, Measurement, Scaling, Study, Transition
from nnsweep.experiments import BUILT_IN, find_experiment
from nnsweep.pipeline import planning
from nnsweep.studies import BUILT_IN_STUDIES, find_study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Reference = str | Measurement
AnyStudy = str | Study | None

# A dataset only names its study: opening one must never run code.
own_studies: dict[str, Study] = {}


def summarize(
    replicas: xr.Dataset, experiment: Reference | None = None, study: AnyStudy = None
) -> xr.Dataset:
    """For each observable x at each point: the mean `x`, `x_sem`, and `x_low`, `x_high` at 95 %.

    Also counts, medians and theory; see docs/results.md. `experiment` supplies declarations,
    and is needed only for a function of your own that was swept in another process.
    `study` reads the results by another study than the sweep's.
    """
    return analysis.summarize(*_read(replicas, experiment, study))


def capacity(
    replicas: xr.Dataset,
    observable: str | None = None,
    control: str | None = None,
    experiment: Reference | None = None,
    study: AnyStudy = None,
) -> xr.Dataset:
    """The load at which half the replicas are stored, at each N and extrapolated to N = inf.

    Returns `alpha_c`, its 95 % interval `alpha_c_low` and `alpha_c_high`, `alpha_c_sem`,
    `alpha_c_theory` and a `note`, which says why if there is no number. `observable` and
    `control` choose another fraction than `stored`, or another axis than `alpha`.
    """
    replicas, declared = _read(replicas, experiment, study)
    transition = analysis.layout.transition_of(replicas, declared) or Transition()
    asked = (observable or transition.observable, control or transition.control)
    if asked != (transition.observable, transition.control):
        known = {(each.observable, each.control): each for each in declared.other_transitions}
        undeclared = Transition(*asked, size=transition.size, exponent=transition.exponent)
        transition = known.get(asked, undeclared)
    return analysis.capacity(replicas, declared, transition)


def scaling(
    replicas: xr.Dataset,
    experiment: Reference | None = None,
    study: AnyStudy = None,
    **options: Any,
) -> xr.Dataset:
    """The critical point by three routes, each with its 95 % interval; see docs/scaling.md.

    `crossing` is where neighbouring sizes cross. `limit` extrapolates each size's `midpoint`.
    `critical` and `nu` collapse the curves. The options are `observable`, `control`, `size`,
    `level` and `exponent`; by default they are those of the experiment's transition.
    """
    return analysis.scaling(*_read(replicas, experiment, study), Scaling(**options))


def plot_scaling(
    replicas: xr.Dataset,
    experiment: Reference | None = None,
    study: AnyStudy = None,
    **options: Any,
) -> "Figure":
    """The figure for `scaling`."""
    return next(_figures(replicas, "scaling", experiment, study, Scaling(**options)))[1]


def plot(
    replicas: xr.Dataset,
    name: str | None = None,
    experiment: Reference | None = None,
    study: AnyStudy = None,
) -> "Figure":
    """The sweep's first figure, or the one called `name`; `plot_all` gives them all."""
    for _, figure in _figures(replicas, name, experiment, study):
        return figure
    known = [drawing.name for drawing in _read(replicas, experiment, study)[1].figures]
    names = ", ".join(dict.fromkeys(known + analysis.layout.observables(replicas)))
    raise ValueError(
        f"no figure{f' {name!r}' if name else ''} can be drawn: a figure is one of {names}, "
        "and needs an axis to be drawn along"
    )


def plot_all(
    replicas: xr.Dataset, experiment: Reference | None = None, study: AnyStudy = None
) -> dict[str, "Figure"]:
    """Every figure that the workflow would draw, by name."""
    return dict(_figures(replicas, None, experiment, study))


def _figures(
    replicas: xr.Dataset,
    only: str | None,
    experiment: Reference | None,
    study: AnyStudy,
    asked: Scaling | None = None,
) -> Iterator[tuple[str, "Figure"]]:
    from nnsweep.figures.draw import draw  # Matplotlib is slow to import

    findings = analysis.analyse(*_read(replicas, experiment, study), asked)
    return ((drawing.name, figure) for drawing, figure in draw(findings, only))


def _read(
    replicas: xr.Dataset, given: Reference | None, study: AnyStudy
) -> tuple[xr.Dataset, Study]:
    """The data, and the study by which they are read."""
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

    replicas = analysis.pieces.small_loaded(replicas)
    values = {str(name): each.values.ravel().tolist() for name, each in replicas.coords.items()}
    grid = json.loads(attrs.get("grid", "{}"))
    dropped = [name for names in grid.values() for name in names if name not in values]
    if dropped and experiment.built_in:
        logging.getLogger("nnsweep").warning(
            "there is no theory, since the dataset lacks %s; select without drop=True", dropped[0]
        )
    own = json.loads(attrs.get("own", "{}"))
    return replicas, find_study(experiment, asked, values, own, with_theory=not dropped)
