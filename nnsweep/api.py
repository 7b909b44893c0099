"""Sweeps from Python, on the same engine as the workflow."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import xarray as xr
lazy from distributed import Client

from nnsweep.declarations import Experiment, Study
from nnsweep.engine import adoption
from nnsweep.engine.cluster.cleanup import temporary_folder
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.measuring import measure_here
from nnsweep.engine.run import Runner
from nnsweep.engine.store import generation as stores
from nnsweep.engine.store.dataset import assemble
from nnsweep.engine.store.selection import of_store
from nnsweep.engine.sweep import check_sweep
from nnsweep.experiments import find_experiment
from nnsweep.pipeline import planning
from nnsweep.pipeline.precision import complete
from nnsweep.results import Reference, own_studies

KEEP_SECONDS = 300  # local workers wait so long for the next sweep


def sweep(
    experiment: Reference,
    grid: Mapping[str, Any],
    replicas: int | Mapping[Any, int] | None = None,
    seed: int = 1,
    store: str | PathLike[str] | None = None,
    cores: int | None = None,
    client: Client | None = None,
    cluster: Mapping[str, Any] | None = None,
    precision: float | None = None,
    budget: int | None = None,
    study: str | Study | None = None,
    adopt: bool | str = False,
    timeout: float | None = None,
) -> xr.Dataset:
    """Run an experiment at every point of a grid, on many independent draws of the disorder.

    A result depends only on the seed, its point and its replica's number. It is the same for any
    number of workers, and whatever else the grid holds.

    Parameters
    ----------
    experiment : str or callable
        The name of a built-in experiment, as `nnsweep list` shows them. Or your own function
        `f(rng, **point)` that returns a dict of numbers or arrays, or its name as "my_file.py:f".
    grid : dict
        The experiment's parameters. A list, or a range such as `{"start": 1, "stop": 2,
        "step": 0.1}`, is an axis of the grid. A single value is fixed.
    replicas : int or dict, default 100
        The number of draws at each point. It may differ by size, as in `{100: 400, 1000: 50}`.
    seed : int
        The root of all random numbers.
    store : path, optional
        A folder in which finished work is kept, so that it is never computed again.
    cores : int, optional
        The number of workers to start on this machine; by default one for each core.
    client : distributed.Client, optional
        A Dask cluster of your own to run on.
    cluster : dict, optional
        A cluster to start, described as in a configuration, such as `{"kind": "slurm"}`.
    precision : float, optional
        In place of `replicas` and the loads. They are then chosen so that the 95 % interval of
        the capacity has at most this half-width.
    budget : int, default 100000
        With `precision`, the most replicas at one point.
    study : str or Study, optional
        How the results are read. By default it is the built-in study that suits the grid.
    adopt : bool or str
        Whether first to carry an earlier generation of the store over to the present code, if a
        few of its results are found to repeat. Give its name, or True for the latest.
    timeout : float, optional
        The seconds after which a replica at one point is stopped. The others still finish, and
        then an error names it.

    Returns
    -------
    xarray.Dataset
        A variable for each observable, with a dimension for each axis and one for `replica`.

    Raises
    ------
    ValueError
        If the grid does not suit the experiment. Nothing has run then.
    ExperimentError
        If the experiment raised an error, or the cluster failed.

    Examples
    --------
    A neuron stores sets well below the load 2, and none well above it.

    >>> import nnsweep as nn
    >>> replicas = nn.sweep("storage", {"N": 50, "alpha": [1, 4]}, replicas=10, cores=1)
    >>> replicas.stored.mean("replica").values
    array([1., 0.])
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
    plan = planning.plan(
        found, grid, replicas, seed, *where_from, study, precision, budget, timeout
    )
    if isinstance(own := study if found.built_in else plan.study, Study):
        own_studies[plan.study_name] = own
    with temporary_folder(prefix="nnsweep-") if store is None else nullcontext(store) as folder:
        keep = KEEP_SECONDS if isinstance(where, Cluster) and where.is_local else 0
        runner = Runner(Path(folder).expanduser(), found.name, cores, where, keep_seconds=keep)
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

    Parameters
    ----------
    experiment : str or callable
        As for `sweep`.
    point : dict
        One value for each parameter.
    replica : int
        The number of the replica, counted from 0.
    seed : int
        That of the sweep.
    folder : path
        Where the files that `experiment` and `point` name are looked for.

    Returns
    -------
    dict
        The observables, with the values that a sweep gives at this point for this replica.

    Examples
    --------
    >>> import nnsweep as nn
    >>> found = nn.replay("retrieval", {"N": 200, "p": 5, "cue": 0.8}, replica=3)
    >>> print(found["overlap"], found["retrieved"])
    1.0 1.0
    """
    declared, where_from = _find(experiment, point, Path(folder))
    plan = check_sweep(declared, point, 1, seed, *where_from)
    if plan.grid.axes:
        raise ValueError(f"a point has one value of {', '.join(plan.grid.axes)}, not a list")
    return measure_here(plan, replica)


def _find(experiment: Reference, grid: object, folder: Path) -> tuple[Experiment, tuple[Path, str]]:
    if not isinstance(grid, Mapping):
        raise ValueError(f'grid: must be a dict such as {{"N": [50, 100]}}, not {grid!r}')
    return find_experiment(experiment, folder), (
        folder,
        experiment if isinstance(experiment, str) else "",
    )


def generations(store: str | PathLike[str]) -> list[str]:
    """List the generations of results in a sweep's folder.

    A new generation starts when stored results go out of date, as after a change of the seed.

    Parameters
    ----------
    store : path
        The folder of one sweep, such as results/gardner.

    Returns
    -------
    list of str
        Their names, for `load`. The one that ran last is at the end.

    Examples
    --------
    >>> import nnsweep as nn
    >>> for seed in (1, 2):
    ...     _ = nn.sweep("storage", {"N": 10, "p": 5}, 2, seed, store="twice", cores=1)
    >>> len(nn.generations("twice"))
    2
    """
    return [generation.name for generation in stores.generations(Path(store).expanduser())]


def load(
    store: str | PathLike[str],
    generation: str | None = None,
    grid: Mapping[str, Any] | Literal["all", "last"] | None = None,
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
    grid : dict, "all" or "last", optional
        "all" joins every grid that ever ran there, and "last" selects the one that ran last. A
        dict selects values of some parameters, written as in a sweep. The default is "all", but
        "last" after a precision run, so that its capacity is the one that the run reported.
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
    >>> import nnsweep as nn
    >>> _ = nn.sweep("storage", {"N": [10, 20], "alpha": [1, 2]}, 5, store="mine", cores=1)
    >>> nn.load("mine", grid={"N": 20}, observables=["stored"]).stored.shape
    (2, 5)
    """
    if not (grid in (None, "all", "last") or isinstance(grid, Mapping)):
        raise ValueError(f'grid: must be "all", "last" or a dict like {{"N": 100}}, not {grid!r}')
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
