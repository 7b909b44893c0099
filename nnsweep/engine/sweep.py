"""A sweep is an experiment × a grid × a number of replicas × a seed, checked as a whole."""

import difflib
import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from nnsweep.declarations import Experiment, Point, Scaling, Transition, Value
from nnsweep.engine.data import contents, find_files, find_functions, with_paths
from nnsweep.engine.grid import MAX_POINTS, Grid, axis_values, canonical, describe, is_axis
from nnsweep.engine.identity import declarations_identity, identity

MAX_RESULTS = 10**8
USUAL_BUDGET, FIRST_LOADS = 100_000, [0.125, 0.25]
RESERVED = ("replica", "computed")


@dataclass(frozen=True)
class Precision:
    half_width: float
    budget: int
    """The most replicas at a point."""
    control: str
    bounded: bool
    """Whether the grid's values of the control were given, and limit the search."""
    whole: bool


@dataclass(frozen=True)
class Sweep:
    declared: Experiment
    experiment: Experiment
    """With the transition and the figures that suit this grid."""
    grid: Grid
    replicas: int
    seed: int
    generation: str
    """Sweeps of one generation share their results wherever their grids meet."""
    declarations: str
    """A hash of what decides the analysis and the figures."""
    files: Mapping[Value, Path]
    """The files that parameters name."""
    functions: Mapping[Value, Callable[..., Any]]
    """The user's own functions that they name."""
    reference: str
    """What the experiment is called in a configuration; empty if it was given as a function."""
    folder: Path
    """Where that name and those files are looked for first."""
    precision: Precision | None = None
    wanted: list[int] | None = None
    """In a stage of a precision run: the number of replicas at each point."""
    scaling: Scaling | None = None


def plan_sweep(
    experiment: Experiment,
    grid: Mapping[str, Any],
    replicas: int,
    seed: int,
    folder: Path = Path(),
    reference: str = "",
) -> Sweep:
    """Check a sweep. A ValueError starts with the key at fault."""
    for name, number, least in (("replicas", replicas, 1), ("seed", seed, 0)):
        if not isinstance(number, Real) or number % 1 != 0 or number < least:
            raise ValueError(f"{name}: must be a whole number of at least {least}, not {number!r}")
    grid, functions = find_functions(experiment, grid, folder)
    checked = _read_grid(experiment, grid, functions)
    if checked.size > MAX_POINTS or checked.size * replicas > MAX_RESULTS:
        raise ValueError(
            f"grid: {checked.size:,} points × {replicas:,} replicas is past the limit of "
            f"{MAX_POINTS:,} points and {MAX_RESULTS:,} results"
        )
    files = find_files(experiment, checked.values, folder)
    if experiment.fill:
        checked = _filled(experiment, checked, files)
    required = [name for name, each in _named(experiment).items() if each.default is each.empty]
    for name in (*required, *(experiment.disorder or ())):
        if name not in checked.values:
            raise ValueError(f"grid.{name}: missing; {experiment.name} needs a value for it")
    focused = experiment.focused(checked.values)
    if focused.check:
        _check_points(focused.check, checked)
    return Sweep(
        experiment,
        focused,
        checked,
        int(replicas),
        int(seed),
        identity(experiment, int(seed), contents(files), functions),
        declarations_identity(experiment),
        files,
        functions,
        reference,
        folder,
    )


def plan_either(
    experiment: Experiment,
    grid: Mapping[str, Any],
    replicas: int | None,
    precision: float | None,
    budget: int | None,
    *rest: Any,
) -> Sweep:
    """By its number of replicas, or by its precision. `rest` is as for `plan_sweep`."""
    if precision is not None and replicas is None:
        return _plan_to_precision(experiment, grid, precision, budget, *rest)
    if precision is not None:
        raise ValueError("replicas: `precision` chooses them; set their limit with `budget`")
    if replicas is None:
        raise ValueError("replicas: missing; it is required, unless there is a `precision`")
    if budget is not None:
        raise ValueError("budget: it limits a run with `precision`, and there is none")
    return plan_sweep(experiment, grid, replicas, *rest)


