"""A sweep is an experiment × a grid × a number of replicas × a seed, checked as a whole."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.declarations import Experiment, Point, Scaling, Study, Value
from nnsweep.declarations.builder import ModelBuilder
from nnsweep.declarations.values import is_named
from nnsweep.engine.choices import Choices, choose_parts
from nnsweep.engine.data import find_files
from nnsweep.engine.grid import MAX_POINTS, Grid, describe, point_key
from nnsweep.engine.signature import read_grid, shown_defaults
from nnsweep.engine.versions import Snapshot, take_snapshot

MAX_RESULTS = 10**8


@dataclass(frozen=True)
class Precision:
    """The goal of a run that chooses its own loads and replicas."""

    half_width: float
    budget: int
    """The most replicas at a point."""
    control: str
    """The parameter along which the transition is sought, such as the load."""
    bounded: bool
    """Whether the user gave values of the control parameter, which then bound the search."""
    whole: bool
    """Whether the control parameter takes only whole numbers."""


@dataclass(frozen=True)
class Sweep:
    experiment: Experiment
    grid: Grid
    replicas: int
    seed: int
    files: Mapping[Value, Path]
    """The files that the experiment's own parameters name."""
    choices: Choices = field(compare=False)
    models: ModelBuilder | None = field(compare=False)
    reference: str
    """What the experiment is called in a configuration; empty if it was given as a function."""
    folder: Path
    """The folder in which the experiment's file and the data files are looked for first."""
    snapshot: Snapshot = field(default_factory=Snapshot, compare=False)
    study: Study = field(default_factory=Study, compare=False)
    study_name: str = ""
    """The name of the built-in study that was asked for, or a hash of the user's own study."""
    precision: Precision | None = None
    wanted: list[int] | None = None
    """The number of replicas at each point, where that is not the same everywhere."""
    scaling: Scaling | None = None
    figures: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The figures that the configuration asks for, by name."""
    timeout: float | None = None
    """The longest time that one result may take, in seconds."""

    @property
    def size(self) -> int:
        """The number of results."""
        return sum(self.wanted) if self.wanted else self.grid.size * self.replicas

    @property
    def unwanted(self) -> NDArray[np.bool_]:
        """A mask of shape (points, replicas), true beyond the replicas that a point wants."""
        counts = self.wanted or [self.replicas] * self.grid.size
        return np.arange(self.replicas) >= np.c_[counts]

    @property
    def shown_grid(self) -> Grid:
        """The grid together with the defaults that a dataset records."""
        defaults = shown_defaults(self.models, self.grid) if self.models else {}
        return Grid(self.grid.axes, defaults | self.grid.fixed)

    @property
    def papers(self) -> list[str]:
        of_parts = (paper for part in self.choices.parts.values() for paper in part.papers)
        return list(dict.fromkeys([*self.experiment.papers, *of_parts]))

    @property
    def named_files(self) -> list[tuple[str, Value]]:
        """Each parameter of the experiment that names a file, paired with each such value."""
        return [
            (name, value)
            for name in self.experiment.files
            for value in self.files.keys() & self.grid.values.get(name, ())
        ]

    def disorder(self, point: Point) -> str:
        """Return the key of the parameters on which a point's `rng` depends."""
        if self.models:
            return point_key(self.models.build(point).disorder)
        names = self.experiment.disorder
        return point_key(point if names is None else {name: point[name] for name in names})

    def rank(self, point: Point) -> list[Any]:
        """Return the sort key by which the points of one disorder are run.

        The parameters rise, so that an experiment can reuse what it learnt at a smaller load.
        """
        return self.models.rank(point) if self.models else sorted(point.items())

    def point_for(self, key: str) -> Point | None:
        """Return the point that a stored key stands for, or None if this sweep cannot run it."""
        if key in self.grid.places:
            return self.grid.point(self.grid.places[key])
        point, values = json.loads(key), self.grid.values
        for name in point.keys() & values.keys():
            if isinstance(values[name][0], float) and type(point[name]) is int:
                point[name] = float(point[name])  # A key writes 1.0 as 1.
        if self.models:
            known = all(each in self.models.parts for each in self.models.choices(point))
        else:
            loaded = self.grid.named_by(self.experiment.load or (lambda: None)).values.items()
            known = all(point.get(name) in each for name, each in loaded)
        return point if known and can_run(self, point) else None

    def key_for(self, stored: str) -> str | None:
        """Return the present key of a stored point, or None if this sweep cannot compute it.

        The two keys may differ, because the stored one may hold defaults and unused options.
        """
        point = self.point_for(stored)
        return None if point is None else self.grid.key(point)

    def subgrid_for(self, function: Callable[..., Any]) -> Grid:
        """Return the part of the grid on which a declared function, such as the cost, depends."""
        return self.grid if self.models else self.grid.named_by(function)

    def call(self, function: Callable[..., Any], point: Point) -> Any:
        """Call a declared function with the point's model, or else with the point's values."""
        return function(self.models.build(point)) if self.models else function(**point)


