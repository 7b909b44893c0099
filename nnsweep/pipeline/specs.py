"""Specs: one small file for each stage, rewritten only when what the stage depends on changes.

Snakemake sees neither edits to the package nor, once `.snakemake/` is lost, edits to the
configuration. It does see a newer input file.
"""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nnsweep.declarations import ExperimentError, Study
from nnsweep.engine.code.opened import changed_files
from nnsweep.engine.grid import Grid
from nnsweep.engine.store.provenance import disagreeing, from_json
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.version import digest
from nnsweep.engine.versions import study_version
from nnsweep.figures.kinds import Plot
from nnsweep.pipeline import PACKAGE
from nnsweep.pipeline.config import Config

# This file lists the files that the user's code has read, with their checksums.
INPUTS = ".inputs.json"

# These are the sources of each later stage, besides those of the stages before it.
SOURCES = {
    "analyse": (
        *("analysis/*.py", "declarations/*.py", "figures/*.py", "models/**/*.py", "studies/*.py"),
        *("theory/*.py", "pipeline/analyse.py", "pipeline/overlay.py", "pipeline/tables.py"),
    ),
    "report": (
        "pipeline/report.*",
        "pipeline/capacities.py",
        "pipeline/latex.py",
        "pipeline/outline.py",
        "experiments/*.py",
    ),
}


def write_specs(config: Config) -> None:
    """Bring every spec up to date, so that Snakemake reruns just the stages that are affected."""
    code = {
        stage: digest(sorted(path for pattern in patterns for path in PACKAGE.glob(pattern)))
        for stage, patterns in SOURCES.items()
    }
    for name, sweep in config.sweeps.items():
        goal = sweep.precision
        spec = {
            "experiment": sweep.reference,
            "versions": sweep.snapshot.versions,
            "changes of inputs": _changes_of_inputs(config.output / name),
            "study": sweep.study_name,
            "seed": sweep.seed,
            "size": [goal.half_width, goal.budget, goal.bounded] if goal else sweep.replicas,
            "wanted": sweep.wanted,
            "grid": [sweep.grid.axes, sweep.grid.fixed],
        }
        _update(config.output / name / "spec.json", spec)
        scaling = sweep.scaling and sweep.scaling.model_dump()
        asked = {"scaling": scaling, "figures": _figures(sweep.figures)}
        _update(config.output / ".specs" / "sweeps" / f"{name}.json", asked)
    _update(config.output / ".specs" / "figures.json", _figures(config.figures))
    _update(config.output / ".specs" / "analyse.json", {"code": code["analyse"]})
    report = {
        "code": code["report"],
        "sweeps": list(config.sweeps),
        "figures": list(config.figures),
    }
    _update(config.output / ".specs" / "report.json", report)


def _changes_of_inputs(folder: Path) -> int:
    """Count how often the files that the user's code reads have changed.

    Which files those are is known only after a run, so the spec holds this count in place of their
    checksums.
    """
    spec, inputs = folder / "spec.json", folder / INPUTS
    if not (spec.exists() and inputs.exists()):
        return 0
    before = json.loads(spec.read_bytes()).get("changes of inputs", 0)
    return before + bool(changed_files(json.loads(inputs.read_bytes())))


def check_spec(sweep: Sweep, folder: Path) -> None:
    """Refuse code that differs from the spec.

    A job on another node loads the user's code for itself, and may find it edited.
    """
    if json.loads((folder / "spec.json").read_bytes())["versions"] != sweep.snapshot.versions:
        raise ExperimentError("its code or its data have changed since the run began")


def renamed_hint(config: Config, name: str) -> str:
    """Return a hint if a sweep seems to have been renamed, or else "".

    That is so if its store is empty, and a folder that belongs to no sweep has matching results.
    """
    sweep = config.sweeps[name]
    if any(config.output.glob(f"{name}/store/*/sweep.json")):
        return ""
    for path in sorted(config.output.glob("*/store/*/sweep.json")):
        about, old = json.loads(path.read_bytes()), path.parents[2]
        provenance = from_json(about.get("provenance", {}))
        same_code = not disagreeing(provenance, sweep.snapshot.provenance)
        same = (about["seed"], about["experiment"]) == (sweep.seed, sweep.experiment.name)
        if old.name not in config.sweeps and same and same_code and _overlaps(sweep, about["grid"]):
            command = shlex.join(["nnsweep", "merge", str(old), str(config.output / name)])
            return f"if this sweep was called {old.name}, `{command}` brings its results over"
    return ""


def _overlaps(sweep: Sweep, grid: dict[str, Any]) -> bool:
    """Whether the sweep and a stored grid share a value of every parameter that both have."""
    ours, theirs = sweep.shown_grid.values, Grid(**grid).values
    axes = ours.keys() & theirs.keys() - {sweep.precision and sweep.precision.control}
    return all({*ours[name]} & {*theirs[name]} for name in axes)


def _figures(figures: Mapping[str, Plot]) -> dict[str, Any]:
    """Return the keywords of each figure as text, with a hash in place of a theory's function."""
    specs = {}
    for name, plot in figures.items():
        own = callable(plot.theory) and study_version(Study(theory={name: plot.theory}))
        specs[name] = repr(plot.model_copy(update={"theory": own or plot.theory}))
    return specs


def _update(path: Path, spec: dict[str, Any]) -> None:
    text = json.dumps(spec)
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
