"""The configuration file: its model, its schema, and the sweeps that it describes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    SkipValidation,
    Tag,
    ValidationError,
)
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from nnsweep.declarations import Scaling, Transition, Value
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.signature import unknown_name
from nnsweep.engine.sweep import Sweep
from nnsweep.experiments import find_experiment
from nnsweep.figures.kinds import Names, Plot
from nnsweep.pipeline.planning import load_plot, plan

MAX_BYTES = 2**20
SWEEP_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$"
AT_EVERY_POINT, BY_SIZE = "[number]", "[by size]"
# Pydantic adds these to the location of an error, but they are not keys of the file.
NO_KEYS = ("[key]", AT_EVERY_POINT, BY_SIZE)


class ConfigError(ValueError):
    """The configuration cannot be run. The message names the file and the key."""


def _no_booleans(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Input should be a whole number")
    return value


def _true_or_section(value: object) -> object:
    return {} if value is True else None if value is False else value


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True
    )


class Range(Section):
    """Evenly spaced values; stop is included."""

    start: float
    stop: float
    step: float


class RangeByCount(Section):
    """A given number of values from start to stop."""

    start: float
    stop: float
    count: int
    log: bool = False
    """Whether the values are evenly spaced in their logarithm."""


class SharedPlot(Plot):
    """A figure that overlays sweeps."""

    sweeps: Names = []
    """The sweeps to overlay. By default, these are all that have the axis x."""


Name = Annotated[str, Field(pattern=SWEEP_NAME)]
Replicas = Annotated[int, Field(ge=1), BeforeValidator(_no_booleans)]
AnyRange = Range | RangeByCount


def _replicas_form(value: object) -> str:
    return BY_SIZE if isinstance(value, dict) else AT_EVERY_POINT


class SweepSection(Section):
    """An experiment, run on every point of a grid."""

    experiment: str
    """The name of a built-in experiment, my_file.py:my_function, or package.module:function."""
    study: str | None = None
    """How the results are analysed: the name of a built-in study, or my_file.py:my_study."""
    replicas: Annotated[
        Annotated[Replicas | None, Tag(AT_EVERY_POINT)]
        | Annotated[dict[int | float, Replicas], Tag(BY_SIZE)],
        Discriminator(_replicas_form),
    ] = None
    """The number of draws of the disorder at each point, or such a number for each size."""
    precision: float | None = None
    """The half-width wanted for the capacity's interval. It replaces replicas and loads."""
    budget: int | None = None
    """The largest number of replicas at a point, in a run with precision."""
    timeout: SkipValidation[float | None] = None
    """The seconds that one replica may take at one point. A slower one counts as failed."""
    scaling: Annotated[Scaling | None, BeforeValidator(_true_or_section)] = None
    """Finite-size scaling: true, or its options."""
    # The values are checked by `plan_sweep`, against the experiment's own signature.
    grid: dict[str, SkipValidation[Value | AnyRange | list[Value | AnyRange]]] = {}
    """The experiment's parameters. A list or a range is an axis; a single value is fixed."""
    figures: dict[Name, Plot] = {}
    """More figures, by name. Changing them computes no replica."""


class ConfigFile(Section):
    """The configuration of an nnsweep run."""

    seed: Annotated[int, Field(ge=0), BeforeValidator(_no_booleans)] = 1
    """The root of every random stream."""
    output: str = Field("results", pattern=r"^[^{}\x00-\x1f]+$")
    """The folder for results, relative to the working directory."""
    cluster: Cluster = Cluster()
    """Where the sweeps run. It changes no result."""
    sweeps: dict[Name, SweepSection] = Field(
        min_length=1, json_schema_extra={"additionalProperties": False}
    )
    """The sweeps, by name. Each name becomes a folder."""
    figures: dict[Name, SharedPlot] = {}
    """Figures that overlay sweeps, by name."""


# The model of a section is found by the top-level key above it, and by its depth.
SECTIONS: dict[tuple[str, int], type[BaseModel]] = {
    ("", 0): ConfigFile,
    ("cluster", 1): Cluster,
    ("figures", 2): SharedPlot,
    ("sweeps", 2): SweepSection,
    ("sweeps", 3): Scaling,
    ("sweeps", 4): Plot,
}


@dataclass(frozen=True)
class Config:
    """A configuration that has been checked, with its sweeps planned."""

    output: Path
    sweeps: dict[str, Sweep]
    cluster: Cluster
    figures: dict[str, SharedPlot] = field(default_factory=dict)


