"""A sweep is an experiment × a grid × a number of replicas × a seed, checked as a whole."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from nnsweep.declarations import Experiment, Point, Value
from nnsweep.engine.data import contents, find_files
from nnsweep.engine.grid import MAX_POINTS, Grid, axis_values, canonical, describe, is_axis
from nnsweep.engine.identity import declarations_identity, identity

MAX_RESULTS = 10**8
RESERVED = ("replica", "computed")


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
    reference: str
    """What the experiment is called in a configuration; empty if it was given as a function."""
    folder: Path
    """Where that name and those files are looked for first."""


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
    checked = _read_grid(experiment, grid)
    if checked.size > MAX_POINTS or checked.size * replicas > MAX_RESULTS:
        raise ValueError(
            f"grid: {checked.size:,} points × {replicas:,} replicas is past the limit of "
            f"{MAX_POINTS:,} points and {MAX_RESULTS:,} results"
        )
    if experiment.check:
        _check_points(experiment.check, checked)
    values = {name: [value] for name, value in checked.fixed.items()} | checked.axes
    files = find_files(experiment, values, folder)
    return Sweep(
        experiment,
        experiment.focused(values),
        checked,
        int(replicas),
        int(seed),
        identity(experiment, int(seed), contents(files)),
        declarations_identity(experiment),
        files,
        reference,
        folder,
    )


def unknown_name(name: object, allowed: Iterable[str]) -> str:
    """The complaint about a mistyped key."""
    by_lower_case = {each.lower(): each for each in allowed}
    close = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f" (did you mean {by_lower_case[close[0]]}?)" if close else ""
    return f"unknown key{hint}; allowed: {', '.join(by_lower_case.values())}"


def _read_grid(experiment: Experiment, entries: Mapping[str, Any]) -> Grid:
    every = experiment.parameters.values()
    named = {p.name: p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in every)
    # A default is part of the point, so that leaving it out and spelling it out are the same.
    fixed: Point = {}
    for name, parameter in named.items():
        with suppress(ValueError):  # None, infinity or an object stays the function's own affair
            fixed[name] = _as_annotated([canonical(parameter.default)], experiment, parameter)[0]

    axes: dict[str, list[Value]] = {}
    for name, entry in entries.items():
        try:
            if name in RESERVED or not (name in named or takes_any):
                raise ValueError(unknown_name(name, named))
            values = axis_values(entry) if is_axis(entry) else [canonical(entry)]
            values = _as_annotated(values, experiment, named.get(name))
        except ValueError as error:
            raise ValueError(f"grid.{name}: {error}") from None
        if is_axis(entry):
            axes[name] = values
            fixed.pop(name, None)
        else:
            fixed[name] = values[0]

    required = [name for name, p in named.items() if p.default is p.empty]
    for name in (*required, *(experiment.disorder or ())):
        if name not in axes | fixed:
            raise ValueError(f"grid.{name}: missing; {experiment.name} needs a value for it")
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
