"""Workers that were started earlier get the environment variables that the client has now.

Only those travel that the user's code names, or that have changed in this process. The rest is
the worker's own affair, and a scheduler need not see the client's secrets.
"""

import os
import re
from collections.abc import Mapping, Set

OF_THE_NODE = re.compile(
    r"(SLURM|PBS|SGE|LSB|LSF|CUDA|DASK|MALLOC|LD)_.*|.*_NUM_THREADS"
    r"|JOB_ID|NSLOTS|HOME|HOSTNAME|PATH|PWD|PYTHONPATH|TMP|TMPDIR|TEMP|USER"
)

_first_seen = dict(os.environ)
_changed: set[str] = set()
_originals: dict[str, str | None] = {}  # on a worker: what it had before a client set its own


def named_variables(names: Set[str]) -> dict[str, str]:
    """Those that code with these names may read."""
    if not names & {"environ", "getenv"}:
        return {}
    return {n: os.environ[n] for n in sorted(names & {*os.environ}) if not OF_THE_NODE.fullmatch(n)}


def variables_to_send(names: Set[str]) -> dict[str, str | None]:
    """None stands for a variable that has been deleted."""
    _changed.update(name for name, _ in _first_seen.items() ^ os.environ.items())
    changed = {name: os.environ.get(name) for name in _changed if not OF_THE_NODE.fullmatch(name)}
    return changed | named_variables(names)


def set_variables(variables: Mapping[str, str | None]) -> None:
    """On a worker. What an earlier run has set is undone."""
    for name in variables:
        _originals.setdefault(name, os.environ.get(name))
    for name, value in {**_originals, **variables}.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