def load_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read and check the whole file, and report every fault that it has."""
    entries = _read_yaml(path) | dict(overrides or {})
    try:
        file = ConfigFile.model_validate(entries)
    except ValidationError as error:
        raise _refusal(path, [_explain(fault) for fault in error.errors()]) from None

    sweeps, faults, names = {}, [], [name.lower() for name in file.sweeps]
    for name, section in file.sweeps.items():
        key = f"sweeps.{name}.experiment: "
        try:
            experiment = find_experiment(section.experiment, path.parent)
            key = f"sweeps.{name}."
            planned = plan(
                experiment,
                section.grid,
                section.replicas,
                file.seed,
                path.parent,
                section.experiment,
                **section.model_dump(include={"study", "precision", "budget"}),
                timeout=section.timeout,
            )
            figures = _checked_figures(section.figures, [planned], path.parent)
            sweeps[name] = replace(planned, scaling=section.scaling, figures=figures)
            _check_scaling(sweeps[name])
        except ValueError as error:
            faults.append(key + str(error))
        if names.count(name.lower()) > 1:
            faults.append(f"sweeps.{name}: names are folders, and must differ by more than case")
    output = Path(file.output).expanduser()
    if output.is_file():
        faults.append(f"output: {output} is a file, not a folder")
    if file.figures and "figures" in names:
        faults.append("sweeps.figures: that folder is taken by `figures`; choose another name")
    if faults:
        raise _refusal(path, faults)
    try:
        shared = {name: _with_sweeps(name, plot, sweeps) for name, plot in file.figures.items()}
        shared = _checked_figures(shared, list(sweeps.values()), path.parent)
    except ValueError as error:
        raise _refusal(path, [str(error)]) from None
    return Config(output, sweeps, file.cluster, shared)


def _checked_figures(figures: dict[str, Any], sweeps: list[Sweep], folder: Path) -> dict[str, Any]:
    """Check the parameters that figures name, and return the figures with their theory loaded.

    The observables are not known before a run, so x and y cannot be checked.
    """
    parameters = {name: None for sweep in sweeps for name in sweep.shown_grid.values}
    checked, names = {}, [name.lower() for name in figures]
    for name, plot in figures.items():
        if names.count(name.lower()) > 1:
            raise ValueError(f"figures.{name}: names are files, and must differ by more than case")
        for key in ("series", "panels", "select"):
            if unknown := [each for each in getattr(plot, key) or () if each not in parameters]:
                reason = unknown_name(unknown[0], parameters)
                raise ValueError(f"figures.{name}.{key}.{unknown[0]}: {reason}")
        try:
            checked[name] = load_plot(plot, folder)
        except ValueError as error:
            raise ValueError(f"figures.{name}.{error}") from None
    return checked


def _with_sweeps(name: str, plot: SharedPlot, sweeps: dict[str, Sweep]) -> SharedPlot:
    """Return the figure with a checked list of its sweeps, filling in the default."""
    if unknown := [each for each in plot.sweeps if each not in sweeps]:
        raise ValueError(f"figures.{name}.sweeps.{unknown[0]}: {unknown_name(unknown[0], sweeps)}")
    having = [label for label, sweep in sweeps.items() if plot.x in sweep.grid.axes]
    return plot.model_copy(update={"sweeps": plot.sweeps or having or list(sweeps)})


def _check_scaling(sweep: Sweep) -> None:
    if sweep.scaling and sweep.precision:
        raise ValueError(
            "scaling: it needs whole curves, and `precision` computes only their middle"
        )
    if asked := sweep.scaling:
        usual = sweep.study.transition or Transition()
        for name, fewest in ((asked.control or usual.control, 3), (asked.size or usual.size, 2)):
            if len(sweep.grid.axes.get(name, ())) < fewest:
                raise ValueError(f"scaling: it needs an axis {name} of at least {fewest} numbers")


def _read_yaml(path: Path) -> dict[Any, Any]:
    # Snakemake's own reader takes 1e-3 for text, and keeps the last of two equal keys. So the file
    # is read as YAML 1.2 here.
    try:
        if path.stat().st_size > MAX_BYTES:
            raise _refusal(path, [f"a configuration may have at most {MAX_BYTES:,} bytes"])
        entries = YAML(typ="safe", pure=True).load(path)
    except FileNotFoundError:
        raise _refusal(path, ["no such file; `nnsweep init` writes one to start from"]) from None
    except MarkedYAMLError as error:
        problem = str(error.problem).partition(" with value")[0]
        raise _refusal(path, [f"line {error.problem_mark.line + 1}: {problem}"]) from None
    except (OSError, YAMLError) as error:
        raise _refusal(path, [str(error)]) from None
    if not isinstance(entries, dict):
        raise _refusal(path, ["expected keys such as `sweeps:`; `nnsweep init` writes an example"])
    return entries


def _explain(fault: Any) -> str:
    """Turn one of pydantic's errors into a message that starts with the key at fault."""
    *parents, last = place = [str(part) for part in fault["loc"] if part not in NO_KEYS]
    if fault["type"] == "extra_forbidden":
        reason = unknown_name(
            last, SECTIONS[place[0] if parents else "", len(parents)].model_fields
        )
    elif fault["type"] == "missing":
        reason = "missing; it is required"
    elif fault["loc"][-2:-1] == ("[key]",):
        return f"{'.'.join(parents)}: a size must be a number"
    elif "theory" in parents[-1:] and "figures" in parents:
        return f"{'.'.join(parents)}: expected my_file.py:my_function, or false"
    elif fault["type"] == "string_pattern_mismatch" and place[0] == "cluster":
        reason = "goes into a job script, and must be a single word or, in a list, a single line"
    elif fault["type"] == "string_pattern_mismatch" and parents:
        reason = "a name may hold letters, digits, _ and -, and starts with a letter or a digit"
    elif fault["type"] == "string_pattern_mismatch":
        reason = "must be a folder's name, without braces or line breaks"
    elif fault["type"] in ("model_type", "dict_type"):
        reason = "expected `key: value` lines under it, indented"
    else:
        given = repr(fault["input"]) if isinstance(fault["input"], Value) else "the value"
        reason = fault["msg"].removeprefix("Value error, ").replace("Input", given, 1)
    return f"{'.'.join(place)}: {reason}"


def _refusal(path: Path, faults: list[str]) -> ConfigError:
    return ConfigError("\n".join(f"{path}: {fault}" for fault in dict.fromkeys(faults)))


def schema() -> str:
    """The JSON Schema that is published in workflow/schemas/."""
    return json.dumps(ConfigFile.model_json_schema(), indent=2, ensure_ascii=False)