def plan_sweep(
    experiment: Experiment,
    grid: Mapping[str, Any],
    replicas: int,
    seed: int,
    folder: Path = Path(),
    reference: str = "",
) -> Sweep:
    """Check a sweep, and take a snapshot of its code. A ValueError starts with the key at fault."""
    sweep = check_sweep(experiment, grid, replicas, seed, folder, reference)
    return replace(sweep, snapshot=take_snapshot(sweep))


def check_sweep(
    experiment: Experiment,
    grid: Mapping[str, Any],
    replicas: int,
    seed: int,
    folder: Path,
    reference: str,
) -> Sweep:
    """Check a sweep. The result has no snapshot, so it can be run only in this process."""
    for name, number, least in (("replicas", replicas, 1), ("seed", seed, 0)):
        if not isinstance(number, Real) or number % 1 != 0 or number < least:
            raise ValueError(f"{name}: must be a whole number of at least {least}, not {number!r}")
    choices, models = Choices(), None
    if experiment.model:
        grid, choices = choose_parts(experiment.model, grid, folder)
        models = ModelBuilder(experiment.model, choices.parts)
    checked = read_grid(experiment, grid, models)
    if checked.size > MAX_POINTS or checked.size * replicas > MAX_RESULTS:
        raise ValueError(
            f"grid: {checked.size:,} points × {replicas:,} replicas is past the limit of "
            f"{MAX_POINTS:,} points and {MAX_RESULTS:,} results"
        )
    files = find_files(experiment, checked.values, folder)
    if models:
        _check_axes(checked, choices)
        checked = _with_implied(checked, models, choices)
        checked = _with_derived(checked, models)
    _check_names(experiment, checked, choices)
    size = checked, int(replicas), int(seed)
    sweep = Sweep(experiment, *size, files, choices, models, reference, folder)
    _check_points(sweep)
    return sweep


def can_run(sweep: Sweep, point: Point) -> bool:
    """Whether a point off the sweep's grid would pass its checks."""
    try:
        _check_points(replace(sweep, grid=Grid({}, point)))
    except TypeError, ValueError:  # A stored point that lacks a parameter raises the TypeError.
        return False
    return True


def _check_names(experiment: Experiment, grid: Grid, choices: Choices) -> None:
    owners = {experiment.name: (experiment.parameters, ())} | {
        name: (part.parameters, getattr(part, "offered", ()))
        for (_, name), part in choices.parts.items()
    }
    for owner, (parameters, offered) in owners.items():
        required = [n for n, p in parameters.items() if p.default is p.empty and is_named(p)]
        for name in (*required, *(experiment.disorder or ())):
            if name not in grid.values:
                hint = f", and can be given only {', '.join(offered)}" if offered else ""
                raise ValueError(f"grid.{name}: missing; {owner} needs a value for it{hint}")
    try:
        if experiment.model:
            experiment.model.check_names(grid.values)
    except ValueError as error:
        raise ValueError(f"grid.{error}") from None


def _check_axes(grid: Grid, choices: Choices) -> None:
    for part in choices.parts.values():
        for name, example in part.single_valued.items():
            if name in grid.axes:
                raise ValueError(f"grid.{name}: a list is an axis; write it like {name}: {example}")


def _check_points(sweep: Sweep) -> None:
    check = sweep.experiment.check
    for point in sweep.subgrid_for(check or (lambda: None)).points():
        try:
            if sweep.models:
                sweep.models.build(point).check()
            if check:
                sweep.call(check, point)
        except ValueError as error:
            raise ValueError(f"grid: at {describe(point)}: {error}") from None


def _with_derived(grid: Grid, models: ModelBuilder) -> Grid:
    try:
        return replace(grid, fixed=grid.fixed | models.model.derived_from_grid(grid.values))
    except ValueError as error:
        raise ValueError(f"grid.{error}") from None


def _with_implied(grid: Grid, models: ModelBuilder, choices: Choices) -> Grid:
    """Return the grid with the parameters that follow from its files, such as their N."""

    def implied() -> Iterator[Point]:
        for choice in choices.files:
            for options in grid.only(choices.parts[choice].parameters).points():
                part = models.configured(choice, dict(sorted(options.items())))
                yield models.model.implied(part, grid.values)

    try:
        first, *rest = [each for each in implied() if each] or [{}]
    except ValueError as error:
        raise ValueError(f"grid: {error}") from error
    if others := [each for each in rest if each != first]:
        raise ValueError(
            f"grid: its files give {describe(first)} and {describe(others[0])}; sweep them apart"
        )
    derived = {name: each for name, each in first.items() if name not in grid.axes}
    return replace(grid, fixed=derived | grid.fixed)
