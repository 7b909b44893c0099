"""The package's side of the Snakemake workflow: what the Snakefile and its rules call."""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# A wheel carries the workflow inside the package; a checkout has it at its root.
WORKFLOW_ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
DEFAULT_CONFIG = Path("config/config.yaml")
