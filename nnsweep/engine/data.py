"""The data that an experiment reads. The client loads them, so workers need not see the files."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nnsweep.declarations import Experiment, ExperimentError, Point, Value
from nnsweep.declarations.loading import find_file, places_searched
lazy from nnsweep.engine.sweep import Sweep


@dataclass(frozen=True)
class Loaded:
    """The results of `Experiment.load`, keyed by the values of the parameters that it takes."""

    names: tuple[str, ...] = ()
    data: dict[tuple[Value, ...], Any] = field(default_factory=dict)

    def at(self, point: Point) -> Any:
        return self.data[tuple(point[name] for name in self.names)] if self.data else None


def find_files(
    experiment: Experiment, values: Mapping[str, list[Value]], folder: Path
) -> dict[Value, Path]:
    """Find the file that each value names, in `folder` or else in the working directory."""
    files = {}
    for name, reserved in experiment.files.items():
        for value in (each for each in values.get(name, ()) if each not in reserved):
            if not (path := find_file(str(value), folder)):
                nor = f", nor is it one of {', '.join(reserved)}" if reserved else ""
                where = places_searched(folder)
                raise ValueError(f"grid.{name}: there is no file {value} in {where}{nor}")
            files[value] = path
    return files


def load(sweep: Sweep) -> Loaded:
    """Read the files of the model's parts, and call `Experiment.load` for each of its inputs."""
    for part in sweep.models.configured_parts if sweep.models else ():
        # The account is logged as a warning, so that a user of the Python interface sees it too.
        if account := part.read():
            logging.getLogger("nnsweep").warning(account)
    if (read := sweep.experiment.load) is None:
        return Loaded()
    grid, files, data = sweep.grid.named_by(read), sweep.files, {}
    for point in grid.points():
        named = sweep.experiment.files
        paths = {name: files[point[name]] for name in named if point.get(name) in files}
        try:
            data[tuple(point.values())] = read(**point | paths)
        except ValueError as error:
            raise ExperimentError(str(error)) from error
    return Loaded(tuple(next(grid.points())), data)
