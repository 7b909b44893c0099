"""The configuration file: its model, its schema, and the sweeps that it describes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from nnsweep.declarations import Scaling, Transition, Value
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.signature import unknown_name
from nnsweep.engine.sweep import Sweep
from nnsweep.experiments import find_experiment
from nnsweep.pipeline.planning import plan

MAX_BYTES = 2**20
SWEEP_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$"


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


class SweepSection(Section):
    """An experiment, run on every point of a grid."""

    experiment: str
    """A built-in's name, my_file.py:my_function, or package.module:function."""
    study: str | None = None
    """How its results are read: a built-in study's name, or my_file.py:my_study."""
    replicas: Annotated[int, Field(ge=1), BeforeValidator(_no_booleans)] | None = None
    """Independent draws of the disorder at each point."""
    precision: float | None = None
    """In place of replicas and loads: the half-width that the capacity's interval should have."""
    budget: int | None = None
    """With precision: the most replicas at a point."""
    scaling: Annotated[Scaling | None, BeforeValidator(_true_or_section)] = None
    """Finite-size scaling: true, or its options."""
    # The values are checked by `plan_sweep`, against the experiment's own signature.
    grid: dict[str, SkipValidation[Value | Range | list[Value | Range]]] = {}
    """The experiment's parameters. A list or a range is an axis; a single value is fixed."""


class ConfigFile(Section):
    """The configuration of an nnsweep run."""

    seed: Annotated[int, Field(ge=0), BeforeValidator(_no_booleans)] = 1
    """The root of every random stream."""
    output: str = Field("results", pattern=r"^[^{}\x00-\x1f]+$")
    """The folder for results, relative to the working directory."""
    cluster: Cluster = Cluster()
    """Where the sweeps run. It changes no result."""
    sweeps: dict[Annotated[str, Field(pattern=SWEEP_NAME)], SweepSection] = Field(
        min_length=1, json_schema_extra={"additionalProperties": False}
    )
    """The sweeps, by name. Each name becomes a folder."""


# By their depth.
SECTIONS: tuple[type[BaseModel], ...] = (ConfigFile, Cluster, SweepSection, Scaling)


@dataclass(frozen=True)
class Config:
    output: Path
    sweeps: dict[str, Sweep]
    cluster: Cluster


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
            )
            sweeps[name] = replace(planned, scaling=section.scaling)
            _check_scaling(sweeps[name])
        except ValueError as error:
            faults.append(key + str(error))
        if names.count(name.lower()) > 1:
            faults.append(f"sweeps.{name}: names are folders, and must differ by more than case")
    output = Path(file.output).expanduser()
    if output.is_file():
        faults.append(f"output: {output} is a file, not a folder")
    if faults:
        raise _refusal(path, faults)
    return Config(output, sweeps, file.cluster)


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
    # YAML 1.2: Snakemake's own reader takes 1e-3 for text and keeps the last of two equal keys.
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
    *parents, last = place = [str(part) for part in fault["loc"] if part != "[key]"]
    if fault["type"] == "extra_forbidden":
        reason = unknown_name(last, SECTIONS[len(parents)].model_fields)
    elif fault["type"] == "missing":
        reason = "missing; it is required"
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
    return ConfigError("\n".join(f"{path}: {fault}" for fault in faults))


def schema() -> str:
    """The JSON Schema that is published in workflow/schemas/."""
    return json.dumps(ConfigFile.model_json_schema(), indent=2, ensure_ascii=False)
