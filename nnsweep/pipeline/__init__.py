"""The package's side of the Snakemake workflow: what the Snakefile and its rules call."""

import signal
import sys
from importlib import import_module
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# A wheel carries the workflow inside the package; a checkout has it at its root.
WORKFLOW_ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
DEFAULT_CONFIG = Path("config/config.yaml")


def run_stage(stage: str, *arguments: object) -> None:
    """What a forked stage runs. It is here so that the new process need not import Snakemake."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it is for the workflow to stop its stages
    try:
        getattr(import_module(f"nnsweep.pipeline.{stage}"), stage)(*arguments)
    except OSError as error:
        sys.exit(str(error))
