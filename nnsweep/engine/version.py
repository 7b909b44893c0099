"""A hash of the code that workers run, taken as it is imported."""

from pathlib import Path

from nnsweep.engine.dependencies import digest

PACKAGE = Path(__file__).parent.parent
CLIENTS_OWN = (
    "analysis",
    "api.py",
    "bundled",
    "cli.py",
    "figures",
    "pipeline",
    "studies",
)

CODE = digest(
    path
    for path in sorted(PACKAGE.rglob("*.py"))
    if path.relative_to(PACKAGE).parts[0] not in CLIENTS_OWN
)[:12]
