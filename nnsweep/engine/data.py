"""What an experiment reads. The client reads it once, so workers need not see its files."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnsweep.declarations import Experiment, ExperimentError, Point, Value
from nnsweep.declarations.loading import look_up, visible_files
from nnsweep.engine.grid import Grid, is_axis

if TYPE_CHECKING:
    from nnsweep.engine.sweep import Sweep


@dataclass(frozen=True)
class Loaded:
    """What `Experiment.load` returned, by the values of the parameters that it names."""

    names: tuple[str, ...] = ()
    data: dict[tuple[Value, ...], Any] = field(default_factory=dict)
    functions: Mapping[Value, Callable[..., Any]] = field(default_factory=dict)

    def at(self, point: Point) -> Any:
        return self.data[tuple(point[name] for name in self.names)] if self.data else None


def find_files(
    experiment: Experiment, values: Mapping[str, list[Value]], folder: Path
) -> dict[Value, Path]:
    """The file that each value stands for: in `folder`, or else in the working directory."""
    files, folders = {}, dict.fromkeys([folder.resolve(), Path.cwd()])
    for name, reserved in experiment.files.items():
        for value in (each for each in values.get(name, ()) if each not in reserved):
            paths = (each / Path(str(value)).expanduser() for each in folders)
            if not (path := next((each for each in paths if each.exists()), None)):
                nor = f", nor is it one of {', '.join(reserved)}" if reserved else ""
                where = " or ".join(map(str, folders))
                raise ValueError(f"grid.{name}: there is no file {value} in {where}{nor}")
            files[value] = path
    return files


def contents(files: Mapping[Any, Path]) -> list[tuple[str, str]]:
    """Each file's name as it was given, and its checksum."""

    def checksum(path: Path) -> str:
        if path.is_dir():
            inside = {each.relative_to(path): each for each in visible_files(path)}
            return hashlib.sha256(repr(contents(inside)).encode()).hexdigest()
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return sorted((str(name), checksum(path)) for name, path in files.items())


def find_functions(
    experiment: Experiment, entries: Mapping[str, Any], folder: Path
) -> tuple[dict[str, Any], dict[Value, Callable[..., Any]]]:
    """The grid with each of the user's functions replaced by its name; and those functions."""
    named: dict[str, Any] = dict(entries)
    functions: dict[Value, Any] = {}

    def name_of(value: Any) -> Any:
        if not callable(value) and not (isinstance(value, str) and ":" in value):
            return value
        function = value if callable(value) else look_up(value, folder)
        name = getattr(value, "__name__", "") if callable(value) else value
        if not callable(function) or not name or functions.setdefault(name, function) != function:
            raise ValueError(f"{value!r} must be a function with a name of its own")
        return name

    for key in (key for key in experiment.functions if key in entries):
        entry = entries[key]
        try:
            named[key] = list(map(name_of, entry)) if is_axis(entry) else name_of(entry)
        except ValueError as error:
            raise ValueError(f"grid.{key}: {error}") from error
        given = entry if is_axis(entry) else [entry]
        if clash := [
            each
            for each in given
            if isinstance(each, str) and ":" not in each and each in functions
        ]:
            raise ValueError(f"grid.{key}: {clash[0]} stands for two things; rename your function")
    return named, functions


def with_paths(
    function: Callable[..., Any], experiment: Experiment, grid: Grid, files: Mapping[Value, Path]
) -> Iterator[tuple[Point, Any]]:
    """Its value at each point of the parameters that it names."""
    for point in grid.named_by(function).points():
        paths = {name: files[point[name]] for name in experiment.files if point.get(name) in files}
        yield point, function(**point | paths)


def load(sweep: "Sweep") -> Loaded:
    if (read := sweep.experiment.load) is None:
        return Loaded(functions=sweep.functions)
    names = tuple(next(sweep.grid.named_by(read).points()))
    try:
        found = with_paths(read, sweep.experiment, sweep.grid, sweep.files)
        data = {tuple(point[name] for name in names): each for point, each in found}
    except ValueError as error:
        raise ExperimentError(str(error)) from error
    return Loaded(names, data, sweep.functions)