def _plan_to_precision(
    experiment: Experiment,
    grid: Mapping[str, Any],
    half_width: float,
    budget: int | None,
    *rest: Any,
) -> Sweep:
    """A sweep whose loads and replicas are yet to be chosen."""
    budget = USUAL_BUDGET if budget is None else budget
    if not isinstance(half_width, Real) or not 0 < half_width < math.inf:
        raise ValueError(f"precision: must be a positive number, not {half_width!r}")
    if not isinstance(budget, Real) or budget % 1 != 0 or budget < 100:
        raise ValueError(f"budget: must be a whole number of at least 100, not {budget!r}")
    usual = (experiment.transition or Transition()).control
    bounded = usual in grid or "p" in grid
    if not bounded and usual not in experiment.parameters:
        raise ValueError(
            f"precision: {experiment.name} has no {usual} to look for a transition along"
        )
    plan = plan_sweep(experiment, {**grid} if bounded else {**grid, usual: FIRST_LOADS}, 1, *rest)
    transition = plan.experiment.transition or Transition()
    values = plan.grid.axes.get(control := transition.control, [])
    if len(values) < 2 or isinstance(values[0], str):
        raise ValueError(
            f"grid.{control}: with `precision`, leave it out or give two bounds, as in [1, 3]"
        )
    if transition.level:
        raise ValueError(
            "precision: this capacity comes from a mean, not from a fraction; give replicas"
        )
    whole = isinstance(
        _as_annotated([float(values[-1])], experiment, experiment.parameters.get(control))[0], int
    )
    return replace(
        plan, precision=Precision(float(half_width), int(budget), control, bounded, whole)
    )


def _filled(experiment: Experiment, grid: Grid, files: Mapping[Value, Path]) -> Grid:
    try:
        found = [each for _, each in with_paths(experiment.fill or dict, experiment, grid, files)]
    except ValueError as error:
        raise ValueError(f"grid: {error}") from error
    if others := [each for each in found if each != found[0]]:
        raise ValueError(
            f"grid: its files give {describe(found[0])} and {describe(others[0])}; sweep them apart"
        )
    return Grid(
        grid.axes,
        {name: each for name, each in found[0].items() if name not in grid.axes} | grid.fixed,
    )


def _named(experiment: Experiment) -> dict[str, inspect.Parameter]:
    every = experiment.parameters.values()
    return {p.name: p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


def unknown_name(name: object, allowed: Iterable[str]) -> str:
    """The complaint about a mistyped key."""
    by_lower_case = {each.lower(): each for each in allowed}
    close = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f" (did you mean {by_lower_case[close[0]]}?)" if close else ""
    return f"unknown key{hint}; allowed: {', '.join(by_lower_case.values())}"


def _read_grid(
    experiment: Experiment, entries: Mapping[str, Any], functions: Mapping[Value, Callable]
) -> Grid:
    named = _named(experiment)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in experiment.parameters.values())
    takes_any &= not experiment.functions  # then those keywords are the functions' options
    theirs = (p for each in functions.values() for p in inspect.signature(each).parameters.values())
    allowed = [
        *named,
        *(p.name for p in theirs if p.default is not p.empty and p.name not in named),
    ]
    # A default is part of the point, so that leaving it out and spelling it out are the same.
    fixed: Point = {}
    for name, parameter in named.items():
        with suppress(ValueError):  # None, infinity or an object stays the function's own affair
            fixed[name] = _as_annotated([canonical(parameter.default)], experiment, parameter)[0]

    axes: dict[str, list[Value]] = {}
    for name, entry in entries.items():
        try:
            if name in RESERVED or not (name in allowed or takes_any):
                raise ValueError(unknown_name(name, allowed))
            values = axis_values(entry) if is_axis(entry) else [canonical(entry)]
            if name in experiment.functions:
                _as_annotated(
                    [each for each in values if each not in functions], experiment, named[name]
                )
            values = _as_annotated(
                values, experiment, None if name in experiment.functions else named.get(name)
            )
        except ValueError as error:
            raise ValueError(f"grid.{name}: {error}") from None
        if is_axis(entry):
            axes[name] = values
            fixed.pop(name, None)
        else:
            fixed[name] = values[0]

    return Grid(axes, fixed)


def _as_annotated(
    values: list[Value], experiment: Experiment, parameter: inspect.Parameter | None
) -> list[Value]:
    """The distinct values, converted to the parameter's annotation and checked against it."""
    annotation = parameter.annotation if parameter else Any
    try:
        if isinstance(annotation, str):
            signature = inspect.signature(experiment.measure, eval_str=True)
            annotation = signature.parameters[parameter.name].annotation  # type: ignore[union-attr]
        adapter = TypeAdapter(annotation)
    except (NameError, PydanticUserError):  # none, or nothing that a value can be held to
        adapter = TypeAdapter(Any)

    converted = []
    for value in values:
        try:
            converted.append(canonical(adapter.validate_python(value)))
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input", repr(value), 1)
            hint = "; a list is written [a, b], a decimal 0.5" if "," in str(value) else ""
            raise ValueError(reason + hint) from None
        if isinstance(value, bool) and not isinstance(converted[-1], bool):
            raise ValueError(f"{value} should be a number")
    if len({isinstance(value, str) for value in converted}) > 1:
        raise ValueError(f"an axis holds numbers or text, not both: {converted}")
    return list(dict.fromkeys(converted))


def _check_points(check: Callable[..., None], grid: Grid) -> None:
    for point in grid.named_by(check).points():
        try:
            check(**point)
        except ValueError as error:
            raise ValueError(f"grid: at {describe(point)}: {error}") from None
