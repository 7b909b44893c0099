"""Turn what a user asks for into a sweep, with its experiment, its study and its size."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from nnsweep.declarations import Experiment, Study, Transition
from nnsweep.declarations.loading import look_up
from nnsweep.engine.signature import takes_whole
from nnsweep.engine.sweep import MAX_RESULTS, Precision, Sweep, plan_sweep
from nnsweep.engine.versions import study_version
from nnsweep.figures.kinds import Plot
from nnsweep.studies import find_study

DEFAULT_BUDGET = 100_000
LONGEST_TIMEOUT = 10**8  # Some systems cannot set a longer alarm.
# A search without bounds starts from the first of these loads that the experiment accepts.
FIRST_LOADS = [2.0**k for k in (-3, -5, -7, -9, -11, -13, 0)]


def plan(
    experiment: Experiment,
    grid: Mapping[str, Any],
    replicas: int | Mapping[Any, int] | None,
    seed: int,
    folder: Path = Path(),
    reference: str = "",
    study: str | Study | None = None,
    precision: float | None = None,
    budget: int | None = None,
    timeout: float | None = None,
) -> Sweep:
    """Plan a sweep whose size is given either by `replicas` or by `precision`.

    A ValueError starts with the key at fault.
    """
    asked = load_study(study, folder)
    is_number = isinstance(timeout, Real) and not isinstance(timeout, bool)
    if timeout is not None and not (is_number and 0 < timeout <= LONGEST_TIMEOUT):
        raise ValueError(
            f"timeout: must be a number of seconds, above 0 and at most {LONGEST_TIMEOUT:,}, "
            f"not {timeout!r}"
        )

    def on(grid: Mapping[str, Any], replicas: int = 1) -> Sweep:
        sweep = plan_sweep(experiment, grid, replicas, seed, folder, reference)
        return _with_study(replace(sweep, timeout=timeout and float(timeout)), asked)

    if precision is None:
        if replicas is None:
            raise ValueError("replicas: missing; it is required, unless there is a `precision`")
        if budget is not None:
            raise ValueError("budget: it limits a run with `precision`, and there is none")
        return _by_size(on(grid), replicas) if isinstance(replicas, Mapping) else on(grid, replicas)
    if replicas is not None:
        raise ValueError("replicas: `precision` chooses them; set their limit with `budget`")
    budget = DEFAULT_BUDGET if budget is None else budget
    if (
        isinstance(precision, bool)
        or not isinstance(precision, Real)
        or not 0 < precision < math.inf
    ):
        raise ValueError(f"precision: must be a positive number, not {precision!r}")
    if not isinstance(budget, Real) or budget % 1 != 0 or budget < 100:
        raise ValueError(f"budget: must be a whole number of at least 100, not {budget!r}")

    own = asked.transition if isinstance(asked, Study) else None
    control = (own or experiment.study.transition or Transition()).control
    if control in grid or (experiment.model and "p" in grid):
        return _to_precision(on(grid), float(precision), int(budget), bounded=True)
    if control not in experiment.parameters:
        raise ValueError(
            f"precision: {experiment.name} has no {control} to look for a transition along"
        )
    faults = []
    for load in FIRST_LOADS:
        try:
            start = on({**grid, control: [load, 2 * load]})
        except ValueError as fault:
            faults.append(fault)
        else:
            return _to_precision(start, float(precision), int(budget), bounded=False)
    raise faults[0]


def load_study(study: str | Study | None, folder: Path = Path()) -> str | Study | None:
    """Load the user's study if `study` has the form `file.py:name`, or else return it as it is."""
    try:
        found = look_up(study, folder) if isinstance(study, str) and ":" in study else study
    except ValueError as error:
        raise ValueError(f"study: {error}") from error
    if not isinstance(found, str | Study | None):
        raise ValueError(f"study: {study!r} is neither a name nor an nn.Study")
    return found


def load_plot(plot: Plot, folder: Path = Path()) -> Plot:
    """Return the plot with its theory loaded, if that has the form `file.py:name`."""
    if not isinstance(plot.theory, str):
        return plot
    try:
        if ":" not in plot.theory:
            raise ValueError(f"expected my_file.py:my_function or false, not {plot.theory!r}")
        if not callable(found := look_up(plot.theory, folder)):
            raise ValueError(f"{plot.theory} is no function")
    except ValueError as error:
        raise ValueError(f"theory: {error}") from error
    return plot.model_copy(update={"theory": found})


def _with_study(sweep: Sweep, asked: str | Study | None) -> Sweep:
    experiment = sweep.experiment
    study = find_study(experiment, asked, sweep.shown_grid.values, sweep.choices.own_names)
    own = asked if experiment.built_in else study
    name = study_version(own) if isinstance(own, Study) else own or ""
    return replace(sweep, study=study, study_name=name)


def _by_size(sweep: Sweep, replicas: Mapping[Any, int]) -> Sweep:
    """Give the sweep a number of replicas for each size, ignoring sizes that the grid lacks."""
    for size, count in replicas.items():
        if not isinstance(count, Real) or isinstance(count, bool) or count % 1 != 0 or count < 1:
            raise ValueError(
                f"replicas.{size}: must be a whole number of at least 1, not {count!r}"
            )
    values, size = sweep.grid.values, (sweep.study.transition or Transition()).size
    # The size is then taken to be the one axis whose values are all keys of `replicas`.
    if size not in values:
        fitting = [name for name, each in sweep.grid.axes.items() if set(each) <= set(replicas)]
        if len(fitting) != 1:
            raise ValueError(
                f"replicas: they go by {size}, which the grid lacks; "
                "name the size with nn.Transition(size=...)"
            )
        (size,) = fitting
    if missing := [each for each in values[size] if each not in replicas]:
        raise ValueError(f"replicas: there is no number for {size} = {missing[0]}")
    wanted = [int(replicas[point[size]]) for point in sweep.grid.points()]
    if len(wanted) * (most := max(wanted)) > MAX_RESULTS:
        raise ValueError(
            f"replicas: {len(wanted):,} points × {most:,} is past the limit of {MAX_RESULTS:,}"
        )
    return replace(sweep, replicas=most, wanted=wanted if min(wanted) < most else None)


def _to_precision(sweep: Sweep, half_width: float, budget: int, bounded: bool) -> Sweep:
    """Give the sweep a goal of precision, from which its loads and replicas are chosen later."""
    transition = sweep.study.transition or Transition()
    values = sweep.grid.axes.get(control := transition.control, [])
    if len(values) < 2 or isinstance(values[0], str):
        raise ValueError(
            f"grid.{control}: `precision` looks for the transition along {control}; "
            "leave it out or give two bounds, as in [1, 3]"
        )
    if sweep.models and sweep.models.model.derived_from_grid({control: values}):
        raise ValueError(
            f"precision: each result depends on all values of {control}, so none can be added "
            "during the run; give replicas"
        )
    if transition.level:
        raise ValueError(
            "precision: this capacity comes from a mean, not from a fraction; give replicas"
        )
    every = sweep.models.parameters if sweep.models else sweep.experiment.parameters.values()
    whole = takes_whole([each for each in every if each.name == control], float(values[-1]))
    return replace(sweep, precision=Precision(half_width, budget, control, bounded, whole))
