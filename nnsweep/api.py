"""Sweeps from Python, on the same engine as the workflow."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import xarray as xr
from threadpoolctl import threadpool_limits

from nnsweep import analysis
from nnsweep.declarations import Experiment, Measurement, Scaling, Study, Transition
from nnsweep.engine import adoption, data
from nnsweep.engine.cluster.cleanup import temporary_folder
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.measuring import Measurer
from nnsweep.engine.replica import SharedWork
from nnsweep.engine.run import Runner
from nnsweep.engine.store import generation as stores
from nnsweep.engine.store.dataset import assemble
from nnsweep.engine.store.selection import of_store
from nnsweep.engine.sweep import check_sweep
from nnsweep.experiments import BUILT_IN, find_experiment
from nnsweep.pipeline import planning
from nnsweep.pipeline.precision import complete
from nnsweep.studies import BUILT_IN_STUDIES, find_study

if TYPE_CHECKING:
    from distributed import Client
    from matplotlib.figure import Figure

Reference = str | Measurement
AnyStudy = str | Study | None

# A dataset only names its study: opening one must never run code.
_own_studies: dict[str, Study] = {}


def sweep(
    experiment: Reference,
    grid: Mapping[str, Any],
    replicas: int | None = None,
    seed: int = 1,
    store: str | PathLike[str] | None = None,
    cores: int | None = None,
    client: "Client | None" = None,
    cluster: Mapping[str, Any] | None = None,
    precision: float | None = None,
    budget: int | None = None,
    study: str | Study | None = None,
    adopt: bool | str = False,
) -> xr.Dataset:
    """Run `replicas` (100) independent draws of an experiment at every point of a grid.

    `experiment` is a built-in's name or a function `f(rng, **point)` that returns a dict of
    numbers or arrays. In `grid` a list or a range {start, stop, step} is an axis, and a single
    value is fixed. With `store`, a folder, finished work is kept and never computed again.
    The work runs on `client`, or on a Dask cluster of `cores` processes (default: all), or on
    the `cluster` that is described as in a configuration.

    With `precision`, the loads and the replicas are chosen so that the capacity's interval has
    at most that half-width, within a `budget` of replicas at a point.

    `study` says how the results are read: a built-in study's name, or an `nn.Study`.
    `adopt` first carries an earlier generation of the store over, if a spot check agrees: the one
    with that name or, if it is True, the latest.

    Returns a dataset with a dimension for each axis, and `replica`.
    """
    if cores is not None and (not isinstance(cores, int) or cores < 1):
        raise ValueError(f"cores: must be a whole number of at least 1, not {cores!r}")
    if client and cluster:
        raise ValueError("give either client or cluster, not both")
    where = client or Cluster.model_validate(cluster or {})
    if isinstance(where, Cluster) and where.kind == "snakemake":
        raise ValueError("cluster: the kind snakemake is for `nnsweep run`; from Python use slurm")
    found, where_from = _find(experiment, grid, Path())
    replicas = 100 if replicas is None and precision is None else replicas
    study = planning.load_study(study)
    plan = planning.plan(found, grid, replicas, seed, *where_from, study, precision, budget)
    if isinstance(own := study if found.built_in else plan.study, Study):
        _own_studies[plan.study_name] = own
    with temporary_folder(prefix="nnsweep-") if store is None else nullcontext(store) as folder:
        runner = Runner(Path(folder).expanduser(), found.name, cores, where)
        with runner:
            if adopt:
                said = adoption.adopt(plan, runner, None if adopt is True else adopt)
                logging.getLogger("nnsweep").warning("%s: %s", found.name, said)
            return complete(plan, runner)


def replay(
    experiment: Reference,
    point: Mapping[str, Any],
    replica: int = 0,
    seed: int = 1,
    folder: str | PathLike[str] = ".",
) -> Mapping[str, Any]:
    """Run one replica of a sweep in this process, where a debugger can follow it.

    Files are looked for in `folder`, as they are beside a configuration.
    """
    declared, where_from = _find(experiment, point, Path(folder))
    plan = check_sweep(declared, point, 1, seed, *where_from)
    if plan.grid.axes:
        raise ValueError(f"a point has one value of {', '.join(plan.grid.axes)}, not a list")
    measure, fixed = Measurer(declared.measure, plan.models, data.load(plan)), plan.grid.fixed
    work = SharedWork(plan.seed, plan.disorder(fixed), replica)
    with threadpool_limits(1):
        return measure(plan.grid.key(fixed), fixed, work)


def _find(experiment: Reference, grid: object, folder: Path) -> tuple[Experiment, tuple[Path, str]]:
    if not isinstance(grid, Mapping):
        raise ValueError(f'grid: must be a dict such as {{"N": [50, 100]}}, not {grid!r}')
    return find_experiment(experiment, folder), (
        folder,
        experiment if isinstance(experiment, str) else "",
    )


def generations(store: str | PathLike[str]) -> list[str]:
    """The generations in a sweep's folder, the one last run at the end."""
    return [generation.name for generation in stores.generations(Path(store).expanduser())]


def load(
    store: str | PathLike[str],
    generation: str | None = None,
    grid: Mapping[str, Any] | Literal["last"] | None = None,
    observables: str | Sequence[str] | None = None,
    replicas: int | None = None,
) -> xr.Dataset:
    """Read what a sweep's folder holds. Nothing is computed, and no code of yours is run.

    Parameters
    ----------
    store : path
        The folder of one sweep, such as results/gardner.
    generation : str, optional
        One of `nn.generations(store)`; by default the one that ran last.
    grid : dict or "last", optional
        By default all grids that ever ran there are joined. A dict selects values of some
        parameters, written as in a sweep. "last" selects the grid that ran last.
    observables : list of str, optional
        Read only these.
    replicas : int, optional
        Read only so many.

    Returns
    -------
    xarray.Dataset
        As from `nn.sweep`. If there are gaps, `computed` marks them, and the observables are NaN.

    Examples
    --------
    >>> import tempfile, nnsweep as nn
    >>> store = tempfile.mkdtemp()
    >>> _ = nn.sweep("storage", {"N": [10, 20], "alpha": [1, 2]}, replicas=5, store=store)
    >>> nn.load(store, grid={"N": 20}, observables=["stored"]).stored.shape
    (2, 5)
    """
    if not (grid in (None, "last") or isinstance(grid, Mapping)):
        raise ValueError(f'grid: must be a dict such as {{"N": 100}}, or "last", not {grid!r}')
    if replicas is not None and (not isinstance(replicas, int) or replicas < 1):
        raise ValueError(f"replicas: must be a whole number of at least 1, not {replicas!r}")
    found = {each.name: each for each in stores.generations(Path(store).expanduser())}
    if not found:
        raise ValueError(f"{store} holds no sweep; give a folder such as results/gardner")
    if generation is not None and generation not in found:
        raise ValueError(f"{store} has no generation {generation!r}; it has {', '.join(found)}")
    chosen = found[generation or list(found)[-1]]
    names = [observables] if isinstance(observables, str) else observables
    return assemble(chosen, of_store(chosen, grid, replicas), names)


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
        experiment = built_in or Experiment(dict, study=_own_studies.get(named, Study()))
    if experiment.built_in and not asked:
        is_built_in = named in BUILT_IN_STUDIES[experiment.name].by_name
        asked = named if is_built_in else _own_studies.get(named)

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
