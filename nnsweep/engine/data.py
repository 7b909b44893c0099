"""What an experiment reads. The client reads it once, so workers need not see its files."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nnsweep.declarations import Experiment, ExperimentError, Point, Value
from nnsweep.engine.grid import Grid


@dataclass(frozen=True)
class Loaded:
    """What `Experiment.load` returned, by the values of the parameters that it names."""

    names: tuple[str, ...] = ()
    data: dict[tuple[Value, ...], Any] = field(default_factory=dict)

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
            if not (path := next((each for each in paths if each.is_file()), None)):
                nor = f", nor is it one of {', '.join(reserved)}" if reserved else ""
                where = " or ".join(map(str, folders))
                raise ValueError(f"grid.{name}: there is no file {value} in {where}{nor}")
            files[value] = path
    return files


def contents(files: Mapping[Value, Path]) -> list[tuple[str, str]]:
    """Each file's name as it was given, and its checksum."""

    def checksum(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return sorted((str(name), checksum(path)) for name, path in files.items())


def load(experiment: Experiment, grid: Grid, files: Mapping[Value, Path]) -> Loaded:
    if experiment.load is None:
        return Loaded()
    part = grid.named_by(experiment.load)
    loaded = Loaded((*part.axes, *part.fixed))
    for point in part.points():
        paths = {name: files[point[name]] for name in experiment.files if point.get(name) in files}
        try:
            data = experiment.load(**point | paths)
        except ValueError as error:
            raise ExperimentError(str(error)) from error
        loaded.data[tuple(point[name] for name in loaded.names)] = data
    return loaded
