"""Specs: one small file for each stage, rewritten only when what the stage depends on changes.

Snakemake sees neither edits to the package nor, once `.snakemake/` is lost, edits to the
configuration. It does see a newer input file.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnsweep.declarations import Scaling
from nnsweep.engine.dependencies import digest
from nnsweep.engine.sweep import Sweep, plan_either
from nnsweep.experiments import find_experiment
from nnsweep.pipeline import PACKAGE
from nnsweep.pipeline.config import Config

# The code behind each later stage, besides that of the stages before it.
SOURCES = {
    "analyse": (
        *("analysis/*.py", "experiments/*.py", "figures/*.py", "theory/*.py"),
        *("declarations.py", "drawings.py", "pipeline/analyse.py", "pipeline/tables.py"),
    ),
    "report": ("pipeline/report.*", "experiments/papers.py"),
}


def write_specs(config: Config) -> None:
    code = {
        stage: digest(sorted(path for pattern in patterns for path in PACKAGE.glob(pattern)))
        for stage, patterns in SOURCES.items()
    }
    for name, sweep in config.sweeps.items():
        goal, grid = sweep.precision, sweep.grid.axes | sweep.grid.fixed
        if goal and not goal.bounded:
            del grid[goal.control]
        spec = {
            "experiment": sweep.reference,
            "folder": ""
            if sweep.experiment.built_in and not (sweep.files or sweep.functions)
            else str(sweep.folder.resolve()),
            "generation": sweep.generation,
            "declarations": sweep.declarations,
            "seed": sweep.seed,
            "size": [None, goal.half_width, goal.budget] if goal else [sweep.replicas, None, None],
            "grid": grid,
            "scaling": sweep.scaling and sweep.scaling.model_dump(),
        }
        _update(config.output / name / "spec.json", spec)
    _update(config.output / ".specs" / "analyse.json", {"code": code["analyse"]})
    report = {"code": code["report"], "sweeps": list(config.sweeps)}
    _update(config.output / ".specs" / "report.json", report)


def read_spec(folder: Path) -> Sweep:
    spec = json.loads((folder / "spec.json").read_bytes())
    experiment = find_experiment(spec["experiment"], Path(spec["folder"]))
    rest = spec["seed"], Path(spec["folder"]), spec["experiment"]
    plan = plan_either(experiment, spec["grid"], *spec["size"], *rest)
    return replace(plan, scaling=spec["scaling"] and Scaling(**spec["scaling"]))


def _update(path: Path, spec: dict[str, Any]) -> None:
    text = json.dumps(spec)
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
