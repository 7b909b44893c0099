"""Give workers that were started earlier the environment variables that the client has now.

A scheduler need not see the client's secrets, so a variable is sent only if the user's code names
it, or if it has changed in this process. A worker keeps its own values of the others.
"""

import os
import re
from collections.abc import Mapping, Set

NODE_VARIABLES = re.compile(
    r"(SLURM|PBS|SGE|LSB|LSF|CUDA|DASK|MALLOC|LD)_.*|.*_NUM_THREADS"
    r"|JOB_ID|NSLOTS|HOME|HOSTNAME|PATH|PWD|PYTHONPATH|TMP|TMPDIR|TEMP|USER"
)

_first_seen = dict(os.environ)
_changed: set[str] = set()
# On a worker, this holds the values that the variables had before a client set its own.
_originals: dict[str, str | None] = {}


def named_variables(names: Set[str]) -> dict[str, str]:
    """Return the environment variables that code which uses these names may read."""
    if not names & {"environ", "getenv"}:
        return {}
    return {
        n: os.environ[n] for n in sorted(names & {*os.environ}) if not NODE_VARIABLES.fullmatch(n)
    }


def variables_to_send(names: Set[str]) -> dict[str, str | None]:
    """Return the variables that are named or changed. A deleted one has the value None."""
    _changed.update(name for name, _ in _first_seen.items() ^ os.environ.items())
    changed = {
        name: os.environ.get(name) for name in _changed if not NODE_VARIABLES.fullmatch(name)
    }
    return changed | named_variables(names)


def set_variables(variables: Mapping[str, str | None]) -> None:
    """Set the client's variables on a worker, and undo those that an earlier run has set."""
    for name in variables:
        _originals.setdefault(name, os.environ.get(name))
    for name, value in {**_originals, **variables}.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
