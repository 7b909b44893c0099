"""Specs: one small file for each stage, rewritten only when what the stage depends on changes.

Snakemake sees neither edits to the package nor, once `.snakemake/` is lost, edits to the
configuration. It does see a newer input file.
"""

import json
from pathlib import Path
from typing import Any

from nnsweep.engine.dependencies import digest
from nnsweep.pipeline import PACKAGE
from nnsweep.pipeline.config import Config

# The code behind each later stage, besides that of the stages before it.
SOURCES = {
    "analyse": (
        *("analysis/*.py", "declarations/*.py", "figures/*.py", "models/**/*.py", "studies/*.py"),
        *("theory/*.py", "pipeline/analyse.py", "pipeline/tables.py"),
    ),
    "report": ("pipeline/report.*", "experiments/*.py"),
}


def write_specs(config: Config) -> None:
    code = {
        stage: digest(sorted(path for pattern in patterns for path in PACKAGE.glob(pattern)))
        for stage, patterns in SOURCES.items()
    }
    for name, sweep in config.sweeps.items():
        goal = sweep.precision
        spec = {
            "experiment": sweep.reference,
            "generation": sweep.generation,
            "study": sweep.study_name,
            "seed": sweep.seed,
            "size": [goal.half_width, goal.budget, goal.bounded] if goal else sweep.replicas,
            "grid": [sweep.grid.axes, sweep.grid.fixed],
            "scaling": sweep.scaling and sweep.scaling.model_dump(),
        }
        _update(config.output / name / "spec.json", spec)
    _update(config.output / ".specs" / "analyse.json", {"code": code["analyse"]})
    report = {"code": code["report"], "sweeps": list(config.sweeps)}
    _update(config.output / ".specs" / "report.json", report)


def _update(path: Path, spec: dict[str, Any]) -> None:
    text = json.dumps(spec)
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
